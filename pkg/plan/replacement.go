package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

// Replacements is the unfinished replacements of a request. Their progress is derived from which
// groups exist, so a plan against any intermediate state has the remaining steps.
type Replacements struct {
	// request is the caller's, with no inherited value and with every live group.
	request eksconfig.Request
	// byName has each listed group that a replacement creates, or that has a temporary group.
	byName map[string]*replacement
	// replacedNames has the live groups that a replaces field names.
	replacedNames map[string]bool
	// predecessors has, by index, the live group that is deleted because a listed group now exists.
	predecessors map[int]string
}

type replacement struct {
	index int
	name  string
	// source is the live group whose size and unset fields the new group gets, or "" if only the
	// temporary group's deletion remains.
	source string
	// cause is why the live group of this name is deleted and created again, or "" if it is not.
	cause Reason
	// temporary is the name of the temporary group, or "" if none exists or is needed.
	temporary string
	// operations is what remains to be done, in order.
	operations []operation
}

// operation is the creation or the deletion of one group.
type operation struct {
	action Action
	name   string
}

// HasReplacements reports whether a request may replace a group, or finish doing so.
func HasReplacements(req *eksconfig.Request) bool {
	if req.Live == nil || req.AsSent || !req.Config.NodeGroups.IsKnown() {
		return false
	}
	return req.Config.Allows(eksconfig.AllowReplace) ||
		slices.ContainsFunc(req.Config.Groups(), func(g eksconfig.NodeGroup) bool { return !g.Replaces.IsUnset() }) ||
		slices.ContainsFunc(req.Live.Current.Groups(), func(g eksconfig.NodeGroup) bool { return eksconfig.IsTemporaryGroupName(g.Name.OrZero()) })
}

// PrepareReplacements returns the request to validate, resolve and expand: each replacement has its
// inherited values and is a new group, and the live cluster has no temporary group. Pass the second
// result to [Compute] in [Options.Replacements].
//
// resolved is req.Config with its launch templates resolved against the live groups, as far as they
// can be, and templates describes them.
func PrepareReplacements(req eksconfig.Request, resolved eksconfig.Cluster, templates map[string]Template) (eksconfig.Request, *Replacements, eksconfig.Diagnostics) {
	if !HasReplacements(&req) {
		return req, nil, nil
	}
	replacements := &Replacements{request: req, byName: map[string]*replacement{}, replacedNames: map[string]bool{}, predecessors: map[int]string{}}
	groups, live := slices.Clone(req.Config.Groups()), req.Live
	listed, invalid := makeNameSet(groups), req.Config.CheckReplaces().ErrorPaths()
	causes := findReplacementReasons(req, resolved, templates)
	omittedNames := map[string]bool{}
	var diags eksconfig.Diagnostics
	for i := range groups {
		name, named := groups[i].Name.Get()
		path := eksconfig.GroupAt(i, name)
		if !named || groups[i].Replaces.IsUnknown() || invalid[path.Child("replaces")] {
			continue
		}
		oldName := strings.TrimSpace(groups[i].Replaces.OrZero())
		// An interrupted replacement under the old name may have left only its temporary group.
		if temporary := eksconfig.TemporaryGroupName(oldName); oldName != "" && live.BaselineGroup(oldName) == nil && !listed[temporary] {
			oldName = temporary
		}
		if groups[i].Replaces.SetUnset(); oldName != "" && live.BaselineGroup(oldName) != nil {
			replacements.replacedNames[oldName] = true
		} else {
			oldName = ""
		}
		r := &replacement{index: i, name: name}
		// A temporary group that the spec lists is the user's.
		if temporary := eksconfig.TemporaryGroupName(name); !listed[temporary] {
			r.temporary, r.cause, omittedNames[temporary] = temporary, causes[name], true
		}
		r.selectSource(live, oldName, path, &diags)
		if r.source != "" {
			groups[i], omittedNames[name] = inheritFields(groups[i], live, r.source), true
		} else if predecessor := cmp.Or(r.temporary, oldName); predecessor != "" {
			replacements.predecessors[i] = predecessor
		}
		if r.source != "" || r.temporary != "" {
			replacements.byName[name] = r
		}
	}
	req.Delete = slices.AppendSeq(slices.Clone(req.Delete), maps.Keys(replacements.replacedNames))
	for _, name := range req.Delete {
		req.Delete = append(req.Delete, eksconfig.TemporaryGroupName(name))
	}
	req.Config.NodeGroups, req.Live = eksconfig.Known(groups), omitGroups(live, omittedNames)
	return req, replacements, diags
}

