package fakeaws_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

func runWithAndWithoutMoto(t *testing.T, test func(*testing.T, *fakeaws.Account)) {
	t.Run("moto", func(t *testing.T) { test(t, stack.NewMotoAccount(t)) })
	t.Run("no moto", func(t *testing.T) { test(t, stack.NewAccount(t)) })
}

// getErrorCode returns AWS's error code from the results of an SDK call, or "" for success.
func getErrorCode[T any](_ T, err error) string {
	if apiError, ok := errors.AsType[smithy.APIError](err); ok {
		return apiError.ErrorCode()
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func TestProxy_OpensNoConnectionToOtherHosts(t *testing.T) {
	var connections atomic.Int32
	target := httptest.NewUnstartedServer(http.NotFoundHandler())
	target.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	target.Start()
	defer target.Close()
	proxy, err := url.Parse(os.Getenv("HTTPS_PROXY"))
	assert.NoError(t, err)
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	for _, scheme := range []string{"http://", "https://"} {
		if response, err := client.Get(scheme + target.Listener.Addr().String()); err == nil {
			response.Body.Close()
			assert.Equal(t, http.StatusForbidden, response.StatusCode, "status")
		}
	}
	assert.Equal(t, 0, connections.Load(), "connections")
}

func TestTemplateVersions_FollowEC2Lifecycle(t *testing.T) {
	runWithAndWithoutMoto(t, func(t *testing.T, account *fakeaws.Account) {
		ctx, client, name := t.Context(), ec2.NewFromConfig(account.Config(fakeaws.Region)), aws.String("web")
		assert.Equal(t, "", getErrorCode(client.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
			LaunchTemplateName: name, LaunchTemplateData: &ec2types.RequestLaunchTemplateData{KeyName: new("ops"), UserData: new("aGk=")},
		})), "create")
		next := &ec2.CreateLaunchTemplateVersionInput{
			LaunchTemplateName: name, SourceVersion: new("1"), ClientToken: new("token"),
			LaunchTemplateData: &ec2types.RequestLaunchTemplateData{InstanceType: "m5.large"},
		}
		for range 2 {
			out, err := client.CreateLaunchTemplateVersion(ctx, next)
			assert.Equal(t, "", getErrorCode(out, err), "create a version")
			data := out.LaunchTemplateVersion.LaunchTemplateData
			assert.Equal(t, 2, *out.LaunchTemplateVersion.VersionNumber, "number")
			assert.Equal(t, []string{"ops", "aGk=", "m5.large"}, []string{*data.KeyName, *data.UserData, string(data.InstanceType)}, "data")
		}
		next.LaunchTemplateData.InstanceType = "m5.xlarge"
		assert.Equal(t, "IdempotentParameterMismatch", getErrorCode(client.CreateLaunchTemplateVersion(ctx, next)), "a token with other data")

		deleted, err := client.DeleteLaunchTemplateVersions(ctx, &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateName: name, Versions: []string{"1", "2", "9"}})
		assert.Equal(t, "", getErrorCode(deleted, err), "delete")
		assert.Equal(t, 2, len(deleted.UnsuccessfullyDeletedLaunchTemplateVersions), "failed deletions")
		next.ClientToken = nil
		assert.Equal(t, "", getErrorCode(client.CreateLaunchTemplateVersion(ctx, next)), "create after deleting")
		assert.Equal(t, "", getErrorCode(client.ModifyLaunchTemplate(ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateName: name, DefaultVersion: new("3")})), "set the default")

		isDefault := map[int64]bool{}
		pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(client, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: name, MaxResults: aws.Int32(1)})
		for pages.HasMorePages() {
			out, err := pages.NextPage(ctx)
			assert.Equal(t, "", getErrorCode(out, err), "describe")
			isDefault[*out.LaunchTemplateVersions[0].VersionNumber] = *out.LaunchTemplateVersions[0].DefaultVersion
		}
		assert.Equal(t, map[int64]bool{1: false, 3: true}, isDefault, "versions")
		assert.Equal(t, "InvalidLaunchTemplateId.NotFound", getErrorCode(client.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{"lt-0123456789abcdef0"}})), "an unknown id")
	})
}

