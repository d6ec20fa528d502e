package provider_test

import (
	"os"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

func (env *testEnv) untaint() {
	env.t.Helper()
	assert.NoError(env.t, env.newCommand("untaint", "drover_eks_cluster.shop").Run())
}

// interruptApply sends SIGINT once the operator has called operation, and lets the operator finish.
func (env *testEnv) interruptApply(operation string) {
	env.t.Helper()
	release := env.aws.Hold()
	process, wait := env.start("apply", "-auto-approve")
	env.waitForAWSCall(operation)
	assert.NoError(env.t, process.Signal(os.Interrupt))
	wait().assertError("rancher-failed")
	release()
	env.refreshRancher()
}

func (env *testEnv) assertCannotCreate(body string) {
	env.t.Helper()
	env.configureCreated(body).apply().assertError("[cluster-exists]")
	assert.True(env.t, env.getInstance("shop") == nil, "expected no cluster in the other state")
}

func TestUnfinished_UntaintedClusterIsNotAdopted(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).interruptApply("CreateCluster")
	env.untaint()
	assert.NoError(t, env.aws.SetGroupHealth(fakeaws.Region, "shop", "web", fakeaws.Issue{Code: "AsgInstanceLaunchFailures", Message: "no capacity"}))
	_ = env.rancher.Cluster("shop").Refresh(t.Context()) // It returns the health issue.
	other := env.newEmptyWorkspace()
	other.assertCannotCreate(web + "\ntags = { workspace = \"two\" }")

	assert.NoError(t, env.aws.SetGroupHealth(fakeaws.Region, "shop", "web"))
	assert.NoError(t, env.rancher.Cluster("shop").Refresh(t.Context()))
	env.applyAndVerify().assertActions("update").assertWarning("[apply-unfinished]")
	other.assertCannotCreate(web)
	env.assertResumed()
}

func TestUnfinished_InterruptedUpdateOfImportRestoresNullList(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a")
	env.configureImported(`node_groups = { a = {} }`).apply().assertSuccess()
	assert.Equal(t, nil, env.rancher.Cluster("shop").Spec().NodeGroups)
	env.configureImported(`node_groups = { a = { max_size = 17 } }`).interruptApply("UpdateNodegroupConfig")
	assert.Equal(t, 1, len(env.rancher.Cluster("shop").Spec().NodeGroups))
	env.applyAndVerify().assertActions("update")
	assert.Equal(t, nil, env.rancher.Cluster("shop").Spec().NodeGroups)
	env.assertState("shop.node_groups.a.max_size", "17")
}

func TestUnfinished_RepeatedCreateFailsWhileGroupIsCreateFailed(t *testing.T) {
	env := newTestEnv(t)
	env.aws.FailGroupCreation("web", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
	env.configureCreated(web).apply().assertError("Instances failed to join")
	assert.True(t, env.apply().failed, "expected the second apply to fail")
	assert.Equal(t, "tainted", env.getInstance("shop").Status)
	assert.Equal(t, 1, len(env.rancher.Clusters()), "clusters in Rancher")
}
