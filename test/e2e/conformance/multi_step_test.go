package conformance

import (
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/operator"
)

const maxVersionSkew = 3

// extremes are the limits that a cluster reached in EKS after any write.
type extremes struct{ minReadyNodes, maxNodes, maxGroups, maxSkew int }

func parseMinor(version string) int {
	minor, _ := strconv.Atoi(strings.TrimPrefix(version, "1.")) // EKS reports only versions of the form 1.N.
	return minor
}

func (x *extremes) update(c fakeaws.Cluster) {
	nodeCount := 0
	for _, g := range c.Groups {
		nodeCount += g.DesiredSize
		x.maxSkew = max(x.maxSkew, parseMinor(c.Version)-parseMinor(g.KubeletVersion))
	}
	x.minReadyNodes, x.maxNodes, x.maxGroups = min(x.minReadyNodes, c.CountReadyNodes()), max(x.maxNodes, nodeCount), max(x.maxGroups, len(c.Groups))
}

func (e *testEnv) getCluster() fakeaws.Cluster {
	c, _ := e.account.GetCluster(e.region, "shop")
	return c
}

// planSteps plans as a caller that writes the steps does. The plan must have no error.
func (e *testEnv) planSteps(req eksconfig.Request) translate.Result {
	e.t.Helper()
	result := e.tryPlanSteps(req)
	e.requireNoError(result.Diagnostics.Err())
	return result
}

func (e *testEnv) tryPlanSteps(req eksconfig.Request) translate.Result {
	req.Live = e.getLive()
	result := translate.Run(e.t.Context(), req, e.buildSource(req.Config), translate.Options{WritesSteps: true})
	e.record("plan", result.Plan)
	return result
}

// checkMultiStep applies req, either as the steps of one plan or with a new plan for each step, as
// after an interruption. Ready nodes must never fall below the starting count, the skew limit and the
// plan's peak must hold, and the result must have no temporary group and plan no change.
func (e *testEnv) checkMultiStep(req eksconfig.Request, isInterrupted bool) translate.Result {
	e.t.Helper()
	e.record("request", req.Config)
	e.record("cluster object", e.cluster)
	result, startCount := e.planSteps(req), e.getCluster().CountReadyNodes()
	reached := &extremes{minReadyNodes: startCount}
	reached.update(e.getCluster())
	startTotal := reached.maxNodes
	e.account.WatchCluster(e.region, "shop", reached.update)
	e.account.TakeCalls()
	if isInterrupted {
		e.counts.add("interrupted at every step")
		e.writeWithInterruptions(req, len(result.Plan.Steps))
	} else {
		e.counts.add("written as planned")
		for _, step := range result.Plan.Steps {
			e.write(step.Spec)
		}
		e.writeBack()
	}
	e.checkStepCalls(result.Plan, e.takeSuccessfulCalls())

	switch capacity := result.Plan.Capacity; {
	case reached.minReadyNodes < startCount:
		e.fail("ready nodes fell from %d to %d", startCount, reached.minReadyNodes)
	case reached.maxSkew > maxVersionSkew:
		e.fail("a group was %d minor versions behind the control plane", reached.maxSkew)
	case capacity != nil && (reached.maxNodes-startTotal != int(capacity.PeakExtraNodes) || reached.maxGroups != capacity.PeakGroupCount):
		e.fail("the plan has the capacity %+v, but EKS had %d extra nodes and %d groups", *capacity, reached.maxNodes-startTotal, reached.maxGroups)
	}
	for _, g := range e.listGroups() {
		if eksconfig.IsTemporaryGroupName(g.Name) {
			e.fail("the temporary group %s remains", g.Name)
		}
	}
	e.checkNoChange(req)
	return result
}

// writeWithInterruptions keeps nothing between steps but the request. It also interrupts some steps
// while the operator is working, and then writes the first step of a new plan without waiting.
func (e *testEnv) writeWithInterruptions(req eksconfig.Request, stepCount int) {
	for range stepCount {
		steps := e.planSteps(req).Plan.Steps
		if len(steps) == 0 {
			break
		}
		if e.drawBool(50) {
			e.counts.add("interrupted within a step")
			steps = e.interruptStep(req, steps[0])
		}
		if len(steps) > 0 {
			e.write(steps[0].Spec)
		} else {
			e.checkConverged(e.runOperator())
		}
		e.writeBack()
	}
	if remaining := e.planSteps(req).Plan.Steps; len(remaining) > 0 {
		e.fail("the plan had %d steps, and %d remain after that many writes", stepCount, len(remaining))
	}
}

// interruptStep writes a step, runs the operator until it waits for EKS, and returns a new plan's
// steps. Their first spec is written while EKS is still working.
func (e *testEnv) interruptStep(req eksconfig.Request, step plan.Step) []plan.Step {
	defer e.account.Hold()()
	e.record("wrote and interrupted", step.Spec)
	e.requireNoError(e.put(step.Spec))
	e.reconcileUntilWaiting()
	if e.drawBool(50) {
		e.refresh()
	}
	e.record("cluster object", e.cluster)
	steps := e.planSteps(req).Plan.Steps
	if len(steps) > 0 {
		e.requireNoError(e.put(steps[0].Spec))
		e.reconcileUntilWaiting()
	}
	return steps
}

func (e *testEnv) reconcileUntilWaiting() {
	for range maxReconciles {
		outcome, err := e.reconcile()
		if e.requireNoError(err); outcome != operator.Again {
			return
		}
	}
	e.fail("the operator neither waited nor finished in %d reconciles", maxReconciles)
}

// checkStepCalls checks that groups were created and deleted exactly as the steps list, and that
// only groups with a planned roll were rolled.
func (e *testEnv) checkStepCalls(planned plan.Plan, calls []fakeaws.Call) {
	var expected, actual []string
	for _, step := range planned.Steps {
		for _, name := range step.Creates {
			expected = append(expected, "CreateNodegroup "+name)
		}
		for _, name := range step.Deletes {
			expected = append(expected, "DeleteNodegroup "+name)
		}
	}
	predicted := predictCalls(planned.Changes)
	for _, call := range summarizeCalls(calls) {
		switch operation, _, _ := strings.Cut(call, " "); operation {
		case "CreateNodegroup", "DeleteNodegroup":
			actual = append(actual, call)
		case "UpdateNodegroupVersion", "UpdateClusterVersion":
			if !slices.Contains(predicted, call) {
				e.fail("no change explains the call %q", call)
			}
		}
	}
	if slices.Sort(expected); !slices.Equal(expected, actual) {
		e.fail("the steps list %q, but the operator called %q", expected, actual)
	}
}
