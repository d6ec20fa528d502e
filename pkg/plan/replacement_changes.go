package plan

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// planReplacement records the changes of the sent group that r creates, and sets r's operations.
func (p *planner) planReplacement(r *replacement) {
	path := p.groupPath(r.index)
	var newAMIType string
	if r.source != r.temporary {
		newAMIType = p.checkSource(r)
	}
	if r.cause == "" {
		p.recordCreation(r.index, ReasonReplacement)
	} else {
		changes := p.diffReplacement(r, r.name)
		if !slices.ContainsFunc(changes, func(c Change) bool { return c.Action == Replace }) && newAMIType == "" {
			changes = slices.Insert(changes, 0, Change{Path: path, Action: Replace, Reason: r.cause})
		}
		p.Changes = append(p.Changes, changes...)
	}
	if newAMIType != "" {
		change := Change{Path: path.Child("ami_type"), Action: Replace, Reason: ReasonReplacement, To: newAMIType}
		if amiType := getAMIType(p.before.Groups[r.source]); amiType != "" {
			change.From = amiType
		}
		p.Changes = append(p.Changes, change)
	}
	r.operations = p.listOperations(r)
}

// planTemporaryDeletion records the deletion of a temporary group whose listed group is not deleted:
// that has happened already, or the replacement was abandoned.
func (p *planner) planTemporaryDeletion(r *replacement) {
	if r.source == "" {
		r.operations = []operation{{Delete, r.temporary}}
	}
	p.Changes = append(p.Changes, Change{
		Path: eksconfig.GroupAt(-1, r.temporary), Action: Delete, Reason: ReasonTemporary, From: specfield.DisplayFields(p.before.BaselineGroup(r.temporary)),
	})
}

func (p *planner) listOperations(r *replacement) []operation {
	var operations []operation
	if r.source == r.name {
		if p.before.BaselineGroup(r.temporary) == nil {
			operations = []operation{{Create, r.temporary}}
		} else if !p.isTemporaryUsable(r) {
			operations = []operation{{Delete, r.temporary}, {Create, r.temporary}}
		}
	}
	if r.cause != "" {
		operations = append(operations, operation{Delete, r.name})
	}
	operations = append(operations, operation{Create, r.name})
	if r.temporary != "" {
		operations = append(operations, operation{Delete, r.temporary})
	}
	return operations
}

// isTemporaryUsable reports whether the live temporary group can take over from r's group. Unless it
// may be the only one with nodes, it must match the spec, because the final group inherits from it.
func (p *planner) isTemporaryUsable(r *replacement) bool {
	group, temporary := p.before.Groups[r.name], p.before.Groups[r.temporary]
	if p.isBeingDeleted(r.name) {
		return true
	} else if temporary.HealthIssue != "" {
		return group.IsCreateFailed() && !temporary.IsCreateFailed()
	}
	// An autoscaler may have resized either group since the temporary one was created.
	size, isKnown := p.before.BaselineGroup(r.temporary).DesiredSize.Get()
	isTooSmall := isKnown && size < p.sent.Groups()[r.index].DesiredSize.OrZero()
	return group.HealthIssue != "" || !isTooSmall && !slices.ContainsFunc(p.diffReplacement(r, r.temporary), func(c Change) bool {
		return !slices.Contains([]string{"version", "desired_size", "tags"}, c.Path.Field())
	})
}

