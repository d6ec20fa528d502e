package provider_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

func (env *testEnv) waitForAWSCall(operation string) {
	stack.WaitUntil(env.t, func() error {
		return errorUnless(slices.ContainsFunc(env.aws.Calls(), func(c fakeaws.Call) bool { return c.Operation == operation }), "no "+operation+" yet")
	})
}

func TestDestroy_WaitsUntilClusterIsDeleted(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{})
	env.configureCreated(web).apply().assertSuccess()
	env.aws.TakeCalls()
	env.run("destroy", "-auto-approve").assertSuccess().assertWarning(deletionWarning)
	assert.Equal(t, 0, len(env.rancher.Clusters()), "clusters in Rancher")
	env.waitUntilDeletedInEKS()
	env.assertEKSWrites("DeleteNodegroup web", "DeleteCluster")
}

func TestUpdate_DeletesGroupAfterReplacementIsActive(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.aws.TakeCalls()
	env.takeWrites()
	release := env.aws.Hold()
	// The first apply times out while EKS creates the new group. The second must not delete the old one.
	const next = "node_groups = { next = { ROLE } }\ntimeouts { update = %q }"
	env.configureCreated(fmt.Sprintf(next, "2s")).apply().assertError("timeouts.update expired after 2s")
	env.waitForAWSCall("CreateNodegroup")
	env.apply().assertError("timeouts.update")
	assert.Equal(t, 1, len(env.takeWrites()), "writes to Rancher")
	release()
	env.configureCreated(fmt.Sprintf(next, "1h")).applyAndVerify()
	env.assertEKSWrites("CreateNodegroup next", "DeleteNodegroup web")

	env.takeWrites()
	env.configureCreated(web).applyAndVerify()
	writes := env.takeWrites()
	assert.Equal(t, []int{2, 2, 1}, []int{len(writes), len(writes[0].EKSConfig.NodeGroups), len(writes[1].EKSConfig.NodeGroups)}, "groups of each write")
}

func TestUpdate_FailedReplacementKeepsOldGroupAndIsRevertible(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.aws.Fail("CreateNodegroup", fakeaws.APIError{Code: "InvalidParameterException", Message: "no such subnet"})
	env.configureCreated(`node_groups = { next = { ROLE } }`).apply().assertError("no such subnet")
	env.assertEKSGroups("web")
	env.assertState("shop.node_groups.next", "null", "shop.node_groups.web.min_size", "2")
	env.plan().assertActions("update")

	env.configureCreated(web).applyAndVerify().assertActions("update")
	env.assertState("shop.failure_message", `""`)
	assert.Equal(t, 1, len(env.rancher.Cluster("shop").Spec().NodeGroups), "groups that Rancher asks for")
}

func TestUpdate_UnhealthyReplacementKeepsOldGroup(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.aws.FailGroupCreation("next", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join the kubernetes cluster"})
	env.configureCreated(`node_groups = { next = { ROLE } }`).apply().assertError("failed to join")
	env.assertEKSGroups("next", "web")

	env.apply().assertError(`node_groups["web"]`, `"next" is unhealthy`, "failed to join")
	env.assertEKSGroups("next", "web")
	env.configureCreated(web).applyAndVerify().assertWarning(`Group "next" will be deleted`)
	env.assertEKSGroups("web")
}

func TestReplace_ImportedClusterIsPlannedAsNew(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a")
	env.configureImported(`node_groups = { a = {} }`).applyAndVerify()
	env.run("apply", "-auto-approve", "-replace=drover_eks_cluster.shop").assertActions("replace").assertWarning("import-unplanned")
	env.assertEmptyPlan()
	env.assertState("shop.id", `"c-00002"`)
}

func TestRancherName_IsIndependentOfEKSName(t *testing.T) {
	env := newTestEnv(t)
	const other = web + "\nregion = \"eu-west-1\"\nrancher_name = %q"
	configure := func(name string) {
		env.writeFile("main.tf", formatCreatedCluster("Shop_EU", web))
		env.writeFile("other.tf", strings.Replace(formatCreatedCluster("Shop_EU", fmt.Sprintf(other, name)), `"Shop_EU" {`, `"other" {`, 1))
	}
	configure("ireland")
	env.applyAndVerify()
	env.assertState("Shop_EU.rancher_name", `"shop-eu"`, "other.rancher_name", `"ireland"`, "other.name", `"Shop_EU"`)
	configure("shop-eu")
	env.apply().assertError("NotUnique")
	configure("dublin")
	env.applyAndVerify().assertActions("update")
	env.assertState("other.rancher_name", `"dublin"`)
}

func TestUpdate_RejectsUnapprovedRollAndDeletion(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.addTemplateVersion()
	const config = `node_groups = { web = { ROLE, launch_template = { name = "hardened", version = 1 }, max_size = %d } }`
	env.configureCreated(fmt.Sprintf(config, 2)).applyAndVerify()
	env.configureCreated(fmt.Sprintf(config, 3)).plan("-out=saved").assertActions("update")
	env.editInRancher(func(spec *fakerancher.Spec) {
		spec.NodeGroups = append(spec.NodeGroups, *spec.NodeGroups[0].DeepCopy())
		spec.NodeGroups[0].LaunchTemplate.Version, spec.NodeGroups[1].NodegroupName = new(int64(2)), new("theirs")
	})
	env.takeWrites()
	env.run("apply", "saved").assertError(`node_groups["theirs"]`, "[stale-plan]", "deletion").assertError(`node_groups["web"]`, "[stale-plan]", "roll")
	assert.Equal(t, nil, env.takeWrites(), "writes")
}

func TestUpdate_KeepsUnrefreshedGroupOfImportedCluster(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a")
	env.configureImported("").applyAndVerify()
	env.configureImported(`node_groups = { a = { max_size = 7 } }`).plan("-out=saved").assertActions("update")
	env.createGroupInEKS("theirs")
	env.run("apply", "saved").assertSuccess()
	env.assertEKSGroups("a", "theirs")
}

func TestUpdate_KeepsEditMadeAfterPlan(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 3 } }`).plan("-out=saved").assertActions("update")
	env.editInRancher(func(spec *fakerancher.Spec) { spec.LoggingTypes = []string{"audit"} })
	env.run("apply", "saved").assertSuccess()
	assert.Equal(t, []string{"audit"}, env.readSpecFromAWS().LoggingTypes, "logging in AWS")
	env.apply().assertActions()
	env.assertState("shop.logging_types", `["audit"]`)
}

func TestUpdate_OverwrittenChangeIsError(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	release := env.aws.Hold()
	_, wait := env.configureCreated(`node_groups = { web = { ROLE, max_size = 5 } }`).start("apply", "-auto-approve")
	env.waitForAWSCall("UpdateNodegroupConfig")
	assert.NoError(t, env.rancher.Cluster("shop").Edit(func(spec *fakerancher.Spec) { spec.NodeGroups[0].MaxSize = new(int32(7)) }))
	release()
	wait().assertError(`node_groups["web"].max_size`, "[not-landed]")
	env.assertState("shop.node_groups.web.max_size", "7")
}
