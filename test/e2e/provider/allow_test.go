package provider_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

func TestAllow_CapacityLossIsErrorUntilAllowed(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(`node_groups = { web = { ROLE, max_size = 20 } }`).apply().assertSuccess()
	env.setDesiredSize("web", 20)
	const renamed = "node_groups = { next = { ROLE, max_size = 20 } }\n"
	env.configureCreated(renamed).plan().assertError("capacity-loss", "allow")
	env.configureCreated(renamed + `allow = ["capacity-loss"]`).applyAndVerify().assertWarning("capacity-loss")
	env.assertEKSGroups("next")
}

func TestAllow_ChangeWritesNothing(t *testing.T) {
	env := newTestEnv(t)
	env.addExistingCluster()
	env.configureCreated(web+"\nallow = [\"everything\"]").plan().assertError("allow", "everything")
	for _, allow := range []string{`["capacity-loss"]`, "[]", "null"} {
		env.configureCreated(web + "\nallow = " + allow).applyAndVerify().assertActions("update")
		env.assertState("shop.allow", allow)
	}
	assert.True(t, !slices.ContainsFunc(env.rancher.TakeRequests(), fakerancher.Request.IsWrite), "expected no write to Rancher")
}

func TestAllow_EndpointRules(t *testing.T) {
	env := newTestEnv(t)
	const restricted = web + "\npublic_access_sources = [\"52.94.0.0/24\"]\n"
	env.configureCreated(restricted + "private_access = false").plan().assertError("endpoint-unreachable")
	for body, expected := range map[string][]string{web: {`private_access += false`, `"0\.0\.0\.0/0"`}, restricted: {`private_access += true`}} {
		output, err := env.configureCreated(body).newCommand("plan", "-no-color").CombinedOutput()
		assert.NoError(t, err)
		for _, pattern := range expected {
			assert.True(t, regexp.MustCompile(pattern).Match(output), "expected %s in:\n%s", pattern, output)
		}
	}
	env.configureCreated(restricted).applyAndVerify()
	assert.True(t, *env.readSpecFromAWS().PrivateAccess, "expected private_access to default to true")
	env.configureCreated(web + "\npublic_access_sources = []").plan().assertError("endpoint-exposure")
}
