package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

const (
	createBeforeDestroy = "\nlifecycle { create_before_destroy = true }\n"
	resumeWarning       = "resumes that cluster and does not delete it"
	deletionWarning     = "will be deleted with its nodes"
)

// assertResumed asserts that the first cluster is the only one, and that nothing was deleted.
func (env *testEnv) assertResumed() {
	env.t.Helper()
	env.assertState("shop.id", `"c-00001"`)
	assert.Equal(env.t, "", env.getInstance("shop").Status, "status in state")
	assert.Equal(env.t, 1, len(env.rancher.Clusters()), "clusters in Rancher")
	assert.True(env.t, !slices.ContainsFunc(env.takeWrites(), func(w rancherWrite) bool { return w.Method == http.MethodDelete }), "expected no DELETE")
	env.assertNoStoredConfiguration()
}

func TestCreate_NextApplyResumesAfterEarlyEnd(t *testing.T) {
	t.Parallel()
	interrupt := func(env *testEnv, body string) { env.configureCreated(body).interruptApply("CreateCluster") }
	for name, c := range map[string]struct {
		body string
		fail func(env *testEnv, body string)
	}{
		"SIGINT":                            {web, interrupt},
		"SIGINT with create_before_destroy": {web + createBeforeDestroy, interrupt},
		"one 401": {web, func(env *testEnv, body string) {
			env.rancher.Inject(fakerancher.Fault{Method: http.MethodGet, PathPrefix: "/v3/clusters/c-", Status: http.StatusUnauthorized, Times: 1})
			env.configureCreated(body).apply().assertError("401")
		}},
		"timeout": {web, func(env *testEnv, body string) {
			defer env.aws.Hold()()
			env.configureCreated(body + "\ntimeouts { create = \"5s\" }").apply().assertError("timeouts.create")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			c.fail(env, c.body)
			assert.Equal(t, "tainted", env.getInstance("shop").Status)
			applied := env.configureCreated(c.body).applyAndVerify()
			env.assertResumed()
			env.assertEKSGroups("web")
			applied.assertWarning(resumeWarning).assertNoWarning(deletionWarning)
		})
	}
}

func TestCreate_CorrectedConfigurationResumes(t *testing.T) {
	t.Parallel()
	for name, lifecycle := range map[string]string{"default": "", "create_before_destroy": createBeforeDestroy} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			stop := env.aws.Fail("CreateNodegroup", fakeaws.APIError{Code: "InvalidParameterException", Message: "no such subnet"})
			env.configureCreated(`node_groups = { web = { ROLE, subnets = ["subnet-z"] } }` + lifecycle).apply().assertError("no such subnet")
			// The operator keeps failing until it receives the correction.
			env.rancher.BeforeWrite(func(request fakerancher.Request) {
				if write, ok := parseWrite(t, request); ok && write.Method != http.MethodPost {
					resume := env.rancher.StopOperator()
					stop()
					time.AfterFunc(time.Second, resume)
				}
			})
			env.configureCreated(`node_groups = { web = { ROLE, subnets = ["subnet-a"] } }` + lifecycle)
			if lifecycle == createBeforeDestroy {
				env.apply().assertError("[cluster-exists]", "tofu untaint")
				env.untaint()
			}
			env.applyAndVerify()
			env.assertResumed()
			assert.Equal(t, []string{"subnet-a"}, env.getEKSGroup("web").Subnets)
		})
	}
}

func TestCreate_SecondFailureWithCreateBeforeDestroyKeepsOneObject(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web + createBeforeDestroy).interruptApply("CreateCluster")
	stop := env.rancher.Inject(fakerancher.Fault{Method: http.MethodPatch, Status: http.StatusUnprocessableEntity})
	env.apply().assertError("422").assertWarning("c-00001 is kept")
	stop()
	env.applyAndVerify().assertActions("replace")
	env.assertResumed()
}

func TestCreate_DeposedObjectOfResumedClusterIsNotDeletedLater(t *testing.T) {
	env := newTestEnv(t)
	// The dependent fails after the resumed create, and before the deposed object is destroyed.
	configureDependent := func(command string) {
		env.writeFile("dependent.tf", fmt.Sprintf(`resource "terraform_data" "dependent" {
			triggers_replace = drover_eks_cluster.shop.id
			provisioner "local-exec" { command = %q }
		}`, command))
	}
	configureDependent("exit 1")
	env.configureCreated(web + createBeforeDestroy).interruptApply("CreateCluster")
	env.apply().assertError("local-exec")
	configureDependent("exit 0")
	env.applyAndVerify().assertWarning("a later apply completed cluster c-00001")
	env.assertResumed()
}

func TestCreate_ResumptionMakesOnlyPlannedChanges(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).interruptApply("CreateCluster")
	env.configureCreated(web+"\nsecurity_groups = [\"sg-a\"]").plan().assertError("security_groups", "[unsupported]").assertWarning("run destroy first")
	env.aws.TakeCalls()
	env.configureCreated(`node_groups = { next = { ROLE } }`).applyAndVerify().assertWarning(`Group "web" will be deleted`)
	env.assertEKSWrites("CreateNodegroup next", "DeleteNodegroup web")
	env.assertResumed()
}

func TestCreate_ClusterThatEKSRejectedIsReplacedForImmutableChange(t *testing.T) {
	env := newTestEnv(t)
	env.aws.Fail("CreateCluster", fakeaws.APIError{Code: "InvalidParameterException", Message: "no such security group"})
	env.configureCreated(web + "\nsecurity_groups = [\"sg-a\"]").apply().assertError("no such security group").assertWarning("tainted")
	env.configureCreated(web + "\nsecurity_groups = [\"sg-b\"]").plan().assertActions("replace").assertWarning(deletionWarning).assertNoWarning(resumeWarning)
}

