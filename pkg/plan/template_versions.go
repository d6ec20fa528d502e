package plan

import (
	"slices"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

// templateVersion identifies one version of a custom launch template.
type templateVersion struct {
	id     string
	number int64
}

func getTemplateVersion(group *eksconfig.NodeGroup) (templateVersion, bool) {
	ref := group.LaunchTemplate.OrZero()
	number, ok := ref.Version.OrZero().Number()
	return templateVersion{ref.ID.OrZero(), number}, ok && ref.ID.IsKnown()
}

// checkNewGroupTemplates covers the operator deleting a new group's template version if EKS rejects the group.
func (p *planner) checkNewGroupTemplates() {
	if len(p.created) == 0 || p.live == nil && p.opts.DeferImport && !p.req.CreatesCluster() {
		return
	}
	const hint = "make it the template's default version until the group exists, since EC2 never deletes that"
	users, invalid := p.findTemplateUsers(), p.opts.Earlier.ErrorFields()
	for _, index := range p.created {
		group := &p.sent.Groups()[index]
		template := p.opts.Templates[group.Name.OrZero()]
		path := p.groupPath(index).Child("launch_template.version")
		if !group.LaunchTemplate.IsKnown() || template.IsDefaultVersion || invalid[path.TopField()] {
			continue
		}
		isDeferred := p.opts.DeferTemplates && template.HasImageID.IsUnset()
		version, pinned := getTemplateVersion(group)
		switch {
		case pinned && users[version] != "" && !isDeferred:
			p.diags.AddRiskf(&p.req.Config, eksconfig.AllowTemplateVersionLoss, CodeTemplateVersionLoss, path,
				"if EKS rejects this new group, the operator deletes launch template version %d, which group %q uses and which is not known to be the default version: pin a version that no group uses, or %s", version.number, users[version], hint)
		case version.id != "" && !isDeferred && p.createsTemporaryGroup(group.Name.OrZero()): // A new template has no id yet, and its first version is the default.
			p.diags.AddRiskf(&p.req.Config, eksconfig.AllowTemplateVersionLoss, CodeTemplateVersionLoss, path,
				"if EKS rejects the second creation of this group, the operator deletes the launch template version that its temporary group uses: use replaces with a new name, or %s", hint)
		default:
			p.diags.Warnf(CodeTemplateVersionAtRisk, path, "if EKS rejects this new group, the operator deletes this launch template version, even if it is in use: %s", hint)
		}
		// The operator creates the groups in order, so this one exists when a later one is rejected.
		// That is an error only on a live cluster, and for a version that was read and is not the default.
		if pinned && users[version] == "" && p.live != nil && template.HasImageID.IsKnown() {
			users[version] = group.Name.OrZero()
		}
	}
}

func (p *planner) createsTemporaryGroup(name string) bool {
	if p.opts.Replacements == nil {
		return false
	}
	r := p.opts.Replacements.byName[name]
	return r != nil && slices.Contains(r.operations, operation{Create, r.temporary})
}

// findTemplateUsers returns the name of a live group for each version that one uses or is rolled to.
func (p *planner) findTemplateUsers() map[templateVersion]string {
	users := map[templateVersion]string{}
	if p.live == nil {
		return users
	}
	for _, name := range listNames(p.before.Current.Groups()) {
		states := []*eksconfig.NodeGroup{p.before.BaselineGroup(name), p.before.Groups[name].Upstream}
		if g := p.liveGroups[name]; g != nil {
			states = append(states, g.to)
		}
		for _, group := range states {
			// The first plan has reported a temporary group's version. An error now would stop halfway.
			if group == nil || eksconfig.IsTemporaryGroupName(name) {
				continue
			}
			if version, pinned := getTemplateVersion(group); pinned {
				users[version] = name
			}
		}
	}
	return users
}

// checkUndoneRoll covers a return to the managed template version that AWS has. The operator queued
// that version for deletion when EKS accepted the roll.
func (p *planner) checkUndoneRoll(g *groupPair) {
	matchesUpstream := func(group *eksconfig.NodeGroup) bool {
		return operatormodel.EqualTemplateFields(g.upstream, group, group.RequestSpotInstances.OrZero())
	}
	if g.live.Upstream != nil && g.live.Template == eksconfig.ManagedTemplate && matchesUpstream(g.to) && !matchesUpstream(g.from) {
		p.diags.AddRiskf(&p.req.Config, eksconfig.AllowTemplateVersionLoss, CodeTemplateVersionLoss, g.path,
			"this undoes a roll that AWS has not finished. If that roll failed, the operator deletes the launch template version in use and ignores later edits of the group: "+
				"wait for the roll and Rancher's next refresh, roll to other values, or add a group under a new name")
	}
}
