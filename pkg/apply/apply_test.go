package apply_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
)

var (
	scale  = fixture.Groups("name: web, max_size: 9")
	rename = fixture.Groups("name: web2, desired_size: 3")
)

type testEnv struct {
	*simulator
	engine apply.Engine
	events []apply.Event
}

func runTest(t *testing.T, test func(*testing.T, *testEnv)) {
	synctest.Test(t, func(t *testing.T) {
		env := &testEnv{simulator: newSimulator(t)}
		env.engine = apply.Engine{Rancher: env.simulator, Progress: func(event apply.Event) { env.events = append(env.events, event) }}
		test(t, env)
	})
}

func (e *testEnv) buildRequest(fields string) apply.Request {
	return apply.Request{ID: "c-1", Request: eksconfig.Request{Config: fixture.Spec(e.t, fields)}}
}

// computePlan returns the plan after a round trip through JSON, as a reviewed plan arrives.
func (e *testEnv) computePlan(fields string) (decoded plan.Plan) {
	planned := e.engine.Plan(e.t.Context(), e.buildRequest(fields))
	assert.NoError(e.t, planned.Diagnostics.Err())
	data, err := json.Marshal(planned.Plan)
	assert.NoError(e.t, err)
	assert.NoError(e.t, json.Unmarshal(data, &decoded))
	return decoded
}

func (e *testEnv) applyPlan(fields string, approved plan.Plan, timeout time.Duration) apply.Result {
	ctx, cancel := context.WithTimeout(e.t.Context(), timeout)
	defer cancel()
	return e.engine.Apply(ctx, e.buildRequest(fields), approved)
}

func (e *testEnv) apply(fields string) string {
	return fixture.FormatDiagnostics(e.applyPlan(fields, e.computePlan(fields), time.Hour).Diagnostics)
}

func (e *testEnv) formatWaits() string {
	var waits []string
	for _, event := range e.events {
		waits = append(waits, event.WaitingFor)
	}
	return strings.Join(waits, "\n")
}

func TestApply_NoChangeWritesNothing(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		assert.Equal(t, "", env.apply(fixture.Groups("name: web")))
		assert.Equal(t, 0, len(env.writes)+len(env.events))
	})
}

func TestApply_AdministratorDoesNotWaitForPeriodicRefresh(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		assert.Equal(t, "", env.apply(scale))
		assert.Equal(t, 9, *env.aws.NodeGroups[0].MaxSize)
		assert.NotContains(t, env.formatWaits(), "next refresh")
		assert.Equal(t, 0, len(env.computePlan(scale).Changes))
	})
}

func TestApply_StandardUserWaitsForRefreshAndSaysWhy(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		env.isAdministrator = false
		env.addGroup(env.aws, "manual")
		assert.Equal(t, "error stale-plan manual", env.apply(scale))
		assert.Contains(t, env.formatWaits(), "next refresh", "the token cannot force one", "no AWS access")
		assert.Equal(t, 0, len(env.writes))
	})
}

func TestApply_WritesStepsInOrder(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		var groupsInEKS [][]string
		env.beforeUpdate = func() error {
			groupsInEKS = append(groupsInEKS, listGroupNames(env.aws.NodeGroups))
			return nil
		}
		assert.Equal(t, "", env.apply(rename))
		assert.Equal(t, [][]string{{"web"}, {"web2", "web"}}, groupsInEKS)
		assert.Equal(t, []string{"web2"}, listGroupNames(env.aws.NodeGroups))
	})
}

func TestApply_ResumesAfterInterruptionAtAnyTime(t *testing.T) {
	for timeout := 50 * time.Millisecond; timeout < 2*eksDuration; timeout += 400 * time.Millisecond {
		runTest(t, func(t *testing.T, env *testEnv) {
			approved := env.computePlan(rename)
			interrupted := env.applyPlan(rename, approved, timeout)
			assert.True(t, errors.Is(interrupted.Cause, context.DeadlineExceeded), "after %v: expected a timeout, got %v", timeout, interrupted.Diagnostics)
			assert.NoError(t, env.applyPlan(rename, approved, time.Minute).Diagnostics.Err(), "after %v", timeout)
			assert.Equal(t, []string{"web2"}, listGroupNames(env.aws.NodeGroups))
			assert.Equal(t, 2, len(env.writes))
		})
	}
}

func TestApply_LateOperatorIsNotOverwrittenByForcedRefresh(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		env.operatorDelay = time.Minute
		assert.Equal(t, "", env.apply(scale))
		assert.Equal(t, 9, *env.aws.NodeGroups[0].MaxSize)
	})
}

func TestApply_RevertedWriteIsNotConverged(t *testing.T) {
	for _, field := range []string{"max_size", "desired_size"} {
		runTest(t, func(t *testing.T, env *testEnv) {
			env.operatorDelay = 24 * time.Hour
			assert.Equal(t, "error not-landed web."+field, env.apply(fixture.Groups("name: web, "+field+": 5")))
			assert.Equal(t, 1, len(env.writes))
		})
	}
}

