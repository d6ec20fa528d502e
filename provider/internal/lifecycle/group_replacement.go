package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/provider/internal/model"
)

// PlanUpdate is [Plan] for an existing cluster. If the plan may replace a group, it first adds EKS's
// details to prior: a refresh cannot see the configuration, so it would have to read them every time.
func (s *Service) PlanUpdate(ctx context.Context, config *model.Resource, prior *Record) (model.Resource, eksconfig.Diagnostics) {
	p := computePlan(ctx, config, prior)
	if s.Engine.Rancher != nil && prior.Private.Report.GroupDetails == nil && p.needsGroupDetails() {
		cluster, err := s.Engine.ReadWithDetails(ctx, prior.State.ID.OrZero())
		if err != nil {
			return model.Resource{}, toDiagnostics(err)
		}
		prior.Private.Report.GroupDetails = cluster.GroupDetails
		p = computePlan(ctx, config, prior)
	}
	return p.buildPlannedState(config, prior)
}

// needsGroupDetails is also true for an unhealthy cluster, since only EKS reports CREATE_FAILED.
func (p *clusterPlan) needsGroupDetails() bool {
	return plan.HasReplacements(&p.req) && (len(p.findReplacementGroups()) > 0 || p.req.Live.SyncError != "")
}

// findReplacementGroups returns the listed groups that are created from another group's values.
func (p *clusterPlan) findReplacementGroups() map[string]bool {
	names := map[string]bool{}
	for _, change := range p.Plan.Changes {
		if _, name, _ := change.Path.Group(); change.Action == plan.Replace || change.Reason == plan.ReasonReplacement {
			names[name] = true
		}
	}
	return names
}

// needsForcedUpdate reports whether the plan has a change that may alter no attribute.
func (p *clusterPlan) needsForcedUpdate() bool {
	return slices.ContainsFunc(p.Plan.Changes, func(c plan.Change) bool {
		_, name, _ := c.Path.Group()
		return c.Action == plan.Replace || c.Action == plan.Delete && eksconfig.IsTemporaryGroupName(name)
	})
}

// describeSteps returns a warning with the steps of a replacement or a multi-version upgrade.
func (p *clusterPlan) describeSteps() (diags eksconfig.Diagnostics) {
	capacity := p.Plan.Capacity
	if capacity == nil {
		return nil
	}
	var lines strings.Builder
	for i, step := range p.Plan.Steps {
		fmt.Fprintf(&lines, "\n%d. %s", i+1, step.Summary)
		if names := slices.Concat(step.Creates, step.Deletes); len(names) > 0 {
			fmt.Fprintf(&lines, ": %s", strings.Join(names, ", "))
		}
		fmt.Fprintf(&lines, " (%d nodes)", *step.NodeCount)
	}
	diags.Warnf(CodeStepsPlanned, eksconfig.Path{}, "cluster %q has %d nodes, and %d more at the peak. Each step starts after the previous one has converged:%s",
		p.req.Live.Current.Name.OrZero(), capacity.NodeCount, capacity.PeakExtraNodes, lines.String())
	return diags
}

// dropTemporaryGroups removes the temporary groups of replacements, except one that prior lists as its own.
func dropTemporaryGroups(cluster, prior *eksconfig.Cluster) {
	if groups, isKnown := cluster.NodeGroups.Get(); isKnown {
		cluster.NodeGroups = eksconfig.Known(slices.DeleteFunc(groups, func(g eksconfig.NodeGroup) bool {
			return eksconfig.IsTemporaryGroupName(g.Name.OrZero()) && !slices.Contains(listGroupNames(prior), g.Name.OrZero())
		}))
	}
}