// diffReplacement returns the fields of r's new group that differ from the live group liveName.
func (p *planner) diffReplacement(r *replacement, liveName string) []Change {
	from, to := readEffectiveFields(p.before, liveName), p.sent.Groups()[r.index]
	config, path := p.getConfiguredGroup(r.index), p.groupPath(r.index)
	// EKS's taints become part of the user data, which the plan must show.
	from.Taints = p.before.BaselineGroup(liveName).Taints
	isCustom := !to.LaunchTemplate.IsUnset()
	if size := from.DesiredSize.OrZero(); config.DesiredSize.IsUnset() && size >= to.MinSize.OrZero() && size <= to.MaxSize.OrZero() {
		to.DesiredSize = from.DesiredSize
	}
	if config.Version.IsUnset() && (isCustom || to.ImageID.OrZero() != "") {
		to.Version = from.Version
	}
	// Expansion omits tags that the operator would not change.
	to.Tags = to.Tags.Or(p.req.Config.Groups()[r.index].Tags)
	var changes []Change
	for _, field := range specfield.All[eksconfig.NodeGroup]() {
		before, after, class := field.Of(&from), field.Of(&to), operatormodel.GroupClass(field.Name)
		buildChange := func(action Action, reason Reason) Change {
			return Change{Path: path.Child(field.Name), Action: action, Reason: reason, From: field.Display(&from), To: field.Display(&to), Unknown: after.IsUnknown()}
		}
		switch {
		case class == operatormodel.NotSent || field.Name == "name" || isCustom && operatormodel.IsIgnoredWithCustomTemplate(field.Name):
		case class == operatormodel.TemplateReference:
			changes = append(changes, diffReference(buildChange(Replace, ReasonReplacement), from.LaunchTemplate, to.LaunchTemplate)...)
		case specfield.IsUnsetOrEmpty(after) && (specfield.IsUnsetOrEmpty(before) || field.Name == "subnets" || field.Name == "node_role"):
		case field.Name == "spot_instance_types" && !to.RequestSpotInstances.OrZero() && before.IsUnset():
		case before.IsKnown() && after.IsKnown() && field.EqualNormalized(before, after):
		case class == operatormodel.InPlace:
			changes = append(changes, buildChange(Update, ReasonInPlace))
		default:
			changes = append(changes, buildChange(Replace, ReasonReplacement))
		}
	}
	return changes
}

// diffReference returns referenceChange if only one side has a launch template, and otherwise the changes of
// its id and version. A value that is not resolved yet is unknown.
func diffReference(referenceChange Change, fromValue, toValue eksconfig.Value[eksconfig.LaunchTemplate]) []Change {
	from, to := fromValue.OrZero(), toValue.OrZero()
	_, isPinned := to.Version.OrZero().Number()
	if fromValue.IsKnown() != toValue.IsKnown() || toValue.IsUnknown() {
		isResolved := isPinned && to.ID.IsKnown() && to.Name.IsKnown()
		referenceChange.Unknown = !toValue.IsUnset() && !isResolved
		if referenceChange.Unknown {
			referenceChange.To = nil
		}
		return []Change{referenceChange}
	}
	if !toValue.IsKnown() {
		return nil
	}
	if !isPinned {
		to.Version.SetUnset()
	}
	var changes []Change
	for _, name := range []string{"id", "version"} {
		if field := specfield.ByName[eksconfig.LaunchTemplate](name); field.Display(&from) != field.Display(&to) {
			changes = append(changes, Change{
				Path: referenceChange.Path.Child(name), Action: Replace, Reason: ReasonReplacement, From: field.Display(&from), To: field.Display(&to), Unknown: !field.Of(&to).IsKnown(),
			})
		}
	}
	return changes
}

// getConfiguredGroup returns the listed group at index, without inherited values.
func (p *planner) getConfiguredGroup(index int) *eksconfig.NodeGroup {
	config := &p.req.Config
	if p.opts.Replacements != nil {
		config = &p.opts.Replacements.request.Config
	}
	if index >= len(config.Groups()) {
		return emptyGroup
	}
	return &config.Groups()[index]
}

// findReplacement returns the replacement of the listed group name, or nil.
func (p *planner) findReplacement(name string) *replacement {
	if p.opts.Replacements == nil {
		return nil
	}
	return p.opts.Replacements.byName[name]
}

// listReplacements returns the replacements in the order of their groups.
func (p *planner) listReplacements() []*replacement {
	if p.opts.Replacements == nil {
		return nil
	}
	var all []*replacement
	for _, r := range p.opts.Replacements.byName {
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b *replacement) int { return cmp.Compare(a.index, b.index) })
	return all
}
