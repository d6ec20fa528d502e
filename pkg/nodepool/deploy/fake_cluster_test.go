package deploy_test

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

const roleARN = "arn:aws:iam::111122223333:role/eks/nodes"

// fakeCluster serves a pool's dependencies: the cluster, the role and the AMI.
type fakeCluster struct {
	cluster                       ekstypes.Cluster
	role, trust, entryType, image string
	policies                      []string
	// errors maps each failing operation to its error.
	errors map[string]error
	// rolesByGroup has the node role of each managed group.
	rolesByGroup map[string]string
	editGroups   func([]astypes.AutoScalingGroup) []astypes.AutoScalingGroup
}

func newHealthyCluster() fakeCluster {
	return fakeCluster{
		cluster: ekstypes.Cluster{
			Name: new("shop"), Status: ekstypes.ClusterStatusActive, Version: new("1.33"), Endpoint: new("https://shop.example.com"),
			CertificateAuthority:    &ekstypes.Certificate{Data: new("Y2VydGlmaWNhdGU=")},
			KubernetesNetworkConfig: &ekstypes.KubernetesNetworkConfigResponse{ServiceIpv6Cidr: new("fd00::/108")},
			ResourcesVpcConfig:      &ekstypes.VpcConfigResponse{ClusterSecurityGroupId: new("sg-cluster"), SubnetIds: []string{"subnet-a"}},
			AccessConfig:            &ekstypes.AccessConfigResponse{AuthenticationMode: ekstypes.AuthenticationModeApi},
		},
		role: roleARN, trust: "%22Service%22%3A%22ec2.amazonaws.com%22", entryType: "EC2_LINUX", image: "ami-1",
		policies: []string{"Other", "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"},
		errors:   map[string]error{},
	}
}

func (f *fakeCluster) DescribeCluster(context.Context, *eks.DescribeClusterInput, ...func(*eks.Options)) (*eks.DescribeClusterOutput, error) {
	return &eks.DescribeClusterOutput{Cluster: &f.cluster}, f.errors["DescribeCluster"]
}

func (f *fakeCluster) DescribeAccessEntry(context.Context, *eks.DescribeAccessEntryInput, ...func(*eks.Options)) (*eks.DescribeAccessEntryOutput, error) {
	if f.entryType == "" {
		return nil, newAPIError("ResourceNotFoundException", "no such access entry")
	}
	return &eks.DescribeAccessEntryOutput{AccessEntry: &ekstypes.AccessEntry{Type: &f.entryType}}, f.errors["DescribeAccessEntry"]
}

func (f *fakeCluster) GetRole(_ context.Context, in *iam.GetRoleInput, _ ...func(*iam.Options)) (*iam.GetRoleOutput, error) {
	if *in.RoleName != "nodes" || f.role == "" {
		return nil, newAPIError("NoSuchEntity", "no such role")
	}
	return &iam.GetRoleOutput{Role: &iamtypes.Role{Arn: &f.role, AssumeRolePolicyDocument: &f.trust}}, f.errors["GetRole"]
}

// ListAttachedRolePolicies returns one policy per page.
func (f *fakeCluster) ListAttachedRolePolicies(_ context.Context, in *iam.ListAttachedRolePoliciesInput, _ ...func(*iam.Options)) (*iam.ListAttachedRolePoliciesOutput, error) {
	index, _ := strconv.Atoi(aws.ToString(in.Marker))
	out := &iam.ListAttachedRolePoliciesOutput{AttachedPolicies: []iamtypes.AttachedPolicy{{PolicyName: &f.policies[index]}}}
	if out.IsTruncated = index+1 < len(f.policies); out.IsTruncated {
		out.Marker = new(strconv.Itoa(index + 1))
	}
	return out, f.errors["ListAttachedRolePolicies"]
}

// DescribeImages serves one AMI.
func (f *fakeCluster) DescribeImages(_ context.Context, in *ec2.DescribeImagesInput, _ ...func(*ec2.Options)) (*ec2.DescribeImagesOutput, error) {
	out := &ec2.DescribeImagesOutput{}
	if in.ImageIds[0] == "ami-c" {
		out.Images = []ec2types.Image{{RootDeviceName: new("/dev/sda1")}}
	}
	return out, f.errors["DescribeImages"]
}

func (f *fakeCluster) GetParameter(context.Context, *ssm.GetParameterInput, ...func(*ssm.Options)) (*ssm.GetParameterOutput, error) {
	return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Value: new(f.image)}}, f.errors["GetParameter"]
}

// ListNodegroups returns one group per page.
func (f *fakeCluster) ListNodegroups(_ context.Context, in *eks.ListNodegroupsInput, _ ...func(*eks.Options)) (*eks.ListNodegroupsOutput, error) {
	names := slices.Sorted(maps.Keys(f.rolesByGroup))
	index, _ := strconv.Atoi(aws.ToString(in.NextToken))
	if index == len(names) {
		return &eks.ListNodegroupsOutput{}, nil
	}
	return &eks.ListNodegroupsOutput{Nodegroups: names[index : index+1], NextToken: new(strconv.Itoa(index + 1))}, nil
}

func (f *fakeCluster) DescribeNodegroup(_ context.Context, in *eks.DescribeNodegroupInput, _ ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	return &eks.DescribeNodegroupOutput{Nodegroup: &ekstypes.Nodegroup{NodeRole: new(f.rolesByGroup[*in.NodegroupName])}}, nil
}
