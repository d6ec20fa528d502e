package provider_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

const (
	allowReplace = "\nallow = [\"replace\"]\n"
	armWeb       = `node_groups = { web = { ROLE, arm = true, instance_type = "m7g.large" } }` + allowReplace
)

var temporaryWeb = eksconfig.TemporaryGroupName("web")

// applyUntilRejectedWrite lets writeCount writes of a spec through, and fails the apply at the next.
func (env *testEnv) applyUntilRejectedWrite(writeCount int32) {
	env.t.Helper()
	var count atomic.Int32
	env.rancher.Intercept(func(request fakerancher.Request) *fakerancher.Fault {
		if _, isWrite := parseWrite(env.t, request); isWrite && count.Add(1) == writeCount+1 {
			return &fakerancher.Fault{Status: http.StatusUnprocessableEntity}
		}
		return nil
	})
	env.apply().assertError("422")
}

func (env *testEnv) assertNoTemporaryGroupInState() {
	env.t.Helper()
	text, err := os.ReadFile(filepath.Join(env.dir, "terraform.tfstate"))
	assert.NoError(env.t, err)
	assert.True(env.t, !bytes.Contains(text, []byte(temporaryWeb)), "expected no %s in state", temporaryWeb)
}

func TestReplacement_SameNameResumesAfterEachStep(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).apply().assertSuccess()
	env.aws.TakeCalls()
	env.configureCreated(armWeb).plan().assertActions("update").
		assertWarning(`Group "web" will be replaced`, "arm changes").assertWarning("2 more at the peak", "4. delete groups: "+temporaryWeb)
	for _, expected := range []string{"CreateNodegroup " + temporaryWeb, "DeleteNodegroup web", "CreateNodegroup web"} {
		env.applyUntilRejectedWrite(1)
		env.assertEKSWrites(expected)
		env.assertNoTemporaryGroupInState()
	}
	env.applyAndVerify().assertActions("update")
	env.assertEKSWrites("DeleteNodegroup " + temporaryWeb)
	env.assertState("shop.node_groups.web.arm", "true")
	env.assertNoTemporaryGroupInState()
}

func TestReplacement_ReplacesInheritsSizeAndSettings(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 9, disk_size = 77, resource_tags = { team = "web" } } }`).apply().assertSuccess()
	env.setDesiredSize("web", 5)
	env.aws.TakeCalls()
	env.configureCreated(`node_groups = { next = { replaces = "web", arm = true, instance_type = "m7g.large" } }`).applyAndVerify().assertWarning(`Group "web" will be deleted`)
	env.assertEKSWrites("CreateNodegroup next", "DeleteNodegroup web")
	env.assertState("shop.node_groups.next.desired_size", "5", "shop.node_groups.next.disk_size", "77", "shop.node_groups.next.replaces", `"web"`)

	env.takeWrites()
	env.configureCreated(`node_groups = { next = { arm = true, instance_type = "m7g.large" } }`).applyAndVerify()
	assert.Equal(t, nil, env.takeWrites())
	env.assertState("shop.node_groups.next.replaces", "null")
}

func TestReplacement_ImportedGroupKeepsTaintsFromEKS(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("other")
	_, err := env.newEKSClient().CreateNodegroup(t.Context(), &eks.CreateNodegroupInput{
		ClusterName: new("shop"), NodegroupName: new("web"), NodeRole: new(nodeRole), Subnets: []string{"subnet-a"}, InstanceTypes: []string{"m6i.large"},
		Taints: []ekstypes.Taint{{Key: new("dedicated"), Value: new("web"), Effect: ekstypes.TaintEffectNoSchedule}},
	})
	assert.NoError(t, err)
	env.configureImported(`node_groups = { web = {} }`).apply().assertSuccess()
	env.refreshRancher()
	env.configureImported(`node_groups = { web = { subnets = ["subnet-b"] } }` + allowReplace).applyAndVerify()
	env.assertEKSGroups("other", "web")
	env.assertState("shop.node_groups.web.instance_type", `"m6i.large"`)
	assert.Contains(t, env.getStateJSON("shop.node_groups.web.taints"), "dedicated")
	assert.Equal(t, nil, env.rancher.Cluster("shop").Spec().NodeGroups)

	env.refreshRancher()
	env.rancher.TakeRequests()
	env.assertEmptyPlan()
	assert.Equal(t, 1, len(env.rancher.TakeRequests()), "requests of a plan that allows a replacement and has none")
}

func TestReplacement_MovesToAndFromCustomTemplate(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.configureCreated(web).apply().assertSuccess()
	env.configureCreated(`node_groups = { web = { ROLE, launch_template = { name = "hardened" } } }` + allowReplace).applyAndVerify()
	env.assertState("shop.node_groups.web.launch_template.version", "1")
	env.configureCreated(`node_groups = { web = { ROLE, instance_type = "c6i.large", arm = false, disk_size = 20 } }` + allowReplace).applyAndVerify()
	env.assertState("shop.node_groups.web.launch_template", "null", "shop.node_groups.web.instance_type", `"c6i.large"`)
	env.assertEKSGroups("web")
}

func TestReplacement_RestoredConfigurationDeletesFailedTemporaryGroup(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).apply().assertSuccess()
	env.aws.TakeCalls()
	env.aws.FailGroupCreation(temporaryWeb, fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
	env.configureCreated(armWeb).apply().assertError("Instances failed to join")
	env.assertNoTemporaryGroupInState()
	env.configureCreated(web).applyAndVerify()
	env.assertEKSWrites("CreateNodegroup "+temporaryWeb, "DeleteNodegroup "+temporaryWeb)
}

func TestReplacement_CreateFailedGroupOfTaintedClusterIsRecreated(t *testing.T) {
	env := newTestEnv(t)
	stop := env.aws.FailGroupCreation("web", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
	env.configureCreated(web).apply().assertError("Instances failed to join")
	stop()
	env.configureCreated(web + allowReplace).applyAndVerify().assertWarning("EKS failed to create it")
	assert.Equal(t, ekstypes.NodegroupStatusActive, env.getEKSGroup("web").Status)
	env.assertEKSGroups("web")
	env.assertResumed()
}

func TestUpgrade_SeveralMinorVersionsResumes(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).apply().assertSuccess()
	env.aws.TakeCalls()
	env.configureCreated(web + "\nkubernetes_version = \"1.36\"\nallow = [\"multi-version-upgrade\"]").applyUntilRejectedWrite(1)
	env.assertEKSWrites("UpdateClusterVersion", "UpdateNodegroupVersion web")
	env.assertState("shop.kubernetes_version", `"1.34"`)
	env.applyAndVerify().assertWarning("1. upgrade the control plane to 1.35")
	env.assertEKSWrites("UpdateClusterVersion", "UpdateNodegroupVersion web", "UpdateClusterVersion", "UpdateNodegroupVersion web")
	env.assertState("shop.node_groups.web.version", `"1.36"`)
}
