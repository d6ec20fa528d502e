package fakeaws_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

const (
	amazonLinuxPath  = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/"
	bottlerocketPath = "/aws/service/bottlerocket/aws-k8s-1.33-nvidia/arm64/"
)

// getParameter returns the value of an SSM parameter, or the error code.
func (e *clusterEnv) getParameter(name string) string {
	config := e.Config(fakeaws.Region)
	request, err := http.NewRequestWithContext(e.t.Context(), http.MethodPost, *config.BaseEndpoint, strings.NewReader(`{"Name": "`+name+`"}`))
	assert.NoError(e.t, err)
	request.Header.Set("Authorization", "Credential="+e.AccessKey+"/20260101/"+fakeaws.Region+"/ssm/aws4_request")
	request.Header.Set("X-Amz-Target", "AmazonSSM.GetParameter")
	response, err := config.HTTPClient.Do(request)
	assert.NoError(e.t, err)
	defer response.Body.Close()
	var out struct{ Parameter struct{ Value string } }
	assert.NoError(e.t, json.NewDecoder(response.Body).Decode(&out))
	return cmp.Or(response.Header.Get("X-Amzn-Errortype"), out.Parameter.Value)
}

func TestPublishRelease_KeepsPinnedParameters(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	amazonLinuxID, bottlerocketID := env.getParameter(amazonLinuxPath+"recommended/image_id"), env.getParameter(bottlerocketPath+"latest/image_id")
	assert.Equal(t, "1.33.4-20260717", *env.describeGroup("web").ReleaseVersion)
	env.PublishRelease()
	for name, expected := range map[string]string{
		amazonLinuxPath + "recommended/release_version":                                    "1.33.4-20260724",
		amazonLinuxPath + "amazon-eks-node-al2023-x86_64-standard-1.33-v20260717/image_id": amazonLinuxID,
		amazonLinuxPath + "amazon-eks-node-al2023-x86_64-standard-1.33-v20260731/image_id": "ParameterNotFound",
		bottlerocketPath + "latest/image_version":                                          "1.52.0-0a1b2c3d",
		bottlerocketPath + "1.51.0/image_id":                                               bottlerocketID,
		"/other":                                                                           "ParameterNotFound",
	} {
		assert.Equal(t, expected, env.getParameter(name), "%s", name)
	}
	assert.NoError(t, env.UpgradeGroup(fakeaws.Region, "shop", "web", "1.33"))
	assert.Equal(t, "1.33.4-20260724", *env.describeGroup("web").ReleaseVersion)
}

func TestCreateNodegroup_CustomAMIRequiresBootstrap(t *testing.T) {
	runRuleCases(t, map[string]string{
		"'InstanceType': 'm5.large'":  "",
		"'InstanceType': 'm7g.large'": "CREATE_FAILED: AsgInstanceLaunchFailures",
		"'UserData': 'ZWNobw=='":      "CREATE_FAILED: NodeCreationFailure",
	}, func(t *testing.T, fields string) error {
		env := newClusterEnv(t, stack.NewAccount(t))
		cluster, _ := env.GetCluster(fakeaws.Region, "shop")
		userData := base64.StdEncoding.EncodeToString([]byte("apiVersion: node.eks.aws/v1alpha1\nspec: {cluster: {name: shop, apiServerEndpoint: " + cluster.Endpoint + "}}"))
		input := decodeInput[ec2.CreateLaunchTemplateInput](t, "'LaunchTemplateName': 'new', 'LaunchTemplateData': {'ImageId': '"+
			env.getParameter(amazonLinuxPath+"recommended/image_id")+"', 'UserData': '"+userData+"', "+fields+"}")
		_, err := ec2.NewFromConfig(env.Config(fakeaws.Region)).CreateLaunchTemplate(t.Context(), input)
		assert.NoError(t, err)
		err = env.createGroup("'LaunchTemplate': {'Name': 'new'}")
		group, _ := env.GetGroup(fakeaws.Region, "shop", "new")
		assert.Equal(t, [2]string{"1.34", "1.33"}, [2]string{group.Version, group.KubeletVersion})
		return err
	})
}

func TestCreateOrUpdateTags_TagsScalingGroupOfManagedGroup(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	client, name := autoscaling.NewFromConfig(env.Config(fakeaws.Region)), *env.describeGroup("web").Resources.AutoScalingGroups[0].Name
	tags := "'Tags': [{'ResourceId': '" + name + "', 'ResourceType': 'auto-scaling-group', 'Key': 'a', 'Value': 'b', 'PropagateAtLaunch': false}]"
	_, err := client.CreateOrUpdateTags(t.Context(), decodeInput[autoscaling.CreateOrUpdateTagsInput](t, tags))
	assert.NoError(t, err)
	described, err := client.DescribeAutoScalingGroups(t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
	assert.NoError(t, err)
	assert.Equal(t, "b", *described.AutoScalingGroups[0].Tags[0].Value)
	listed, err := client.DescribeTags(t.Context(), decodeInput[autoscaling.DescribeTagsInput](t, "'Filters': [{'Name': 'auto-scaling-group', 'Values': ['"+name+"']}]"))
	assert.NoError(t, err)
	assert.Equal(t, described.AutoScalingGroups[0].Tags, listed.Tags)
	_, err = client.DeleteTags(t.Context(), decodeInput[autoscaling.DeleteTagsInput](t, tags))
	assert.NoError(t, err)
	group, _ := env.GetGroup(fakeaws.Region, "shop", "web")
	assert.Equal(t, "", group.ScalingGroupTags["a"])
}

func TestDescribeLaunchTemplates_AppliesFilters(t *testing.T) {
	client := ec2.NewFromConfig(newClusterEnv(t, stack.NewAccount(t)).Config(fakeaws.Region))
	for filter, expectedCount := range map[string]int{
		"'Name': 'launch-template-name', 'Values': ['w*']": 1,
		"'Name': 'launch-template-name', 'Values': ['w']":  0,
		"'Name': 'tag:team', 'Values': ['*']":              0,
	} {
		out, err := client.DescribeLaunchTemplates(t.Context(), decodeInput[ec2.DescribeLaunchTemplatesInput](t, "'Filters': [{"+filter+"}]"))
		assert.NoError(t, err)
		assert.Equal(t, expectedCount, len(out.LaunchTemplates), "%s", filter)
	}
}

func TestWatchCluster_ReportsReadyNodesAfterEachWrite(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	var counts []int
	env.WatchCluster(fakeaws.Region, "shop", func(cluster fakeaws.Cluster) { counts = append(counts, cluster.CountReadyNodes()) })
	defer env.Hold()()
	assert.NoError(t, env.CreateGroup(fakeaws.Region, "shop", fakeaws.Group{Name: "new"}))
	assert.NoError(t, env.DeleteGroup(fakeaws.Region, "shop", "web"))
	assert.Equal(t, []int{2, 0}, counts)
}
