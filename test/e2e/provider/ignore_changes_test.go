package provider_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakerancher"

	"github.com/drover/drover/internal/assert"
)

const unrelatedEdit = `logging_types = ["api"]`

func formatIgnoreChanges(paths string) string {
	return "\nlifecycle { ignore_changes = " + paths + " }\n"
}

// applyUnrelatedEdit asserts that body plans no change, and that an unrelated edit is the only write.
func (env *testEnv) applyUnrelatedEdit(configure func(string) *testEnv, body string) {
	env.t.Helper()
	configure(body).assertEmptyPlan()
	env.aws.TakeCalls()
	configure(body + unrelatedEdit).applyAndVerify().assertActions("update")
	env.assertEKSWrites("UpdateClusterConfig")
}

func (env *testEnv) assertNoStoredConfiguration() {
	env.t.Helper()
	private, err := base64.StdEncoding.DecodeString(env.getInstance("shop").Private)
	assert.NoError(env.t, err)
	if text := string(private); !strings.Contains(text, `"drover"`) || strings.Contains(text, `"planned_config"`) || strings.Contains(text, `"replacement"`) {
		env.t.Errorf("expected the cluster and no plan key in the private state: %.200s", text)
	}
}

func TestIgnoreChanges_GroupsAreNeitherDeletedNorCreated(t *testing.T) {
	env := newTestEnv(t)
	ignored := formatIgnoreChanges("[node_groups]")
	env.configureCreated(fmt.Sprintf(`node_groups = { a = { ROLE }, own = { ROLE, launch_template = { id = %q, version_alias = "$Latest" } } }`, env.createTemplate()) + ignored).applyAndVerify()
	env.editInRancher(func(spec *fakerancher.Spec) {
		group := *spec.NodeGroups[0].DeepCopy()
		group.NodegroupName = new("ui")
		spec.NodeGroups = append(spec.NodeGroups, group)
	})
	env.addTemplateVersion()
	env.applyUnrelatedEdit(env.configureCreated, `node_groups = { new = { ROLE } }`+ignored)
	env.assertEKSGroups("a", "own", "ui")
	env.assertNoStoredConfiguration()
}

func TestIgnoreChanges_ImportedGroupsAreNeitherDeletedNorAdopted(t *testing.T) {
	env := newEnvImportedByID(t)
	env.applyUnrelatedEdit(env.configureImported, `node_groups = { a = {} }`+formatIgnoreChanges("[node_groups]"))
	env.configureImported(`node_groups = { a = { max_size = 7 } }`).applyAndVerify().assertNoWarning("will be deleted")
	env.assertEKSGroups("a", "b")
}

func TestIgnoreChanges_ValuesAreNotWritten(t *testing.T) {
	env := newTestEnv(t)
	id := env.createTemplate()
	config := fmt.Sprintf(`description = "ours"
		node_groups = {
			web = { ROLE, min_size = 1, desired_size = 2, max_size = 9, disk_size = 20, tags = { team = "web" } }
			own = { ROLE, launch_template = { id = %q, version = 1 } }
		}`, id) + formatIgnoreChanges(`[description, node_groups["web"].desired_size, node_groups["web"].disk_size, node_groups["web"].labels,
			node_groups["web"].tags["cost"], node_groups["own"].launch_template.version]`)
	env.configureCreated(config).applyAndVerify()
	env.addTemplateVersion()
	env.editInRancher(func(spec *fakerancher.Spec) {
		own, web := &spec.NodeGroups[0], &spec.NodeGroups[1]
		own.LaunchTemplate.Version, web.DiskSize = new(int64(2)), new(int32(50))
	})
	env.editInRancher(func(spec *fakerancher.Spec) {
		web := &spec.NodeGroups[1]
		web.Labels, web.Tags["cost"] = map[string]*string{"theirs": new("1")}, new("42")
	})
	env.setDesiredSize("web", 7)
	env.applyUnrelatedEdit(env.configureCreated, strings.Replace(config, "ours", "not applied", 1))
	env.assertState("shop.description", `"ours"`, "shop.node_groups.web.desired_size", "7", "shop.node_groups.web.tags", `{"cost":"42","team":"web"}`)
}

