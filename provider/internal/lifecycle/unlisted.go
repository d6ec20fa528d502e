package lifecycle

import (
	"slices"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/provider/internal/model"
)

// planUnlistedGroups plans for the groups that leave the state of an imported cluster without being
// deleted: those that tofu import stored, and all of them once node_groups is unset.
//
// An import must be followed by an empty plan, so its groups stay until something else changes.
// Terraform rejects a planned node_groups that has unconfigured keys unless it equals the prior
// state, and both of its plans must agree on those keys.
func (p *clusterPlan) planUnlistedGroups(config, planned *model.Resource, prior *Record) (diags eksconfig.Diagnostics) {
	groups, path := &planned.Cluster.NodeGroups, eksconfig.At(model.NodeGroups)
	if groups.IsUnknown() {
		return nil
	}
	unlisted, listedState := p.splitUnlisted(planned, &prior.State)
	if len(unlisted) == 0 {
		return nil
	}
	listed := toSet(prior.Private.ManagedGroupNames)
	switch {
	case slices.ContainsFunc(unlisted, func(name string) bool { return listed[name] }):
		// A previously listed group is now unlisted: remove them all from state.
	case planned.Equal(&listedState):
		*groups = prior.State.Cluster.NodeGroups
		if config.Cluster.NodeGroups.IsUnset() {
			return nil
		}
	case planned.FailureMessage.IsUnknown() || config.IsFullyKnown() || !planned.MayEqual(&listedState):
		// Another attribute changes: remove them from state.
	case groups.IsUnset():
		groups.SetUnknown()
	default:
		diags.Errorf(CodeImportIndeterminate, path,
			"%q are in state from the import and are not listed. The first change removes them from state, but every changed attribute is unknown until apply. "+
				"Add one known change, such as a new timeouts.update, which writes nothing to Rancher. This is needed once", unlisted)
		return diags
	}
	diags.Warnf(CodeGroupUnmanaged, path,
		"%q are not listed. They are left running, and leave the state with the next apply that changes something. Terraform deletes a group of an imported cluster only if an applied configuration has listed it", unlisted)
	return diags
}

// splitUnlisted returns the groups of state that the plan neither contains nor deletes, and the
// state without them.
func (p *clusterPlan) splitUnlisted(planned, state *model.Resource) (unlisted []string, listedState model.Resource) {
	kept, deleted := model.IndexGroups(&planned.Cluster), map[string]bool{}
	for _, change := range p.Plan.Changes {
		if _, name, _ := change.Path.Group(); change.Action == plan.Delete {
			deleted[name] = true
		}
	}
	var remaining []eksconfig.NodeGroup
	for _, group := range state.Cluster.Groups() {
		if name := group.Name.OrZero(); kept[name] != nil || deleted[name] {
			remaining = append(remaining, group)
		} else {
			unlisted = append(unlisted, name)
		}
	}
	listedState = *state
	listedState.Cluster.NodeGroups = eksconfig.Known(remaining)
	if planned.Cluster.NodeGroups.IsUnset() {
		listedState.Cluster.NodeGroups.SetUnset()
	}
	return unlisted, listedState
}
