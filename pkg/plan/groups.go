package plan

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

var groupsPath = eksconfig.At("node_groups")

// planGroups matches the sent groups with the live ones, by name.
func (p *planner) planGroups() {
	if p.sent.NodeGroups.IsUnset() {
		return
	}
	sent, configured := p.sent.Groups(), p.req.Config.Groups()
	allNamed := p.sent.NodeGroups.IsKnown()
	p.liveGroups = map[string]*groupPair{}
	for i := range sent {
		switch name, named := sent[i].Name.Get(); {
		case !named && p.live != nil:
			allNamed = false
		case p.live.BaselineGroup(name) == nil:
			p.planNewGroup(i)
		default:
			config := emptyGroup
			if i < len(configured) {
				config = &configured[i]
			}
			p.liveGroups[name] = newGroupPair(p.live, p.groupPath(i), &sent[i], config)
			p.planLiveGroup(i, p.liveGroups[name])
			if group := p.live.Groups[name]; group.IsCreateFailed() {
				p.diags.Warnf(CodeReplacementFailed, p.groupPath(i), "EKS failed to create this group, and the operator never retries: %s. To create it again, add %s to allow", group.HealthIssue, eksconfig.AllowReplace)
			}
		}
	}
	p.checkNewGroupTemplates()
	switch {
	case p.live == nil:
	case !allNamed:
		p.Changes = append(p.Changes, Change{Path: groupsPath, Action: Update, Reason: ReasonUnknownValue, Unknown: true})
		p.diags.Warnf(CodeCannotCompare, groupsPath, "not every group name is known yet, so the plan cannot show which groups are created or deleted: plan again when the names are known")
	case !p.live.Current.NodeGroups.IsKnown() && p.req.Imported() == eksconfig.Known(false):
		p.diags.Errorf(eksconfig.CodeLiveNeeded, groupsPath, "the live cluster does not list its groups, so node_groups could roll or delete any of them: plan against Rancher's cluster object, which has upstreamSpec")
	default:
		p.planDeletions()
	}
	for _, r := range p.listReplacements() {
		if r.source != r.name && r.temporary != "" {
			p.planTemporaryDeletion(r)
		}
	}
}

// groupPath returns the path of the sent group at index.
func (p *planner) groupPath(index int) eksconfig.Path {
	name := p.sent.Groups()[index].Name.OrZero()
	if index >= len(p.req.Config.Groups()) {
		index = -1
	}
	return eksconfig.GroupAt(index, name)
}

func (p *planner) planNewGroup(index int) {
	group, path := &p.sent.Groups()[index], p.groupPath(index)
	p.created = append(p.created, index)
	if r := p.findReplacement(group.Name.OrZero()); r != nil {
		p.planReplacement(r)
	} else {
		p.recordCreation(index, ReasonNew)
	}
	p.checkNewGroupTags(group, path)
	// On a new cluster, validation reports this.
	if p.live != nil && group.LaunchTemplate.IsUnset() && group.DiskSize.IsUnset() {
		p.diags.Errorf(CodeUnsupported, path.Child("disk_size"), operatormodel.NullDiskSizeMessage)
	}
}

func (p *planner) recordCreation(index int, reason Reason) {
	group, path := &p.sent.Groups()[index], p.groupPath(index)
	p.Changes = append(p.Changes, Change{Path: path, Action: Create, Reason: reason, To: specfield.DisplayFields(group)})
	recordUnknownFields(p, group, path)
	ref, hasTemplate := group.LaunchTemplate.Get()
	if !hasTemplate {
		return
	}
	if p.opts.DeferTemplates {
		ref.ID, ref.Name = ref.ID.Or(eksconfig.Unknown[string]()), ref.Name.Or(eksconfig.Unknown[string]())
		if _, isPinned := ref.Version.OrZero().Number(); !isPinned {
			ref.Version.SetUnknown()
		}
	}
	recordUnknownFields(p, &ref, path.Child("launch_template"))
}

func (p *planner) planDeletions() {
	sent, requested := makeNameSet(p.sent.Groups()), makeNameSet(p.live.Requested.Groups())
	for _, name := range listNames(p.live.Current.Groups()) {
		switch group, path := p.live.BaselineGroup(name), eksconfig.GroupAt(-1, name); {
		case sent[name]:
			// Upstream can be five minutes old, and the operator creates any group that EKS lacks.
			if !requested[name] && p.live.Requested.NodeGroups.IsKnown() && p.live.Failure == "" {
				p.diags.Warnf(eksconfig.CodeLiveNeeded, path,
					"Rancher's spec does not list this group, so the operator may have deleted it, and would then create it again: plan after Rancher's next refresh, within five minutes")
			}
		case group == nil:
			p.Withdrawn = append(p.Withdrawn, name)
			p.diags.Warnf(CodeGroupWithdrawn, path, "the failing edit added this group, and node_groups omits it. AWS did not have it at Rancher's last refresh, but if it does now it is deleted: list it to keep it")
		case p.opts.Replacements != nil && p.opts.Replacements.replacedNames[name]:
			p.deleted = append(p.deleted, name)
			p.Changes = append(p.Changes, Change{Path: path, Action: Delete, Reason: ReasonReplaced, From: specfield.DisplayFields(group)})
		default:
			p.deleted = append(p.deleted, name)
			p.Changes = append(p.Changes, Change{Path: path, Action: Delete, Reason: ReasonUnlisted, From: specfield.DisplayFields(group)})
			p.diags.Warnf(CodeGroupDeleted, path, "this group is not listed, so it is deleted with its nodes: list it to keep it")
		}
	}
}

func makeNameSet(groups []eksconfig.NodeGroup) map[string]bool {
	names := make(map[string]bool, len(groups))
	for i := range groups {
		names[groups[i].Name.OrZero()] = true
	}
	return names
}