func TestEKS_RejectsInvalidGroupCalls(t *testing.T) {
	runWithAndWithoutMoto(t, func(t *testing.T, account *fakeaws.Account) {
		const invalidParameter = "InvalidParameterException"
		ctx, config := t.Context(), account.Config(fakeaws.Region)
		client, cluster, role, subnets := eks.NewFromConfig(config), new("shop"), new("arn:aws:iam::"+account.ID+":role/any"), []string{"subnet-a", "subnet-b"}
		for name, data := range map[string]ec2types.RequestLaunchTemplateData{
			"plain": {KeyName: new("ops")}, "other": {KeyName: new("ops")}, "image": {ImageId: new("ami-12345678")},
			"profile": {IamInstanceProfile: &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: new("nodes")}},
		} {
			assert.Equal(t, "", getErrorCode(ec2.NewFromConfig(config).CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{LaunchTemplateName: &name, LaunchTemplateData: &data})), name)
		}
		assert.Equal(t, "", getErrorCode(ec2.NewFromConfig(config).CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
			LaunchTemplateName: new("plain"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{ImageId: new("ami-12345678")},
		})), "a version with an image")
		assert.Equal(t, "", getErrorCode(client.CreateCluster(ctx, &eks.CreateClusterInput{
			Name: cluster, RoleArn: role, Version: new("1.32"), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: subnets},
		})), "cluster")

		template := func(name, version string) *ekstypes.LaunchTemplateSpecification {
			return &ekstypes.LaunchTemplateSpecification{Name: &name, Version: &version}
		}
		create := func(in eks.CreateNodegroupInput) string {
			in.ClusterName, in.NodegroupName, in.NodeRole, in.Subnets = cluster, new("web"), role, subnets
			return getErrorCode(client.CreateNodegroup(ctx, &in))
		}
		assert.Equal(t, invalidParameter, create(eks.CreateNodegroupInput{LaunchTemplate: template("none", "1")}), "a missing template")
		assert.Equal(t, invalidParameter, create(eks.CreateNodegroupInput{LaunchTemplate: template("profile", "1")}), "an instance profile")
		assert.Equal(t, invalidParameter, create(eks.CreateNodegroupInput{LaunchTemplate: template("plain", "1"), DiskSize: aws.Int32(20)}), "a disk together with a template")
		assert.Equal(t, invalidParameter, create(eks.CreateNodegroupInput{LaunchTemplate: template("image", "1"), Version: new("1.32")}), "a version together with an image")
		assert.Equal(t, invalidParameter, create(eks.CreateNodegroupInput{ScalingConfig: &ekstypes.NodegroupScalingConfig{MinSize: aws.Int32(1)}}), "one size of three")
		assert.Equal(t, invalidParameter, create(eks.CreateNodegroupInput{Labels: map[string]string{"a": ""}}), "an empty label")
		assert.Equal(t, "", create(eks.CreateNodegroupInput{LaunchTemplate: template("plain", "1")}), "a valid group")

		roll := func(to *ekstypes.LaunchTemplateSpecification) string {
			return getErrorCode(client.UpdateNodegroupVersion(ctx, &eks.UpdateNodegroupVersionInput{ClusterName: cluster, NodegroupName: new("web"), LaunchTemplate: to}))
		}
		assert.Equal(t, invalidParameter, roll(template("other", "1")), "another template")
		assert.Equal(t, invalidParameter, roll(template("plain", "2")), "gaining an image")
		assert.Equal(t, "", roll(template("plain", "$Default")), "a valid roll")

		scale := func(sizes ekstypes.NodegroupScalingConfig) string {
			return getErrorCode(client.UpdateNodegroupConfig(ctx, &eks.UpdateNodegroupConfigInput{ClusterName: cluster, NodegroupName: new("web"), ScalingConfig: &sizes}))
		}
		assert.Equal(t, invalidParameter, scale(ekstypes.NodegroupScalingConfig{MinSize: aws.Int32(3), MaxSize: aws.Int32(5)}), "a minimum above the live size")
		assert.Equal(t, "", scale(ekstypes.NodegroupScalingConfig{MaxSize: aws.Int32(5)}), "valid sizes")

		account.TakeCalls()
		assert.Equal(t, invalidParameter, getErrorCode(client.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{Name: cluster, Version: new("1.34")})), "two minors")
		assert.Equal(t, "", getErrorCode(client.UpdateClusterVersion(ctx, &eks.UpdateClusterVersionInput{Name: cluster, Version: new("1.33")})), "one minor")
		assert.Equal(t, "", getErrorCode(client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: cluster})), "a read")
		var succeeded []bool
		for _, call := range account.Calls() {
			succeeded = append(succeeded, call.APIError == "")
		}
		assert.Equal(t, []bool{false, true}, succeeded, "the record")
	})
}
