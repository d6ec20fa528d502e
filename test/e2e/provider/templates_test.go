package provider_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakeaws"

	"github.com/drover/drover/internal/assert"
)

func (env *testEnv) assertTemplateVersion(group, version string) {
	env.t.Helper()
	assert.Equal(env.t, version, *env.getEKSGroup(group).LaunchTemplate.Version, "the template version of "+group)
	env.assertState("shop.node_groups."+group+".launch_template.version", version)
}

func TestTemplate_VersionFromAnotherResourceInSameApply(t *testing.T) {
	env := newTestEnv(t)
	configure := func(instanceType string) {
		env.writeFile("main.tf", formatCreatedCluster("canary", fmt.Sprintf(`node_groups = { web = { ROLE, launch_template = {
			name = "hardened"
			data = { text = jsonencode({ ImageId = "ami-0123456789abcdef0", InstanceType = %q }) }
		} } }`, instanceType))+formatCreatedCluster("shop", `node_groups = { web = { ROLE, launch_template = {
			id      = drover_eks_cluster.canary.node_groups.web.launch_template.id
			version = drover_eks_cluster.canary.node_groups.web.launch_template.version
		} } }`))
	}
	configure("m6i.large")
	env.applyAndVerify().assertActions("create", "create")
	env.assertTemplateVersion("web", "1")
	configure("m6i.xlarge")
	env.applyAndVerify().assertActions("update", "update").assertWarning(`group "web" will be replaced`, "launch_template.version may change")
	env.assertTemplateVersion("web", "2")
}

func TestTemplate_AliasIsPinnedByPlan(t *testing.T) {
	env := newTestEnv(t)
	env.createTemplate()
	env.configureCreated(`node_groups = { web = { ROLE, launch_template = { name = "hardened", version_alias = "$Latest" } } }`).applyAndVerify()
	env.assertTemplateVersion("web", "1")

	env.addTemplateVersion()
	env.plan("-out=saved").assertActions("update").assertWarning("launch_template.version changes")
	env.addTemplateVersion()
	// Terraform plans again during apply, so success proves that planning does not call EC2.
	stop := env.aws.Fail("DescribeLaunchTemplateVersions", fakeaws.APIError{Code: "UnauthorizedOperation", Message: "no"})
	env.run("apply", "saved").assertSuccess()
	env.assertTemplateVersion("web", "2")
	env.apply().assertWarning(`node_groups["web"].launch_template`, "was denied").assertError("DescribeLaunchTemplateVersions was denied")
	env.plan("-destroy").assertActions("delete")
	stop()

	env.applyAndVerify().assertActions("update")
	env.assertTemplateVersion("web", "3")
	env.addTemplateVersion()
	env.aws.TakeCalls()
	env.configureCreated(`node_groups = { web = { ROLE, launch_template = { name = "hardened" } } }`).applyAndVerify().assertNoWarning("replaced")
	env.assertEKSWrites()
	env.assertTemplateVersion("web", "3")
}

func TestTemplate_DataIsEnsuredDuringApply(t *testing.T) {
	env := newTestEnv(t)
	const secret = "swordfish"
	encoded := base64.StdEncoding.EncodeToString([]byte(formatUserData(secret)))
	configure := func(space, instanceType string) {
		data := fmt.Sprintf(`{%s"ImageId": "ami-0123456789abcdef0", "InstanceType": %q, "UserData": %q}`, space, instanceType, encoded)
		env.configureCreated(fmt.Sprintf(`node_groups = {
			web   = { ROLE, launch_template = { name = "hardened", data = { text = %q } } }
			plain = { ROLE, user_data = { text = %q } }
		}`, data, formatUserData(secret)))
	}
	configure("", "m6i.large")
	shown, err := env.newCommand("plan", "-no-color").CombinedOutput()
	assert.NoError(t, err)
	if text := string(shown); strings.Contains(text, secret) || strings.Contains(text, encoded) || strings.Count(text, "bytes, sha256:") != 2 {
		t.Errorf("expected data and user data as size and hash only:\n%s", text)
	}
	assert.Equal(t, 0, len(env.aws.Calls()), "writes of a plan")
	env.applyAndVerify()

	// Neither an unrelated version nor reformatted data rolls the group.
	env.addTemplateVersion()
	env.aws.TakeCalls()
	configure("  ", "m6i.large")
	env.applyAndVerify().assertNoWarning("replaced")
	assert.Equal(t, 0, len(env.aws.TakeCalls()), "writes")

	configure("", "m6i.2xlarge")
	env.applyAndVerify().assertWarning(`group "web" will be replaced`)
	env.assertTemplateVersion("web", "3")
	configure("", "m6i.large")
	env.applyAndVerify()
	env.assertTemplateVersion("web", "1")
}

func TestTemplate_CompleteReferenceNeedsNoAWSCredentials(t *testing.T) {
	env := newTestEnv(t)
	id := env.createTemplate()
	env.addTemplateVersion()
	env.removeAWSAccess()
	const group = `node_groups = { web = { ROLE, launch_template = { id = %q, %s } } }`
	env.configureCreated(fmt.Sprintf(group, id, `version = 1`)).apply().assertError("absent")
	env.configureCreated(fmt.Sprintf(group, id, `name = "hardened", version = 1`)).applyAndVerify()
	env.configureCreated(fmt.Sprintf(group, id, `version = 2`)).applyAndVerify()
	env.assertTemplateVersion("web", "2")
}