func TestIgnoreChanges_GroupVersionIsNotUpgraded(t *testing.T) {
	env := newTestEnv(t)
	config := `node_groups = { held = { ROLE }, web = { ROLE } }` + formatIgnoreChanges(`[node_groups["held"].version]`)
	env.configureCreated(config).applyAndVerify()
	env.aws.TakeCalls()
	env.configureCreated(config + `kubernetes_version = "1.34"`).applyAndVerify()
	env.assertEKSWrites("UpdateClusterVersion", "UpdateNodegroupVersion web")
}

func TestIgnoreChanges_MapKeyIsKept(t *testing.T) {
	env := newTestEnv(t)
	config := web + formatIgnoreChanges(`[tags["cost"]]`)
	env.configureCreated(config + `tags = { team = "a", old = "1" }`).applyAndVerify()
	env.configureCreated(config + `tags = { team = "b" }`).plan("-out=saved").assertActions("update")
	env.editInRancher(func(spec *fakerancher.Spec) { spec.Tags["cost"] = "42" })
	env.run("apply", "saved").assertSuccess()
	assert.Equal(t, map[string]string{"team": "b", "cost": "42"}, env.readSpecFromAWS().Tags, "tags")
	env.assertEmptyPlan()
}

func TestIgnoreChanges_WithoutRefresh(t *testing.T) {
	env := newTestEnv(t)
	config := `node_groups = { web = { ROLE, disk_size = 20 } }` + formatIgnoreChanges(`[node_groups["web"].disk_size, tags]`)
	env.configureCreated(config).applyAndVerify()
	env.configureCreated(config + unrelatedEdit).plan("-out=saved").assertActions("update")
	env.editInRancher(func(spec *fakerancher.Spec) {
		spec.NodeGroups[0].DiskSize, spec.Tags = new(int32(50)), map[string]string{"cost": "42"}
	})
	env.run("apply", "saved").assertSuccess()
	env.aws.TakeCalls()
	env.configureCreated(config+`logging_types = ["api", "audit"]`).run("apply", "-auto-approve", "-refresh=false").assertSuccess()
	env.assertEKSWrites("UpdateClusterConfig")
}

func TestIgnoreChanges_ValueChangedDuringApply(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web + formatIgnoreChanges("[tags]")).applyAndVerify()
	env.aws.TakeCalls()
	release := env.aws.Hold()
	_, wait := env.configureCreated(`node_groups = { next = { ROLE } }`+formatIgnoreChanges("[tags]")).start("apply", "-auto-approve")
	env.waitForAWSCall("CreateNodegroup")
	assert.NoError(t, env.rancher.Cluster("shop").Edit(func(spec *fakerancher.Spec) { spec.Tags = map[string]string{"cost": "42"} }))
	release()
	wait().assertSuccess()
	env.assertEKSGroups("next")
	assert.Equal(t, map[string]string{"cost": "42"}, env.readSpecFromAWS().Tags, "tags")
}

func TestUpdate_DefersDriftAfterPlanToNextPlan(t *testing.T) {
	env := newTestEnv(t)
	const config = "node_groups = { web = { ROLE, min_size = 1, desired_size = 2, max_size = 9, disk_size = 20 } }\n"
	env.configureCreated(config).applyAndVerify().assertActions("create")
	env.configureCreated(config + unrelatedEdit).plan("-out=saved").assertActions("update")
	env.editInRancher(func(spec *fakerancher.Spec) { spec.NodeGroups[0].DiskSize = new(int32(50)) })
	env.editInRancher(func(spec *fakerancher.Spec) { spec.NodeGroups[0].Labels = map[string]*string{"theirs": new("1")} })
	env.setDesiredSize("web", 7)
	env.aws.TakeCalls()
	env.run("apply", "saved").assertSuccess()
	env.assertEKSWrites("UpdateClusterConfig")

	env.applyAndVerify().assertWarning(`group "web" will be replaced`)
	assert.Equal(t, 2, *env.getEKSGroup("web").ScalingConfig.DesiredSize, "size")
}
