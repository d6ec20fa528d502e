package provider_test

// Each test here covers a way to lose nodes, or to wait needlessly, under default settings.

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// shortUpdateTimeout is far below Rancher's default refresh interval.
const shortUpdateTimeout = "\ntimeouts { update = \"1m\" }\n"

// addExistingCluster creates shop as another user, and imports it by id.
func (env *testEnv) addExistingCluster() *fakerancher.Cluster {
	env.t.Helper()
	cluster, err := env.rancher.Add(newSpec(env.t))
	assert.NoError(env.t, err)
	assert.NoError(env.t, env.rancher.WaitUntilIdle(env.t.Context()))
	assert.NoError(env.t, cluster.Refresh(env.t.Context()))
	assert.NoError(env.t, env.rancher.WaitUntilIdle(env.t.Context()))
	cluster.GrantAccess()
	env.configureCreated(web).importCluster()
	env.aws.TakeCalls()
	env.takeWrites()
	return cluster
}

func TestUpdate_RetryIsCheckedAgainstConcurrentlyAddedGroup(t *testing.T) {
	env := newTestEnv(t)
	cluster := env.addExistingCluster()
	var hasRejected atomic.Bool
	env.rancher.Intercept(func(request fakerancher.Request) *fakerancher.Fault {
		if _, ok := parseWrite(t, request); !ok || hasRejected.Swap(true) {
			return nil
		}
		assert.NoError(t, cluster.Edit(func(spec *fakerancher.Spec) {
			spec.NodeGroups = append(spec.NodeGroups, *spec.NodeGroups[0].DeepCopy())
			spec.NodeGroups[1].NodegroupName = new("other")
		}))
		assert.NoError(t, env.rancher.WaitUntilIdle(t.Context()))
		return &fakerancher.Fault{Status: http.StatusTooManyRequests}
	})
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 5 } }`).apply().assertError("[stale-plan]", `"other"`)
	env.assertEKSGroups("other", "web")
}

func TestUpdate_GroupCreatedInEKSAfterRefreshIsStalePlan(t *testing.T) {
	env := newTestEnv(t)
	defer env.addExistingCluster().PauseRefreshes()()
	env.useToken(fakerancher.StandardUserToken)
	env.createGroupInEKS("other")
	env.configureCreated(web+shortUpdateTimeout+`tags = { team = "web" }`).apply().assertError("[stale-plan]", `"other"`)
	assert.Equal(t, nil, env.takeWrites())
	env.assertEKSGroups("other", "web")
}

func TestUpdate_FailedRefreshDoesNotCountAsCurrent(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a")
	env.configureImported(`node_groups = { a = {} }`).apply().assertSuccess()
	env.removeAWSAccess()
	env.rancher.Cluster("shop").FailRefreshes()
	env.createGroupInEKS("other")
	applied := env.configureImported(`node_groups = { a = { max_size = 6 } }` + shortUpdateTimeout).apply()
	env.assertEKSGroups("a", "other")
	applied.assertError("[refresh-failed]")
}

func TestTrimming_ValuesWithTrailingNewlinesConverge(t *testing.T) {
	env := newTestEnv(t)
	config := fmt.Sprintf("description = \"The shop\\n\"\nnode_groups = { web = { ROLE, user_data = { text = <<-EOT\n%sEOT\n} } }", formatUserData("a"))
	env.configureCreated(config).applyAndVerify()
	env.refreshRancher()
	assert.Equal(t, nil, env.assertEmptyPlan().drift)
	imported := env.newEmptyWorkspace().configureCreated(config)
	imported.importCluster()
	imported.assertEmptyPlan()
}

func TestTrimming_RollOfUntrimmedUserDataIsPlanned(t *testing.T) {
	env := newTestEnv(t)
	env.addExistingCluster().EditWithoutValidation(func(spec *fakerancher.Spec) { spec.NodeGroups[0].UserData = new(formatUserData("a")) })
	env.refreshRancher()
	env.aws.TakeCalls()
	env.configureCreated(web+"\ntags = { team = \"web\" }").plan("-out=saved").assertWarning(`group "web" will be replaced`, "whitespace")
	env.run("apply", "saved").assertSuccess()
	env.assertEmptyPlan()
}

func TestUpdate_UnhealthyGroupIsOnlyAWarning(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a", "spot")
	env.configureImported(`node_groups = { a = {} }`).apply().assertSuccess()
	assert.NoError(t, env.aws.SetGroupHealth(fakeaws.Region, "shop", "spot", fakeaws.Issue{Code: "AsgInstanceLaunchFailures", Message: "no spot capacity"}))
	assert.NoError(t, env.rancher.Cluster("shop").Refresh(t.Context()))
	env.assertEmptyPlan().assertWarning("no spot capacity")
	env.configureImported(`node_groups = { a = { max_size = 6 } }`).applyAndVerify()
	assert.Equal(t, 6, *env.getEKSGroup("a").ScalingConfig.MaxSize)
}

func TestUnknownGroupKeys_ApproveNoDeletionOrRoll(t *testing.T) {
	env := newTestEnv(t)
	env.addExistingCluster()
	configure := func(names, group string) *testEnv {
		env.writeFile("later.tf", fmt.Sprintf("resource \"terraform_data\" \"later\" { input = { names = %s, group = %q } }", names, group))
		return env.configureCreated(`node_groups = { for name in terraform_data.later.output.names : name => ` + group + ` }`)
	}
	configure(`["web", "batch"]`, "{ ROLE }").applyAndVerify().assertWarning("[groups-unknown]")
	env.assertEKSWrites("CreateNodegroup batch")

	env.takeWrites()
	configure(`["web"]`, "{ ROLE }").applyWithStaleSecondPlan()
	assert.Equal(t, nil, env.takeWrites())
	env.applyAndVerify().assertWarning(`Group "batch" will be deleted`)
	env.assertEKSWrites("DeleteNodegroup batch")

	configure(`["web"]`, "{ ROLE, disk_size = 50 }").applyWithStaleSecondPlan()
	env.assertEKSWrites()
}

// applyWithStaleSecondPlan asserts that Terraform rejects its plan during apply, for the guard alone.
func (env *testEnv) applyWithStaleSecondPlan() {
	env.t.Helper()
	output, err := env.newCommand("apply", "-auto-approve", "-json").CombinedOutput()
	assert.ErrorContains(env.t, err, "exit status 1")
	assert.Contains(env.t, string(output), "inconsistent final plan", "value for .stale_plan_guard")
}

func TestUpdate_FailedRollReportsEKSError(t *testing.T) {
	env := newTestEnv(t)
	env.addExistingCluster()
	env.aws.FailGroupUpdates("web", fakeaws.Issue{Code: "PodEvictionFailure", Message: "reached max retries"})
	env.configureCreated(`node_groups = { web = { ROLE, disk_size = 50 } }` + shortUpdateTimeout).apply().assertError("reached max retries")
}

func TestDestroy_DeletesGroupThatRancherHasNotListed(t *testing.T) {
	env := newTestEnv(t)
	env.addExistingCluster().PauseRefreshes()
	env.useToken(fakerancher.StandardUserToken)
	env.createGroupInEKS("other")
	env.run("destroy", "-auto-approve").assertSuccess()
	env.waitUntilDeletedInEKS()
}

func TestTemplate_SensitiveDataIsNeverPrinted(t *testing.T) {
	env := newTestEnv(t)
	// A warning quotes the configuration's source, so the value is not in it.
	env.environ = append(env.environ, "TF_VAR_secret=swordfish")
	env.writeFile("variables.tf", `variable "secret" { sensitive = true }`)
	configure := func(setting string) {
		env.configureCreated(`node_groups = { web = { ROLE, launch_template = {
			name = "hardened"
			data = { text = jsonencode({ ImageId = "ami-0123456789abcdef0", ` + setting + ` = var.secret }) }
		} } }`)
	}
	assertRedacted := func(args ...string) {
		output, err := env.newCommand(append(args, "-no-color")...).CombinedOutput()
		assert.NoError(t, err, "%s", output)
		assert.Contains(t, string(output), "launch_template")
		assert.NotContains(t, string(output), "swordfish")
	}
	configure("KeyName")
	assertRedacted("apply", "-auto-approve")
	assertRedacted("show")
	assertRedacted("plan", "-destroy")
	configure("EbsOptimized")
	assert.NotContains(t, env.plan().assertError("EbsOptimized").String(), "swordfish")
}

func TestRefresh_EC2RequestHasTimeout(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.configureCreated(`node_groups = { web = { ROLE, launch_template = { name = "hardened", version_alias = "$Latest" } } }`).apply().assertSuccess()
	var hasDisconnected atomic.Bool
	stalled := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // The server detects a disconnect only after the body.
		select {
		case <-r.Context().Done():
			hasDisconnected.Store(true)
		case <-time.After(90 * time.Second):
		}
	}))
	closeServer := sync.OnceFunc(stalled.Close)
	t.Cleanup(closeServer)
	env.environ = append(env.environ, "AWS_ENDPOINT_URL_EC2="+stalled.URL, "AWS_MAX_ATTEMPTS=1")
	env.plan().assertSuccess().assertWarning(`node_groups["web"].launch_template`)
	closeServer()
	assert.True(t, hasDisconnected.Load(), "expected the provider to end the request")
}

func TestUpdate_UnreachableClusterKeepsManagedTemplate(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{Endpoint: fakerancher.EndpointUnreachable})
	cluster := env.addExistingCluster()
	env.assertState("shop.node_groups.web.launch_template", "null")
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 5, disk_size = 20 } }` + shortUpdateTimeout).applyAndVerify()
	assert.Equal(t, nil, cluster.Spec().NodeGroups[0].LaunchTemplate)
	env.assertEKSWrites("UpdateNodegroupConfig web")
}

