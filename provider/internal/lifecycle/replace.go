package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/model"
)

// Terraform taints the object of a failed create, and plans to replace it. The provider turns that
// replacement into a resumption, although each call receives only a part of the information:
//
//   - The plan is sent as a create, with no prior or private state. It finds the tainted cluster
//     among those that this process has refreshed, and returns its decision as a [ReplaceDecision].
//   - The delete receives the decision, and keeps the cluster in the [Service].
//   - The create receives nothing from the plan, and takes the cluster from the [Service].
//
// With create_before_destroy the create runs first. The engine resumes the cluster if the spec is
// unchanged, and the delete that follows skips it: by its id in the same process, and otherwise
// because the engine's annotation has been removed.

// ReplaceDecision is what the plan of a create passes to the delete of the object that it replaces, if any.
type ReplaceDecision struct {
	// Name and RancherName are those of the new cluster, or "" if they are unknown.
	Name        string `json:"name,omitempty"`
	RancherName string `json:"rancher_name,omitempty"`
	// Deletes is set if the plan chose to delete the old cluster. Resumed is its private state if the
	// plan chose to resume it. With neither, the plan did not see the cluster.
	Deletes bool     `json:"deletes,omitempty"`
	Resumed *Private `json:"resumed,omitempty"`
	// Approved and Withdrawn are what the plan showed of the resumed cluster's changes.
	Approved  []plan.Change `json:"approved,omitempty"`
	Withdrawn []string      `json:"withdrawn,omitempty"`
}

// resumableCluster is a tainted cluster between the delete and the create of its replacement.
type resumableCluster struct {
	record    *Record
	approved  []plan.Change
	withdrawn []string
}

// PlanCreation is [Plan] for a configuration without a prior state.
func (s *Service) PlanCreation(ctx context.Context, config *model.Resource) (model.Resource, ReplaceDecision, eksconfig.Diagnostics) {
	planned, diags := Plan(ctx, config, &Record{})
	replacement := ReplaceDecision{Name: config.Cluster.Name.OrZero(), RancherName: getRancherName(config).OrZero()}
	// Names in Rancher are unique, so a refreshed cluster with this name can only be the replaced one.
	value, isReplacement := s.refreshedClusters.Load(replacement.RancherName)
	if !isReplacement || diags.HasErrors() {
		return planned, replacement, diags
	}
	replaced := value.(Private)
	if replaced.CreateIncomplete {
		p := computePlan(ctx, withEndpointDefaults(config), &Record{Private: replaced})
		if !p.Diagnostics.HasErrors() {
			replacement.Resumed, replacement.Approved, replacement.Withdrawn = &replaced, p.toApproved().Changes, p.Plan.Withdrawn
			return planned, replacement, slices.Concat(p.describeResumption(), p.Diagnostics, p.listWarnings())
		}
		// A change that the operator cannot make replaces the cluster only if that loses no nodes.
		live := p.req.Live
		if !hasFailedToProvision(&replaced.Report) && (!live.Current.Imported.OrZero() || isSameCluster(&config.Cluster, &live.Current)) {
			p.Diagnostics.Warnf(CodeCreateIncomplete, eksconfig.Path{},
				"cluster %q exists from an earlier create, and cannot be changed to this configuration. To replace it, run destroy first", live.Current.Name.OrZero())
			return planned, replacement, p.Diagnostics
		}
	}
	replacement.Deletes = true
	return planned, replacement, append(diags, warnOfDeletion(&replaced.Report.Live().Current)...)
}

// hasFailedToProvision reports whether the operator has failed before it could create any node group.
func hasFailedToProvision(report *rancher.Report) bool {
	return slices.ContainsFunc(report.Conditions, func(c rancher.Condition) bool { return c.Type == "Provisioned" && c.Status == "False" }) &&
		report.EKSStatus.UpstreamSpec == nil
}

