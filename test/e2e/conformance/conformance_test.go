package conformance

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/plan"
)

// minimumCoverageCases is the smallest run that must reach every required counter.
const minimumCoverageCases = 400

var (
	caseCount = flag.Int("cases", minimumCoverageCases, "number of clusters to create or import, and then edit three times")
	seed      = flag.Uint64("seed", 1, "random seed of the cases")
)

// concurrentCases far exceeds the core count because the operator sleeps 5 s for each stack that it creates.
const concurrentCases = 96

// counters counts what the cases did, so that a run with too little coverage fails.
type counters struct {
	mu     sync.Mutex
	byName map[string]int
}

func (c *counters) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]int{}
	}
	c.byName[name]++
}

func (c *counters) log(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(c.byName)) {
		t.Logf("%6d %s", c.byName[name], name)
	}
}

// TestConformance checks the properties in docs/testing.md on random clusters and edits.
func TestConformance(t *testing.T) {
	edits := listEdits()
	counts := runConcurrently(t, *caseCount, func(e *testEnv, index int) { e.runCase(edits[index%len(edits)]) })
	counts.log(t)
	if counts.byName["cases"] < minimumCoverageCases {
		return
	}
	for _, name := range listRequiredCounters() {
		assert.True(t, counts.byName[name] > 0, "no case reached the counter %q", name)
	}
	unchanged, total := counts.byName[unchangedEdits], counts.byName["plans"]
	assert.True(t, unchanged*10 <= total, "%d of %d edits changed nothing, expected at most 10%%", unchanged, total)
}

func TestPublicGenerators_CreateClustersThatPlanNoChange(t *testing.T) {
	runConcurrently(t, concurrentCases, func(e *testEnv, _ int) {
		config := eksconfigtest.NewSpecs().Example(e.random.Int())
		e.region = config.Region.Or(known(eksconfig.DefaultRegion)).OrZero()
		for i, g := range config.Groups() {
			if g.LaunchTemplate.IsKnown() {
				config.Groups()[i].LaunchTemplate = e.drawTemplate()
			}
		}
		e.create(config)
	})
}

// runConcurrently runs subtests that are named by their index, each with its own random stream.
func runConcurrently(t *testing.T, count int, run func(e *testEnv, index int)) *counters {
	counts, semaphore := &counters{}, make(chan struct{}, concurrentCases)
	var running sync.WaitGroup
	for index := range count {
		semaphore <- struct{}{}
		running.Go(func() {
			defer func() { <-semaphore }()
			t.Run(fmt.Sprint(index), func(t *testing.T) {
				e := newTestEnv(t, uint64(index))
				e.counts = counts
				counts.add("cases")
				run(e, index)
			})
		})
	}
	running.Wait()
	return counts
}

var actions = []plan.Action{plan.Create, plan.Update, plan.Roll, plan.Delete, plan.Unsupported}

// listRequiredCounters includes every field of the spec, so that a new field fails the test until it has an edit.
func listRequiredCounters() []string {
	names := []string{
		"created", "imported", "plans with no change", "plans as sent by another client", "written in steps", "undone",
		"unsupported and ignored", "unsupported and rejected", "invalid and rejected",
		"rolls that report the old version", "rolls that report the new version",
		"plans with allow " + eksconfig.AllowCapacityLoss, "plans with allow " + eksconfig.AllowEndpointUnreachable,
	}
	for _, reason := range []plan.Reason{plan.ReasonInvalidValue, plan.ReasonImmutable, plan.ReasonIgnored, plan.ReasonNotUpgradable} {
		names = append(names, "changes with the reason "+string(reason))
	}
	for _, action := range actions {
		names = append(names, "plans with "+string(action))
	}
	for _, field := range specfield.All[cluster]() {
		if field.Name != "allow" {
			names = append(names, "edit of "+field.Name)
		}
	}
	for _, field := range specfield.All[nodeGroup]() {
		// TestReplacements covers replaces, and node_settings_test.go each node setting.
		if field.Name != "replaces" && !field.IsNodeSetting {
			names = append(names, "edit of "+groupPrefix+field.Name)
		}
	}
	for _, field := range specfield.All[eksconfig.LaunchTemplate]() {
		names = append(names, "edit of "+groupPrefix+"launch_template."+field.Name)
	}
	return names
}

func (e *testEnv) countPlan(req eksconfig.Request, changes []plan.Change) {
	e.counts.add("plans")
	if req.AsSent {
		e.counts.add("plans as sent by another client")
	}
	if len(changes) == 0 {
		e.counts.add("plans with no change")
	}
	for _, value := range req.Config.Allow.OrZero() {
		e.counts.add("plans with allow " + value)
	}
	for _, action := range actions {
		if hasAction(changes, action) {
			e.counts.add("plans with " + string(action))
		}
	}
	switch {
	case !hasAction(changes, plan.Roll):
	case e.rollBehavior.ReportsOldVersion:
		e.counts.add("rolls that report the old version")
	default:
		e.counts.add("rolls that report the new version")
	}
}

func hasAction(changes []plan.Change, action plan.Action) bool {
	return slices.ContainsFunc(changes, func(change plan.Change) bool { return change.Action == action })
}
