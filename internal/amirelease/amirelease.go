// Package amirelease compares the AMI releases of a cluster's node groups with those that AWS recommends.
package amirelease

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/status"
)

// Checker reads each SSM parameter once per region. It is safe for concurrent use.
type Checker struct {
	Config aws.Config
	// parameters maps a region and a parameter name to a func() (string, error).
	parameters sync.Map
}

// Cluster identifies the groups to check.
type Cluster struct {
	Name, Region string
	// Endpoint, if set, must be the cluster's. It distinguishes accounts that have the same name.
	Endpoint string
	Groups   []string
}

// Check returns a warning for each group that runs an old release or Amazon Linux 2,
// or for a failed call. It skips a custom AMI.
func (c *Checker) Check(ctx context.Context, cluster Cluster) (diags eksconfig.Diagnostics) {
	cfg := c.Config.Copy()
	cfg.Region = cluster.Region
	if err := c.checkGroups(ctx, cfg, cluster, &diags); err != nil {
		diags.Warnf(status.CodeAMIOutdated, eksconfig.At("node_groups"), "cannot check the AMI releases: %v", awserr.Wrap(err))
	}
	return diags
}

func (c *Checker) checkGroups(ctx context.Context, cfg aws.Config, cluster Cluster, diags *eksconfig.Diagnostics) error {
	client := eks.NewFromConfig(cfg)
	described, err := client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster.Name})
	switch {
	case err != nil:
		return err
	case described.Cluster == nil:
		return awserr.EmptyResponse("eks:DescribeCluster")
	case cluster.Endpoint != "" && aws.ToString(described.Cluster.Endpoint) != cluster.Endpoint:
		return fmt.Errorf("the AWS credentials show another cluster named %q", cluster.Name)
	}
	for _, name := range cluster.Groups {
		output, err := client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster.Name, NodegroupName: &name})
		if err == nil && output.Nodegroup != nil {
			err = c.checkGroup(ctx, cfg, output.Nodegroup, diags)
		}
		// A group can be deleted after Rancher's last refresh.
		if err != nil && !awserr.HasCode(err, "ResourceNotFoundException") {
			return err
		}
	}
	return nil
}

func (c *Checker) checkGroup(ctx context.Context, cfg aws.Config, group *ekstypes.Nodegroup, diags *eksconfig.Diagnostics) error {
	path := eksconfig.GroupAt(-1, aws.ToString(group.NodegroupName))
	if strings.HasPrefix(string(group.AmiType), "AL2_") {
		diags.Warnf(status.CodeAmazonLinux2, path, "the group runs Amazon Linux 2 (%s): replace it with a group on AL2023 or Bottlerocket", group.AmiType)
	}
	amiType, ok := nodeconfig.ParseAMIType(string(group.AmiType))
	if !ok {
		return nil
	}
	actual, err := amiType.ParseRelease(aws.ToString(group.ReleaseVersion))
	if err != nil {
		return err
	}
	recommended, err := c.getParameter(ctx, cfg, amiType.GetSSMParameters(aws.ToString(group.Version), "").Release)
	if err == nil {
		recommended, err = amiType.ParseRelease(recommended)
	}
	if err == nil && slices.Compare(splitNumbers(actual), splitNumbers(recommended)) < 0 {
		diags.Warnf(status.CodeAMIOutdated, path, "the group runs release %s of %s, and AWS recommends %s", actual, amiType.Name, recommended)
	}
	return err
}

func (c *Checker) getParameter(ctx context.Context, cfg aws.Config, name string) (string, error) {
	get, _ := c.parameters.LoadOrStore([2]string{cfg.Region, name}, sync.OnceValues(func() (string, error) {
		output, err := ssm.NewFromConfig(cfg).GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
		if err != nil {
			return "", err
		} else if output.Parameter == nil {
			return "", awserr.EmptyResponse("ssm:GetParameter")
		}
		return aws.ToString(output.Parameter.Value), nil
	}))
	return get.(func() (string, error))()
}

// splitNumbers returns the numbers of a canonical release, such as v20250620 or 1.40.0.
func splitNumbers(release string) (numbers []int) {
	for part := range strings.SplitSeq(strings.TrimPrefix(release, "v"), ".") {
		number, _ := strconv.Atoi(part) // ParseRelease accepts only digits.
		numbers = append(numbers, number)
	}
	return numbers
}
