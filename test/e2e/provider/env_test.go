package provider_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/operator"
	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

const nodeRole = "arn:aws:iam::123456789012:role/nodes"

// testEnv is a workspace with its own Rancher and AWS account. Its cluster is named shop.
type testEnv struct {
	*workspace
	aws     *fakeaws.Account
	rancher *fakerancher.Server
}

func newTestEnv(t *testing.T) *testEnv { return newTestEnvWith(t, fakerancher.Options{}) }

func newTestEnvWith(t *testing.T, options fakerancher.Options) *testEnv {
	t.Parallel()
	options.RefreshInterval, options.SkipRemovalSleeps = cmp.Or(options.RefreshInterval, *refreshInterval), true
	env := &testEnv{aws: stack.NewAccount(t)}
	env.rancher = fakerancher.Start(t, env.aws, options)
	env.workspace = newDroverWorkspace(t, append(env.aws.Env(), "RANCHER_URL="+env.rancher.URL, "RANCHER_TOKEN_KEY="+fakerancher.Token))
	return env
}

// newEmptyWorkspace returns a workspace without state on the same Rancher and AWS account.
func (env *testEnv) newEmptyWorkspace() *testEnv {
	return &testEnv{newDroverWorkspace(env.t, env.environ), env.aws, env.rancher}
}

// formatCreatedCluster returns a cluster that Rancher creates. It sets subnets and a service role,
// because the operator sleeps when it generates them.
func formatCreatedCluster(name, body string) string {
	if !strings.Contains(body, "kubernetes_version") {
		body += "\nkubernetes_version = \"1.33\""
	}
	return formatResource(name, `subnets = ["subnet-a", "subnet-b"]`+"\n"+`service_role = "eks"`+"\n"+body)
}

// formatResource returns a resource block. ROLE in body is replaced by a node_role argument.
func formatResource(name, body string) string {
	return fmt.Sprintf("resource \"drover_eks_cluster\" %[1]q {\nname = %[1]q\ncloud_credential_id = \"cattle-global-data:cc-abcde\"\n%s\n}\n",
		name, strings.ReplaceAll(body, "ROLE", fmt.Sprintf("node_role = %q", nodeRole)))
}

// configureCreated configures a cluster that Rancher creates.
func (env *testEnv) configureCreated(body string) *testEnv {
	env.writeFile("main.tf", formatCreatedCluster("shop", body))
	return env
}

// configureImported configures a cluster that exists in EKS.
func (env *testEnv) configureImported(body string) *testEnv {
	env.writeFile("main.tf", formatResource("shop", "imported = true\n"+body))
	return env
}

func (env *testEnv) newEKSClient() *eks.Client {
	return eks.NewFromConfig(env.aws.Config(fakeaws.Region))
}
func (env *testEnv) newEC2Client() *ec2.Client {
	return ec2.NewFromConfig(env.aws.Config(fakeaws.Region))
}

// createClusterInEKS creates shop without Rancher, with tags, logging and restricted endpoint sources.
func (env *testEnv) createClusterInEKS(groups ...string) {
	subnets := []string{"subnet-a", "subnet-b"}
	_, err := env.newEKSClient().CreateCluster(env.t.Context(), &eks.CreateClusterInput{
		Name: new("shop"), RoleArn: new(nodeRole), Version: new("1.33"), Tags: map[string]string{"team": "web"},
		ResourcesVpcConfig: &ekstypes.VpcConfigRequest{SubnetIds: subnets, EndpointPrivateAccess: new(true), PublicAccessCidrs: []string{"52.94.0.0/24"}},
		Logging:            &ekstypes.Logging{ClusterLogging: []ekstypes.LogSetup{{Enabled: new(true), Types: []ekstypes.LogType{"audit"}}}},
	})
	assert.NoError(env.t, err)
	for _, name := range groups {
		env.createGroupInEKS(name)
	}
	env.aws.TakeCalls()
}

func (env *testEnv) createGroupInEKS(name string) {
	_, err := env.newEKSClient().CreateNodegroup(env.t.Context(), &eks.CreateNodegroupInput{
		ClusterName: new("shop"), NodegroupName: &name, NodeRole: new(nodeRole), Subnets: []string{"subnet-a"}, Labels: map[string]string{"group": name},
	})
	assert.NoError(env.t, err)
}

// createTemplateGroupInEKS creates a group on version 1 of the template named hardened.
func (env *testEnv) createTemplateGroupInEKS(name string) {
	_, err := env.newEKSClient().CreateNodegroup(env.t.Context(), &eks.CreateNodegroupInput{
		ClusterName: new("shop"), NodegroupName: &name, NodeRole: new(nodeRole), Subnets: []string{"subnet-a"},
		LaunchTemplate: &ekstypes.LaunchTemplateSpecification{Name: new("hardened"), Version: new("1")},
	})
	assert.NoError(env.t, err)
}

func newTemplateData(instanceType string) *ec2types.RequestLaunchTemplateData {
	return &ec2types.RequestLaunchTemplateData{ImageId: new("ami-0123456789abcdef0"), InstanceType: ec2types.InstanceType(instanceType)}
}

// createTemplate creates version 1 of the template named hardened, and returns its id.
func (env *testEnv) createTemplate() string {
	out, err := env.newEC2Client().CreateLaunchTemplate(env.t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("hardened"), LaunchTemplateData: newTemplateData("m6i.large")})
	assert.NoError(env.t, err)
	return *out.LaunchTemplate.LaunchTemplateId
}

func (env *testEnv) addTemplateVersion() {
	_, err := env.newEC2Client().CreateLaunchTemplateVersion(env.t.Context(), &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: new("hardened"), LaunchTemplateData: newTemplateData("m6i.xlarge")})
	assert.NoError(env.t, err)
}

