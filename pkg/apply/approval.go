package apply

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// approval is an approved plan.
type approval struct {
	plan.Plan
	byPath map[string]plan.Change
}

func newApproval(approved plan.Plan) approval {
	byPath := make(map[string]plan.Change, len(approved.Changes))
	for _, change := range approved.Changes {
		byPath[change.Path.String()] = change
	}
	return approval{approved, byPath}
}

// approvalScope is what decides, besides a change itself, whether it is approved.
type approvalScope struct {
	config *eksconfig.Cluster
	// isNew marks a cluster whose creation or import is unfinished.
	isNew bool
	// hasPinnedTemplates is set once the approved template versions have been created.
	hasPinnedTemplates bool
}

// check returns a diagnostic for each change that is not approved.
func (a approval) check(changes []plan.Change, scope approvalScope, severity eksconfig.Severity) (diags eksconfig.Diagnostics) {
	for _, change := range changes {
		if !a.allows(change, scope) {
			diags.Addf(severity, CodeStalePlan, change.Path, "the approved plan does not show %s, so it was not made: plan again", describeChange(change))
		}
	}
	return diags
}

// checkUndo rejects undoing a failing edit that began after the approved plan was made.
func (a approval) checkUndo(planned plan.Plan) (diags eksconfig.Diagnostics) {
	for _, name := range planned.Withdrawn {
		if !slices.Contains(a.Withdrawn, name) {
			diags.Errorf(CodeStalePlan, eksconfig.GroupAt(-1, name), "a failing edit adds group %q, and the approved plan does not show its withdrawal: plan again", name)
		}
	}
	if len(diags) == 0 && planned.Failure != "" && len(a.Changes)+len(a.Steps) == 0 {
		diags.Errorf(CodeStalePlan, eksconfig.Path{}, "the approved plan is empty, and the operator has been failing since: plan again. Rancher reports: %s", planned.Failure)
	}
	return diags
}

func (a approval) allows(change plan.Change, scope approvalScope) bool {
	if scope.isNew && a.allowsForNewCluster(change) || a.allowsReplacementStep(change) {
		return true
	}
	approved, isListed := a.byPath[change.Path.String()]
	switch {
	case !isListed:
		return a.allowsClamp(change, scope.config)
	case approved.Action != change.Action:
		return false
	// The settings are all that a plan shows of a template version that does not exist yet.
	case len(approved.Settings) > 0 && !scope.hasPinnedTemplates && formatValue(approved.Settings) != formatValue(change.Settings):
		return false
	case approved.Unknown || change.Action == plan.Delete:
		return true
	}
	// A replacement starts at the size that the old group has by then.
	index, _, _ := change.Path.Group()
	if fields, isCreation := approved.To.(map[string]any); isCreation && change.Action == plan.Create && change.Reason == plan.ReasonReplacement && scope.config.Groups()[index].DesiredSize.IsUnset() {
		fields = maps.Clone(fields)
		fields["desired_size"], approved.To = lookUpField(change.To, "desired_size"), fields
	}
	return !change.Unknown && a.matchesValue(change.Path, approved.To, change.To, change.Action == plan.Create) && !removesUnseenEntry(approved, change)
}

// allowsForNewCluster covers a plan that was made before Rancher had the cluster. It shows the
// values of a new cluster, but of an import only those that identify it.
func (a approval) allowsForNewCluster(change plan.Change) bool {
	creation := a.byPath[eksconfig.Path{}.String()]
	switch {
	case creation.Action != plan.Create:
		return false
	case change.Action == plan.Create:
		return change.Unknown || a.byPath[change.Path.String()].Action == plan.Create
	case change.Action != plan.Update || isUpgrade(change):
		return false
	}
	if fields, _ := creation.To.(map[string]any); fields["imported"] == true {
		return true
	}
	if index, name, inGroup := change.Path.Group(); inGroup {
		creation = a.byPath[eksconfig.GroupAt(index, name).String()]
	}
	fields, _ := creation.To.(map[string]any)
	return a.matchesValue(change.Path, fields[change.Path.Field()], change.To, false)
}

// allowsClamp accepts an unset desired size that follows approved bounds: an autoscaler may have
// moved the live size outside them since the plan.
func (a approval) allowsClamp(change plan.Change, config *eksconfig.Cluster) bool {
	index, name, inGroup := change.Path.Group()
	if !inGroup || change.Path.Field() != "desired_size" || index >= 0 && index < len(config.Groups()) && !config.Groups()[index].DesiredSize.IsUnset() {
		return false
	}
	return slices.ContainsFunc([]string{"min_size", "max_size"}, func(field string) bool {
		bound, isListed := a.byPath[eksconfig.GroupAt(index, name).Child(field).String()]
		return isListed && (bound.Unknown || formatValue(bound.To) == formatValue(change.To))
	})
}

// removesUnseenEntry reports whether a change removes a list element or a map key that another
// client has added since the approved plan.
func removesUnseenEntry(approved, change plan.Change) bool {
	seen := slices.Concat(listEntries(approved.From), listEntries(change.To))
	return slices.ContainsFunc(listEntries(change.From), func(entry string) bool { return !slices.Contains(seen, entry) })
}

// listEntries returns the elements of a list, the keys of a map, and nothing for another value.
func listEntries(value any) []string {
	var elements []string
	var entries map[string]any
	if text := []byte(formatValue(value)); json.Unmarshal(text, &elements) != nil && json.Unmarshal(text, &entries) == nil {
		return slices.Collect(maps.Keys(entries))
	}
	return elements
}

// matchesValue compares as JSON, which an approved plan may have been decoded from. A creation is
// compared field by field, because the plan lists each field that was unknown separately.
func (a approval) matchesValue(path eksconfig.Path, approved, actual any, isCreation bool) bool {
	if a.byPath[path.String()].Unknown || formatValue(approved) == formatValue(actual) {
		return true
	}
	approvedFields, isObject := approved.(map[string]any)
	actualFields, isActualObject := actual.(map[string]any)
	if !isCreation || !isObject || !isActualObject {
		return false
	}
	for _, field := range mergeNames(slices.Collect(maps.Keys(approvedFields)), slices.Collect(maps.Keys(actualFields))) {
		if !a.matchesValue(path.Child(field), approvedFields[field], actualFields[field], true) {
			return false
		}
	}
	return true
}

func isUpgrade(change plan.Change) bool { return change.Path == eksconfig.At("kubernetes_version") }

func describeChange(change plan.Change) string {
	_, group, inGroup := change.Path.Group()
	switch {
	case change.Path.Field() == "" && !inGroup:
		return "this creation of the cluster"
	case change.Path.Field() == "" && change.Action == plan.Create:
		return fmt.Sprintf("this creation of group %q", group)
	case change.Path.Field() == "" && change.Action == plan.Replace:
		return fmt.Sprintf("the replacement of group %q", group)
	case change.Path.Field() == "":
		return fmt.Sprintf("the deletion of group %q", group)
	case change.Unknown:
		return fmt.Sprintf("the %s of %s to a value that is not known yet", change.Action, change.Path.Field())
	}
	return fmt.Sprintf("the %s of %s from %s to %s", change.Action, change.Path.Field(), formatValue(change.From), formatValue(change.To))
}

func formatValue(value any) string {
	text, _ := json.Marshal(value) // A plan contains only JSON values.
	return string(text)
}
