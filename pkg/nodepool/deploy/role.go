package deploy

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

const (
	workerPolicy        = "AmazonEKSWorkerNodePolicy"
	minimalWorkerPolicy = "AmazonEKSWorkerNodeMinimalPolicy"
)

// requiredPolicies lists sets of AWS managed policies. A node needs one of each set, and the first is
// recommended.
var requiredPolicies = [][]string{
	{workerPolicy, minimalWorkerPolicy},
	{"AmazonEC2ContainerRegistryPullOnly", "AmazonEC2ContainerRegistryReadOnly", "AmazonEC2ContainerRegistryPowerUser", "AmazonEC2ContainerRegistryFullAccess"},
}

// roleCheck reports only warnings, because a custom policy or aws-auth may grant what it cannot see.
type roleCheck struct {
	*Client
	arn   string
	diags eksconfig.Diagnostics
}

func (c *Client) checkRole(ctx context.Context, arn string, cluster *ekstypes.Cluster) eksconfig.Diagnostics {
	check := roleCheck{Client: c, arn: arn}
	for _, err := range []error{check.checkPermissions(ctx), check.checkAccessEntry(ctx, cluster), check.checkManagedGroups(ctx, cluster)} {
		if err != nil {
			check.warnf("cannot check the role: %v", awserr.Wrap(err))
		}
	}
	return check.diags
}

func (r *roleCheck) warnf(format string, args ...any) {
	r.diags.Warnf(nodepool.CodeNodeRole, eksconfig.At("node_role"), format, args...)
}

func (r *roleCheck) checkPermissions(ctx context.Context) error {
	name := path.Base(r.arn)
	out, err := r.IAM.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if awserr.HasCode(err, "NoSuchEntity") || err == nil && (out.Role == nil || aws.ToString(out.Role.Arn) != r.arn) {
		r.warnf("role %s not found in this account: check the ARN, or create the role", r.arn)
		return nil
	}
	if err != nil {
		return err
	}
	// The document is URL-encoded, which does not alter a service name.
	if !strings.Contains(aws.ToString(out.Role.AssumeRolePolicyDocument), "ec2.amazonaws.com") {
		r.warnf("EC2 may not assume role %s: add ec2.amazonaws.com to its trust policy", name)
	}
	attached := map[string]bool{}
	for pages := iam.NewListAttachedRolePoliciesPaginator(r.IAM, &iam.ListAttachedRolePoliciesInput{RoleName: &name}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, policy := range page.AttachedPolicies {
			attached[aws.ToString(policy.PolicyName)] = true
		}
	}
	if attached[minimalWorkerPolicy] && !attached[workerPolicy] {
		r.warnf("role %s has only %s, which lacks the ec2:DescribeInstances that nodeadm needs: attach %s, unless another policy grants that action", name, minimalWorkerPolicy, workerPolicy)
	}
	for _, choices := range requiredPolicies {
		if !slices.ContainsFunc(choices, func(policy string) bool { return attached[policy] }) {
			r.warnf("role %s lacks %s: attach it, unless a custom policy grants the same permissions", name, choices[0])
		}
	}
	return nil
}

func (r *roleCheck) checkAccessEntry(ctx context.Context, cluster *ekstypes.Cluster) error {
	access := cluster.AccessConfig
	if access == nil || access.AuthenticationMode == ekstypes.AuthenticationModeConfigMap {
		return nil
	}
	out, err := r.EKS.DescribeAccessEntry(ctx, &eks.DescribeAccessEntryInput{ClusterName: cluster.Name, PrincipalArn: &r.arn})
	switch missing := awserr.HasCode(err, "ResourceNotFoundException"); {
	case missing && access.AuthenticationMode == ekstypes.AuthenticationModeApi:
		r.warnf("the cluster has no access entry for the role, so its nodes cannot join: create one of type EC2_LINUX")
	case missing:
		r.warnf("the cluster has no access entry for the role: create one of type EC2_LINUX, unless the aws-auth ConfigMap maps the role")
	case err != nil:
		return err
	case out.AccessEntry != nil && aws.ToString(out.AccessEntry.Type) != "EC2_LINUX":
		r.warnf("the role's access entry has type %s, expected EC2_LINUX", aws.ToString(out.AccessEntry.Type))
	}
	return nil
}
