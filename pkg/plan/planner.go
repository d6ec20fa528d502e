package plan

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

// Options is what the earlier stages of the pipeline found.
type Options struct {
	// Templates describes each group's custom launch template, by group name.
	Templates map[string]Template
	// Earlier is the diagnostics of the earlier stages. A change at the path of an error has
	// [ReasonInvalidValue] and gets no second diagnostic, and the plan has no steps.
	Earlier eksconfig.Diagnostics
	// DeferTemplates is for a caller that looks up launch templates and plans again before it writes.
	// A version that was not read may then be its template's default.
	DeferTemplates bool
	// DeferImport is for a caller that registers an imported cluster with no other value, and plans
	// again once Rancher has read it.
	DeferImport bool
	// Replacements is from [PrepareReplacements], whose request must be the one that is planned.
	Replacements *Replacements
}

// Template is what is known about the launch template version that a group is pinned to.
type Template struct {
	// IsDefaultVersion is set for the template's default version, which EC2 never deletes.
	IsDefaultVersion bool
	// HasImageID is unset if the version's data was not read.
	// A group never changes between versions with and without one.
	HasImageID eksconfig.Value[bool]
	// SwitchesImageKind is set if only one of this version and the live group's has an ImageId.
	SwitchesImageKind bool
	// InstanceType is "" if the version has none, and unset if its data was not read.
	InstanceType eksconfig.Value[string]
	// Settings is what differs from the version that the live group uses.
	Settings []Setting
}

// New returns the plan for a request whose launch templates are resolved. With no live cluster,
// everything is created.
func New(req eksconfig.Request, opts Options) (Plan, eksconfig.Diagnostics) {
	req, replacements, diags := PrepareReplacements(req, req.Config, opts.Templates)
	sent, expandDiags := expand.Complete(req)
	diags, opts.Replacements = append(diags, expandDiags...), replacements
	opts.Earlier = slices.Concat(opts.Earlier, diags)
	plan, planDiags := Compute(req, &sent, opts)
	diags = append(diags, planDiags...)
	diags.Sort()
	return plan, diags
}

// Compute is [New] for a caller that has already run [expand.Complete]. The parameter sent is its
// result. If nothing needs to be written, Compute restores the live whitespace in sent, so that sent
// equals the live cluster exactly.
func Compute(req eksconfig.Request, sent *eksconfig.Cluster, opts Options) (Plan, eksconfig.Diagnostics) {
	p := planner{req: &req, live: req.Live, before: req.Live, sent: sent, opts: opts, invalid: opts.Earlier.ErrorPaths(), Plan: Plan{Changes: []Change{}}}
	if opts.Replacements != nil {
		p.before = opts.Replacements.request.Live
	}
	if p.live == nil {
		p.planNewCluster()
		p.planGroups()
		p.checkGroupCount()
	} else {
		p.planLiveCluster()
	}
	p.diags = slices.DeleteFunc(p.diags, func(d eksconfig.Diagnostic) bool { return p.invalid[d.Path] })
	p.diags.Sort()
	if len(p.invalid) > 0 || p.diags.HasErrors() {
		p.Steps, p.Capacity = nil, nil
	} else if p.Steps == nil {
		p.Steps = p.buildSteps()
	}
	return p.Plan, p.diags
}

type planner struct {
	Plan
	diags eksconfig.Diagnostics

	req *eksconfig.Request
	// live lacks the groups that are replaced under their own names, and the temporary ones. before has them.
	live, before *eksconfig.Live
	// sent is the cluster that the operator would receive.
	sent *eksconfig.Cluster
	opts Options
	// invalid is the paths of earlier errors.
	invalid map[eksconfig.Path]bool

	// trimmed is the fields that differ only by whitespace.
	trimmed []fieldChange
	// liveGroups is the sent groups that exist, by name.
	liveGroups map[string]*groupPair
	// created and twoStepTagIndexes are indexes of sent groups: new ones, and those that need two tag updates.
	created, twoStepTagIndexes []int
	deleted                    []string
	// upgrades is set if the control plane is upgraded.
	upgrades bool
}

