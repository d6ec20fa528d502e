package deploy

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

// When the last managed group with a role is deleted, EKS removes the role from the aws-auth
// ConfigMap, and a pool with that role loses access to the cluster. EKS keeps an access entry.

const sharedRoleHint = "set another node_role for the pool, or create an access entry of type EC2_LINUX for the role"

// checkManagedGroups warns if the pool's access depends on the existence of a managed group.
func (r *roleCheck) checkManagedGroups(ctx context.Context, cluster *ekstypes.Cluster) error {
	if dependsOnConfigMap, err := r.dependsOnConfigMap(ctx, cluster, r.arn); !dependsOnConfigMap {
		return err
	}
	groupsByRole, err := r.listGroupsByRole(ctx, cluster)
	if groups := groupsByRole[r.arn]; len(groups) > 0 {
		r.diags.Warnf(nodepool.CodeSharedRole, eksconfig.At("node_role"),
			"managed node groups also use role %s (%s). When the last one is deleted, EKS removes the role from aws-auth and the pool's nodes become NotReady: %s",
			r.arn, strings.Join(groups, ", "), sharedRoleHint)
	}
	return err
}

// CheckGroupDeletions returns an error for each pool of the EKS cluster clusterName that would lose
// access if the managed node groups in deletedGroups were deleted. A failed call is a warning.
func (c *Client) CheckGroupDeletions(ctx context.Context, clusterName string, deletedGroups []string) (diags eksconfig.Diagnostics) {
	if len(deletedGroups) == 0 {
		return nil
	}
	path := eksconfig.At("node_groups")
	roles, err := c.listUnmappedRoles(ctx, clusterName, deletedGroups)
	var pools []nodepool.Pool
	if err == nil && len(roles) > 0 {
		pools, err = c.listPools(ctx, clusterName)
	}
	if err != nil {
		diags.Warnf(nodepool.CodeSharedRole, path, "cannot check whether a pool uses the role of a deleted node group: %v", awserr.Wrap(err))
	}
	for _, pool := range pools {
		if role := pool.NodeRole.OrZero(); slices.Contains(roles, role) {
			diags.Errorf(nodepool.CodeSharedRole, path,
				"deleting the last node group with role %s removes the role from aws-auth, so the nodes of pool %q become NotReady: %s", role, pool.Name.OrZero(), sharedRoleHint)
		}
	}
	return diags
}

// listUnmappedRoles returns the roles that have no access once deletedGroups are deleted.
func (c *Client) listUnmappedRoles(ctx context.Context, clusterName string, deletedGroups []string) (roles []string, err error) {
	out, err := c.EKS.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &clusterName})
	if err != nil {
		return nil, err
	}
	if out.Cluster == nil {
		return nil, awserr.EmptyResponse("eks:DescribeCluster")
	}
	groupsByRole, err := c.listGroupsByRole(ctx, out.Cluster)
	if err != nil {
		return nil, err
	}
	for _, role := range slices.Sorted(maps.Keys(groupsByRole)) {
		if slices.ContainsFunc(groupsByRole[role], func(group string) bool { return !slices.Contains(deletedGroups, group) }) {
			continue
		}
		if dependsOnConfigMap, err := c.dependsOnConfigMap(ctx, out.Cluster, role); err != nil {
			return nil, err
		} else if dependsOnConfigMap {
			roles = append(roles, role)
		}
	}
	return roles, nil
}

// dependsOnConfigMap reports whether aws-auth is the only way that role can have access.
func (c *Client) dependsOnConfigMap(ctx context.Context, cluster *ekstypes.Cluster, role string) (bool, error) {
	if access := cluster.AccessConfig; access == nil || access.AuthenticationMode == ekstypes.AuthenticationModeConfigMap {
		return true, nil
	} else if access.AuthenticationMode == ekstypes.AuthenticationModeApi {
		return false, nil
	}
	_, err := c.EKS.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: cluster.Name, PrincipalArn: &role})
	if awserr.HasCode(err, "ResourceNotFoundException") {
		return true, nil
	}
	return false, err
}

func (c *Client) listGroupsByRole(ctx context.Context, cluster *ekstypes.Cluster) (map[string][]string, error) {
	groupsByRole := map[string][]string{}
	for pages := eks.NewListNodegroupsPaginator(c.EKS, &eks.ListNodegroupsInput{ClusterName: cluster.Name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range page.Nodegroups {
			out, err := c.EKS.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: cluster.Name, NodegroupName: &name})
			switch {
			case awserr.HasCode(err, "ResourceNotFoundException"): // It was deleted after it was listed.
			case err != nil:
				return nil, err
			case out.Nodegroup != nil:
				role := aws.ToString(out.Nodegroup.NodeRole)
				groupsByRole[role] = append(groupsByRole[role], name)
			}
		}
	}
	return groupsByRole, nil
}

func (c *Client) listPools(ctx context.Context, clusterName string) (pools []nodepool.Pool, err error) {
	for pages := cloudformation.NewDescribeStacksPaginator(c.CloudFormation, &cloudformation.DescribeStacksInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, found := range page.Stacks {
			// Any other stack flattens to an empty pool.
			s := convertStack(found)
			if pool, _ := nodepool.Flatten(s.parameters); pool.Cluster.OrZero() == clusterName && !s.isRolledBackCreation() {
				pools = append(pools, pool)
			}
		}
	}
	return pools, nil
}
