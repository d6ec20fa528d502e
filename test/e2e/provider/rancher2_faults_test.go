package provider_test

// Regression tests for known faults of the rancher2 provider.

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

const web = "node_groups = { web = { ROLE } }"

func formatUserData(word string) string {
	return fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\necho %s\n--B--\n", word)
}

func TestImported_DescriptionEditChangesNothingElse(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a")
	env.configureImported(`description = "one"`).applyAndVerify()
	env.takeWrites()
	env.configureImported(`description = "two"`).applyAndVerify().assertActions("update")
	assert.Equal(t, []rancherWrite{{Method: http.MethodPut}}, env.takeWrites(), "writes")
	env.refreshRancher()
	env.assertEKSWrites()
	env.assertState("shop.description", `"two"`, "shop.tags", `{"team":"web"}`, "shop.logging_types", `["audit"]`,
		"shop.public_access_sources", `["52.94.0.0/24"]`, "shop.node_groups", "null")
}

func TestImported_UnlistedGroupsAreKept(t *testing.T) {
	// The operator's removal handler runs, so a wrong destroy would delete groups.
	env := newTestEnvWith(t, fakerancher.Options{})
	env.createClusterInEKS("a", "b", "c")
	env.configureImported(`node_groups = { a = { max_size = 7 }, c = {} }`).applyAndVerify().assertWarning("import-unplanned")
	// A conditional patch is repeated after a conflict.
	writes := slices.CompactFunc(env.takeWrites(), func(a, b rancherWrite) bool { return toJSON(t, a) == toJSON(t, b) })
	if len(writes) != 3 || writes[0].EKSConfig.NodeGroups != nil || len(writes[1].EKSConfig.NodeGroups) != 3 || env.rancher.Cluster("shop").Spec().NodeGroups != nil {
		t.Fatalf("expected a registration without groups, a write of all three, and a write of null: %s", toJSON(t, writes))
	}
	env.assertEKSWrites("UpdateNodegroupConfig a")
	env.assertState("shop.node_groups.b", "null", "shop.node_groups.a.max_size", "7", "shop.node_groups.a.labels", `{"group":"a"}`)

	env.configureImported(`node_groups = { a = { max_size = 7 } }`).applyAndVerify().assertWarning(`Group "c" will be deleted`)
	env.assertEKSWrites("DeleteNodegroup c")
	env.configureImported("").applyAndVerify().assertActions("update").assertWarning(`["a"] are not listed`)
	env.run("destroy", "-auto-approve").assertSuccess().assertNoWarning("will be deleted")
	env.assertEKSGroups("a", "b")
}

func TestUpdate_RemovingGroupKeepsOtherGroupsValues(t *testing.T) {
	env := newTestEnv(t)
	groups := func(names ...string) string {
		var text string
		for _, name := range names {
			text += fmt.Sprintf("%s = { ROLE, subnets = [\"subnet-%[1]s\"], user_data = { text = %q } }\n", name, formatUserData(name))
		}
		return "node_groups = {\n" + text + "}"
	}
	env.configureCreated(groups("a", "b", "c")).applyAndVerify()
	env.aws.TakeCalls()
	env.configureCreated(groups("a", "c")).applyAndVerify().assertWarning(`Group "b" will be deleted`).assertNoWarning("replaced")
	env.assertEKSWrites("DeleteNodegroup b")
	c := env.readSpecFromAWS().NodeGroups[1]
	assert.Equal(t, []string{"c", "subnet-c", strings.TrimSpace(formatUserData("c"))}, []string{*c.NodegroupName, c.Subnets[0], *c.UserData}, "group c")
}

