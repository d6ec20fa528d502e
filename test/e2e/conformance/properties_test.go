package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// create checks that a valid new spec becomes an active cluster that has the configured values.
func (e *testEnv) create(config cluster) {
	result := e.translateValid(eksconfig.Request{Config: config})
	e.register(config)
	e.checkConfiguredValues(result, false, "")
	e.checkNoChange(eksconfig.Request{Config: config})
}

// checkApplied writes an accepted edit. The calls and the changes in AWS must be those of its plan.
// It returns the user's spec afterwards.
func (e *testEnv) checkApplied(req eksconfig.Request, result translate.Result) cluster {
	before := e.readAWS()
	e.account.TakeCalls()
	// This warning predicts that a refresh can revert the roll.
	if hasCode(result, plan.CodeRollUntracked) {
		e.counts.add("rolls that the operator does not track, with a warning")
		e.refreshesDuringUpdates = false
	}
	// Steps that only delay a deletion must have the same result as a single write.
	changesTags := slices.ContainsFunc(result.Plan.Changes, func(change plan.Change) bool { return change.Path.Field() == "tags" })
	if steps := result.Plan.Steps; len(steps) > 1 && (changesTags || e.drawBool(70)) {
		e.counts.add("written in steps")
		e.writeSteps(steps)
	} else {
		e.write(result.Spec)
	}
	e.writeBack()

	e.checkCalls(result.Plan.Changes, e.takeSuccessfulCalls())
	e.checkValues(result.Plan.Changes, before, e.readAWS())
	for _, change := range result.Plan.Changes {
		if change.Action == plan.Create {
			e.checkConfiguredValues(result, req.AsSent, change.Path.String())
		}
	}
	// This warning tells the user to remove the version.
	req.Config = req.Config.Clone()
	for _, d := range result.Diagnostics {
		if i, _, _ := d.Path.Group(); d.Code == plan.CodeVersionNotSent {
			e.counts.add("versions that were not sent, with a warning")
			req.Config.Groups()[i].Version.SetUnset()
		}
	}
	e.checkNoChange(req)
	return req.Config
}

func hasCode(result translate.Result, code eksconfig.Code) bool {
	return slices.ContainsFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool { return d.Code == code })
}

// writeSteps checks that the first step deletes nothing, and that a later one only deletes groups and adds tags.
func (e *testEnv) writeSteps(steps []plan.Step) {
	for i, step := range steps {
		start := len(e.account.Calls())
		e.write(step.Spec)
		var deleted []string
		for _, call := range e.account.Calls()[start:] {
			if call.Operation == "DeleteNodegroup" {
				deleted = append(deleted, call.Group)
			} else if call.Service == "eks" && call.Operation != "TagResource" && i > 0 {
				e.fail("expected step %d to only delete groups and add tags, but it called %v", i+1, call)
			}
		}
		if !slices.Equal(toSet(deleted), toSet(step.Deletes)) || i == 0 && len(deleted) > 0 {
			e.fail("step %d planned to delete %q, and deleted %q", i+1, step.Deletes, deleted)
		}
	}
}

func (e *testEnv) checkCallsPredicted(calls []fakeaws.Call, predicted []string) {
	for _, call := range summarizeCalls(calls) {
		if !slices.Contains(predicted, call) {
			e.fail("no supported change explains the call %q", call)
		}
	}
}

func (e *testEnv) checkCalls(changes []plan.Change, calls []fakeaws.Call) {
	if actual, expected := summarizeCalls(calls), predictCalls(changes); !slices.Equal(actual, expected) {
		e.fail("the plan predicted %q, but the operator called %q:\n%v", expected, actual, calls)
	}
	for _, call := range calls {
		if len(changes) == 0 {
			e.fail("the plan had no change, but the operator called %v", call)
		}
		if slices.Contains(slices.Collect(maps.Values(e.templates)), call.Form.Get("LaunchTemplateId")) {
			e.fail("the operator changed a custom template: %v", call.Form)
		}
	}
}

// checkValues checks that the planned paths, and no others, changed, from and to the planned values.
func (e *testEnv) checkValues(changes []plan.Change, before, after valuesByPath) {
	var planned []string
	for _, change := range changes {
		path := change.Path.String()
		if slices.Contains(rancherOnlyFields, path) {
			continue
		}
		planned = append(planned, path)
		if change.Path.Field() == "" {
			continue
		}
		from, to := e.formatValue(change.From), e.formatValue(change.To)
		if path == "public_access_sources" && to == "" {
			to = openSources[after["ip_family"]]
		}
		if slices.Contains(enumFields, change.Path.Field()) {
			from, to = strings.ToLower(from), strings.ToLower(to)
		}
		if from != before[path] || to != after[path] {
			e.fail("the plan has %s from %s to %s, but in AWS it changed from %s to %s", path, from, to, before[path], after[path])
		}
	}
	if changed := diffPaths(before, after); !slices.Equal(changed, toSet(planned)) {
		e.fail("the plan changes %q, but in AWS %q changed", toSet(planned), changed)
	}
}

// openSources is what an empty list of sources means in each IP family.
var openSources = map[string]string{`"ipv4"`: "[0.0.0.0/0]", `"ipv6"`: "[0.0.0.0/0 ::/0]"}

// checkConfiguredValues compares the configured values under a path prefix with AWS's. A value with
// a no-effect warning must be absent.
func (e *testEnv) checkConfiguredValues(result translate.Result, asSent bool, prefix string) {
	configured, actual := e.collectValues(result.Config), e.readAWS()
	for _, d := range result.Diagnostics {
		if d.Code == eksconfig.CodeNoEffect {
			configured[d.Path.String()] = ""
		}
	}
	// Other clients send these two defaults together with a template even if the user set neither, so they get no warning.
	for i, g := range result.Config.Groups() {
		groupPath, mayBeDefault := eksconfig.GroupAt(i, g.Name.OrZero()), asSent && g.LaunchTemplate.IsKnown()
		// With a custom template, image_id only makes the operator omit the AMI type.
		if actual[groupPath.Child("launch_template").Child("id").String()] != "" {
			delete(configured, groupPath.Child("image_id").String())
		}
		if mayBeDefault && g.InstanceType.OrZero() == eksconfig.DefaultInstanceType {
			configured[groupPath.Child("instance_type").String()] = ""
		}
		if mayBeDefault && g.DiskSize.OrZero() == eksconfig.DefaultDiskSize {
			configured[groupPath.Child("disk_size").String()] = ""
		}
	}
	for path, value := range configured {
		// These two select an EKS-optimized AMI, so AWS does not have them for a custom AMI.
		if group, field, _ := strings.Cut(path, "]."); (field == "arm" || field == "gpu") && actual[group+"].image_id"] != "" {
			continue
		}
		if strings.HasPrefix(path, prefix) && !slices.Contains(rancherOnlyFields, path) && actual[path] != value {
			e.fail("%s is %s in the spec, but %s in AWS", path, value, actual[path])
		}
	}
}

// checkNoChange requires that a spec plans no change and has no error.
func (e *testEnv) checkNoChange(req eksconfig.Request) {
	result := e.translate(req)
	if len(result.Plan.Changes) > 0 || result.Diagnostics.HasErrors() {
		e.record(fmt.Sprintf("request (as sent %t)", req.AsSent), req.Config)
		e.fail("expected no change, but the spec plans %+v with %v", result.Plan.Changes, result.Diagnostics.Err())
	}
}
