package ec2source

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/pkg/launchtemplate"
)

// nodeCalls contains method values for the same reason as [narrowEC2].
type nodeCalls struct {
	describeCluster func(context.Context, *eks.DescribeClusterInput, ...func(*eks.Options)) (*eks.DescribeClusterOutput, error)
	getParameter    func(context.Context, *ssm.GetParameterInput, ...func(*ssm.Options)) (*ssm.GetParameterOutput, error)
}

func newNodeCalls(cfg aws.Config) *nodeCalls {
	return &nodeCalls{describeCluster: eks.NewFromConfig(cfg).DescribeCluster, getParameter: ssm.NewFromConfig(cfg).GetParameter}
}

var errOnlyEC2 = errors.New("node settings require a client from ec2source.New")

// DescribeCluster implements [launchtemplate.NodeSource].
func (c *Client) DescribeCluster(ctx context.Context, name string) (launchtemplate.Cluster, error) {
	if c.node == nil {
		return launchtemplate.Cluster{}, errOnlyEC2
	}
	output, err := c.node.describeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if err != nil {
		return launchtemplate.Cluster{}, awserr.Wrap(err)
	}
	var cluster launchtemplate.Cluster
	if found := output.Cluster; found != nil && found.CertificateAuthority != nil && found.KubernetesNetworkConfig != nil && found.ResourcesVpcConfig != nil {
		cluster = launchtemplate.Cluster{
			Name: name, Endpoint: aws.ToString(found.Endpoint), CA: aws.ToString(found.CertificateAuthority.Data),
			ServiceCIDR:   cmp.Or(aws.ToString(found.KubernetesNetworkConfig.ServiceIpv6Cidr), aws.ToString(found.KubernetesNetworkConfig.ServiceIpv4Cidr)),
			SecurityGroup: aws.ToString(found.ResourcesVpcConfig.ClusterSecurityGroupId),
		}
	}
	if cluster.Endpoint == "" || cluster.CA == "" || cluster.ServiceCIDR == "" || cluster.SecurityGroup == "" {
		return launchtemplate.Cluster{}, fmt.Errorf("eks:DescribeCluster returned no endpoint, CA, service CIDR or security group for cluster %s: retry when it is active", name)
	}
	return cluster, nil
}

// GetParameter implements [launchtemplate.NodeSource].
func (c *Client) GetParameter(ctx context.Context, name string) (string, error) {
	if c.node == nil {
		return "", errOnlyEC2
	}
	output, err := c.node.getParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if awserr.HasCode(err, "ParameterNotFound") || err == nil && output.Parameter == nil {
		return "", fmt.Errorf("SSM parameter %s was %w", name, launchtemplate.ErrNotFound)
	} else if err != nil {
		return "", awserr.Wrap(err)
	}
	return aws.ToString(output.Parameter.Value), nil
}
