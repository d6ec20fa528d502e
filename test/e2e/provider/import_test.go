package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakerancher"

	"github.com/drover/drover/internal/assert"
)

func (env *testEnv) importCluster() {
	env.t.Helper()
	if output, err := env.newCommand("import", "drover_eks_cluster.shop", env.rancher.Cluster("shop").ID).CombinedOutput(); err != nil {
		env.t.Fatalf("%v\n%s", err, output)
	}
}

func TestImport_PlansNoChange(t *testing.T) {
	env := newTestEnv(t)
	id := env.createTemplate()
	config := fmt.Sprintf(`description = "The shop"
		public_access_sources = []
		logging_types = ["scheduler", "api"]
		tags = { team = "web" }
		node_groups = {
			web  = { ROLE, desired_size = 3, subnets = [], gpu = false, arm = false, image_id = "", labels = { a = "b" }, user_data = { text = %q } }
			own  = { ROLE, instance_type = "m6i.large", launch_template = { id = %q } }
			spot = { ROLE, request_spot_instances = true, spot_instance_types = ["m6i.large", "m5.large"], instance_type = "" }
		}`, formatUserData("web"), id)
	env.configureCreated(config).applyAndVerify()
	env.refreshRancher()
	env.takeWrites()

	other := env.newEmptyWorkspace().configureCreated(config)
	other.importCluster()
	other.assertEmptyPlan()
	other.configureCreated(`tags = { team = "web" }`).assertEmptyPlan()

	// A generated configuration is accepted unedited. OpenTofu cannot generate sensitive values.
	generated := env.newEmptyWorkspace()
	env.configureCreated(fmt.Sprintf(`node_groups = { own = { ROLE, launch_template = { id = %q } }, spot = {} }`, id)).applyAndVerify()
	generated.writeFile("import.tf", "import {\n to = drover_eks_cluster.shop\n id = \"c-00001\"\n}")
	generated.plan("-generate-config-out=generated.tf").assertActions("import")
	_, err := os.Stat(filepath.Join(generated.dir, "generated.tf"))
	assert.NoError(t, err)
	generated.applyAndVerify()
}

// newEnvImportedByID returns a workspace after tofu import of an imported cluster with groups a and b.
func newEnvImportedByID(t *testing.T) *testEnv {
	env := newTestEnv(t)
	env.createClusterInEKS("a", "b")
	env.configureImported("").applyAndVerify()
	other := env.newEmptyWorkspace().configureImported("")
	other.importCluster()
	other.assertEmptyPlan()
	return other
}

func TestImport_NeverDeletesUnlistedGroup(t *testing.T) {
	env := newEnvImportedByID(t)
	env.configureImported(`node_groups = { a = {} }`).assertEmptyPlan().assertWarning(`["b"] are not listed`)
	env.configureImported(`node_groups = { a = { max_size = 7 } }`).applyAndVerify().assertNoWarning("will be deleted")
	env.assertState("shop.node_groups.b", "null")
	env.assertEKSWrites("UpdateNodegroupConfig a")
}

func TestImport_FirstChangeOnlyMarksValueSensitive(t *testing.T) {
	env := newEnvImportedByID(t)
	env.configureImported(`region = "us-west-2"
		node_groups = { a = {} }`).assertEmptyPlan()
	env.configureImported(`region = sensitive("us-west-2")
		node_groups = { a = {} }`).applyAndVerify().assertActions("update")
	env.assertEKSWrites()
}

func TestImport_UnknownFirstChangeRequiresKnownChange(t *testing.T) {
	env := newEnvImportedByID(t)
	env.writeFile("later.tf", fmt.Sprintf(`resource "terraform_data" "later" { input = %s }`, env.getStateJSON("shop.node_groups.a.max_size")))
	const groups = "node_groups = { a = { max_size = terraform_data.later.output } }\n"
	env.configureImported(groups).plan().assertError("import-unsettled", `["b"]`, "timeouts.update")
	env.takeWrites()
	env.configureImported(groups + `timeouts { update = "3h" }`).applyAndVerify().assertNoWarning("will be deleted")
	env.assertState("shop.node_groups.b", "null")
	assert.Equal(t, 0, len(env.takeWrites()), "writes to Rancher")
}

