package cli_test

import (
	"encoding/json"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestApply_RenameCreatesBeforeItDeletes(t *testing.T) {
	env := newTestEnvWithCluster(t, "[{name: old}]")
	spec := env.writeSpec("[{name: new}]")
	output := env.run(0, "apply", spec, "--yes")
	assert.Contains(t, output.stdout, "+ create", "- DELETE", "matches the spec")
	assert.Contains(t, output.stderr, "Step 1 of 2: ", "Step 2 of 2 finished in", "] waiting for ")
	assert.Equal(t, []string{"CreateNodegroup new", "DeleteNodegroup old"}, env.takeGroupCalls())

	assert.Contains(t, env.run(0, "apply", spec, "--yes").stdout, "No changes.")
	assert.Equal(t, nil, env.takeGroupCalls())
}

func TestApply_CapacityLossRequiresAllow(t *testing.T) {
	env := newTestEnvWithCluster(t, "[{name: old, desired_size: 9}]")
	spec := env.writeSpec("[{name: new}]")
	assert.Contains(t, env.run(1, "apply", spec, "--yes").stderr, "--allow capacity-loss")
	assert.Equal(t, nil, env.takeGroupCalls())
	env.run(0, "apply", spec, "--yes", "--allow", "capacity-loss")
	assert.Equal(t, []string{"CreateNodegroup new", "DeleteNodegroup old"}, env.takeGroupCalls())
}

func TestApply_ApprovedPlanWithJSONOutput(t *testing.T) {
	env := newTestEnv(t)
	for _, groups := range []string{"[{name: web}]", "[{name: web, max_size: 7, labels: {tier: front}}]"} {
		spec := env.writeSpec(groups)
		var report struct {
			Cluster              struct{ Name, ID string }
			Changes, Diagnostics []any
		}
		assert.NoError(t, json.Unmarshal([]byte(env.run(0, "apply", spec, "--approved", env.writePlan(spec), "-o", "json").stdout), &report))
		assert.Equal(t, env.Rancher.Cluster("shop").ID, report.Cluster.ID)
		assert.Equal(t, 2, len(report.Changes))
		assert.Equal(t, []any{}, report.Diagnostics)
	}
	assert.Equal(t, 7, env.getGroup("shop", "web").MaxSize)
}

func TestApply_StaleApprovedPlanWritesNothing(t *testing.T) {
	env := newTestEnvWithCluster(t, "[{name: web}]")
	spec := env.writeSpec("[{name: web, max_size: 7}]")
	approved := env.writePlan(spec)
	assert.Contains(t, env.run(1, "apply", env.writeSpec("[{name: web, max_size: 8}]"), "--approved", approved).stderr, "stale-plan", "the spec has changed")

	assert.NoError(t, env.Account.CreateGroup(sandbox.Region, "shop", fakeaws.Group{Name: "added"}))
	assert.Contains(t, env.run(1, "apply", spec, "--approved", approved).stderr, "stale-plan", `"added"`)
	assert.Equal(t, nil, env.takeGroupCalls())
}

func TestApply_ApprovedPlanOfDeletedClusterIsRejected(t *testing.T) {
	env := newTestEnvWithCluster(t, "[{name: web}]")
	spec := env.writeSpec("[{name: web, max_size: 7}]")
	approved := env.writePlan(spec)
	env.run(0, "delete", "shop", "--yes")
	assert.Contains(t, env.run(1, "apply", spec, "--approved", approved).stderr, "the approved plan is for")
	assert.Equal(t, 0, len(env.Rancher.Clusters()))
}

func TestApply_ApprovedImportUpdatesInPlace(t *testing.T) {
	env := newTestEnv(t)
	spec := env.writeFile(importHeader + "node_groups: [{name: general, max_size: 9}]")
	approved := env.writePlan(spec)
	edited := env.writeFile(importHeader + "node_groups: [{name: general, max_size: 99}]")
	assert.Contains(t, env.run(1, "apply", edited, "--approved", approved).stderr, "the spec has changed")
	assert.Equal(t, 0, len(env.Rancher.Clusters()))

	assert.Contains(t, env.run(0, "apply", spec, "--approved", approved).stdout, "max_size: 4 -> 9")
	assert.Equal(t, []string{"UpdateNodegroupConfig general"}, env.takeGroupCalls())
	env.checkGetPlansNoChange(sandbox.ImportableCluster)
}

func TestApply_ApprovedImportRejectsUpgradeAndDeletion(t *testing.T) {
	for name, test := range map[string]struct{ fields, path string }{
		"upgrade":  {`kubernetes_version: "1.34"`, "kubernetes_version"},
		"deletion": {"node_groups: [{name: general}]", `node_groups["reports"]`},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			spec := env.writeFile(importHeader + test.fields)
			output := env.run(1, "apply", spec, "--prune", "--approved", env.writePlan(spec, "--prune"))
			assert.Contains(t, output.stderr, test.path+": the approved plan of the import could not show")
			assert.Equal(t, 0, len(env.Account.TakeCalls()))
			assert.Equal(t, 1, len(env.Rancher.Clusters()))
		})
	}
}

