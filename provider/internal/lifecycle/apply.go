package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/providerrules"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/model"
)

// ApplyRequest is what Terraform sends for a create or an update.
type ApplyRequest struct {
	// RawConfig is the user's configuration. EffectiveConfig is the one that was planned: RawConfig,
	// with the prior values of the attributes in ignore_changes.
	RawConfig, EffectiveConfig, Planned *model.Resource
	// Prior is empty for a create.
	Prior *Record
}

// Update changes a cluster. After an error, the record is Rancher's last response, or nil if there was none.
func (s *Service) Update(ctx context.Context, change *ApplyRequest) (*Record, eksconfig.Diagnostics) {
	ctx, cancel := withTimeout(ctx, "update", change.EffectiveConfig.Timeouts.OrZero().GetUpdate())
	defer cancel()
	id, approved := change.Prior.State.ID.OrZero(), computePlan(ctx, change.EffectiveConfig, change.Prior).toApproved()
	var result apply.Result
	if len(approved.Changes)+len(approved.Steps) > 0 || change.Prior.Private.Unfinished || change.buildMetadata() != (rancher.Metadata{}) {
		result = s.apply(ctx, change, id, approved)
	} else {
		// Only attributes that Rancher does not store have changed, so there is nothing to wait for.
		cluster, err := s.Engine.Read(ctx, id)
		result = apply.Result{Cluster: cluster, Diagnostics: toDiagnostics(err)}
	}
	return change.buildRecord(result), result.Diagnostics
}

// Delete removes a cluster from Rancher, and waits until Rancher no longer has it.
func (s *Service) Delete(ctx context.Context, prior *Record) eksconfig.Diagnostics {
	ctx, cancel := withTimeout(ctx, "delete", prior.State.Timeouts.OrZero().GetDelete())
	defer cancel()
	if s.isDeposedByResumption(prior) {
		return nil
	}
	if diags := s.checkSuperseded(ctx, prior); len(diags) > 0 {
		return diags
	}
	// Terraform's plan destroys the whole cluster, with the groups that its state lacks.
	return addHint(s.Engine.Delete(ctx, apply.DeleteRequest{ID: prior.State.ID.OrZero(), AnyGroup: true})).Diagnostics
}

func withTimeout(ctx context.Context, operation string, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timeouts.%s expired after %v", operation, timeout))
}

// apply runs the engine. An empty id creates or imports the cluster.
func (s *Service) apply(ctx context.Context, change *ApplyRequest, id string, approved plan.Plan) apply.Result {
	spec, diags := change.EffectiveConfig.Spec()
	if diags.HasErrors() {
		return apply.Result{Diagnostics: diags}
	}
	usePlannedVersions(&spec, change.Planned)
	return addHint(s.Engine.Apply(ctx, apply.Request{
		Request:  eksconfig.Request{Config: spec, Delete: change.Prior.Private.ManagedGroupNames},
		ID:       id,
		Metadata: change.buildMetadata(),
		Adjust: func(req *eksconfig.Request) {
			providerrules.EmptyUnsetMaps(req)
			change.keepDriftedValues(req)
		},
	}, approved))
}

// buildMetadata returns the name and the description, each only if the plan changes it.
func (c *ApplyRequest) buildMetadata() rancher.Metadata {
	getChanged := func(planned, prior eksconfig.Value[string]) *string {
		if text, known := planned.Get(); known && planned != prior {
			return &text
		}
		return nil
	}
	return rancher.Metadata{
		Name:        getChanged(c.Planned.RancherName, c.Prior.State.RancherName),
		Description: getChanged(c.Planned.Description, c.Prior.State.Description),
	}
}

// toApproved returns the plan for the engine to check its writes against. A change is marked as
// unknown, which approves any value, where the value is only final during the apply.
func (p *clusterPlan) toApproved() plan.Plan {
	approved := p.Plan
	approved.Changes = slices.Clone(approved.Changes)
	values, groups := indexValues(&p.Config), model.IndexGroups(&p.Config)
	for i, change := range p.Plan.Changes {
		key := newFieldKey(change.Path)
		// keepDriftedValues adds the keys that other clients have set since the plan.
		if _, isMap := values[key].(*stringMap); isMap {
			approved.Changes[i].Unknown = true
		}
		if group := groups[key.group]; change.Action != plan.Create || key.field != "" || group == nil || !group.LaunchTemplate.IsKnown() {
			continue
		}
		// EC2 completes the reference of a new group.
		ref := toPlannedReference(groups[key.group].LaunchTemplate.OrZero())
		for _, field := range specfield.All[eksconfig.LaunchTemplate]() {
			if field.Of(&ref).IsUnknown() {
				approved.Changes[i].Unknown = true
				approved.Changes = append(approved.Changes, plan.Change{Path: change.Path.Child(model.LaunchTemplate).Child(field.Name), Action: plan.Create, Unknown: true})
			}
		}
	}
	return approved
}
