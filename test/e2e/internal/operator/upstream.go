package operator

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/rancher/eks-operator/controller"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"github.com/rancher/eks-operator/pkg/eks/services"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// UpstreamQuery identifies a cluster in AWS.
type UpstreamQuery struct {
	Region, Name, ManagedTemplateID string
	// AddonClusterName, if set, replaces Name in the lookup of the EBS add-on.
	AddonClusterName string
}

// ReadAWS returns the spec that the operator's own code builds from a cluster in AWS. The contents
// of the managed launch template appear as node group fields, as in Rancher's upstreamSpec.
func ReadAWS(ctx context.Context, account *fakeaws.Account, region, name, managedTemplateID string) (*eksv1.EKSClusterConfigSpec, error) {
	spec, _, err := ReadUpstream(ctx, account, UpstreamQuery{Region: region, Name: name, ManagedTemplateID: managedTemplateID})
	return spec, err
}

// ReadUpstream is [ReadAWS], and also returns the node groups as EKS described them.
func ReadUpstream(ctx context.Context, account *fakeaws.Account, query UpstreamQuery) (*eksv1.EKSClusterConfigSpec, []*eks.DescribeNodegroupOutput, error) {
	config := account.Config(query.Region)
	client := services.NewEKSService(config)
	cluster, err := client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &query.Name})
	if err != nil {
		return nil, nil, err
	}
	list, err := client.ListNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: &query.Name})
	if err != nil {
		return nil, nil, err
	}
	groups := make([]*eks.DescribeNodegroupOutput, len(list.Nodegroups))
	for i := range groups {
		if groups[i], err = client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &query.Name, NodegroupName: &list.Nodegroups[i]}); err != nil {
			return nil, nil, err
		}
	}
	if query.AddonClusterName != "" {
		client = addonClusterOverride{client, query.AddonClusterName}
	}
	spec, _, err := controller.BuildUpstreamClusterState(ctx, query.Name, query.ManagedTemplateID, cluster, groups, services.NewEC2Service(config), client, false)
	return spec, groups, err
}

type addonClusterOverride struct {
	services.EKSServiceInterface
	clusterName string
}

func (o addonClusterOverride) DescribeAddon(ctx context.Context, input *eks.DescribeAddonInput) (*eks.DescribeAddonOutput, error) {
	return o.EKSServiceInterface.DescribeAddon(ctx, &eks.DescribeAddonInput{ClusterName: &o.clusterName, AddonName: input.AddonName})
}