func TestApply_OperatorFailure(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		env.failure = "quota exceeded"
		assert.ErrorContains(t, env.applyPlan(scale, env.computePlan(scale), time.Minute).Diagnostics.Err(), "operator is failing", "quota exceeded")
		env.failure = ""
		assert.Equal(t, "", env.apply(fixture.Groups("name: web, max_size: 6")), "undoing the edit")
		assert.Equal(t, 6, *env.aws.NodeGroups[0].MaxSize)
	})
}

func TestApply_RetryStartsFromNewRead(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		env.beforeUpdate = func() error {
			env.beforeUpdate, env.writeTime = nil, time.Now()
			env.addGroup(env.cluster.EKSConfig, "other")
			return rancher.ErrTransient
		}
		assert.Equal(t, "error stale-plan other", env.apply(scale))
		assert.Equal(t, 0, len(env.writes))
	})
}

func TestApply_WriteAttemptsAreBounded(t *testing.T) {
	for err, expectedAttempts := range map[error]int{rancher.ErrTransient: 8, rancher.ErrForbidden: 1} {
		runTest(t, func(t *testing.T, env *testEnv) {
			attempts := 0
			env.beforeUpdate = func() error { attempts++; return err }
			result := env.applyPlan(scale, env.computePlan(scale), time.Hour)
			assert.True(t, errors.Is(result.Cause, err), "expected %v, got %v", err, result.Cause)
			assert.Equal(t, expectedAttempts, attempts)
		})
	}
}

func TestApply_RejectsWhatWasNotApproved(t *testing.T) {
	const added = "name: web}, {name: new, disk_size: 30"
	for _, c := range []struct{ approved, requested, expected string }{
		{"name: web, max_size: 9", "name: web, max_size: 9", ""},
		{"name: web, max_size: 9", "name: web, max_size: 8", "error stale-plan web.max_size"},
		{"name: web, max_size: UNKNOWN", "name: web, max_size: 8", ""},
		{"name: web, max_size: 9", "name: web, max_size: 9, disk_size: 30", "error stale-plan web.disk_size"},
		{"name: web, min_size: 0", "name: web, min_size: 0, desired_size: 0", "error stale-plan web.desired_size"},
		{added, added, ""},
		{added, added + ", user_data: " + fixture.UserData, "error stale-plan new"},
		{added + ", ec2_ssh_key: key", added, "error stale-plan new"},
		{added + ", ec2_ssh_key: UNKNOWN", added + ", ec2_ssh_key: key", ""},
		{added, "name: new, disk_size: 30, desired_size: 3", "error stale-plan new; error stale-plan web"},
	} {
		t.Run(fmt.Sprint(c.approved, " then ", c.requested), func(t *testing.T) {
			runTest(t, func(t *testing.T, env *testEnv) {
				result := env.applyPlan(fixture.Groups(c.requested), env.computePlan(fixture.Groups(c.approved)), time.Hour)
				assert.Equal(t, c.expected, fixture.FormatDiagnostics(result.Diagnostics))
				assert.Equal(t, c.expected == "", len(env.writes) > 0, "whether it wrote")
			})
		})
	}
}

func TestApply_EntryAddedSincePlanIsNotRemoved(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		const fields = "tags: {team: a}"
		approved := env.computePlan(fields)
		env.aws.Tags["owner"] = "b"
		assert.Equal(t, "error stale-plan tags", fixture.FormatDiagnostics(env.applyPlan(fields, approved, time.Hour).Diagnostics))
		assert.Equal(t, "", env.apply(fields), "with a new plan")
	})
}

func TestApply_EmptyPlanDoesNotUndoLaterFailingEdit(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		fields := fixture.Groups("name: web")
		approved := env.computePlan(fields)
		env.addGroup(env.cluster.EKSConfig, "other")
		env.failure, env.writeTime = "quota exceeded", time.Now()
		assert.Equal(t, "error stale-plan other", fixture.FormatDiagnostics(env.applyPlan(fields, approved, time.Hour).Diagnostics))
		assert.Equal(t, 0, len(env.writes))
	})
}

func TestApply_MetadataDoesNotWaitForBusyOperator(t *testing.T) {
	runTest(t, func(t *testing.T, env *testEnv) {
		env.isAdministrator = false
		env.setUpdated("Unknown", "")
		request := env.buildRequest(fixture.Groups("name: web"))
		request.Description = new("the shop")
		assert.NoError(t, env.engine.Apply(t.Context(), request, plan.Plan{}).Diagnostics.Err())
		assert.Equal(t, "the shop", env.cluster.Description)
		assert.Equal(t, 0, len(env.events))
	})
}