func TestCreate_DestroyRemovesUnfinishedCluster(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).interruptApply("CreateCluster")
	env.run("destroy", "-auto-approve").assertSuccess().assertWarning(deletionWarning)
	assert.Equal(t, 0, len(env.rancher.Clusters()), "clusters in Rancher")
}

func TestCreate_ResumesWithoutRefresh(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).interruptApply("CreateCluster")
	env.run("apply", "-auto-approve", "-refresh=false").assertActions("replace")
	env.assertResumed()
}

func TestCreate_ResumesWithoutState(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).interruptApply("CreateCluster")
	// SIGKILL leaves no state either.
	assert.NoError(t, os.Remove(filepath.Join(env.dir, "terraform.tfstate")))
	env.applyAndVerify().assertActions("create")
	env.assertResumed()
}

func TestCreate_NeverAdoptsAnotherCluster(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).interruptApply("CreateCluster")
	other := env.newEmptyWorkspace()
	const importCommand = "import drover_eks_cluster.NAME c-00001"
	other.configureCreated(`node_groups = { batch = { ROLE } }`).apply().assertError(importCommand)
	other.useToken(fakerancher.OtherUserToken)
	other.configureCreated(web).apply().assertError(importCommand)
	assert.True(t, other.getInstance("shop") == nil, "expected no cluster in the other state")
}

func TestReplace_DeliberateReplacementWarnsAndWaitsForEKS(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).apply().assertSuccess()
	env.aws.SetDeletionLatency(8 * time.Second)
	env.run("apply", "-auto-approve", "-replace=drover_eks_cluster.shop").assertActions("replace").assertWarning(deletionWarning)
	env.assertState("shop.id", `"c-00002"`)
	env.assertEKSGroups("web")

	assert.NoError(t, env.newCommand("taint", "drover_eks_cluster.shop").Run())
	env.plan().assertActions("replace").assertWarning(deletionWarning).assertNoWarning(resumeWarning)
}

func TestCreate_ImportNeedsPlanForUpgradeAndRoll(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.addTemplateVersion()
	env.createClusterInEKS()
	env.createTemplateGroupInEKS("a")
	env.aws.TakeCalls()
	env.configureImported(`kubernetes_version = "1.34"
		node_groups = { a = { launch_template = { name = "hardened", version = 2 } } }`)
	env.apply().assertError("[stale-plan]", "kubernetes_version")
	env.assertEKSWrites()
	env.assertState("shop.kubernetes_version", `"1.33"`, "shop.node_groups.a", "null")

	env.plan("-out=saved").assertWarning("upgrade the control plane from 1.33").assertWarning(`group "a" will be replaced`)
	env.run("apply", "saved").assertSuccess()
	env.assertEKSWrites("UpdateClusterVersion", "UpdateNodegroupVersion a")
	env.assertEmptyPlan()
	env.assertResumed()
}

func TestCreate_RetriesAfter429(t *testing.T) {
	env := newTestEnv(t)
	env.rancher.Inject(fakerancher.Fault{Method: http.MethodPost, Status: http.StatusTooManyRequests, Times: 1})
	env.configureCreated(web).apply().assertSuccess()
	env.assertEKSGroups("web")
}

func TestCreate_LostResponseCreatesOneCluster(t *testing.T) {
	env := newTestEnv(t)
	env.rancher.Inject(fakerancher.Fault{Method: http.MethodPost, Status: http.StatusGatewayTimeout, Times: 1, AfterHandling: true})
	env.configureCreated(web).applyAndVerify()
	env.assertResumed()
}

func TestCreate_StandardUserCreatesAndDestroys(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{Timing: fakerancher.Timing{RoleBindingDelay: time.Second}})
	env.useToken(fakerancher.StandardUserToken)
	env.configureCreated(web).apply().assertSuccess()
	env.assertEKSGroups("web")
	env.run("destroy", "-auto-approve").assertSuccess()
	assert.True(t, env.getInstance("shop") == nil, "expected no cluster in state")
}

func TestCreate_IPv6OnOldRancherFailsBeforePOST(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{Version: "v2.13.3"})
	env.configureCreated(web+"\nip_family = \"ipv6\"").apply().assertError("ip_family", "2.14")
	assert.Equal(t, nil, env.takeWrites())
}

func TestCreate_EBSDriverConvergesWhereRancherCannotReadIt(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{Version: "v2.14.1"})
	env.removeAWSAccess()
	env.configureCreated(web + "\nrancher_name = \"store\"\nebs_csi_driver = true").applyAndVerify()
	env.refreshRancher()
	assert.Equal(t, nil, env.assertEmptyPlan().drift)
	env.assertState("shop.ebs_csi_driver", "true")
	assert.True(t, *env.readSpecFromAWS().EBSCSIDriver, "expected the add-on in EKS")
}

func TestCreate_UnreachableEndpointEndsWithRegistrationCommand(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{Endpoint: fakerancher.EndpointUnreachable})
	const private = "public_access = false\ntimeouts {\ncreate = \"1m\"\nupdate = \"1m\"\n}\n"
	applied := env.configureCreated(private+web).applyAndVerify().assertWarning("failed to communicate with cluster", "kubectl apply")
	assert.NotContains(t, applied.text, fakerancher.RegistrationToken)
	env.assertResumed()
}
