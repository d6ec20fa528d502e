package deploy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

// stack is a snapshot of a pool's stack.
type stack struct {
	id, name   string
	status     cfntypes.StackStatus
	parameters map[string]string
	outputs    map[string]string
}

func isRunning(status string) bool { return strings.HasSuffix(status, "_IN_PROGRESS") }

// isInProgress is false for REVIEW_IN_PROGRESS, which lasts until a change set is executed.
func (s *stack) isInProgress() bool {
	return isRunning(string(s.status)) && s.status != cfntypes.StackStatusReviewInProgress
}

// isRolledBackCreation reports whether creation rolled back. Such a stack has no resources, and can
// only be deleted.
func (s *stack) isRolledBackCreation() bool { return s.status == cfntypes.StackStatusRollbackComplete }

// findStack returns the pool's stack, or nil if there is none. A stack with another owner is an error.
func (c *Client) findStack(ctx context.Context, pool nodepool.Pool) (*stack, eksconfig.Diagnostics) {
	if diags := nodepool.ValidateIdentity(pool); diags.HasErrors() {
		return nil, diags
	}
	name := nodepool.StackName(pool.Cluster.OrZero(), pool.Name.OrZero())
	out, err := c.CloudFormation.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if isValidationError(err, "does not exist") || err == nil && len(out.Stacks) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, diagnoseCall(err)
	}
	s := convertStack(out.Stacks[0])
	if diags := nodepool.CheckOwner(pool, s.parameters); diags.HasErrors() {
		return nil, diags
	}
	return s, nil
}

func convertStack(found cfntypes.Stack) *stack {
	s := &stack{id: aws.ToString(found.StackId), name: aws.ToString(found.StackName), status: found.StackStatus, parameters: map[string]string{}, outputs: map[string]string{}}
	for _, parameter := range found.Parameters {
		s.parameters[aws.ToString(parameter.ParameterKey)] = cmp.Or(aws.ToString(parameter.ResolvedValue), aws.ToString(parameter.ParameterValue))
	}
	for _, output := range found.Outputs {
		s.outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return s
}

var updatableStatuses = []cfntypes.StackStatus{
	cfntypes.StackStatusCreateComplete, cfntypes.StackStatusUpdateComplete, cfntypes.StackStatusUpdateRollbackComplete,
	cfntypes.StackStatusImportComplete, cfntypes.StackStatusImportRollbackComplete,
}

// checkUpdatable returns an error, with a hint, if CloudFormation would reject an update.
func (s *stack) checkUpdatable() (diags eksconfig.Diagnostics) {
	var hint string
	switch {
	case slices.Contains(updatableStatuses, s.status):
		return nil
	case s.isInProgress():
		hint = "wait until the operation has finished"
	case s.status == cfntypes.StackStatusUpdateRollbackFailed:
		hint = "fix the cause in its events, then run aws cloudformation continue-update-rollback"
	case s.status == cfntypes.StackStatusUpdateFailed:
		hint = "run aws cloudformation rollback-stack"
	default:
		hint = "fix the cause in its events, then delete the pool"
	}
	diags.Errorf(nodepool.CodeStackState, eksconfig.Path{}, "stack %s is %s: %s", s.name, s.status, hint)
	return diags
}

// readLive returns the live pool of an updatable stack.
func (c *Client) readLive(ctx context.Context, s *stack) (*nodepool.Live, eksconfig.Diagnostics) {
	diags := s.checkUpdatable()
	name, version := s.outputs[nodepool.OutputGroup], s.outputs[nodepool.OutputTemplateVersion]
	if !diags.HasErrors() && (name == "" || version == "") {
		diags.Errorf(nodepool.CodeStackState, eksconfig.Path{}, "stack %s lacks drover's outputs: restore its previous template", s.name)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	template, err := c.CloudFormation.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &s.id})
	if err != nil {
		return nil, diagnoseCall(err)
	}
	group, diags := c.describeGroup(ctx, s)
	if diags.HasErrors() {
		return nil, diags
	}
	live := &nodepool.Live{
		Parameters: s.parameters, Template: aws.ToString(template.TemplateBody), TemplateVersion: version,
		Size: aws.ToInt32(group.DesiredCapacity), OtherVersions: listOtherVersions(group, version),
	}
	return live, checkDrift(group, live)
}