func TestApply_CreatesLaunchTemplateVersionOnce(t *testing.T) {
	env := newTestEnv(t)
	_, err := ec2.NewFromConfig(env.Account.Config(sandbox.Region)).CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("web"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{InstanceType: ec2types.InstanceTypeM6iLarge},
	})
	assert.NoError(t, err)
	spec := env.writeSpec("[{name: web, launch_template: {name: web, data: {InstanceType: m7i.large}}}]")
	for range 2 {
		env.run(0, "apply", spec, "--yes")
		group := env.getGroup("shop", "web")
		assert.Equal(t, []int{2, 0}, []int{group.TemplateVersion, group.RollCount})
	}
	env.checkGetPlansNoChange("shop")
}

func TestApply_StandardUserLifecycle(t *testing.T) {
	env := newTestEnv(t)
	env.variables = append(env.variables, "RANCHER_TOKEN_KEY="+fakerancher.StandardUserToken)
	env.run(0, "apply", env.writeSpec("[{name: web}]"), "--yes")
	env.run(0, "apply", env.writeSpec("[{name: web, max_size: 7}]"), "--yes")
	assert.Equal(t, 7, env.getGroup("shop", "web").MaxSize)
	env.checkGetPlansNoChange("shop")
	env.run(0, "delete", "shop", "--yes")
	assert.Equal(t, 0, len(env.Rancher.Clusters()))
}

func TestApply_TimeoutThenResume(t *testing.T) {
	env := newTestEnv(t)
	spec, release := env.writeSpec("[{name: web}]"), env.Account.Hold()
	assert.Contains(t, env.run(1, "apply", spec, "--yes", "--timeout", "2s").stderr, "--timeout of 2s exceeded", "run the same command to resume")
	release()
	env.run(0, "apply", spec, "--yes")
	assert.Equal(t, []string{"CreateNodegroup web"}, env.takeGroupCalls())
}

func TestApply_DeletionChecksPoolRolesWithAWSCredentials(t *testing.T) {
	const warning = "cannot check whether a pool uses the role"
	env := newTestEnvWithCluster(t, "[{name: web}, {name: batch}, {name: reports}]")
	spec := env.writeSpec("[{name: web}, {name: batch}]")
	// The check fails in an account that does not have the cluster, which shows that it ran.
	env.variables = append(env.variables, "AWS_ACCESS_KEY_ID="+stack.NewAccount(t).AccessKey)
	assert.NotContains(t, env.run(0, "plan", spec).stderr, warning)
	assert.Contains(t, env.run(0, "plan", spec, "--aws").stderr, warning)
	assert.Contains(t, env.run(0, "apply", spec, "--yes").stderr, warning)

	env.variables = append(env.variables, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	assert.NotContains(t, env.run(0, "apply", env.writeSpec("[{name: web}]"), "--yes").stderr, warning)
	assert.Equal(t, []string{"DeleteNodegroup reports", "DeleteNodegroup batch"}, env.takeGroupCalls())
}
