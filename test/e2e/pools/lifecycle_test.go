package pools

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// testEnv is an account with a cluster and a node role, and a pool file for them.
type testEnv struct {
	*fakeaws.Account
	t         *testing.T
	cfg       aws.Config
	variables []string
	pool      pool
	image     string
}

func newTestEnv(t *testing.T) *testEnv {
	t.Parallel()
	ctx, account := t.Context(), stack.NewMotoAccount(t)
	env := &testEnv{Account: account, t: t, cfg: account.Config(fakeaws.Region)}
	network := ec2.NewFromConfig(env.cfg)
	subnets := must(network.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{}))(t).Subnets
	group := must(network.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{GroupName: new("nodes"), Description: new("nodes")}))(t)
	env.image = *must(network.DescribeImages(ctx, &ec2.DescribeImagesInput{}))(t).Images[0].ImageId
	role := must(iam.NewFromConfig(env.cfg).CreateRole(ctx, &iam.CreateRoleInput{
		RoleName:                 new("nodes"),
		AssumeRolePolicyDocument: new(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]}`),
	}))(t).Role
	must(eks.NewFromConfig(env.cfg).CreateCluster(ctx, &eks.CreateClusterInput{
		Name: new("shop"), Version: new("1.33"), RoleArn: role.Arn,
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: []string{*subnets[0].SubnetId, *subnets[1].SubnetId}},
	}))(t)

	// Moto has no parameters for the EKS images, and lets nobody add one under /aws.
	parameters := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), `"/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"`) {
			http.Error(response, `{"__type": "ParameterNotFound"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintf(response, `{"Parameter": {"Value": %q}}`, env.image)
	}))
	t.Cleanup(parameters.Close)
	env.variables = append(account.Env(), "AWS_ENDPOINT_URL_SSM="+parameters.URL)
	env.pool = pool{
		"name": "1_web", "cluster": "shop", "region": fakeaws.Region, "node_role": *role.Arn,
		"security_groups": []string{*group.GroupId}, "min_size": 0, "max_size": 5,
	}
	env.TakeCalls()
	return env
}

func (env *testEnv) run(stdin string, code int, command string, flags ...string) commandResult {
	env.t.Helper()
	return runDrover(env.t, env.variables, stdin, code, append([]string{command, env.pool.writeTempFile(env.t)}, flags...)...)
}

func (env *testEnv) listGroups() []astypes.AutoScalingGroup {
	return must(autoscaling.NewFromConfig(env.cfg).DescribeAutoScalingGroups(env.t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{}))(env.t).AutoScalingGroups
}

func (env *testEnv) scale(size int32) {
	must(autoscaling.NewFromConfig(env.cfg).SetDesiredCapacity(env.t.Context(), &autoscaling.SetDesiredCapacityInput{
		AutoScalingGroupName: env.listGroups()[0].AutoScalingGroupName, DesiredCapacity: &size,
	}))(env.t)
}