func TestImport_UnknownFirstChangeWithoutGroups(t *testing.T) {
	for description, inState := range map[string]bool{"": true, "the shop": false} {
		t.Run("description="+description, func(t *testing.T) {
			env := newEnvImportedByID(t)
			env.writeFile("later.tf", fmt.Sprintf(`resource "terraform_data" "later" { input = %q }`, description))
			env.configureImported("description = terraform_data.later.output").applyAndVerify()
			assert.Equal(t, inState, env.getStateJSON("shop.node_groups") != "null", "whether the groups are in state")
			env.assertEKSWrites()
		})
	}
}

func TestImport_SensitiveValue(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a", "b")
	env.configureImported("").applyAndVerify()
	other := env.newEmptyWorkspace()
	other.writeFile("import.tf", "import {\n to = drover_eks_cluster.shop\n id = \"c-00001\"\n}")
	other.configureImported(`region = sensitive("us-west-2")
		node_groups = { a = {} }`).applyAndVerify()
	byCommand := env.newEmptyWorkspace().configureImported(`region = sensitive("us-west-2")
		node_groups = { a = {} }`)
	byCommand.importCluster()
	byCommand.applyAndVerify()
	env.assertEKSWrites()
}

func TestRevert_KeepsPreexistingGroup(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a", "theirs")
	env.configureImported(`node_groups = { a = {} }`).applyAndVerify()
	stop := env.rancher.Inject(fakerancher.Fault{WritesOnly: true, Status: http.StatusUnprocessableEntity})
	env.configureImported(`node_groups = { a = {}, theirs = { max_size = 9 } }`).apply().assertError("422")
	stop()
	env.configureImported(`node_groups = { a = {} }`).assertEmptyPlan()
	env.assertState("shop.node_groups.theirs", "null")
}

func TestRevert_DeletesGroupOfFailedApply(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a")
	env.configureImported(`node_groups = { a = {} }`).applyAndVerify()
	release := env.aws.Hold()
	env.aws.TakeCalls()
	process, wait := env.configureImported(`node_groups = { a = {}, ours = { ROLE } }`).start("apply", "-auto-approve")
	env.waitForAWSCall("CreateNodegroup")
	assert.NoError(t, process.Signal(os.Interrupt))
	wait().assertError("stopped waiting")
	release()
	env.refreshRancher()
	env.configureImported(`node_groups = { a = {} }`).applyAndVerify().assertWarning(`Group "ours" will be deleted`)
	env.assertEKSGroups("a")
}

func TestImported_NewGroupWithFormerlyListedNameIsKept(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a", "b")
	env.configureImported(`node_groups = { a = { max_size = 7 }, b = {} }`).applyAndVerify()
	env.editInRancher(func(spec *fakerancher.Spec) {
		spec.NodeGroups = env.rancher.Cluster("shop").UpstreamSpec().NodeGroups[:1]
	})
	env.configureImported(`node_groups = { a = { max_size = 7 } }`).apply().assertActions()
	env.createGroupInEKS("b")
	env.refreshRancher()
	env.assertEKSGroups("a", "b")
	env.assertEmptyPlan()
}

func TestImport_MissingCluster(t *testing.T) {
	env := newTestEnv(t)
	env.writeFile("import.tf", "import {\n to = drover_eks_cluster.shop\n id = \"c-absent\"\n}")
	env.configureCreated(web).plan().assertError("non-existent remote object")
}

func TestDataSource_ByIDAndName(t *testing.T) {
	env := newTestEnv(t)
	env.createClusterInEKS("a", "b")
	env.configureImported(`node_groups = { a = {} }`).applyAndVerify()
	env.writeFile("data.tf", `data "drover_eks_cluster" "by_id" { id = drover_eks_cluster.shop.id }
		data "drover_eks_cluster" "by_name" { name = "shop" }`)
	env.apply().assertSuccess()
	env.assertState("by_id.name", `"shop"`, "by_name.id", `"c-00001"`, "by_id.node_groups.b.labels", `{"group":"b"}`, "by_name.tags", `{"team":"web"}`)
	env.writeFile("data.tf", `data "drover_eks_cluster" "absent" { name = "store" }`)
	env.plan().assertError(`named "store" in Rancher, found 0`)
}
