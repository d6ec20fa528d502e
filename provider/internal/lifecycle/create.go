package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/model"
)

// Create creates, imports or resumes a cluster. After an error, there is a record if Rancher has
// the cluster and no other object in Terraform's state may refer to it.
func (s *Service) Create(ctx context.Context, config, planned *model.Resource) (*Record, eksconfig.Diagnostics) {
	ctx, cancel := withTimeout(ctx, "create", config.Timeouts.OrZero().GetCreate())
	defer cancel()
	config = withEndpointDefaults(config)
	change := &ApplyRequest{RawConfig: config, EffectiveConfig: config, Planned: planned, Prior: &Record{}}
	approved := computePlan(ctx, config, change.Prior).toApproved()
	if value, ok := s.resumableClusters.LoadAndDelete(getRancherName(config).OrZero()); ok {
		kept := value.(resumableCluster)
		change.Prior.Private.ManagedGroupNames = kept.record.Private.ManagedGroupNames
		approved.Changes, approved.Withdrawn = append(approved.Changes, kept.approved...), kept.withdrawn
		result := s.apply(ctx, change, kept.record.State.ID.OrZero(), approved)
		if result.Cluster == nil {
			return kept.record, result.Diagnostics
		}
		return change.recordCreation(result)
	}

	existing, err := s.Engine.Rancher.List(ctx, "")
	if err != nil {
		return nil, toDiagnostics(fmt.Errorf("listing clusters: %w", err))
	}
	// Nothing shows that an existing cluster is in this workspace's state, so the engine resumes only an identical create.
	result := s.apply(ctx, change, "", approved)
	if result.Cluster != nil {
		s.createdIDs.Store(result.Cluster.ID, true)
	}
	isResumed := result.Cluster != nil && slices.ContainsFunc(existing, func(c *rancher.Cluster) bool { return c.ID == result.Cluster.ID })
	if !isResumed || !result.Diagnostics.HasErrors() {
		return change.recordCreation(result)
	}
	// With a record, create_before_destroy would leave two objects for one cluster, and delete one.
	result.Diagnostics.Warnf(CodeCreateIncomplete, eksconfig.Path{},
		"cluster %s is kept, and the next apply resumes it. To plan it as an existing cluster instead, run tofu untaint %s, or if it is not in state, %s",
		result.Cluster.ID, resourceAddress, formatImportCommand(result.Cluster.ID))
	return nil, result.Diagnostics
}

func (c *ApplyRequest) recordCreation(result apply.Result) (*Record, eksconfig.Diagnostics) {
	record := c.buildRecord(result)
	if record != nil && result.Diagnostics.HasErrors() {
		record.Private.CreateIncomplete = true
		result.Diagnostics.Warnf(CodeCreateIncomplete, eksconfig.Path{},
			"cluster %s is in state as tainted. The next plan shows a replacement and what remains to change, but its apply resumes this cluster and does not delete it. To delete it, run destroy", result.Cluster.ID)
	}
	return record, result.Diagnostics
}

// isSameCluster reports whether config may refer to the live cluster.
func isSameCluster(config, live *eksconfig.Cluster) bool {
	differs := func(configured, actual eksconfig.Value[string]) bool {
		return configured.IsKnown() && configured != actual
	}
	return !differs(config.Name, live.Name) && !differs(config.Region, live.Region) &&
		(config.Imported.IsUnknown() || config.Imported.OrZero() == live.Imported.OrZero())
}

// getRancherName returns the name in Rancher that a create uses.
func getRancherName(config *model.Resource) eksconfig.Value[string] {
	if name, known := config.Cluster.Name.Get(); known {
		return config.RancherName.Or(eksconfig.Known(rancher.NameFor(name)))
	}
	return config.RancherName.Or(eksconfig.Unknown[string]())
}