func TestRefresh_MatchesGroupsByName(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.configureCreated(`node_groups = {
		a = { ROLE, labels = { only = "a" }, ec2_ssh_key = "key-a" }
		b = { ROLE, launch_template = { name = "hardened" } }
		c = { ROLE }
		d = { ROLE }
	}`).applyAndVerify()
	c, d := env.getStateJSON("shop.node_groups.c"), env.getStateJSON("shop.node_groups.d")
	env.editInRancher(func(spec *fakerancher.Spec) {
		spec.NodeGroups = spec.NodeGroups[2:]
		slices.Reverse(spec.NodeGroups)
	})
	env.run("apply", "-refresh-only", "-auto-approve").assertSuccess()
	env.assertState("shop.node_groups.a", "null", "shop.node_groups.b", "null", "shop.node_groups.c", c, "shop.node_groups.d", d)
	env.applyAndVerify().assertActions("update")
	env.assertEKSGroups("a", "b", "c", "d")
}

func TestRefresh_ClearedValuesAreDrift(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`tags = { team = "web" }
		logging_types = ["audit"]
		node_groups = { web = { ROLE, labels = { tier = "web" }, tags = { cost = "1" }, ec2_ssh_key = "key" } }`).applyAndVerify()
	env.editInRancher(func(spec *fakerancher.Spec) {
		spec.Tags, spec.LoggingTypes = map[string]string{}, []string{}
		spec.NodeGroups[0].Labels, spec.NodeGroups[0].Tags, spec.NodeGroups[0].Ec2SshKey = map[string]*string{}, map[string]*string{}, nil
	})
	env.run("apply", "-refresh-only", "-auto-approve").assertSuccess()
	env.assertState("shop.tags", "{}", "shop.logging_types", "[]",
		"shop.node_groups.web.labels", "{}", "shop.node_groups.web.tags", "{}", "shop.node_groups.web.ec2_ssh_key", `""`)
	env.applyAndVerify().assertActions("update").assertWarning(`group "web" will be replaced`, "ec2_ssh_key")
	actual := env.readSpecFromAWS()
	assert.Equal(t, []string{"web", "audit", "web", "key"}, []string{actual.Tags["team"], actual.LoggingTypes[0], *actual.NodeGroups[0].Labels["tier"], *actual.NodeGroups[0].Ec2SshKey}, "restored values")

}

func TestRefresh_ClearedTemplateIsDrift(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.configureCreated(`node_groups = { a = { ROLE }, b = { ROLE, launch_template = { name = "hardened" } } }`).applyAndVerify()
	// EKS can remove a group's template only by recreating the group.
	env.editInRancher(func(spec *fakerancher.Spec) { spec.NodeGroups = spec.NodeGroups[:1] })
	env.editInRancher(func(spec *fakerancher.Spec) {
		spec.NodeGroups = append(spec.NodeGroups, *spec.NodeGroups[0].DeepCopy())
		spec.NodeGroups[1].NodegroupName = new("b")
	})
	env.run("apply", "-refresh-only", "-auto-approve").assertSuccess()
	env.assertState("shop.node_groups.b.launch_template", "null")
	env.plan().assertError(`node_groups["b"].launch_template`, "[unsupported]")
}

func TestPlan_UnknownValues(t *testing.T) {
	env := newTestEnv(t)
	id := env.createTemplate()
	configure := func(round int) {
		env.writeFile("later.tf", fmt.Sprintf(`resource "terraform_data" "later" {
			input = { round = %d, id = %q, word = "subnet-a", text = %q, size = 4, template = { id = %[2]q } }
		}
		locals { later = terraform_data.later.output }`, round, id, formatUserData("later")))
	}
	configure(1)
	env.configureCreated(`node_groups = {
		own   = { ROLE, launch_template = { id = local.later.id } }
		whole = { ROLE, launch_template = local.later.template }
		web   = { ROLE, subnets = [local.later.word, "subnet-b"], labels = { a = local.later.word, b = "b" }, user_data = { text = local.later.text }, max_size = local.later.size }
		later = local.later.size > 0 ? { ROLE, min_size = 2 } : { ROLE, min_size = 1 }
	}`).applyAndVerify()
	env.assertState("shop.node_groups.own.launch_template.id", `"`+id+`"`, "shop.node_groups.whole.launch_template.name", `"hardened"`, "shop.node_groups.own.launch_template.version", "1")

	// The same values are unknown again, and resolve to no change.
	env.aws.TakeCalls()
	configure(2)
	env.applyAndVerify().assertActions("update", "update")
	env.assertEKSWrites()
}

