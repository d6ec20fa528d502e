// Package inuse finds the launch template versions that node groups and Auto Scaling groups use.
//
// It is separate from package ec2source because linking its two clients increases startup time, and
// Terraform starts a provider three times per plan.
package inuse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

const (
	concurrentCalls = 4
	groupsPerPage   = 100
	groupsPerReport = 25
)

// EKSAPI is the subset of EKS that a [Finder] calls.
type EKSAPI interface {
	eks.ListClustersAPIClient
	eks.ListNodegroupsAPIClient
	eks.DescribeNodegroupAPIClient
}

// AutoScalingAPI is the subset of EC2 Auto Scaling that a [Finder] calls.
type AutoScalingAPI interface {
	autoscaling.DescribeAutoScalingGroupsAPIClient
	autoscaling.DescribeInstanceRefreshesAPIClient
}

// Finder searches one region. It is an [ec2source.UseFinder], and is safe for concurrent use.
type Finder struct {
	EKS         EKSAPI
	AutoScaling AutoScalingAPI
	// Progress, if set, is called for each step of a long operation.
	Progress func(step string)
}

// New returns a finder for the configuration's region.
func New(cfg aws.Config) *Finder {
	return &Finder{EKS: eks.NewFromConfig(cfg), AutoScaling: autoscaling.NewFromConfig(cfg)}
}

func (f *Finder) reportProgressf(format string, args ...any) {
	if f.Progress != nil {
		f.Progress(fmt.Sprintf(format, args...))
	}
}

// useSearch collects the references to one template.
type useSearch struct {
	*Finder
	template launchtemplate.Template
	mu       sync.Mutex
	found    []ec2source.Use
}

// Uses returns every reference to a template from the region's node groups and Auto Scaling groups.
func (f *Finder) Uses(ctx context.Context, template launchtemplate.Template) ([]ec2source.Use, error) {
	search := &useSearch{Finder: f, template: template}
	err := search.searchNodeGroups(ctx)
	if err == nil {
		err = search.searchScalingGroups(ctx)
	}
	return search.found, awserr.Wrap(err)
}

// recordUse records a reference if it is to the template, and reports whether it is.
func (s *useSearch) recordUse(id, name, version *string, by string) bool {
	if aws.ToString(id) != s.template.ID && (aws.ToString(id) != "" || aws.ToString(name) != s.template.Name) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, ec2source.Use{Version: cmp.Or(eksconfig.TemplateVersion(aws.ToString(version)), eksconfig.Default), By: by})
	return true
}

// ignoreNotFound returns nil for a cluster or group that was deleted after it was listed.
func ignoreNotFound(err error) error {
	if awserr.HasCode(err, "ResourceNotFoundException") {
		return nil
	}
	return err
}

func (s *useSearch) searchNodeGroups(ctx context.Context) error {
	for pages := eks.NewListClustersPaginator(s.EKS, &eks.ListClustersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, cluster := range page.Clusters {
			s.reportProgressf("checking the node groups of %s", cluster)
			if err := s.searchCluster(ctx, cluster); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *useSearch) searchCluster(ctx context.Context, cluster string) error {
	var names []string
	for pages := eks.NewListNodegroupsPaginator(s.EKS, &eks.ListNodegroupsInput{ClusterName: &cluster}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return ignoreNotFound(err)
		}
		names = append(names, page.Nodegroups...)
	}
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(concurrentCalls)
	for _, name := range names {
		calls.Go(func() error { return s.checkNodeGroup(ctx, cluster, name) })
	}
	return calls.Wait()
}

func (s *useSearch) checkNodeGroup(ctx context.Context, cluster, name string) error {
	response, err := s.EKS.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
	if err != nil {
		return ignoreNotFound(err)
	}
	if response.Nodegroup == nil {
		return awserr.EmptyResponse("eks:DescribeNodegroup")
	}
	by, ref := "node group "+cluster+"/"+name, response.Nodegroup.LaunchTemplate
	if ref != nil && s.recordUse(ref.Id, ref.Name, ref.Version, by) && response.Nodegroup.Status == ekstypes.NodegroupStatusUpdating {
		return fmt.Errorf("%s is updating and may use two versions: retry when it is active", by)
	}
	return nil
}

func (s *useSearch) searchScalingGroups(ctx context.Context) error {
	input := &autoscaling.DescribeAutoScalingGroupsInput{MaxRecords: aws.Int32(groupsPerPage)}
	checked := 0
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(s.AutoScaling, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, group := range page.AutoScalingGroups {
			if err := s.checkScalingGroup(ctx, group); err != nil {
				return err
			}
			if checked++; checked%groupsPerReport == 0 {
				s.reportProgressf("checked %d Auto Scaling groups", checked)
			}
		}
	}
	return nil
}

// finalRefreshStatuses lists terminal statuses, so that a status newer than the SDK counts as in
// progress.
var finalRefreshStatuses = []asgtypes.InstanceRefreshStatus{
	asgtypes.InstanceRefreshStatusSuccessful, asgtypes.InstanceRefreshStatusFailed, asgtypes.InstanceRefreshStatusCancelled,
	asgtypes.InstanceRefreshStatusRollbackSuccessful, asgtypes.InstanceRefreshStatusRollbackFailed,
}

func (s *useSearch) checkScalingGroup(ctx context.Context, group asgtypes.AutoScalingGroup) error {
	refs := listReferences(group.LaunchTemplate, group.MixedInstancesPolicy)
	for _, instance := range group.Instances {
		refs = append(refs, instance.LaunchTemplate)
	}
	// A group adopts a refresh's template only when the refresh succeeds. Refreshes are listed newest
	// first, so one in progress is on the first page.
	response, err := s.AutoScaling.DescribeInstanceRefreshes(ctx, &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: group.AutoScalingGroupName})
	if err != nil {
		return err
	}
	for _, refresh := range response.InstanceRefreshes {
		if desired := refresh.DesiredConfiguration; desired != nil && !slices.Contains(finalRefreshStatuses, refresh.Status) {
			refs = append(refs, listReferences(desired.LaunchTemplate, desired.MixedInstancesPolicy)...)
		}
	}
	for _, ref := range refs {
		if ref != nil {
			s.recordUse(ref.LaunchTemplateId, ref.LaunchTemplateName, ref.Version, "Auto Scaling group "+aws.ToString(group.AutoScalingGroupName))
		}
	}
	return nil
}

// listReferences returns the templates that a group's configuration references. Elements may be nil.
func listReferences(direct *asgtypes.LaunchTemplateSpecification, policy *asgtypes.MixedInstancesPolicy) []*asgtypes.LaunchTemplateSpecification {
	refs := []*asgtypes.LaunchTemplateSpecification{direct}
	if policy != nil && policy.LaunchTemplate != nil {
		refs = append(refs, policy.LaunchTemplate.LaunchTemplateSpecification)
		for _, override := range policy.LaunchTemplate.Overrides {
			refs = append(refs, override.LaunchTemplateSpecification)
		}
	}
	return refs
}