func (c *Client) describeGroup(ctx context.Context, s *stack) (_ *astypes.AutoScalingGroup, diags eksconfig.Diagnostics) {
	name := s.outputs[nodepool.OutputGroup]
	input := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	// A page can be empty and still have a NextToken.
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(c.AutoScaling, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, diagnoseCall(err)
		}
		if len(page.AutoScalingGroups) > 0 {
			return &page.AutoScalingGroups[0], nil
		}
	}
	diags.Errorf(nodepool.CodeDrift, eksconfig.Path{}, "Auto Scaling group %s was deleted outside its stack: delete the pool, then apply it again", name)
	return nil, diags
}

// listOtherVersions returns the versions other than version that the group's nodes run, ignoring
// terminating nodes.
func listOtherVersions(group *astypes.AutoScalingGroup, version string) (others []string) {
	for _, node := range group.Instances {
		isTerminating := strings.HasPrefix(string(node.LifecycleState), "Terminat")
		if launch := node.LaunchTemplate; launch != nil && !isTerminating && aws.ToString(launch.Version) != version {
			others = append(others, aws.ToString(launch.Version))
		}
	}
	slices.Sort(others)
	return slices.Compact(others)
}

// checkDrift warns if the group or one of its nodes is not on the stack's version.
func checkDrift(group *astypes.AutoScalingGroup, live *nodepool.Live) (diags eksconfig.Diagnostics) {
	name, current, version := aws.ToString(group.AutoScalingGroupName), group.LaunchTemplate, live.TemplateVersion
	if mixed := group.MixedInstancesPolicy; current == nil && mixed != nil && mixed.LaunchTemplate != nil {
		current = mixed.LaunchTemplate.LaunchTemplateSpecification
	}
	if current != nil && aws.ToString(current.Version) != version {
		diags.Warnf(nodepool.CodeDrift, eksconfig.Path{}, "Auto Scaling group %s uses launch template version %q, expected the stack's version %s: restore it, or the next roll will", name, aws.ToString(current.Version), version)
	}
	if len(live.OtherVersions) > 0 {
		diags.Warnf(nodepool.CodeDrift, eksconfig.Path{}, "Auto Scaling group %s has nodes that are not on version %s, so CloudFormation may roll it at any update: to avoid that, drain and terminate those nodes first", name, version)
	}
	return diags
}

// Read returns the live pool with pool's name, cluster and region.
func (c *Client) Read(ctx context.Context, pool nodepool.Pool) (nodepool.Pool, eksconfig.Diagnostics) {
	s, diags := c.requireStack(ctx, pool)
	if s == nil {
		return nodepool.Pool{}, diags
	}
	return nodepool.Flatten(s.parameters)
}

// requireStack is findStack with an error if there is no stack.
func (c *Client) requireStack(ctx context.Context, pool nodepool.Pool) (*stack, eksconfig.Diagnostics) {
	s, diags := c.findStack(ctx, pool)
	if s == nil && !diags.HasErrors() {
		diags = reportMissingStack(eksconfig.Error, pool)
	}
	return s, diags
}

func reportMissingStack(severity eksconfig.Severity, pool nodepool.Pool) (diags eksconfig.Diagnostics) {
	diags.Addf(severity, nodepool.CodeStackState, eksconfig.At("name"), "pool %s of cluster %s not found in %s: check the names and the credentials",
		pool.Name.OrZero(), pool.Cluster.OrZero(), pool.Region.OrZero())
	return diags
}