func TestRefresh_Only404RemovesFromState(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	stop := env.rancher.Inject(fakerancher.Fault{Status: http.StatusForbidden})
	assert.Equal(t, nil, env.plan().assertError("403").actions, "actions")
	stop()

	env.rancher.Inject(fakerancher.Fault{Status: http.StatusTooManyRequests, Times: 1})
	env.rancher.Inject(fakerancher.Fault{Status: http.StatusBadGateway, Times: 1})
	env.assertEmptyPlan()

	env.rancher.Cluster("shop").Remove()
	stack.WaitUntil(t, func() error { return errorUnless(len(env.rancher.Clusters()) == 0, "the cluster is still there") })
	env.plan().assertActions("create")
}

func TestUpdate_KeepsArmAndEBSSetInRancher(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.editInRancher(func(spec *fakerancher.Spec) {
		graviton := spec.NodeGroups[0].DeepCopy()
		graviton.NodegroupName, graviton.Arm, graviton.InstanceType = new("graviton"), new(true), "t4g.medium"
		spec.NodeGroups, spec.EBSCSIDriver = append(spec.NodeGroups, *graviton), new(true)
	})
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 5 }, graviton = {} }`).applyAndVerify()
	spec := env.rancher.Cluster("shop").Spec()
	assert.Equal(t, []bool{true, true}, []bool{aws.ToBool(spec.EBSCSIDriver), aws.ToBool(spec.NodeGroups[0].Arm)}, "ebsCSIDriver and arm")
	env.assertState("shop.ebs_csi_driver", "true", "shop.node_groups.graviton.arm", "true")
}

func TestCreate_SpotGroupHasNoDefaultInstanceType(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`node_groups = { spot = { ROLE, request_spot_instances = true, spot_instance_types = ["m6i.large", "m5.large"] } }`).applyAndVerify()
	assert.Equal(t, []string{"m6i.large", "m5.large"}, env.getEKSGroup("spot").InstanceTypes, "instance types")
}

func TestRefresh_WriteBackIsNotDrift(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`public_access_sources = []
		logging_types = ["scheduler", "api"]
		node_groups = { z = { node_role = "", subnets = [], image_id = "", user_data = { text = "" } }, a = {} }`).applyAndVerify()
	env.refreshRancher()
	written := env.rancher.Cluster("shop").Spec()
	if aws.ToString(written.NodeGroups[0].NodeRole) == "" || len(written.PublicAccessSources) == 0 {
		t.Fatalf("expected the write-back to fill node_role and public_access_sources: %s", toJSON(t, written))
	}
	env.rancher.TakeRequests()
	assert.Equal(t, nil, env.assertEmptyPlan().drift, "drift")
	assert.Equal(t, 1, len(env.rancher.TakeRequests()), "requests of a refresh")
	env.assertState("shop.public_access_sources", "[]", "shop.logging_types", `["scheduler","api"]`, "shop.node_groups.z.node_role", `""`,
		"shop.node_groups.z.subnets", "[]", "shop.node_groups.a.node_role", toJSON(t, written.NodeGroups[0].NodeRole))
}

func TestUpdate_KeepsAutoscaledSize(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`node_groups = { web = { ROLE, min_size = 1, max_size = 9 } }`).applyAndVerify()
	env.setDesiredSize("web", 8)
	env.assertEmptyPlan()

	// The autoscaler changes the size between a plan and its apply.
	env.configureCreated(`node_groups = { web = { ROLE, min_size = 1, max_size = 9, labels = { a = "b" } } }`).plan("-out=saved").assertActions("update")
	env.setDesiredSize("web", 7)
	env.run("apply", "saved").assertSuccess()
	assert.Equal(t, 7, *env.getEKSGroup("web").ScalingConfig.DesiredSize, "size")

	env.configureCreated(`node_groups = { web = { ROLE, min_size = 1, max_size = 4 } }`).applyAndVerify()
	env.assertState("shop.node_groups.web.desired_size", "4", "shop.node_groups.web.labels", "{}")
}

func TestPlan_UnsupportedChangesAreErrors(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).applyAndVerify()
	env.writeFile("main.tf", strings.Replace(formatCreatedCluster("shop", `region = "eu-west-1"
		secrets_encryption = true
		node_groups = { web = { ROLE, subnets = ["subnet-z"] } }`), `name = "shop"`, `name = "store"`, 1))
	rejected := env.plan()
	for _, path := range []string{"name", "region", "secrets_encryption", `node_groups["web"].subnets`} {
		rejected.assertError("Unsupported change to "+path, "[unsupported]")
	}
	assert.Equal(t, `region = "eu-west-1"`, strings.TrimSpace(rejected.findDiagnostic("error", "to region").Snippet.Code), "line that is marked")
	assert.Equal(t, nil, rejected.actions, "actions")
}

func TestUpgrade_SkipsGroupWithPinnedVersion(t *testing.T) {
	env := newTestEnv(t)
	const groups = `node_groups = { held = { ROLE, version = "1.33" }, web = { ROLE } }`
	env.configureCreated(groups).applyAndVerify()
	env.configureCreated(groups + "\nkubernetes_version = \"1.34\"").applyAndVerify().assertWarning(`group "web" will be replaced`).assertNoWarning(`group "held" will be replaced`)
	assert.Equal(t, []string{"1.33", "1.34"}, []string{*env.getEKSGroup("held").Version, *env.getEKSGroup("web").Version}, "versions")
	env.assertState("shop.node_groups.web.version", `"1.34"`)
}

func TestTemplate_NameAndVersionAreComputed(t *testing.T) {
	env := newTestEnv(t)
	id := env.createTemplate()
	env.addTemplateVersion()
	env.configureCreated(fmt.Sprintf(`node_groups = {
		by_id   = { ROLE, launch_template = { id = %q } }
		by_name = { ROLE, launch_template = { name = "hardened", version = 2 } }
	}`, id)).applyAndVerify()
	const reference = `{"data":null,"id":%q,"name":"hardened","version":%d,"version_alias":null}`
	env.assertState("shop.node_groups.by_id.launch_template", fmt.Sprintf(reference, id, 1), "shop.node_groups.by_name.launch_template", fmt.Sprintf(reference, id, 2))
}

func TestPlan_InvalidValuesAreErrors(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`kubernetes_version = "banana"
		node_groups = { sizes = { min_size = 5, max_size = 2 }, disk = { disk_size = -5 } }`).plan().
		assertError("kubernetes_version", "banana").assertError(`node_groups["sizes"]`, "min_size").assertError(`node_groups["disk"].disk_size`)
	env.configureCreated(`node_groups = { web = { max_size = 4294967297 } }`).plan().assertError(`node_groups["web"].max_size`, "32 bits")
	// A name is a key, so no two groups that reach Rancher can share one.
	env.configureCreated(`node_groups = { for name in ["web", "web"] : name => {} }`).plan().assertError("Duplicate object key")
	assert.Equal(t, 0, len(env.rancher.TakeRequests()), "requests")
}

func TestUpdate_ReturnsAfterConvergence(t *testing.T) {
	// Rancher records the write as applied before the operator starts to reconcile it.
	env := newTestEnvWith(t, fakerancher.Options{OperatorDelay: 1500 * time.Millisecond})
	env.configureCreated(web).apply().assertSuccess()
	env.assertEKSGroups("web")
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 6 } }`).apply().assertSuccess()
	assert.Equal(t, 6, *env.getEKSGroup("web").ScalingConfig.MaxSize, "size in EKS")
}

func errorUnless(condition bool, message string) error {
	if !condition {
		return errors.New(message)
	}
	return nil
}