func TestUpdate_DoesNotWaitForPeriodicRefresh(t *testing.T) {
	t.Parallel()
	for name, token := range map[string]string{"administrator": fakerancher.Token, "standard user": fakerancher.StandardUserToken} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnvWith(t, fakerancher.Options{RefreshInterval: time.Hour})
			env.addExistingCluster()
			env.useToken(token)
			env.configureCreated(`node_groups = { web = { ROLE, max_size = 5 } }` + shortUpdateTimeout).applyAndVerify()
			assert.Equal(t, 5, *env.getEKSGroup("web").ScalingConfig.MaxSize)
		})
	}
}

func TestUpdate_WriteBackDuringRollDoesNotRollBack(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.addTemplateVersion()
	const groups = `node_groups = { a = { ROLE, launch_template = { name = "hardened", version = %d } }, b = { ROLE } }`
	env.configureCreated(fmt.Sprintf(groups, 1)).apply().assertSuccess()
	env.aws.SetRollBehavior(fakeaws.RollBehavior{ReportsOldVersion: true})
	env.aws.TakeCalls()
	cluster, release := env.rancher.Cluster("shop"), env.aws.Hold()
	_, wait := env.configureCreated(fmt.Sprintf(groups, 2)).start("apply", "-auto-approve")
	env.waitForAWSCall("UpdateNodegroupVersion")
	// Rancher has either seen the operator updating, or recorded the spec as applied.
	stack.WaitUntil(t, func() error {
		return errorUnless(cluster.OperatorStatus().Phase == "updating" || cluster.CheckApplied() == nil, "Rancher has not handled the write")
	})
	assert.NoError(t, cluster.Refresh(t.Context()))
	release()
	wait().assertSuccess()
	env.assertEKSWrites("UpdateNodegroupVersion a")
}
