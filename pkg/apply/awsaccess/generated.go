package awsaccess

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source/inuse"
)

// SetDefaultVersion implements apply.TemplateManager.
func (a *Access) SetDefaultVersion(ctx context.Context, region, id string, version eksconfig.TemplateVersion) error {
	regional, err := a.getClients(ctx, region)
	if err == nil {
		_, err = regional.templates.SetDefault(ctx, launchtemplate.Ref{ID: id}, version)
	}
	return err
}

// DeleteTemplate implements apply.TemplateManager.
func (a *Access) DeleteTemplate(ctx context.Context, region string, template launchtemplate.Template) error {
	regional, err := a.getClients(ctx, region)
	if err != nil {
		return err
	}
	calls := newUseCalls(regional.config)
	uses, err := (&inuse.Finder{EKS: calls, AutoScaling: calls}).Uses(ctx, template)
	if err != nil {
		return err
	}
	if len(uses) > 0 {
		return fmt.Errorf("it is used by %s", uses[0].By)
	}
	_, err = ec2.NewFromConfig(regional.config).DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &template.ID})
	return awserr.Wrap(err)
}

// useCalls implements the interfaces of package inuse with method values, as [clients] does.
type useCalls struct {
	listClusters      eksCall[eks.ListClustersInput, eks.ListClustersOutput]
	listNodegroups    eksCall[eks.ListNodegroupsInput, eks.ListNodegroupsOutput]
	describeNodegroup eksCall[eks.DescribeNodegroupInput, eks.DescribeNodegroupOutput]
	describeGroups    autoScalingCall[autoscaling.DescribeAutoScalingGroupsInput, autoscaling.DescribeAutoScalingGroupsOutput]
	describeRefreshes autoScalingCall[autoscaling.DescribeInstanceRefreshesInput, autoscaling.DescribeInstanceRefreshesOutput]
}

func newUseCalls(cfg aws.Config) *useCalls {
	e, a := eks.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg)
	return &useCalls{e.ListClusters, e.ListNodegroups, e.DescribeNodegroup, a.DescribeAutoScalingGroups, a.DescribeInstanceRefreshes}
}

func (c *useCalls) ListClusters(ctx context.Context, in *eks.ListClustersInput, options ...func(*eks.Options)) (*eks.ListClustersOutput, error) {
	return c.listClusters(ctx, in, options...)
}

func (c *useCalls) ListNodegroups(ctx context.Context, in *eks.ListNodegroupsInput, options ...func(*eks.Options)) (*eks.ListNodegroupsOutput, error) {
	return c.listNodegroups(ctx, in, options...)
}

func (c *useCalls) DescribeNodegroup(ctx context.Context, in *eks.DescribeNodegroupInput, options ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	return c.describeNodegroup(ctx, in, options...)
}

func (c *useCalls) DescribeAutoScalingGroups(ctx context.Context, in *autoscaling.DescribeAutoScalingGroupsInput, options ...func(*autoscaling.Options)) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	return c.describeGroups(ctx, in, options...)
}

func (c *useCalls) DescribeInstanceRefreshes(ctx context.Context, in *autoscaling.DescribeInstanceRefreshesInput, options ...func(*autoscaling.Options)) (*autoscaling.DescribeInstanceRefreshesOutput, error) {
	return c.describeRefreshes(ctx, in, options...)
}