// takeUpdates returns the values of keys in each UpdateStack call since the previous takeUpdates.
func (env *testEnv) takeUpdates(keys ...string) (lines []string) {
	for _, call := range env.TakeCalls() {
		if call.Operation != "UpdateStack" {
			continue
		}
		sent := map[string]string{}
		for n := 1; call.Form.Has(fmt.Sprintf("Parameters.member.%d.ParameterKey", n)); n++ {
			member := func(name string) string { return call.Form.Get(fmt.Sprintf("Parameters.member.%d.%s", n, name)) }
			if sent[member("ParameterKey")] = fmt.Sprintf("%q", member("ParameterValue")); member("UsePreviousValue") == "true" {
				sent[member("ParameterKey")] = "previous"
			}
		}
		var values []string
		for _, key := range keys {
			values = append(values, sent[key])
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return lines
}

func TestPool_CreateAndDelete(t *testing.T) {
	env := newTestEnv(t)
	env.pool["user_data"], env.pool["taints"] = script, []pool{{"key": "web", "effect": "NoSchedule"}}
	planned := env.run("", 3, "plan", "--detailed-exitcode")
	assert.Contains(t, planned.stdout, "+ create", env.image)
	assert.Contains(t, planned.stderr, "lacks AmazonEKSWorkerNodePolicy")
	assert.Contains(t, env.run("no\n", 1, "apply").stderr, "[not-confirmed]")
	assert.Equal(t, 0, len(env.Calls()))

	applied := env.run("yes\n", 0, "apply")
	assert.Contains(t, applied.stderr, "CREATE_IN_PROGRESS", "CREATE_COMPLETE")
	group := env.listGroups()[0]
	assert.Contains(t, applied.stdout, "+ create", "group "+*group.AutoScalingGroupName+" uses version 1 ")
	assert.Equal(t, false, strings.Contains(fmt.Sprint(planned, applied), "hunter2"))
	assert.Equal(t, "version 1, 2 nodes of 0 to 5", fmt.Sprintf("version %s, %d nodes of %d to %d", *group.LaunchTemplate.Version, len(group.Instances), *group.MinSize, *group.MaxSize))
	data := must(ec2.NewFromConfig(env.cfg).DescribeLaunchTemplateVersions(t.Context(), &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: group.LaunchTemplate.LaunchTemplateId,
	}))(t).LaunchTemplateVersions[0].LaunchTemplateData
	assert.Equal(t, env.image+" required", fmt.Sprint(*data.ImageId, " ", data.MetadataOptions.HttpTokens))
	assert.Contains(t, string(must(base64.StdEncoding.DecodeString(*data.UserData))(t)), `"cidr":"10.100.0.0/16"`, "web=:NoSchedule", "echo hunter2 ${HOME}\n")

	env.scale(3)
	env.TakeCalls()
	assert.Equal(t, "No changes.\n", env.run("", 0, "apply").stdout)
	flattened := env.run("", 0, "flatten").stdout
	assert.Contains(t, flattened, "echo hunter2 ${HOME}\n")
	assert.Equal(t, "No changes.\n", runDrover(t, env.variables, flattened, 0, "plan", "-").stdout)
	env.run("", 1, "delete")
	assert.Equal(t, 0, len(env.Calls()))

	assert.Contains(t, env.run("", 0, "delete", "--yes").stdout, "- DELETE", "Deleted.")
	assert.Equal(t, 0, len(env.listGroups()))
	assert.Contains(t, env.run("", 0, "delete", "--yes").stderr, "pool 1_web of cluster shop not found")
}

// Moto replaces the group at every update, so this test checks the requests.
func TestApply_Updates(t *testing.T) {
	env := newTestEnv(t)
	env.pool["max_surge"] = 9
	env.run("", 0, "apply", "--yes")
	env.scale(4)
	keys := []string{"DesiredCapacity", "KeptTemplateVersion", "MinInstancesInService", "DiskSize", "VolumeType"}

	env.pool["disk_size"] = 30
	var report struct {
		Changes []struct{ Path, Action string }
		Outputs map[string]string
	}
	assert.NoError(t, json.Unmarshal([]byte(env.run("", 0, "apply", "--yes", "-o", "json").stdout), &report))
	assert.Equal(t, "[{disk_size roll} {launch_template.version roll}]", fmt.Sprint(report.Changes))
	assert.Equal(t, *env.listGroups()[0].AutoScalingGroupName, report.Outputs["AutoScalingGroup"])
	assert.Equal(t, []string{`"" "1" "4" previous previous`, `"" "" "4" "30" previous`}, env.takeUpdates(keys...))

	env.pool["max_surge"] = 0
	delete(env.pool, "disk_size")
	env.scale(4)
	env.pool["desired_size"] = 0
	assert.Contains(t, env.run("", 0, "apply", "--yes").stdout, "desired_size: 4 -> 0", "max_surge: 9 -> 0")
	assert.Equal(t, []string{`"0" "2" "0" previous previous`}, env.takeUpdates(keys...))

	env.pool["max_batch_size"] = 2
	stop := env.Fail("UpdateStack", fakeaws.APIError{Status: http.StatusBadRequest, Code: "ValidationError", Message: "No updates are to be performed."})
	env.run("", 0, "apply", "--yes")
	assert.Equal(t, []string{`"2"`}, env.takeUpdates("MaxBatchSize"))
	stop()
	env.Fail("UpdateStack", fakeaws.APIError{Status: http.StatusForbidden, Code: "AccessDenied", Message: "Not for you."})
	assert.Contains(t, env.run("", 1, "apply", "--yes").stderr, "cloudformation:UpdateStack was denied")
}

func TestApply_RecreatesSpotPoolAtLiveSize(t *testing.T) {
	env := newTestEnv(t)
	env.pool["request_spot_instances"], env.pool["spot_instance_types"], env.pool["spot_price"] = true, []string{"m5.large", "m6i.large"}, 0.1
	env.pool["recreate_on_change"], env.pool["max_surge"] = true, 2
	env.run("", 0, "apply", "--yes")
	policy := env.listGroups()[0].MixedInstancesPolicy
	assert.Equal(t, "1 0.1", *policy.LaunchTemplate.LaunchTemplateSpecification.Version+" "+*policy.InstancesDistribution.SpotMaxPrice)
	env.scale(4)
	assert.Equal(t, "No changes.\n", env.run("", 0, "plan").stdout)

	env.pool["spot_price"] = 0.2
	assert.Contains(t, env.run("", 0, "apply", "--yes").stdout, "ROLL spot_price", "ROLL launch_template.version: 1")
	assert.Equal(t, []string{`"4" "4" "1" "2"`, `"4" "4" "" "2"`}, env.takeUpdates("DesiredCapacity", "SignalCount", "KeptTemplateVersion", "MinInstancesInService"))
}

func TestApply_CustomImageRootDevice(t *testing.T) {
	env := newTestEnv(t)
	env.pool["image_id"] = env.image
	env.run("", 0, "apply", "--yes")
	client := ec2.NewFromConfig(env.cfg)
	image := must(client.DescribeImages(t.Context(), &ec2.DescribeImagesInput{ImageIds: []string{env.image}}))(t).Images[0]
	assert.Equal(t, "/dev/sda1", *image.RootDeviceName)
	assert.Contains(t, env.run("", 0, "flatten").stdout, "root_device:", *image.RootDeviceName)
	assert.Equal(t, "No changes.\n", env.run("", 0, "plan").stdout)
}

func TestPool_RejectsForeignStack(t *testing.T) {
	env := newTestEnv(t)
	must(cloudformation.NewFromConfig(env.cfg).CreateStack(t.Context(), &cloudformation.CreateStackInput{
		StackName:    new(nodepool.StackName("shop", "1_web")),
		TemplateBody: new(`{"Resources": {"Group": {"Type": "AWS::EC2::SecurityGroup", "Properties": {"GroupDescription": "theirs"}}}}`),
	}))(t)
	env.TakeCalls()
	for _, command := range []string{"apply", "delete"} {
		assert.Contains(t, env.run("", 1, command, "--yes").stderr, "[foreign-stack]")
	}
	assert.Equal(t, 0, len(env.Calls()))
}
