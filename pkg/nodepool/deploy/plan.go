package deploy

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/plan"
)

// Proposal is a plan that [Client.Apply] can apply. It has no changes if planning failed.
type Proposal struct {
	plan.Plan
	request nodepool.Request
	// plannedStack is the stack at the time of planning, or nil.
	plannedStack *stack
	isDeletion   bool
}

// Options configures [Client.Plan].
type Options struct {
	// RefreshImage updates the pinned EKS-optimized AMI to the currently recommended release.
	RefreshImage bool
}

func newProposal(pool nodepool.Pool) Proposal {
	return Proposal{Plan: plan.Plan{Changes: []plan.Change{}}, request: nodepool.Request{Pool: pool}}
}

// Plan returns the changes that bring the live pool to pool. It writes nothing.
func (c *Client) Plan(ctx context.Context, pool nodepool.Pool, opts Options) (Proposal, eksconfig.Diagnostics) {
	proposal := newProposal(pool)
	if diags := nodepool.Validate(pool); diags.HasErrors() {
		return proposal, diags
	}
	s, diags := c.findStack(ctx, pool)
	var live *nodepool.Live
	if s != nil && s.isRolledBackCreation() {
		diags.Warnf(nodepool.CodeStackState, eksconfig.Path{}, "an earlier creation of stack %s rolled back: apply deletes the empty stack first", s.name)
	} else if s != nil {
		live, diags = c.readLive(ctx, s)
	}
	if diags.HasErrors() {
		return proposal, diags
	}
	cluster, more := c.describeCluster(ctx, pool)
	if diags = append(diags, more...); diags.HasErrors() {
		return proposal, diags
	}

	request := nodepool.Request{
		Pool: pool, Cluster: convertCluster(cluster), Live: live, RefreshImage: opts.RefreshImage,
		LookUpImage: memoize(ctx, c.lookUpImage), LookUpRootDevice: memoize(ctx, c.lookUpRootDevice),
	}
	planned, more := nodepool.NewPlan(request)
	if diags = append(diags, more...); diags.HasErrors() {
		return proposal, diags
	}

	role := pool.NodeRole
	if live != nil {
		livePool, _ := nodepool.Flatten(live.Parameters) // NewPlan has reported any error.
		role = role.Or(livePool.NodeRole)
	}
	diags = append(diags, c.checkRole(ctx, role.OrZero(), cluster)...)
	return Proposal{Plan: planned.Plan, request: request, plannedStack: s}, diags
}

// PlanDelete returns the plan to delete pool. It reads only its name, cluster and region.
func (c *Client) PlanDelete(ctx context.Context, pool nodepool.Pool) (Proposal, eksconfig.Diagnostics) {
	proposal := newProposal(pool)
	s, diags := c.findStack(ctx, pool)
	if diags.HasErrors() {
		return proposal, diags
	}
	if s == nil {
		return proposal, reportMissingStack(eksconfig.Warning, pool)
	}
	// A stack whose parameters cannot be decoded must still be deletable.
	if live, _ := nodepool.Flatten(s.parameters); live.DrainTimeout.IsUnset() && !s.isRolledBackCreation() {
		diags.Warnf(nodepool.CodeNoDrain, eksconfig.Path{}, "the pool's nodes have no drain script, so the deletion terminates them undrained: drain them with kubectl first")
	}
	proposal.plannedStack, proposal.isDeletion = s, true
	proposal.Changes = []plan.Change{{Action: plan.Delete, From: s.name}}
	return proposal, diags
}

func (c *Client) describeCluster(ctx context.Context, pool nodepool.Pool) (_ *ekstypes.Cluster, diags eksconfig.Diagnostics) {
	name, fieldPath := pool.Cluster.OrZero(), eksconfig.At("cluster")
	out, err := c.EKS.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	switch {
	case awserr.HasCode(err, "ResourceNotFoundException") || err == nil && out.Cluster == nil:
		diags.Errorf(nodepool.CodePoolCall, fieldPath, "cluster %s not found in %s: check the name, the region and the credentials", name, pool.Region.OrZero())
	case err != nil:
		diags = diagnoseCall(err)
	case out.Cluster.Status != ekstypes.ClusterStatusActive && out.Cluster.Status != ekstypes.ClusterStatusUpdating:
		diags.Errorf(nodepool.CodePoolCall, fieldPath, "cluster %s has status %s, expected ACTIVE or UPDATING", name, out.Cluster.Status)
	default:
		return out.Cluster, nil
	}
	return nil, diags
}

func convertCluster(cluster *ekstypes.Cluster) nodepool.Cluster {
	converted := nodepool.Cluster{Version: aws.ToString(cluster.Version), Endpoint: aws.ToString(cluster.Endpoint)}
	if authority := cluster.CertificateAuthority; authority != nil {
		converted.CA = aws.ToString(authority.Data)
	}
	if network := cluster.KubernetesNetworkConfig; network != nil {
		converted.ServiceCIDR = cmp.Or(aws.ToString(network.ServiceIpv6Cidr), aws.ToString(network.ServiceIpv4Cidr))
	}
	if vpc := cluster.ResourcesVpcConfig; vpc != nil {
		converted.SecurityGroup, converted.Subnets = aws.ToString(vpc.ClusterSecurityGroupId), vpc.SubnetIds
	}
	return converted
}
