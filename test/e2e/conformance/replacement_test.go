package conformance

import (
	"maps"
	"slices"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// immutableEdits set fields of g that a live group cannot change. Each reports whether it applies to live.
var immutableEdits = map[string]func(e *testEnv, g, live *nodeGroup) bool{
	"subnets": func(e *testEnv, g, live *nodeGroup) bool {
		g.Subnets = known(e.drawAtLeast(1, e.vpcSubnets))
		return !slices.Equal(toSet(g.Subnets.OrZero()), toSet(live.Subnets.OrZero()))
	},
	"node_role": func(_ *testEnv, g, _ *nodeGroup) bool {
		g.NodeRole = known(formatRoleARN("another"))
		return true
	},
	"arm": func(e *testEnv, g, live *nodeGroup) bool {
		g.Arm = negate(live.Arm)
		if live.RequestSpotInstances.OrZero() {
			g.SpotInstanceTypes = known(e.drawAtLeast(1, getInstanceTypes(g)))
		}
		return hasOperatorAMIType(live)
	},
	"gpu": func(e *testEnv, g, live *nodeGroup) bool {
		g.GPU = negate(live.GPU)
		g.InstanceType = known(drawOne(e, getInstanceTypes(g)...))
		return live.GPU.IsKnown() && !live.RequestSpotInstances.OrZero()
	},
	"request_spot_instances": func(e *testEnv, g, live *nodeGroup) bool {
		if g.RequestSpotInstances = negate(live.RequestSpotInstances); g.RequestSpotInstances.OrZero() {
			g.SpotInstanceTypes = known(e.drawAtLeast(1, getInstanceTypes(live)))
		} else {
			g.InstanceType = known(drawOne(e, getInstanceTypes(live)...))
		}
		return !live.LaunchTemplate.IsKnown()
	},
	"spot_instance_types": func(e *testEnv, g, live *nodeGroup) bool {
		g.SpotInstanceTypes = known(e.drawAtLeast(1, getInstanceTypes(live)))
		return live.RequestSpotInstances.OrZero() && !slices.Equal(toSet(g.SpotInstanceTypes.OrZero()), toSet(live.SpotInstanceTypes.OrZero()))
	},
	"to a custom AMI": func(e *testEnv, g, live *nodeGroup) bool {
		g.ImageID, g.UserData = known(drawOne(e, images...)), known(e.drawUserData())
		return live.GPU == known(false) && !live.LaunchTemplate.IsKnown()
	},
	"from a custom AMI": func(_ *testEnv, g, live *nodeGroup) bool {
		g.ImageID, g.UserData = known(""), known("")
		return live.ImageID.OrZero() != ""
	},
	"to a custom template": func(e *testEnv, g, live *nodeGroup) bool {
		g.LaunchTemplate = e.selectTemplate(live)
		return !live.LaunchTemplate.IsKnown() && !live.Arm.OrZero()
	},
	"between custom templates": func(e *testEnv, g, live *nodeGroup) bool {
		g.LaunchTemplate = e.selectTemplate(live)
		return live.LaunchTemplate.OrZero().Name.OrZero() == optimizedAMITemplate
	},
	"from a custom template": func(_ *testEnv, g, live *nodeGroup) bool {
		g.LaunchTemplate, g.InstanceType, g.GPU = known(eksconfig.LaunchTemplate{}), known("m6i.large"), known(false)
		return live.LaunchTemplate.IsKnown() && !live.RequestSpotInstances.OrZero()
	},
}

// selectTemplate returns a template with an instance type, unless the group has its own spot types.
func (e *testEnv) selectTemplate(live *nodeGroup) eksconfig.Value[eksconfig.LaunchTemplate] {
	if live.RequestSpotInstances.OrZero() {
		return e.ensureTemplate(customAMITemplate, 1)
	}
	return e.ensureTemplate(sizedTemplate, 1)
}

func hasOperatorAMIType(g *nodeGroup) bool { return g.GPU.IsKnown() || g.Arm.IsKnown() }

// runMultiStepCases runs a quarter as many cases as TestConformance, because each has several writes.
func runMultiStepCases(t *testing.T, required []string, run func(e *testEnv, index int)) {
	counts := runConcurrently(t, *caseCount/4, func(e *testEnv, index int) {
		e.hasAWSAccess = true
		e.setRollBehavior(fakeaws.RollBehavior{ReportsOldVersion: e.drawBool(50), UpgradesToClusterVersion: e.drawBool(50)})
		e.refreshesDuringUpdates = e.drawBool(30)
		run(e, index)
	})
	counts.log(t)
	if counts.byName["cases"] >= minimumCoverageCases/4 {
		for _, name := range append(required, "written as planned", "interrupted at every step", "interrupted within a step") {
			assert.True(t, counts.byName[name] > 0, "no case reached the counter %q", name)
		}
	}
}

func TestReplacements(t *testing.T) {
	edits := slices.Sorted(maps.Keys(immutableEdits))
	runMultiStepCases(t, append([]string{"same name", "new name"}, edits...), func(e *testEnv, index int) {
		name, target := edits[index%len(edits)], "subnets"
		switch name {
		case "between custom templates", "from a custom template":
			target = groupPrefix + "launch_template.id"
		case "spot_instance_types":
			target = groupPrefix + name
		}
		e.autoscaleRandomGroup(e.setUpCluster(target))
		e.checkReplacement(name)
	})
}

func TestReplacement_FailedGroupLeavesOldGroupAndIsCleanedUp(t *testing.T) {
	const subnet = ", subnets: [subnet-0a1b2c3d]"
	for _, fields := range []string{"allow: [replace], " + fixture.Groups("name: web"+subnet), fixture.Groups("name: new, replaces: web" + subnet)} {
		e := newShopEnv(t, "name: web")
		e.hasAWSAccess, e.live = true, nil
		before, req := e.listGroups(), e.parseRequest(fields)
		e.account.FailGroupCreation("", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
		assert.ErrorContains(t, e.force(e.planSteps(req).Plan.Steps[0].Spec), "CREATE_FAILED")
		e.refresh()
		if retry := e.tryPlanSteps(req); req.Config.Allows(eksconfig.AllowReplace) {
			assert.Equal(t, []string{eksconfig.TemporaryGroupName("web")}, retry.Plan.Steps[0].Deletes)
		} else {
			assert.ErrorContains(t, retry.Diagnostics.Err(), "Instances failed to join")
		}
		for _, step := range e.planSteps(e.parseRequest(fixture.Groups("name: web"))).Plan.Steps {
			e.requireNoError(e.put(step.Spec))
			e.requireNoError(e.runOperator())
		}
		assert.Equal(t, before, e.listGroups())
	}
}

// checkReplacement replaces the first group to which the edit applies. If there is none, the case is counted.
func (e *testEnv) checkReplacement(edit string) {
	live, config := e.getLive(), e.buildMinimalConfig()
	groups := copyGroups(&config, &live.Current)
	index := slices.IndexFunc(groups, func(g nodeGroup) bool {
		edited := g
		if !immutableEdits[edit](e, &edited, live.BaselineGroup(g.Name.OrZero())) {
			return false
		}
		groups[slices.IndexFunc(groups, func(other nodeGroup) bool { return other.Name == g.Name })] = edited
		return true
	})
	if index < 0 {
		e.counts.add("cases with no group for their edit")
		return
	}
	g, before := &groups[index], e.listGroups()
	oldName := g.Name.OrZero()
	if e.drawBool(50) {
		e.counts.add("same name")
		config.AddAllow(eksconfig.AllowReplace)
	} else {
		e.counts.add("new name")
		g.Name, g.Replaces = known(e.drawGroupName()), known(oldName)
	}
	config.NodeGroups = known(groups)
	e.setMissingSourceValues(config, g)
	req, _ := e.translateWithAllow(eksconfig.Request{Config: config})
	e.counts.add(edit)
	result := e.checkMultiStep(req, e.drawBool(70))

	e.checkConfiguredValues(result, false, eksconfig.GroupAt(index, g.Name.OrZero()).String())
	for _, old := range before {
		if old.Name == oldName {
			e.checkInheritedValues(old, g)
		} else if current, _ := e.account.GetGroup(e.region, "shop", old.Name); current.ARN != old.ARN || current.RollCount != old.RollCount {
			e.fail("the replacement of %s changed group %s from %+v to %+v", oldName, old.Name, old, current)
		}
	}
}

// setMissingSourceValues follows the hint of each error about a value that g cannot inherit. g is a group of config.
func (e *testEnv) setMissingSourceValues(config cluster, g *nodeGroup) {
	for range 3 {
		for _, d := range e.translate(eksconfig.Request{Config: config}).Diagnostics {
			if d.Code != plan.CodeReplacementSource {
				continue
			}
			e.counts.add("followed the hint for " + d.Path.Field())
			switch d.Path.Field() {
			case "arm":
				g.Arm = known(false)
			case "instance_type":
				g.InstanceType = known(getInstanceTypes(g)[1])
			case "disk_size":
				g.DiskSize = known(int32(50))
			case "taints":
				g.Taints = known([]eksconfig.Taint{})
			case "image_id":
				g.ImageID = known(images[0])
			case "launch_template":
				g.LaunchTemplate = e.ensureTemplate(sizedTemplate, 1)
			}
		}
	}
}

// checkInheritedValues checks that a replacement differs from the old group only as configured.
func (e *testEnv) checkInheritedValues(old fakeaws.Group, configured *nodeGroup) {
	current, _ := e.account.GetGroup(e.region, "shop", configured.Name.OrZero())
	selectsAMI := hasOperatorAMIType(configured) || configured.ImageID.IsKnown() || configured.LaunchTemplate.IsKnown()
	switch {
	case current.ARN == old.ARN:
		e.fail("group %s was not replaced", old.Name)
	case current.MinSize != old.MinSize || current.DesiredSize != old.DesiredSize || current.MaxSize != old.MaxSize,
		!maps.Equal(current.Labels, old.Labels), !maps.Equal(current.Tags, old.Tags),
		!selectsAMI && current.AMIType != old.AMIType,
		configured.RequestSpotInstances.IsUnset() && current.CapacityType != old.CapacityType:
		e.fail("the replacement %+v did not inherit the values of %+v", current, old)
	}
}