func (p *clusterPlan) describeResumption() (diags eksconfig.Diagnostics) {
	var changes []string
	for _, change := range p.Plan.Changes {
		if change.Path == eksconfig.At("kubernetes_version") {
			changes = append(changes, fmt.Sprintf("upgrade the control plane from %v", change.From))
		} else {
			changes = append(changes, fmt.Sprintf("%s %s", change.Action, change.Path))
		}
	}
	if len(changes) == 0 {
		changes = []string{"none"}
	}
	diags.Warnf(CodeCreateIncomplete, eksconfig.Path{},
		"an earlier create of cluster %q did not finish. Terraform shows a replacement, but the apply resumes that cluster and does not delete it. Remaining changes: %s",
		p.req.Live.Current.Name.OrZero(), strings.Join(changes, ", "))
	return diags
}

// PlanDestroy returns the warning of a destroy plan.
func (s *Service) PlanDestroy(prior *Record) eksconfig.Diagnostics {
	if s.isDeposedByResumption(prior) {
		return nil
	}
	return warnOfDeletion(&prior.State.Cluster)
}

// isDeposedByResumption reports whether this process has already resumed prior's cluster under
// create_before_destroy, so that deleting prior must not delete it.
func (s *Service) isDeposedByResumption(prior *Record) bool {
	_, isCreated := s.createdIDs.Load(prior.State.ID.OrZero())
	return isCreated
}

// warnOfDeletion returns a warning if removing the cluster from Rancher deletes it in EKS.
func warnOfDeletion(cluster *eksconfig.Cluster) (diags eksconfig.Diagnostics) {
	if cluster.Imported == eksconfig.Known(false) {
		diags.Warnf(CodeClusterDeleted, eksconfig.Path{},
			"Rancher created cluster %q, so destroying or replacing it deletes it in EKS. To keep the cluster, use a removed block with destroy = false, or run tofu untaint if it is tainted", cluster.Name.OrZero())
	}
	return diags
}

// DeleteReplaced is the delete of a replacement. It keeps the cluster of an unfinished create for
// [Service.Create] to resume.
func (s *Service) DeleteReplaced(ctx context.Context, prior *Record, replacement ReplaceDecision) eksconfig.Diagnostics {
	resumed := replacement.Resumed
	if name := prior.State.Cluster.Name.OrZero(); resumed == nil && !replacement.Deletes && cmp.Or(replacement.Name, name) == name {
		cluster, err := s.Engine.Read(ctx, prior.State.ID.OrZero())
		if err != nil && !errors.Is(err, rancher.ErrNotFound) {
			return toDiagnostics(err)
		} else if err == nil && apply.IsCreationPending(cluster) {
			resumed = &Private{Report: cluster.Report, CreateIncomplete: true}
		}
	}
	if resumed == nil {
		// Terraform discards the warnings of the plan that -replace forces, so this may be the only one.
		return append(warnOfDeletion(&prior.State.Cluster), s.Delete(ctx, &Record{State: prior.State})...)
	}
	s.resumableClusters.Store(cmp.Or(replacement.RancherName, prior.State.RancherName.OrZero()),
		resumableCluster{record: &Record{State: prior.State, Private: *resumed}, approved: replacement.Approved, withdrawn: replacement.Withdrawn})
	return nil
}

// checkSuperseded returns a diagnostic if prior is the object of a failed create and its cluster
// must not be deleted, because a later create has completed it or that cannot be ruled out.
func (s *Service) checkSuperseded(ctx context.Context, prior *Record) (diags eksconfig.Diagnostics) {
	if !prior.Private.CreateIncomplete {
		return nil
	}
	cluster, err := s.Engine.Read(ctx, prior.State.ID.OrZero())
	if err != nil && !errors.Is(err, rancher.ErrNotFound) {
		return toDiagnostics(err)
	} else if err == nil && !apply.IsCreationPending(cluster) {
		diags.Warnf(CodeCreateIncomplete, eksconfig.Path{},
			"a later apply completed cluster %s, so only the object of the failed create is removed from state. If no resource manages the cluster now, run %s", cluster.ID, formatImportCommand(cluster.ID))
	}
	return diags
}
