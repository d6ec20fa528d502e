package plan

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

// senderDefaultSize is the desired size that rancher2 and Rancher's UI send if the user sets none.
// A request does not show whether the user set this same value.
const senderDefaultSize = 2

// checkCapacity rejects a loss of nodes that is caused by a default desired size.
func (p *planner) checkCapacity() {
	p.checkCreatedCapacity()
	p.checkSuccessorCapacity()
	for _, g := range p.liveGroups {
		if nodeCount, isKnown := g.from.DesiredSize.Get(); isKnown && nodeCount > senderDefaultSize && p.hasSenderDefaultSize(g.to) {
			p.diags.AddRiskf(&p.req.Config, eksconfig.AllowCapacityLoss, CodeCapacityLoss, g.path.Child("desired_size"),
				"desired_size is %d, which is the client's default, and the group has %d nodes: set desired_size to the live value", senderDefaultSize, nodeCount)
		}
	}
}

// checkSuccessorCapacity covers an autoscaler that has resized either group of a replacement
// between the creation and the deletion.
func (p *planner) checkSuccessorCapacity() {
	if p.opts.Replacements == nil {
		return
	}
	for index, name := range p.opts.Replacements.predecessors {
		successor, isKnown := p.before.BaselineGroup(p.sent.Groups()[index].Name.OrZero()).DesiredSize.Get()
		size := p.before.BaselineGroup(name).DesiredSize.OrZero()
		if isKnown && successor < size && p.getConfiguredGroup(index).DesiredSize.IsUnset() && p.before.Groups[name].HealthIssue == "" && !p.isBeingDeleted(name) {
			p.diags.AddRiskf(&p.req.Config, eksconfig.AllowCapacityLoss, CodeCapacityLoss, p.groupPath(index).Child("desired_size"),
				"this group has %d nodes, and %q, which it replaces, has %d: set desired_size until that group is deleted", successor, name, size)
		}
	}
}

func (p *planner) hasSenderDefaultSize(group *eksconfig.NodeGroup) bool {
	return p.req.AsSent && group.DesiredSize == eksconfig.Known[int32](senderDefaultSize)
}

// checkCreatedCapacity compares the created groups with the deleted ones.
func (p *planner) checkCreatedCapacity() {
	var deletedNodes, createdNodes int64
	deletedFormat := "have %d"
	for _, name := range p.deleted {
		// Without upstream the live size is usually null, because package expand sends that.
		group := p.live.BaselineGroup(name)
		deletedNodes += int64(group.DesiredSize.Or(group.MaxSize).Or(group.MinSize).OrZero())
		if !group.DesiredSize.IsKnown() {
			deletedFormat = "may have %d (a live size is not known, so max_size is counted)"
		}
	}
	var defaulted []int
	for _, index := range p.created {
		size := p.sent.Groups()[index].DesiredSize
		// A group that keeps its name takes over no other group's nodes.
		if r := p.findReplacement(p.sent.Groups()[index].Name.OrZero()); r != nil && r.temporary != "" {
			continue
		}
		if size.IsUnknown() {
			return
		}
		createdNodes += int64(size.OrZero())
		if config := p.getConfiguredGroup(index); config.DesiredSize.IsUnset() || p.hasSenderDefaultSize(config) {
			defaulted = append(defaulted, index)
		}
	}
	if createdNodes >= deletedNodes {
		return
	}
	for _, index := range defaulted {
		cause := "is unset"
		if p.hasSenderDefaultSize(p.getConfiguredGroup(index)) {
			cause = "is the client's default"
		}
		p.diags.AddRiskf(&p.req.Config, eksconfig.AllowCapacityLoss, CodeCapacityLoss, p.groupPath(index).Child("desired_size"),
			"desired_size %s, so the new groups start with %d nodes in total, and the deleted groups "+deletedFormat+": set desired_size until the group exists", cause, createdNodes, deletedNodes)
	}
}

// checkGroupCount checks the largest step, which also has the groups that are carried over or kept
// until a later step. Validation checks the listed groups.
func (p *planner) checkGroupCount() {
	listed, peak := len(p.req.Config.Groups()), len(p.sent.Groups())
	if p.Capacity != nil {
		peak = p.Capacity.PeakGroupCount
	} else if p.needsTwoSteps(p.listAwaitedGroups()) {
		peak += len(p.deleted)
	}
	switch {
	case peak > operatormodel.MaxVisibleGroups:
		p.diags.Errorf(eksconfig.CodeOutOfRange, groupsPath, "a step of this plan has %d groups, and the operator reads only the first %d from EKS: delete groups in an earlier edit", peak, operatormodel.MaxVisibleGroups)
	case peak > operatormodel.DefaultGroupQuota && listed <= operatormodel.DefaultGroupQuota && len(p.created) > 0:
		p.diags.Warnf(eksconfig.CodeQuota, groupsPath, "a step of this plan has %d groups, above AWS's default quota of %d for a cluster: check that the account's quota was raised", peak, operatormodel.DefaultGroupQuota)
	}
}
