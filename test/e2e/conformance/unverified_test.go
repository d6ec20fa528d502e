package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

// This file covers the rolls whose outcome AWS's documentation does not determine.

// findDowngrades returns the groups that a plan rolls to an earlier Kubernetes version.
func findDowngrades(result translate.Result) (groups []string) {
	for _, change := range result.Plan.Changes {
		if _, group, _ := change.Path.Group(); change.Action == plan.Roll && change.Path.Field() == "version" && change.To.(string) < change.From.(string) {
			groups = append(groups, group)
		}
	}
	return groups
}

// findImplicitUpgrades returns the groups that the emulator upgrades although the plan does not:
// those on an EKS-optimized AMI that roll without a version while they are behind the cluster.
func (e *testEnv) findImplicitUpgrades(result translate.Result) (groups []string) {
	if !e.rollBehavior.UpgradesToClusterVersion {
		return nil
	}
	live := e.getLive().Upstream
	clusterVersion := max(result.Config.KubernetesVersion.OrZero(), live.KubernetesVersion.OrZero())
	for _, g := range live.Groups() {
		var rolledFields []string
		for _, change := range result.Plan.Changes {
			if _, group, _ := change.Path.Group(); change.Action == plan.Roll && group == g.Name.OrZero() {
				rolledFields = append(rolledFields, change.Path.Field())
			}
		}
		hasCustomAMI := g.ImageID.OrZero() != "" || g.LaunchTemplate.OrZero().Name.OrZero() == customAMITemplate
		if len(rolledFields) > 0 && !slices.Contains(rolledFields, "version") && !hasCustomAMI && g.Version.OrZero() < clusterVersion {
			groups = append(groups, g.Name.OrZero())
		}
	}
	return groups
}

// checkUnverifiedRolls requires a warning for each such group, and only predicted calls. The one
// failure that it accepts is EKS rejecting a downgrade, which the operator also attempts after an
// implicit upgrade if another client sent the group's version.
func (e *testEnv) checkUnverifiedRolls(req eksconfig.Request, result translate.Result, downgraded, upgraded []string) {
	groups := slices.Concat(downgraded, upgraded)
	for _, group := range groups {
		if !slices.ContainsFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool {
			_, name, _ := d.Path.Group()
			return name == group && d.Code == plan.CodeVersionRisk
		}) {
			e.fail("expected a %s warning for the roll of %s", plan.CodeVersionRisk, group)
		}
	}
	e.account.TakeCalls()
	e.record("wrote", result.Spec)
	rejection := e.force(result.Spec)
	// An operator that became idle directly after a roll has not read the group's new version yet.
	if rejection == nil {
		rejection = e.runOperator()
	}
	calls := e.account.TakeCalls()
	e.checkCallsPredicted(calls, predictCalls(result.Plan.Changes))
	for _, call := range calls {
		if call.APIError != "" && (!strings.Contains(call.APIError, "cannot be downgraded") || !slices.Contains(groups, call.Group)) {
			e.fail("AWS rejected a call: %v", call)
		}
	}
	switch {
	case rejection == nil && len(downgraded) > 0:
		e.fail("expected EKS to reject the downgrade of %q", downgraded)
	case rejection == nil:
		e.counts.add("rolls that upgraded a group, with a warning")
	case !strings.Contains(rejection.Error(), "cannot be downgraded"), len(downgraded) == 0 && !req.AsSent:
		e.requireNoError(rejection)
	default:
		e.counts.add("downgrades that EKS rejected, with a warning")
		e.checkUndo()
	}
}

func TestRollOfHeldGroup_WarnsAndHasBothOutcomes(t *testing.T) {
	for upgrades, expectedVersion := range map[bool]string{false: "1.33", true: "1.34"} {
		e := newShopEnv(t, "name: web")
		e.setRollBehavior(fakeaws.RollBehavior{UpgradesToClusterVersion: upgrades})
		e.apply("kubernetes_version: 1.34, node_groups: [{name: web, version: 1.33}]")
		const edit = "node_groups: [{name: web, version: 1.33, disk_size: 50}]"
		assert.Equal(t, "warning version-risk web.version", e.diagnose(edit))
		e.checkFields(edit)
		assert.Equal(t, expectedVersion, e.listGroups()[0].Version)
	}
}

func TestRollOfTemplateWithoutImage_WarnsAndHasBothOutcomes(t *testing.T) {
	for upgrades, expectedVersion := range map[bool]string{false: "1.33", true: "1.34"} {
		e := newEmptyEnv(t)
		id := e.ensureTemplate(optimizedAMITemplate, 1).OrZero().ID.OrZero()
		group := "name: web, launch_template: {id: " + id + ", name: " + optimizedAMITemplate + ", version: "
		e.createShop(group + "1}")
		e.setRollBehavior(fakeaws.RollBehavior{UpgradesToClusterVersion: upgrades})
		e.apply("kubernetes_version: 1.34")
		e.checkFields(fixture.Groups(group + "2}"))
		assert.Equal(t, expectedVersion, e.listGroups()[0].Version)
	}
}

// A later group's unchanged tags make the operator report "active" during a roll. If EKS still
// reports the old template version, Rancher's write-back then reverts the edit.
func TestRefreshDuringRoll_RevertsOnlyAnotherClientsEdit(t *testing.T) {
	for _, reportsOldVersion := range []bool{false, true} {
		e := newShopEnv(t, "name: api", "name: web")
		e.setRollBehavior(fakeaws.RollBehavior{ReportsOldVersion: reportsOldVersion})
		e.refreshesDuringUpdates = true
		assert.Equal(t, []string{"UpdateNodegroupVersion api"}, e.apply("node_groups: [{name: api, disk_size: 50}, {name: web}]"))

		actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups[0].DiskSize = new(int32(60)) })
		assert.Contains(t, actual.diagnostics, "warning roll-untracked")
		assert.Equal(t, reportsOldVersion, len(actual.calls) > 1, "whether %q has a second roll", actual.calls)
	}
}
