package provider_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

func TestRevert_KeepsUnrefreshedGroup(t *testing.T) {
	env := newTestEnv(t)
	env.removeAWSAccess() // With it, the refresh would find the group in EKS.
	env.configureCreated(web + formatIgnoreChanges("[node_groups]")).applyAndVerify()
	cluster := env.rancher.Cluster("shop")
	env.aws.Fail("UpdateNodegroupConfig", fakeaws.APIError{Code: "InvalidParameterException", Message: "rejected by the test"})
	assert.NoError(t, cluster.Edit(func(spec *fakerancher.Spec) {
		spec.NodeGroups = append(spec.NodeGroups, *spec.NodeGroups[0].DeepCopy())
		spec.NodeGroups[0].MaxSize, spec.NodeGroups[1].NodegroupName = new(int32(7)), new("ui")
	}))

	stack.WaitUntil(t, func() error { return errorUnless(cluster.FailureMessage() != "", "no failure yet") })
	env.assertEKSGroups("ui", "web")

	env.plan("-out=saved").assertActions("update").assertWarning("group-withdrawn", `"ui"`)
	env.run("apply", "saved").assertError(`node_groups["ui"]`, "[stale-plan]", "deletion")
	assert.NoError(t, cluster.Refresh(t.Context()))
	env.applyAndVerify()
	env.assertEKSGroups("ui", "web")
}

func TestRevert_InterruptedScaleDownRestoresSize(t *testing.T) {
	const large, small = `node_groups = { web = { ROLE, min_size = 1, desired_size = 8, max_size = 9 } }`,
		`node_groups = { web = { ROLE, min_size = 1, desired_size = 1, max_size = 2 } }`
	env := newTestEnv(t)
	env.configureCreated(large).applyAndVerify()
	env.aws.TakeCalls()
	resume := env.rancher.Cluster("shop").PauseRefreshes()
	process, wait := env.configureCreated(small).start("apply", "-auto-approve")
	env.waitForAWSCall("UpdateNodegroupConfig")
	assert.NoError(t, process.Signal(os.Interrupt))
	wait().assertError("stopped waiting")
	waitUntilApplied(t, env.rancher)
	assert.Equal(t, 1, *env.getEKSGroup("web").ScalingConfig.DesiredSize, "size")

	_, wait = env.configureCreated(large).start("apply", "-auto-approve")
	stack.WaitUntil(t, func() error { return errorUnless(*env.getEKSGroup("web").ScalingConfig.MaxSize == 9, "not undone yet") })
	resume()
	wait().assertSuccess()
	assert.Equal(t, 8, *env.getEKSGroup("web").ScalingConfig.DesiredSize, "size")
	env.assertEmptyPlan()
}

func TestReplace_FailedDeleteStoresNoConfiguration(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.rancher.Inject(fakerancher.Fault{Method: http.MethodDelete, Status: http.StatusForbidden})
	env.run("apply", "-auto-approve", "-replace=drover_eks_cluster.shop").assertError("403")
	env.assertNoStoredConfiguration()
}
