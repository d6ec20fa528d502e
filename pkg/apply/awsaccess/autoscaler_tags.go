package awsaccess

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
)

const taintTagPrefix = nodeconfig.AutoscalerTagPrefix + "taint/"

type autoScalingCall[In, Out any] func(context.Context, *In, ...func(*autoscaling.Options)) (*Out, error)

type tagClient struct {
	describe autoScalingCall[autoscaling.DescribeTagsInput, autoscaling.DescribeTagsOutput]
	put      autoScalingCall[autoscaling.CreateOrUpdateTagsInput, autoscaling.CreateOrUpdateTagsOutput]
	remove   autoScalingCall[autoscaling.DeleteTagsInput, autoscaling.DeleteTagsOutput]
}

func newTagClient(cfg aws.Config) tagClient {
	client := autoscaling.NewFromConfig(cfg)
	return tagClient{describe: client.DescribeTags, put: client.CreateOrUpdateTags, remove: client.DeleteTags}
}

// TagTaints implements apply.TaintTagger. It keeps the tags of taints that were set through the EKS
// API, and writes nothing if the tags match. It needs autoscaling:DescribeTags,
// autoscaling:CreateOrUpdateTags and autoscaling:DeleteTags.
func (a *Access) TagTaints(ctx context.Context, cluster *rancher.Cluster, group string, taints []eksconfig.Taint) error {
	regional, _, err := a.describeSameCluster(ctx, cluster)
	if err != nil {
		return awserr.Wrap(err)
	}
	output, err := regional.describeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &cluster.EKSConfig.DisplayName, NodegroupName: &group})
	if err != nil {
		return awserr.Wrap(err)
	}
	if output.Nodegroup == nil || output.Nodegroup.Resources == nil {
		return awserr.EmptyResponse("eks:DescribeNodegroup")
	}
	var keptKeys []string
	for _, taint := range output.Nodegroup.Taints {
		keptKeys = append(keptKeys, taintTagPrefix+aws.ToString(taint.Key))
	}
	for _, scalingGroup := range output.Nodegroup.Resources.AutoScalingGroups {
		if err := regional.tags.sync(ctx, aws.ToString(scalingGroup.Name), nodeconfig.BuildAutoscalerTags(nil, taints), keptKeys); err != nil {
			return awserr.Wrap(err)
		}
	}
	return nil
}

func (c tagClient) sync(ctx context.Context, scalingGroup string, desired map[string]string, keptKeys []string) error {
	actual := map[string]string{}
	keys, err := listPages(func(token *string) (keys []string, next *string, err error) {
		page, err := c.describe(ctx, &autoscaling.DescribeTagsInput{NextToken: token, Filters: []astypes.Filter{{Name: new("auto-scaling-group"), Values: []string{scalingGroup}}}})
		if err != nil {
			return nil, nil, err
		}
		for _, tag := range page.Tags {
			keys, actual[aws.ToString(tag.Key)] = append(keys, aws.ToString(tag.Key)), aws.ToString(tag.Value)
		}
		return keys, page.NextToken, nil
	})
	if err != nil {
		return err
	}
	newTag := func(key, value string) astypes.Tag {
		return astypes.Tag{ResourceType: new("auto-scaling-group"), ResourceId: &scalingGroup, Key: &key, Value: &value, PropagateAtLaunch: new(false)}
	}
	var stale, missing []astypes.Tag
	for _, key := range keys {
		if strings.HasPrefix(key, taintTagPrefix) && desired[key] == "" && !slices.Contains(keptKeys, key) {
			stale = append(stale, newTag(key, actual[key]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(desired)) {
		if actual[key] != desired[key] {
			missing = append(missing, newTag(key, desired[key]))
		}
	}
	if len(stale) > 0 {
		_, err = c.remove(ctx, &autoscaling.DeleteTagsInput{Tags: stale})
	}
	if len(missing) > 0 && err == nil {
		_, err = c.put(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: missing})
	}
	return err
}