// setDesiredSize acts as an autoscaler. It retries, because a reconcile in progress restores the old size.
func (env *testEnv) setDesiredSize(group string, size int32) {
	stack.WaitUntil(env.t, func() error {
		_, err := env.newEKSClient().UpdateNodegroupConfig(env.t.Context(), &eks.UpdateNodegroupConfigInput{
			ClusterName: new("shop"), NodegroupName: &group, ScalingConfig: &ekstypes.NodegroupScalingConfig{DesiredSize: &size},
		})
		assert.NoError(env.t, err)
		env.refreshRancher()
		return errorUnless(*env.getEKSGroup(group).ScalingConfig.DesiredSize == size, "the operator has put the size back")
	})
}

// refreshRancher makes Rancher read AWS into its spec, and waits until the operator is idle.
func (env *testEnv) refreshRancher() {
	waitUntilApplied(env.t, env.rancher)
	assert.NoError(env.t, env.rancher.Cluster("shop").Refresh(env.t.Context()))
	waitUntilApplied(env.t, env.rancher)
}

// editInRancher changes the spec as another client, and waits until Rancher has read the result.
func (env *testEnv) editInRancher(edit func(*fakerancher.Spec)) {
	env.refreshRancher()
	assert.NoError(env.t, env.rancher.Cluster("shop").Edit(edit))
	env.refreshRancher()
}

func (env *testEnv) getEKSGroup(name string) *ekstypes.Nodegroup {
	env.t.Helper()
	out, err := env.newEKSClient().DescribeNodegroup(env.t.Context(), &eks.DescribeNodegroupInput{ClusterName: new("shop"), NodegroupName: &name})
	assert.NoError(env.t, err)
	return out.Nodegroup
}

// readSpecFromAWS returns shop as the operator reads it from AWS.
func (env *testEnv) readSpecFromAWS() *fakerancher.Spec {
	env.t.Helper()
	spec, err := operator.ReadAWS(env.t.Context(), env.aws, fakeaws.Region, "shop", env.rancher.Cluster("shop").OperatorStatus().ManagedLaunchTemplateID)
	assert.NoError(env.t, err)
	return spec
}

func (env *testEnv) assertEKSGroups(expected ...string) {
	env.t.Helper()
	out, err := env.newEKSClient().ListNodegroups(env.t.Context(), &eks.ListNodegroupsInput{ClusterName: new("shop")})
	assert.NoError(env.t, err)
	assert.Equal(env.t, expected, slices.Sorted(slices.Values(out.Nodegroups)), "groups in EKS")
}

// assertEKSWrites compares the writes to EKS since the last call, each as "OPERATION GROUP".
func (env *testEnv) assertEKSWrites(expected ...string) {
	env.t.Helper()
	var actual []string
	for _, call := range env.aws.TakeCalls() {
		if call.Service == "eks" {
			actual = append(actual, strings.TrimSpace(call.Operation+" "+call.Group))
		}
	}
	assert.Equal(env.t, expected, actual, "writes to EKS")
}

type rancherWrite struct {
	Method    string
	EKSConfig *fakerancher.Spec
}

// parseWrite returns false for a read, and for a patch of annotations alone, such as a forced refresh.
func parseWrite(t testing.TB, request fakerancher.Request) (rancherWrite, bool) {
	var body struct {
		rancherWrite
		Spec rancherWrite
	}
	if len(request.Body) > 0 {
		assert.NoError(t, json.Unmarshal(request.Body, &body))
	}
	write := rancherWrite{Method: request.Method, EKSConfig: cmp.Or(body.EKSConfig, body.Spec.EKSConfig)}
	if request.Method == http.MethodPatch {
		return write, write.EKSConfig != nil && !bytes.Contains(request.Body, []byte(`"eksConfig":{}`))
	}
	return write, request.IsWrite()
}

// takeWrites returns the writes to Rancher since the last call.
func (env *testEnv) takeWrites() (writes []rancherWrite) {
	for _, request := range env.rancher.TakeRequests() {
		if write, ok := parseWrite(env.t, request); ok {
			writes = append(writes, write)
		}
	}
	return writes
}

func (env *testEnv) useToken(token string) {
	env.environ = append(env.environ, "RANCHER_TOKEN_KEY="+token)
}

func (env *testEnv) removeAWSAccess() { env.environ = append(env.environ, "AWS_PROFILE=absent") }

// newSpec returns the spec of configureCreated(web).
func newSpec(t testing.TB) *fakerancher.Spec {
	spec, diags := expand.Spec(eksconfig.Request{Config: eksconfig.Cluster{
		Name: eksconfig.Known("shop"), CloudCredentialID: eksconfig.Known(fakerancher.CredentialID), KubernetesVersion: eksconfig.Known("1.33"),
		Subnets: eksconfig.Known([]string{"subnet-a", "subnet-b"}), ServiceRole: eksconfig.Known("eks"),
		NodeGroups: eksconfig.Known([]eksconfig.NodeGroup{{Name: eksconfig.Known("web"), NodeRole: eksconfig.Known(nodeRole)}}),
	}})
	assert.NoError(t, diags.Err())
	return spec
}

// waitUntilDeletedInEKS waits for the operator, which continues after Rancher has removed the cluster.
func (env *testEnv) waitUntilDeletedInEKS() {
	stack.WaitUntil(env.t, func() error {
		_, err := env.newEKSClient().DescribeCluster(env.t.Context(), &eks.DescribeClusterInput{Name: new("shop")})
		_, isDeleted := errors.AsType[*ekstypes.ResourceNotFoundException](err)
		return errorUnless(isDeleted, "EKS still has the cluster")
	})
}