func (p *planner) planLiveCluster() {
	p.Failure, p.SyncError = p.live.Failure, p.live.SyncError
	if p.SyncError != "" {
		p.diags.Warnf(CodeSyncError, eksconfig.Path{}, "Rancher reports: %s", p.SyncError)
	}
	p.planClusterFields()
	p.planGroups()
	if len(p.Changes) == len(p.trimmed) && p.Failure == "" {
		p.discardTrimmedChanges()
		return
	}
	p.warnOfHeldVersions()
	p.checkRolls()
	p.reportSkippedReconcile()
	p.checkCapacity()
	if p.needsSchedule() && len(p.invalid) == 0 && !p.diags.HasErrors() {
		p.Steps, p.Capacity = p.buildSchedule()
	}
	p.checkGroupCount()
}

// discardTrimmedChanges empties a plan whose only changes are whitespace that Rancher would trim on a write.
func (p *planner) discardTrimmedChanges() {
	for _, change := range p.trimmed {
		specfield.Assign(change.to, change.from)
	}
	if len(p.trimmed) > 0 {
		*p.sent, p.Changes = p.sent.Clone(), []Change{}
	}
}

// recordChange appends a change and returns it.
func (p *planner) recordChange(c *fieldChange, action Action, reason Reason) *Change {
	if c.kind == noDifference && action != Unsupported {
		reason, p.trimmed = ReasonTrimmed, append(p.trimmed, *c)
	}
	if p.invalid[c.path] && action != Unsupported && !c.to.IsUnknown() {
		action, reason = Unsupported, ReasonInvalidValue
	}
	p.Changes = append(p.Changes, Change{
		Path: c.path, Action: action, Reason: reason,
		From: specfield.Display(c.from, c.Secret), To: specfield.Display(c.to, c.Secret), Unknown: c.to.IsUnknown(),
	})
	return &p.Changes[len(p.Changes)-1]
}

// rejectChange records a change as unsupported and returns true, unless its value is unknown or it only
// undoes an earlier edit.
func (p *planner) rejectChange(c *fieldChange, reason Reason, format string, args ...any) bool {
	message := fmt.Sprintf(format, args...)
	_, name, inGroup := c.path.Group()
	isReplaceable := inGroup && !p.req.AsSent && p.isFixedByReplacement(reason, p.live.Groups[name])
	if isReplaceable {
		message += replacementHint
	}
	switch {
	case c.to.IsUnknown() && isReplaceable && p.req.Config.Allows(eksconfig.AllowReplace):
		p.recordChange(c, Replace, ReasonUnknownValue)
		return false
	case c.to.IsUnknown():
		p.recordChange(c, Update, ReasonUnknownValue)
		p.diags.Warnf(CodeCannotCompare, c.path, "%s is not known yet, and will be rejected if it differs from the live value: %s", c.path.Field(), message)
		return false
	case c.matchesUpstream() && c.kind != noDifference:
		p.recordChange(c, Update, ReasonUndo)
		return false
	case p.isFailingWithoutUpstream():
		message += "; if this undoes the failing edit, plan against Rancher's cluster object, which has upstreamSpec"
	}
	p.recordChange(c, Unsupported, reason)
	p.diags.Errorf(CodeUnsupported, c.path, "%s", message)
	if isReplaceable {
		p.diags[len(p.diags)-1].Allow = eksconfig.AllowReplace
	}
	return true
}

// rejectIfComparable is reject for a field whose live value Rancher may not report.
func (p *planner) rejectIfComparable(c *fieldChange, reason Reason, format string, args ...any) {
	switch {
	case c.kind == noDifference:
	case c.kind != ValueIncomparable:
		p.rejectChange(c, reason, format, args...)
	case c.configured && (!p.req.AsSent || !specfield.IsEmpty(c.to)):
		p.diags.Warnf(CodeCannotCompare, c.path, "the live value of %[1]s is not known, and a different value has no effect in AWS: remove %[1]s, or check that it is correct", c.path.Field())
	}
}

// isFailingWithoutUpstream reports whether undoing a failed edit is indistinguishable from a new edit.
func (p *planner) isFailingWithoutUpstream() bool {
	return p.live.Failure != "" && p.live.Upstream == nil
}

// recordUnknownFields records the values of something new that are not computed yet.
func recordUnknownFields[S any](p *planner, s *S, path eksconfig.Path) {
	fields := specfield.All[S]()
	for i := range fields {
		if fields[i].IsSent() && fields[i].Of(s).IsUnknown() {
			p.Changes = append(p.Changes, Change{Path: path.Child(fields[i].Name), Action: Create, Reason: ReasonNew, Unknown: true})
		}
	}
}
