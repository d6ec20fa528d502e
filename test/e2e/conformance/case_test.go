package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// runCase creates or imports a cluster, edits only the target field, and then makes two edits of several fields.
func (e *testEnv) runCase(target string) {
	e.setRollBehavior(fakeaws.RollBehavior{ReportsOldVersion: e.drawBool(50), UpgradesToClusterVersion: e.drawBool(50)})
	e.refreshesDuringUpdates = e.drawBool(30)
	e.record("refreshes during updates", e.refreshesDuringUpdates)
	config := e.setUpCluster(target)
	for round := range 3 {
		if e.drawBool(25) {
			e.autoscaleRandomGroup(config)
		}
		baseline, names := e.drawBaseline(config), []string{target}
		if round > 0 {
			names = e.drawEditNames()
		}
		req, result := e.drawEdit(baseline, names, round)
		e.record("edited fields", names)
		if round == 0 && containsEdit(result.Plan.Changes, target) {
			e.counts.add("edit of " + target)
		}
		var canContinue bool
		if config, canContinue = e.checkEdit(req, result); !canContinue {
			return
		}
	}
}

// checkEdit runs the oracle that applies to a result. It returns the spec for the next edit, and
// whether the cluster is in a state in which another edit can be checked.
func (e *testEnv) checkEdit(req eksconfig.Request, result translate.Result) (next cluster, canContinue bool) {
	e.record(fmt.Sprintf("request (prune %t, as sent %t)", req.Prune, req.AsSent), req.Config)
	e.record("cluster object", e.cluster)
	e.record("plan", result.Plan)
	e.record("diagnostics", result.Diagnostics)
	e.countPlan(req, result.Plan.Changes)
	e.checkReasons(result)
	if result.Diagnostics.HasErrors() {
		canContinue = e.checkRejected(req, result)
		return e.buildMinimalConfig(), canContinue
	}
	if downgraded, upgraded := findDowngrades(result), e.findImplicitUpgrades(result); len(downgraded)+len(upgraded) > 0 {
		e.checkUnverifiedRolls(req, result, downgraded, upgraded)
		return cluster{}, false
	}
	if next = e.checkApplied(req, result); req.AsSent {
		next = e.buildMinimalConfig()
	}
	next.Allow.SetUnset()
	return next, true
}

// containsEdit reports whether a plan has a change of the edited field.
func containsEdit(changes []plan.Change, edit string) bool {
	field, isGroupField := strings.CutPrefix(edit, groupPrefix)
	switch edit {
	case "node_groups", groupPrefix + "name":
		field, isGroupField = "", true
	case groupPrefix + "launch_template.name":
		field = "launch_template.id"
	case groupPrefix + "launch_template.data":
		field = "launch_template.version"
	}
	return slices.ContainsFunc(changes, func(change plan.Change) bool {
		_, _, isInGroup := change.Path.Group()
		return isInGroup == isGroupField && change.Path.Field() == field
	})
}

// setUpCluster creates or imports a cluster that has what the target edit requires, and returns its spec.
func (e *testEnv) setUpCluster(target string) cluster {
	e.region = drawOne(e, regions...)
	needsTemplate := strings.Contains(target, "launch_template.")
	if e.drawBool(25) && target != "kms_key" {
		e.counts.add("imported")
		config := cluster{Name: known("shop"), CloudCredentialID: known(credential), Region: known(e.region), Imported: known(true)}
		e.createOutsideRancher(needsTemplate)
		e.account.TakeCalls()
		if calls := e.register(config); len(calls) > 0 {
			e.fail("an import changed AWS: %v", calls)
		}
		e.checkNoChange(eksconfig.Request{Config: config})
		return config
	}
	e.counts.add("created")
	config := e.drawCluster(needsTemplate)
	for !supportsEdit(&config, target) {
		config = e.drawCluster(needsTemplate)
	}
	e.create(config)
	return config
}

func supportsEdit(c *cluster, target string) bool {
	switch target {
	case "kms_key":
		return c.KMSKey.IsKnown()
	case groupPrefix + "spot_instance_types":
		return c.Groups()[0].SpotInstanceTypes.IsKnown()
	}
	return true
}

// buildMinimalConfig returns a spec with only the required fields.
func (e *testEnv) buildMinimalConfig() cluster {
	spec := e.cluster.Spec()
	return cluster{Name: known(spec.DisplayName), CloudCredentialID: known(spec.AmazonCredentialSecret)}
}

// drawBaseline returns a request that plans no change: the previous spec, a minimal one, the output
// of flatten, or Rancher's object as another client would send it back.
func (e *testEnv) drawBaseline(previous cluster) eksconfig.Request {
	live := e.getLive()
	req := drawOne(e,
		eksconfig.Request{Config: previous}, eksconfig.Request{Config: previous},
		eksconfig.Request{Config: e.buildMinimalConfig()},
		eksconfig.Request{Config: live.Current},
		eksconfig.Request{Config: live.Current, AsSent: true},
	)
	// Sending this value back unchanged is already a harmful edit.
	if req.AsSent && live.CausesEndpointUpdateLoop(req.Config.PublicAccessSources) {
		req.Config.PublicAccessSources.SetUnset()
	}
	e.checkNoChange(req)
	req.Prune = e.drawBool(50)
	return req
}

func (e *testEnv) drawEditNames() []string {
	names := make([]string, e.random.IntN(5))
	for i := range names {
		if names[i] = drawOne(e, commonEdits...); e.drawBool(10) {
			names[i] = drawOne(e, listEdits()...)
		}
	}
	return names
}

const unchangedEdits = "edits that changed nothing in any attempt"

// drawEdit draws values for the named fields until the plan has a change or an error. An invalid
// edit usually ends its case, so the early rounds prefer a valid one. Each fallback is counted.
func (e *testEnv) drawEdit(baseline eksconfig.Request, names []string, round int) (eksconfig.Request, translate.Result) {
	const maxAttempts = 20
	acceptsInvalid := e.drawBool([]int{0, 40, 100}[round])
	fallback, counter := baseline, unchangedEdits
	for range maxAttempts {
		req := baseline
		for _, name := range names {
			req.Config = e.edit(req.Config, name, e.getLive())
		}
		// Another client cannot send a reference that only drover resolves.
		req.AsSent = req.AsSent && !needsLookup(req.Config)
		req, result := e.translateWithAllow(req)
		switch isInvalid := len(listInvalidValueErrors(result)) > 0; {
		case isInvalid && !acceptsInvalid:
			e.counts.add("invalid edits that were drawn again")
			fallback, counter = req, "edits that had no valid change in any attempt"
		case isInvalid, len(result.Plan.Changes) > 0, len(names) == 0:
			return req, result
		case counter == unchangedEdits:
			fallback = req
		}
	}
	e.counts.add(counter)
	return fallback, e.translate(fallback)
}

// autoscaleRandomGroup resizes a group unless config sets its desired_size, and refreshes.
func (e *testEnv) autoscaleRandomGroup(config cluster) {
	g := drawOne(e, e.getLive().Current.Groups()...)
	if slices.ContainsFunc(config.Groups(), func(configured nodeGroup) bool { return configured.Name == g.Name && configured.DesiredSize.IsKnown() }) {
		return
	}
	minSize, maxSize := g.MinSize.OrZero(), g.MaxSize.OrZero()
	e.autoscale(g.Name.OrZero(), minSize+e.random.Int32N(maxSize-minSize+1))
	e.writeBack()
}
