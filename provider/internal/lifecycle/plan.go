package lifecycle

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/provider/internal/model"
)

// Plan returns the planned state for a configuration. prior is empty for a new cluster.
//
// Each known value in the result is the same after the configuration's unknown values are resolved.
func Plan(ctx context.Context, config *model.Resource, prior *Record) (model.Resource, eksconfig.Diagnostics) {
	if prior.State.ID.IsUnset() {
		config = withEndpointDefaults(config)
	}
	return computePlan(ctx, config, prior).buildPlannedState(config, prior)
}

func (p *clusterPlan) buildPlannedState(config *model.Resource, prior *Record) (model.Resource, eksconfig.Diagnostics) {
	diags := p.Diagnostics
	if diags.HasErrors() {
		return model.Resource{}, diags
	}
	unknown := eksconfig.Unknown[string]()
	planned := model.Resource{
		Registration: model.Registration{
			ID:          prior.State.ID.Or(unknown),
			RancherName: config.RancherName.Or(prior.State.RancherName),
			Description: keepPriorIfEqualTrimmed(config.Description, prior.State.Description).Or(prior.State.Description).Or(unknown),
			// A stored failure_message is then a difference, so Terraform runs an update that reverts the failing edit.
			FailureMessage: eksconfig.Known(""),
		},
		Cluster: p.Config, Inputs: config.Inputs, Timeouts: config.Timeouts,
	}
	if p.req.Live == nil {
		planned.RancherName = planned.RancherName.Or(unknown)
	}
	p.planValues(&planned.Cluster, &prior.State.Cluster)
	p.planTemplates(&planned.Cluster, &prior.State.Cluster)
	switch {
	case !planned.Cluster.NodeGroups.IsUnset() || p.req.Imported() == eksconfig.Known(true):
	case p.req.Live == nil:
		planned.Cluster.NodeGroups.SetUnknown()
	default:
		planned.Cluster.NodeGroups = prior.State.Cluster.NodeGroups
	}
	planned.Cluster.Allow = config.Cluster.Allow
	if prior.Private.Unfinished || p.needsForcedUpdate() {
		// Terraform calls no provider for an empty plan.
		planned.FailureMessage.SetUnknown()
	}
	if prior.Private.Unfinished {
		diags.Warnf(CodeApplyUnfinished, eksconfig.Path{}, "an earlier apply of cluster %q did not finish, so this plan has an update even if no value changes", prior.State.Cluster.Name.OrZero())
	}
	diags = slices.Concat(diags, p.listWarnings(), p.planUnlistedGroups(config, &planned, prior))
	if p.disruptsNodes() && !planned.Equal(&prior.State) {
		planned.StalePlanGuard.SetUnknown()
	}
	return planned, diags
}

// planValues uses the prior value where the configured one is equivalent, or unset and unaffected.
func (p *clusterPlan) planValues(planned, prior *eksconfig.Cluster) {
	current, priorValues, affected := indexValues(planned), valueIndex{}, p.findAffectedFields()
	if p.req.Live != nil {
		priorValues = indexValues(prior)
	}
	differing, replacements := valueIndex{}, p.findReplacementGroups()
	for key, value := range current {
		switch old, ok := priorValues[key]; {
		case value.IsUnset() && (!ok || affected[key] || key.inGroup && replacements[key.group]):
			value.SetUnknown()
		case value.IsUnset():
			specfield.Assign(value, old)
		case affected[key] && replacements[key.group]:
			// A value that has no effect on the live group, such as one that its template overrides, has one on the new group.
		case ok && value.IsKnown() && old.IsKnown() && !specfield.IsIdentical(old, value):
			differing[key] = value
		}
	}
	for key := range selectEqualOrIncomparable(differing, p.req.Live) {
		specfield.Assign(current[key], priorValues[key])
	}
}

// findAffectedFields returns the fields that the plan may change, configured or not.
func (p *clusterPlan) findAffectedFields() map[fieldKey]bool {
	affected := map[fieldKey]bool{}
	for _, change := range p.Plan.Changes {
		key := newFieldKey(change.Path)
		affected[key] = true
		switch {
		case key.field == "min_size" || key.field == "max_size":
			// The autoscaler may be outside the new bounds by the time of the apply.
			affected[fieldKey{true, key.group, "desired_size"}] = true
		case change.Action == plan.Roll && !p.req.Live.Groups[key.group].IsUpgradable():
			// A new image may have another Kubernetes version.
			affected[fieldKey{true, key.group, "version"}] = true
		}
	}
	return affected
}

func (p *clusterPlan) planTemplates(planned, prior *eksconfig.Cluster) {
	priorGroups, replacements := model.IndexGroups(prior), p.findReplacementGroups()
	for name, group := range model.IndexGroups(planned) {
		switch ref, known := group.LaunchTemplate.Get(); {
		case known:
			group.LaunchTemplate = eksconfig.Known(toPlannedReference(ref))
		case group.LaunchTemplate.IsUnknown():
		case replacements[name]:
			group.LaunchTemplate.SetUnknown()
		case priorGroups[name] != nil:
			group.LaunchTemplate = priorGroups[name].LaunchTemplate
		case p.mayImport() || p.req.Live.BaselineGroup(name) != nil:
			group.LaunchTemplate.SetUnknown()
		}
	}
}
