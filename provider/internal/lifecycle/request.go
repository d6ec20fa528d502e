package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/providerrules"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/provider/internal/model"
)

// withEndpointDefaults returns the configuration of a new cluster with the defaults of its endpoint
// set, so that a plan shows who can reach it.
func withEndpointDefaults(config *model.Resource) *model.Resource {
	cluster := config.Cluster
	req := eksconfig.Request{Config: cluster}
	if !req.CreatesCluster() {
		return config
	}
	req.Config.NodeGroups.SetUnset()
	defaults, _ := expand.Complete(req) // computePlan reports the errors
	cluster.PublicAccess, cluster.PrivateAccess = defaults.PublicAccess, defaults.PrivateAccess
	switch {
	case !cluster.PublicAccessSources.IsUnset() || cluster.PublicAccess != eksconfig.Known(true):
	case !cluster.IPFamily.IsUnknown() && !cluster.IsIPv6():
		cluster.PublicAccessSources = eksconfig.Known(operatormodel.EffectiveSources(nil, false))
	}
	result := *config
	result.Cluster = cluster
	return &result
}

// clusterPlan is the plan of a configuration against the cluster as of the last refresh.
type clusterPlan struct {
	translate.Result
	req eksconfig.Request
}

// computePlan opens no connection, so Terraform's second plan, during apply, matches its first.
func computePlan(ctx context.Context, config *model.Resource, prior *Record) *clusterPlan {
	var live *eksconfig.Live
	if prior.Private.Report.EKSConfig != nil {
		live = prior.Private.Report.Live()
	}
	spec, diags := config.Spec()
	req := eksconfig.Request{Config: spec, Live: live, Delete: prior.Private.ManagedGroupNames}
	providerrules.EmptyUnsetMaps(&req)
	diags = append(diags, applyResolvedVersions(&req.Config, prior)...)
	// The engine looks up templates, registers an imported cluster before it lists groups, and writes in steps.
	result := translate.Run(ctx, req, nil, translate.Options{AllowUnknown: true, DeferTemplates: true, DeferImport: true, WritesSteps: true})
	result.Diagnostics = append(diags, result.Diagnostics...)
	return &clusterPlan{Result: result, req: req}
}

// mayImport reports whether the cluster is, or may be, one in EKS that Rancher does not have yet.
func (p *clusterPlan) mayImport() bool { return p.req.Live == nil && !p.req.CreatesCluster() }

// disruptsNodes reports whether the plan deletes, rolls or replaces a group, or may do so.
func (p *clusterPlan) disruptsNodes() bool {
	return slices.ContainsFunc(p.Plan.Changes, func(c plan.Change) bool {
		return c.Action == plan.Delete || c.Action == plan.Roll || c.Action == plan.Replace
	})
}

// listWarnings warns of rolls, replacements and their steps, of unknown group keys, and of an import
// that cannot be planned yet.
func (p *clusterPlan) listWarnings() (diags eksconfig.Diagnostics) {
	causes, replacementCauses := map[string][]string{}, map[string][]string{}
	for _, change := range p.Plan.Changes {
		switch _, name, _ := change.Path.Group(); {
		case change.Action == plan.Roll:
			causes[name] = append(causes[name], describeCause(change))
		// A group with replaces is new, and the deletion of the old one has its own warning.
		case change.Action == plan.Replace && p.req.Live.BaselineGroup(name) != nil:
			replacementCauses[name] = append(replacementCauses[name], describeCause(change))
		case change.Action == plan.Delete && change.Reason == plan.ReasonReplaced:
			diags.Warnf(plan.CodeGroupDeleted, change.Path, "this group is deleted once the group that replaces it is healthy")
		}
	}
	names := listGroupNames(&p.req.Config)
	for i, name := range names {
		if len(causes[name]) > 0 {
			diags.Warnf(CodeGroupRolled, eksconfig.GroupAt(i, name), "EKS replaces every node of this group, because %s", strings.Join(causes[name], " and "))
		}
		if len(replacementCauses[name]) > 0 {
			diags.Warnf(CodeGroupReplaced, eksconfig.GroupAt(i, name), "this group is deleted and created again, because %s", strings.Join(replacementCauses[name], " and "))
		}
	}
	if p.req.Live != nil && p.req.Config.NodeGroups.IsUnknown() {
		diags.Warnf(CodeGroupsUnknown, eksconfig.At(model.NodeGroups),
			"the keys are unknown until apply, so this plan approves no deletion or roll of a group. If one is needed, the apply writes nothing and fails with an inconsistent final plan for stale_plan_guard: plan again")
	}
	if p.mayImport() && !p.req.Config.NodeGroups.IsUnset() {
		diags.Warnf(CodeImportUnplanned, eksconfig.At(model.NodeGroups),
			"Rancher has not read this cluster yet, so the plan cannot show what these values change. The apply only creates groups and updates in place. If the values need a roll or an upgrade, it stops with an error, and the next plan shows them")
	}
	return append(diags, p.describeSteps()...)
}

func describeCause(change plan.Change) string {
	switch field := change.Path.Field(); {
	case change.Reason == plan.ReasonCreateFailed:
		return "EKS failed to create it"
	case field == "":
		return "the operator cannot make the change to a live group"
	case change.Unknown:
		return field + " may change"
	case change.Reason == plan.ReasonTrimmed:
		return "any write removes the leading or trailing whitespace of the live " + field
	default:
		return field + " changes"
	}
}
