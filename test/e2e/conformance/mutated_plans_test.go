package conformance

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

// Each edit passes with its correct plan, and must fail with the expected message after a mutation
// of the plan or of its spec.
func TestOracle_DetectsMutatedPlans(t *testing.T) {
	setAction := func(action plan.Action) func(*translate.Result) {
		return func(r *translate.Result) {
			r.Plan.Changes[0].Action, r.Plan.Changes[0].Reason = action, reasonsByAction[action][1]
		}
	}
	for name, c := range map[string]struct {
		groups          string
		mutate          func(*translate.Result)
		expectedFailure string
	}{
		"a roll labeled as an update":          {"{name: web, disk_size: 50}, {name: api}", setAction(plan.Update), "the plan predicted"},
		"an update labeled as a roll":          {"{name: web, max_size: 9}, {name: api}", setAction(plan.Roll), "the plan predicted"},
		"an update labeled as unsupported":     {"{name: web, max_size: 9}, {name: api}", setAction(plan.Unsupported), "is unsupported, but changed from"},
		"an ignored edit labeled as a roll":    {"{name: web, subnets: [subnet-0a1b2c3d]}, {name: api}", setAction(plan.Roll), "the plan predicted"},
		"a deletion omitted":                   {"{name: web}", func(r *translate.Result) { r.Plan.Changes = nil }, "the plan predicted"},
		"one of two changes in a call omitted": {"{name: web, max_size: 9, labels: {a: b}}, {name: api}", func(r *translate.Result) { r.Plan.Changes = r.Plan.Changes[:1] }, "the plan changes"},
		"another value":                        {"{name: web, max_size: 9}, {name: api}", func(r *translate.Result) { r.Plan.Changes[0].To = 8 }, "the plan has"},
		"another group":                        {"{name: web, disk_size: 50}, {name: api}", func(r *translate.Result) { r.Plan.Changes[0].Path = eksconfig.GroupAt(1, "api").Child("disk_size") }, "the plan predicted"},
		"a spec that drops an SSH key":         {"{name: web}, {name: api}", func(r *translate.Result) { r.Spec.NodeGroups[0].Ec2SshKey = nil }, "the plan predicted"},
		"a new group without its labels":       {"{name: web}, {name: api}, {name: new, labels: {a: b}, " + nodeRole + "}", func(r *translate.Result) { r.Spec.NodeGroups[2].Labels = nil }, "in the spec, but"},
		"steps in the wrong order":             {"{name: web, max_size: 9}", func(r *translate.Result) { slices.Reverse(r.Plan.Steps) }, "step 1 planned to delete"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, "", runOracle(t, c.groups, func(*translate.Result) {}), "failure of the correct plan")
			assert.Contains(t, runOracle(t, c.groups, c.mutate), c.expectedFailure)
		})
	}
}

func TestOracle_DetectsDriftAfterWriteBack(t *testing.T) {
	e := newShopEnv(t, "name: web, min_size: 1, desired_size: 2, max_size: 6")
	req := e.parseRequest("node_groups: [{name: web, desired_size: 2}]")
	e.checkNoChange(req)
	e.autoscale("web", 5)
	e.writeBack()
	assert.Contains(t, e.captureFailure(func() { e.checkNoChange(req) }), "expected no change")
}

func TestOracle_DetectsRuleThatIsTooStrict(t *testing.T) {
	e := newShopEnv(t, "name: web")
	req := e.parseRequest("node_groups: [{name: web, max_size: 9}]")
	result := e.translateValid(req)
	result.Diagnostics.Errorf(eksconfig.CodeOutOfRange, result.Plan.Changes[0].Path, "max_size is 9, expected at most 8")
	assert.Contains(t, e.captureFailure(func() { e.checkRejected(req, result) }), "too strict")
}

func TestOracle_DetectsWrongReason(t *testing.T) {
	e := newShopEnv(t, "name: web")
	e.reimport()
	req := e.parseRequest("ebs_csi_driver: true")
	result := e.translate(req)
	assert.Equal(t, plan.ReasonIgnored, result.Plan.Changes[0].Reason)
	result.Plan.Changes[0].Reason = plan.ReasonInvalidValue
	assert.Contains(t, e.captureFailure(func() { e.checkEdit(req, result) }), "no matching error")
	result.Plan.Changes[0].Reason = plan.ReasonRejectedByAWS
	assert.Contains(t, e.captureFailure(func() { e.checkEdit(req, result) }), "no call failed")
}

// runOracle edits the groups of a new cluster, and returns the oracle's failure for the mutated result, or "".
func runOracle(t *testing.T, groups string, mutate func(*translate.Result)) string {
	e := newShopEnv(t, "name: web, ec2_ssh_key: ops", "name: api")
	req := e.parseRequest("node_groups: [" + groups + "]")
	result := e.translate(req)
	if result.Spec == nil {
		result.Spec = e.buildForcedSpec(req, result)
	}
	mutate(&result)
	return e.captureFailure(func() {
		switch {
		case hasAction(result.Plan.Changes, plan.Unsupported):
			e.checkRejected(req, result)
		case len(result.Plan.Steps) > 1:
			e.writeSteps(result.Plan.Steps)
		default:
			e.checkApplied(req, result)
		}
	})
}

// captureFailure returns the message with which check would have failed the test, or "".
func (e *testEnv) captureFailure(check func()) (failure string) {
	e.onFailure = func(message string) {
		failure = message
		runtime.Goexit()
	}
	var running sync.WaitGroup
	running.Go(check)
	running.Wait()
	e.onFailure = nil
	return failure
}
