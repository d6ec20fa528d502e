package provider_test

import "testing"

func TestTaints_RollOnlyWhenTheSetChanges(t *testing.T) {
	const a, b = `{ key = "a", effect = "NO_SCHEDULE" }`, `{ key = "b", value = "c", effect = "NoExecute" }`
	env := newTestEnv(t)
	configure := func(taints string) *testEnv {
		return env.configureCreated("node_groups = { web = { ROLE, taints = [" + taints + "] } }")
	}
	configure(b + ", " + a).applyAndVerify()
	env.assertState("shop.node_groups.web.user_data", "null")
	env.aws.TakeCalls()

	configure(a + ", " + b).assertEmptyPlan()
	for _, taints := range []string{a, ""} {
		configure(taints).plan().assertWarning("taints changes")
		env.applyAndVerify()
		env.assertEKSWrites("UpdateNodegroupVersion web")
	}
}