// selectSource sets source, and clears temporary if there is no use for it. oldName is the live
// group that the replaces field names, or "".
func (r *replacement) selectSource(live *eksconfig.Live, oldName string, path eksconfig.Path, diags *eksconfig.Diagnostics) {
	group, exists := live.Groups[r.name], live.BaselineGroup(r.name) != nil
	temporary, hasTemporary := live.Groups[r.temporary], r.temporary != "" && live.BaselineGroup(r.temporary) != nil
	isUnhealthy := exists && group.HealthIssue != ""
	switch {
	case !exists && hasTemporary:
		r.source = r.temporary
	case !exists:
		r.source = oldName
	case r.cause != "" && isUnhealthy && !hasTemporary && oldName != "" && (group.IsCreateFailed() || live.Groups[oldName].HealthIssue == ""):
		r.source = oldName // The old group still runs the workloads.
	case r.cause != "":
		r.source = r.name
	case isUnhealthy && oldName != "":
		diags.Errorf(CodeReplacementFailed, path, "this group is unhealthy, so %q is not deleted: %s. To delete this group, restore the spec; to create it again, add %s to allow", oldName, group.HealthIssue, eksconfig.AllowReplace)
		(*diags)[len(*diags)-1].Allow = eksconfig.AllowReplace
	}
	if hasTemporary && isUnhealthy && temporary.HealthIssue != "" && !group.IsCreateFailed() && !temporary.IsCreateFailed() {
		diags.Errorf(CodeReplacementFailed, path, "this group and its temporary group %q are both unhealthy, and either may run the workloads: repair one, or delete one in Rancher: %s; %s", r.temporary, group.HealthIssue, temporary.HealthIssue)
	}
	if !hasTemporary && r.source != r.name {
		r.temporary = ""
	}
}

// findReplacementReasons returns why each live group must be replaced, if the spec allows that.
func findReplacementReasons(req eksconfig.Request, resolved eksconfig.Cluster, templates map[string]Template) map[string]Reason {
	if !req.Config.Allows(eksconfig.AllowReplace) {
		return nil
	}
	configured := req.Config.Groups()
	req.Config = resolved
	sent, _ := expand.Complete(req) // The caller completes the prepared request, and reports its errors.
	causes := map[string]Reason{}
	for i := range configured {
		name := sent.Groups()[i].Name.OrZero()
		if req.Live.BaselineGroup(name) == nil {
			continue
		}
		p := &planner{req: &req, live: req.Live, before: req.Live, sent: &sent, opts: Options{Templates: templates}}
		if cause := p.findReplacementReason(i, &configured[i]); cause != "" {
			causes[name] = cause
		}
	}
	return causes
}

// findReplacementReason returns why the live group at index must be replaced, or "".
func (p *planner) findReplacementReason(index int, config *eksconfig.NodeGroup) Reason {
	g := newGroupPair(p.live, p.groupPath(index), &p.sent.Groups()[index], config)
	name := g.to.Name.OrZero()
	p.planLiveGroup(index, g)
	for _, change := range p.Changes {
		if change.Action == Unsupported && p.isFixedByReplacement(change.Reason, g.live) {
			return change.Reason
		}
	}
	// Without EKS's status, treat an unhealthy group as a failed creation if the group that it replaces still exists.
	isSuccessor := p.live.Groups[strings.TrimSpace(config.Replaces.OrZero())].Current != nil
	temporary := p.live.Groups[eksconfig.TemporaryGroupName(name)]
	switch {
	case switchesToManagedTemplate(config, g.live), p.opts.Templates[name].SwitchesImageKind,
		config.Arm.IsKnown() && g.live.Template != eksconfig.CustomTemplate && g.live.Upstream != nil && g.to.ImageID.OrZero() == "" && !isOperatorAMIType(getAMIType(g.live)):
		return ReasonImmutable
	case g.live.IsCreateFailed(), g.live.HealthIssue != "" && (isSuccessor || temporary.Current != nil && temporary.HealthIssue == ""):
		return ReasonCreateFailed
	}
	return ""
}

// isFixedByReplacement reports whether a new group can have a change that is unsupported for reason.
// A new group with the same custom AMI has the same Kubernetes version.
func (p *planner) isFixedByReplacement(reason Reason, group eksconfig.LiveGroup) bool {
	return reason == ReasonImmutable || reason == ReasonNotUpgradable && p.runsEKSOptimizedAMI(group)
}

// omitGroups returns a copy of live without the named groups.
func omitGroups(live *eksconfig.Live, names map[string]bool) *eksconfig.Live {
	omit := func(cluster eksconfig.Cluster) eksconfig.Cluster {
		if isNamed := func(g eksconfig.NodeGroup) bool { return names[g.Name.OrZero()] }; slices.ContainsFunc(cluster.Groups(), isNamed) {
			cluster.NodeGroups = eksconfig.Known(slices.DeleteFunc(slices.Clone(cluster.Groups()), isNamed))
		}
		return cluster
	}
	result := *live
	result.Requested, result.Current, result.Groups = omit(live.Requested), omit(live.Current), maps.Clone(live.Groups)
	if live.Upstream != nil {
		result.Upstream = new(omit(*live.Upstream))
	}
	maps.DeleteFunc(result.Groups, func(name string, _ eksconfig.LiveGroup) bool { return names[name] })
	return &result
}
