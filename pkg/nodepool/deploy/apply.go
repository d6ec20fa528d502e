package deploy

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/plan"
)

// The template has an instance profile.
var capabilities = []cfntypes.Capability{cfntypes.CapabilityCapabilityIam}

// Apply applies a proposal and waits until it completes. It returns the stack's outputs, or nil after
// a deletion or if there is no change. It rejects a stack that has changed since planning.
func (c *Client) Apply(ctx context.Context, proposal Proposal) (outputs map[string]string, diags eksconfig.Diagnostics) {
	if len(proposal.Changes) == 0 {
		return nil, nil
	}
	pool := proposal.request.Pool
	s, diags := c.findStack(ctx, pool)
	switch {
	case diags.HasErrors() || proposal.isDeletion && s == nil:
		return nil, diags
	case proposal.isDeletion && s.id == proposal.plannedStack.id:
		return nil, c.delete(ctx, s)
	case !isSameStack(s, proposal.plannedStack):
		diags.Errorf(nodepool.CodeStackState, eksconfig.Path{}, "the pool's stack has changed since it was planned, so nothing was applied: plan again")
	case proposal.request.Live == nil:
		diags = c.create(ctx, s, proposal.request)
	default:
		diags = c.update(ctx, s, proposal.request)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	s, more := c.requireStack(ctx, pool)
	if s == nil {
		return nil, append(diags, more...)
	}
	return s.outputs, diags
}

func isSameStack(a, b *stack) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.id == b.id && a.status == b.status && maps.Equal(a.parameters, b.parameters)
}

// replan returns the current requests, without the warnings that were reported with the proposal.
func replan(request nodepool.Request) (nodepool.Plan, eksconfig.Diagnostics) {
	planned, diags := nodepool.NewPlan(request)
	if diags.HasErrors() {
		return planned, diags
	}
	return planned, nil
}

func (c *Client) create(ctx context.Context, rolledBack *stack, request nodepool.Request) eksconfig.Diagnostics {
	planned, diags := replan(request)
	if rolledBack != nil && !diags.HasErrors() {
		diags = c.delete(ctx, rolledBack)
	}
	if diags.HasErrors() {
		return diags
	}
	out, err := c.CloudFormation.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: &planned.Stack.Name, TemplateBody: new(string(planned.Stack.Template)), Parameters: sdkParameters(planned.Stack.Parameters),
		Capabilities: capabilities, ClientRequestToken: newToken(),
	})
	if err != nil {
		return diagnoseCall(err)
	}
	return c.watchOperation(ctx, aws.ToString(out.StackId), "")
}

func (c *Client) update(ctx context.Context, s *stack, request nodepool.Request) eksconfig.Diagnostics {
	planned, diags := c.replanAtLiveSize(ctx, s, request)
	if before := planned.Before; before != nil {
		if diags = c.updateStack(ctx, s, before.Template, before.Parameters); diags.HasErrors() {
			return diags
		}
		// If CloudFormation replaced the group, it has a new name.
		after, more := c.requireStack(ctx, request.Pool)
		if after == nil {
			return more
		}
		planned, diags = c.replanAtLiveSize(ctx, after, request)
	}
	if planned.Stack == nil {
		return diags
	}
	diags = c.updateStack(ctx, s, string(planned.Stack.Template), planned.Stack.Parameters)
	if diags.HasErrors() || !planned.ExceedsMaxSize {
		return diags
	}
	return append(diags, c.restoreMaxSize(ctx, request)...)
}

// restoreMaxSize removes the temporary maximum size after a roll.
func (c *Client) restoreMaxSize(ctx context.Context, request nodepool.Request) eksconfig.Diagnostics {
	s, diags := c.requireStack(ctx, request.Pool)
	if s == nil {
		return diags
	}
	if request.Live, diags = c.readLive(ctx, s); diags.HasErrors() {
		return diags
	}
	planned, diags := replan(request)
	if planned.Stack == nil {
		return diags
	}
	// The approved roll is complete, so another one needs a new proposal.
	if slices.ContainsFunc(planned.Changes, func(change plan.Change) bool { return change.Action == plan.Roll }) {
		diags.Warnf(nodepool.CodeDrift, eksconfig.At("max_size"), "max_size was not restored after the roll, because that update could roll the nodes again: plan again")
		return diags
	}
	return c.update(ctx, s, request)
}

// replanAtLiveSize is called directly before each request, because an autoscaler can change the size
// at any time.
func (c *Client) replanAtLiveSize(ctx context.Context, s *stack, request nodepool.Request) (nodepool.Plan, eksconfig.Diagnostics) {
	group, diags := c.describeGroup(ctx, s)
	if diags.HasErrors() {
		return nodepool.Plan{}, diags
	}
	live := *request.Live
	live.Size, request.Live = aws.ToInt32(group.DesiredCapacity), &live
	return replan(request)
}

func (c *Client) updateStack(ctx context.Context, s *stack, template string, parameters []nodepool.Parameter) eksconfig.Diagnostics {
	return c.runOperation(ctx, s.id, func() error {
		_, err := c.CloudFormation.UpdateStack(ctx, &cloudformation.UpdateStackInput{
			StackName: &s.id, TemplateBody: &template, Parameters: sdkParameters(parameters),
			Capabilities: capabilities, ClientRequestToken: newToken(),
		})
		return err
	})
}

func (c *Client) delete(ctx context.Context, s *stack) eksconfig.Diagnostics {
	// The only operation during which CloudFormation accepts a deletion is a creation.
	if s.isInProgress() && s.status != cfntypes.StackStatusCreateInProgress {
		diags, isFinished := c.watchUntilFinished(ctx, s.id, "")
		// An update that rolled back does not prevent the deletion.
		if s.status == cfntypes.StackStatusDeleteInProgress || !isFinished {
			return diags
		}
	}
	return c.runOperation(ctx, s.id, func() error {
		_, err := c.CloudFormation.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &s.id, ClientRequestToken: newToken()})
		return err
	})
}

// Wait waits until the running operation on the pool's stack, if any, has finished.
func (c *Client) Wait(ctx context.Context, pool nodepool.Pool) eksconfig.Diagnostics {
	s, diags := c.findStack(ctx, pool)
	if s == nil || !s.isInProgress() {
		return diags
	}
	return c.watchOperation(ctx, s.id, "")
}

// newToken returns a token that makes the SDK's retries idempotent. It is random, because a token
// derived from the request would also suppress a later, identical request.
func newToken() *string { return new("drover-" + rand.Text()) }

func sdkParameters(parameters []nodepool.Parameter) []cfntypes.Parameter {
	converted := make([]cfntypes.Parameter, len(parameters))
	for i, parameter := range parameters {
		converted[i].ParameterKey = &parameter.Key
		if parameter.UsePrevious {
			converted[i].UsePreviousValue = new(true)
		} else {
			converted[i].ParameterValue = &parameter.Value
		}
	}
	return converted
}
