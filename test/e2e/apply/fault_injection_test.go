package apply

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

var (
	caseCount   = flag.Int("cases", 100, "the number of fault-injection cases")
	seed        = flag.Uint64("seed", 1, "the seed of the fault-injection cases")
	concurrency = flag.Int("concurrency", 20, "the number of fault-injection cases that run at once; they mostly wait")
)

const editsPerCase = 2

// counters are the totals of a run, by label.
type counters struct {
	mutex  sync.Mutex
	totals map[string]int
}

func (c *counters) add(label string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.totals[label]++
}

// runSeededCases runs count cases concurrently, and logs and returns their counters.
func runSeededCases(t *testing.T, count int, run func(*testing.T, *rand.Rand, *counters)) *counters {
	totals := &counters{totals: map[string]int{}}
	var cases errgroup.Group
	cases.SetLimit(*concurrency)
	for index := range count {
		cases.Go(func() error {
			t.Run(fmt.Sprint(index), func(t *testing.T) { run(t, rand.New(rand.NewPCG(*seed, uint64(index))), totals) })
			return nil
		})
	}
	assert.NoError(t, cases.Wait())
	for _, label := range slices.Sorted(maps.Keys(totals.totals)) {
		t.Logf("%6d %s", totals.totals[label], label)
	}
	return totals
}

// TestFaultInjection applies random edits under random faults. The seed fixes the edits and the
// request at which each fault occurs; the interleaving with the operator is not deterministic.
func TestFaultInjection(t *testing.T) {
	totals := runSeededCases(t, *caseCount, runCase)
	if totals.totals["cases"] >= 100 {
		for _, fault := range faultKinds {
			assert.True(t, totals.totals["fault: "+fault] > 0, "the fault %q never occurred", fault)
		}
	}
}

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func runCase(t *testing.T, random *rand.Rand, totals *counters) {
	totals.add("cases")
	user := pick(random, administrator, administrator, administratorWithAWS, standardUserWithAWS, standardUserWithAWS, standardUser)
	env := newTestEnv(t, user, fakerancher.Options{RefreshInterval: 3 * time.Second})
	model := newModel(random.IntN(3) == 0)
	if model.isImported {
		env.setUpImport("unlisted")
	}
	env.setUp(model.formatFields(), model.formatGroups()...)
	env.account.SetLatency(pick(random, 0, 50*time.Millisecond, 400*time.Millisecond))
	env.account.SetRollBehavior(fakeaws.RollBehavior{ReportsOldVersion: random.IntN(2) == 0})

	for range editsPerCase {
		deleted := model.edit(random)
		request := env.buildRequest(model.formatFields(), model.formatGroups()...)
		request.Delete = deleted
		trial := &trial{testEnv: env, t: t, random: random, totals: totals, request: request, approved: map[string]bool{}}
		trial.run()
		trial.checkEKSWrites()
		if model.assertMatchesEKS(t, env); t.Failed() {
			t.Logf("%s, %s %q\n%s", user.name, model.formatFields(), model.formatGroups(), strings.Join(trial.trace, "\n"))
			return
		}
	}
}

// trial is one edit, applied under faults and repeated until it has converged.
type trial struct {
	*testEnv
	t       *testing.T
	random  *rand.Rand
	totals  *counters
	request apply.Request
	// approved contains each destructive EKS call that an approved plan named, as "Operation group".
	approved map[string]bool

	mutex sync.Mutex
	trace []string
	// foreignGroups are those that a fault has created, by name.
	foreignGroups map[string]*foreignGroup
}

func (t *trial) logf(format string, args ...any) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.trace = append(t.trace, time.Now().Format("05.000 ")+fmt.Sprintf(format, args...))
}

func (t *trial) approvePlan() plan.Plan {
	approved := t.computePlan(t.request)
	for _, change := range approved.Changes {
		t.logf("approved: %s %s", change.Action, change.Path)
		switch _, group, _ := change.Path.Group(); {
		case change.Action == plan.Delete:
			t.approved["DeleteNodegroup "+group] = true
		case change.Action == plan.Roll:
			t.approved["UpdateNodegroupVersion "+group] = true
		case change.Path == eksconfig.At("kubernetes_version"):
			t.approved["UpdateClusterVersion"] = true
		}
	}
	return approved
}

func (t *trial) run() {
	approved := t.approvePlan()
	ctx, interrupt := context.WithCancel(t.t.Context())
	defer interrupt()
	stopFaults := t.injectFaults(interrupt)
	result := t.applyPlan(ctx, t.request, approved)
	stopFaults()
	t.logf("first apply: %v", result.Diagnostics)
	t.totals.add("first apply: " + summarize(result))

	if result.Diagnostics.HasErrors() {
		result = t.applyPlan(t.t.Context(), t.request, approved)
		t.logf("repeated apply: %v", result.Diagnostics)
		t.totals.add("repeated apply: " + summarize(result))
		outcome := summarize(result)
		assert.True(t.t, outcome == "converged" || outcome == string(apply.CodeStalePlan), "the repeated apply ended with %v", result.Diagnostics)
	}
	// A new plan then covers what the other writers did.
	t.waitUntilIdle()
	assert.NoError(t.t, t.getCluster().Refresh(t.t.Context()))
	t.waitUntilIdle()
	t.checkEKSWrites()
	if approved = t.approvePlan(); len(approved.Changes) > 0 || result.Diagnostics.HasErrors() {
		assert.True(t.t, len(t.foreignGroups) > 0 || result.Diagnostics.HasErrors(), "the apply succeeded, and the next plan has changes")
		assert.NoError(t.t, t.applyPlan(t.t.Context(), t.request, approved).Diagnostics.Err(), "applying a new plan\n%s\n", strings.Join(t.trace, "\n"))
		assert.Equal(t.t, []plan.Change{}, t.computePlan(t.request).Changes, "the final plan")
	}
}

func summarize(result apply.Result) string {
	for _, d := range result.Diagnostics {
		if d.Severity == eksconfig.Error {
			return string(d.Code)
		}
	}
	return "converged"
}

// checkEKSWrites requires that each deletion, roll and upgrade was approved, and happened once.
func (t *trial) checkEKSWrites() {
	for _, write := range t.takeEKSWrites() {
		t.logf("EKS: %s", write)
		operation, group, _ := strings.Cut(write, " ")
		if !slices.Contains([]string{"DeleteCluster", "DeleteNodegroup", "UpdateClusterVersion", "UpdateNodegroupVersion"}, operation) {
			continue
		}
		if t.approved[write] {
			delete(t.approved, write)
			t.totals.add("approved: " + operation)
		} else if foreign := t.foreignGroups[group]; operation == "DeleteNodegroup" && foreign != nil && foreign.race != "" {
			t.totals.add("race: " + foreign.race)
		} else {
			t.t.Errorf("%s was not approved", write)
		}
	}
}
