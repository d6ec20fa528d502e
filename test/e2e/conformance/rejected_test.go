package conformance

import (
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/operator"
)

// rulesOutsideAPI are the only errors whose value may be applied in AWS without any failure, because
// no API response shows their side effect. Errors that allow lifts are checked with allow set instead.
var rulesOutsideAPI = []struct {
	code eksconfig.Code
	// valuePart is a substring of the field's value. It narrows a code that has several rules.
	field, valuePart, sideEffect string
}{
	{eksconfig.CodeNoNodes, "node_groups", "", "Rancher's agent has no node to run on"},
	{eksconfig.CodeUserData, "user_data", "", "nodes cannot join"},
	{eksconfig.CodeRequired, "spot_instance_types", "", "EKS silently selects t3.medium"},
	{eksconfig.CodeConflict, "taints", "", "the kubelet does not receive the taints"},
	{eksconfig.CodeNoBootstrap, "user_data", "", "nodes cannot join"},
	{eksconfig.CodeReserved, "labels", "node-role.kubernetes.io/", "the kubelet exits"},
	{eksconfig.CodeArchitecture, "instance_type", "g4dn.", "the AMI has no GPU driver"},
	{eksconfig.CodeArchitecture, "spot_instance_types", "g4dn.", "the AMI has no GPU driver"},
}

func findUnreportedSideEffect(code eksconfig.Code, field, value string) string {
	for _, rule := range rulesOutsideAPI {
		if rule.code == code && rule.field == field && strings.Contains(value, rule.valuePart) {
			return rule.sideEffect
		}
	}
	return ""
}

// listUnsupportedChanges returns the changes that the operator or EKS cannot make, whatever their value.
func listUnsupportedChanges(result translate.Result) []plan.Change {
	return slices.DeleteFunc(slices.Clone(result.Plan.Changes), func(change plan.Change) bool {
		return change.Action != plan.Unsupported || change.Reason == plan.ReasonInvalidValue
	})
}

func isUnsupportedPath(result translate.Result, path eksconfig.Path) bool {
	return slices.ContainsFunc(listUnsupportedChanges(result), func(change plan.Change) bool { return change.Path.TopField().String() == path.TopField().String() })
}

// listInvalidValueErrors returns the errors that no unsupported change explains.
func listInvalidValueErrors(result translate.Result) eksconfig.Diagnostics {
	return slices.DeleteFunc(slices.Clone(result.Diagnostics), func(d eksconfig.Diagnostic) bool {
		return d.Severity != eksconfig.Error || isUnsupportedPath(result, d.Path)
	})
}

// checkRejected forces an edit that drover rejects through Rancher and the operator. It reports
// whether the cluster is converged afterwards.
func (e *testEnv) checkRejected(req eksconfig.Request, result translate.Result) (canContinue bool) {
	unsupported, invalid := listUnsupportedChanges(result), listInvalidValueErrors(result)
	spec := e.buildForcedSpec(req, result)
	if spec == nil {
		return true
	}
	before := e.readAWS()
	e.account.TakeCalls()
	rejection := e.force(spec)
	if len(unsupported) == 0 {
		e.checkInvalid(invalid, result.Config, rejection)
		return false
	}
	if issue := e.findKnownIssue(result.Diagnostics, unsupported, rejection); issue != "" {
		e.counts.add("unsupported, and the operator " + issue)
		return false
	}
	if rejection != nil {
		// The retries after a failure include the reconcile that the operator would otherwise skip.
		unsupported = slices.DeleteFunc(unsupported, func(change plan.Change) bool { return change.Reason == plan.ReasonOperatorIssue })
	}
	e.checkNotApplied(unsupported, before, e.collectValues(result.Config))
	// A value can be invalid only in combination with a change that the operator ignores.
	if len(invalid) > 0 {
		e.counts.add("unsupported together with an invalid value")
		return false
	}
	if errors.Is(rejection, operator.ErrPanic) || errors.Is(rejection, fakerancher.ErrNeverConverges) {
		e.requireNoError(rejection)
	}
	if len(findDowngrades(result))+len(e.findImplicitUpgrades(result)) > 0 {
		e.counts.add("unsupported together with an unverified roll")
		return false
	}
	e.checkForcedOutcome(result.Plan.Changes, rejection)
	allowed := predictCalls(result.Plan.Changes)
	for _, change := range listUnsupportedChanges(result) {
		// The operator still applies the other tags, and after a failure the changes that it had skipped.
		if _, group, _ := change.Path.Group(); change.Path.Field() == "tags" {
			allowed = append(allowed, "tags "+group)
		} else if change.Reason == plan.ReasonOperatorIssue && rejection != nil {
			allowed = append(allowed, "UpdateNodegroupConfig "+group)
		}
	}
	e.checkCallsPredicted(e.account.TakeCalls(), allowed)

	if rejection == nil {
		e.counts.add("unsupported and ignored")
		e.writeBack()
		return true
	}
	e.counts.add("unsupported and rejected")
	if e.getLive().Failure != "" {
		e.checkUndo()
	}
	return true
}

// buildForcedSpec returns what drover would have sent without its errors, or nil if the operator's
// spec cannot express the request.
func (e *testEnv) buildForcedSpec(req eksconfig.Request, result translate.Result) *fakerancher.Spec {
	req.Config, req.Live = result.Config, e.getLive()
	spec, diags := expand.Spec(req)
	if diags.HasErrors() {
		e.counts.add("rejected, with no spec to force: " + string(diags[0].Code))
		return nil
	}
	// Expansion omits a version that the operator cannot change.
	for i, g := range req.Config.Groups() {
		if version, isSet := g.Version.Get(); isSet && isUnsupportedPath(result, eksconfig.GroupAt(i, g.Name.OrZero()).Child("version")) {
			spec.NodeGroups[i].Version = &version
		}
	}
	e.record("forced", spec)
	return spec
}

// force returns the error with which Rancher, the operator or EKS rejects a spec, or nil.
func (e *testEnv) force(spec *fakerancher.Spec) error {
	// A refresh could write AWS's values over the forced ones, and so hide a rejection.
	defer func(refreshes bool) { e.refreshesDuringUpdates = refreshes }(e.refreshesDuringUpdates)
	e.refreshesDuringUpdates = false
	rejection := e.put(spec)
	if rejection == nil {
		rejection = e.runOperator()
	}
	if rejection == nil {
		rejection = e.findLateFailure()
	}
	if rejection != nil {
		e.record("rejection", rejection.Error())
	}
	return rejection
}

// checkInvalid finds validation rules that are too strict: those whose value AWS now has.
func (e *testEnv) checkInvalid(invalid eksconfig.Diagnostics, config cluster, rejection error) {
	if rejection != nil {
		e.counts.add("invalid and rejected")
		return
	}
	desired, actual := e.collectValues(config), e.readAWS()
	for _, d := range invalid {
		path, field := d.Path.TopField().String(), d.Path.TopField().Field()
		switch sideEffect := findUnreportedSideEffect(d.Code, field, desired[path]); {
		case sideEffect != "":
			e.counts.add("invalid and applied, where " + sideEffect)
		case desired[path] != actual[path]:
			e.counts.add("invalid and ignored: " + string(d.Code) + " " + field)
		default:
			e.fail("the rule is too strict, because the value was applied with no failure: %v", d)
		}
	}
}

// checkNotApplied checks that no unsupported change took effect in AWS.
func (e *testEnv) checkNotApplied(unsupported []plan.Change, before, desired valuesByPath) {
	after := e.readAWS()
	changed := diffPaths(before, after)
	for _, change := range unsupported {
		path := change.Path.String()
		isApplied := slices.ContainsFunc(changed, func(other string) bool { return other == path || strings.HasPrefix(other, path+".") })
		// A roll of another field can upgrade the group, and the operator applies a part of the tags.
		if field := change.Path.Field(); field == "tags" {
			isApplied = after[path] == desired[path]
		} else if field == "version" && e.rollBehavior.UpgradesToClusterVersion && after[path] == after["kubernetes_version"] {
			isApplied = false
		}
		if isApplied {
			e.fail("%s is unsupported, but changed from %s to %s", path, before[path], after[path])
		}
	}
}

// findKnownIssue covers the unsupported changes that crash the operator or never converge, each of
// which has a test in operator_issues_test.go. It returns what the operator did, or "".
func (e *testEnv) findKnownIssue(diags eksconfig.Diagnostics, unsupported []plan.Change, rejection error) string {
	// After a null disk size, on a live or a new group, the next read of its template version panics.
	if slices.ContainsFunc(diags, func(d eksconfig.Diagnostic) bool {
		return d.Code == plan.CodeUnsupported && d.Path.Field() == "disk_size"
	}) {
		if _, err := e.readUpstream(); errors.Is(err, operator.ErrPanic) {
			return "panicked"
		}
	}
	for _, change := range unsupported {
		switch field := change.Path.Field(); {
		case field == "request_spot_instances" && change.To == true && errors.Is(rejection, fakerancher.ErrNeverConverges):
			return "rolled indefinitely"
		case field == "public_access_sources" && change.Reason == plan.ReasonOperatorIssue:
			// For some values the loop starts only once Rancher has written AWS's list back.
			if rejection == nil {
				e.refresh()
				rejection = e.runOperator()
			}
			if rejection != nil && strings.Contains(rejection.Error(), "already at the desired configuration") {
				return "repeated an endpoint update indefinitely"
			}
		}
	}
	return ""
}

// checkUndo sets upstream's values on a failing cluster, which must clear the failure with no call to
// EKS unless a spec cannot express those values.
func (e *testEnv) checkUndo() {
	e.refresh()
	config := e.getLive().Upstream.Clone()
	requiresRoll := false
	// An unset field would keep the failing value.
	for i := range config.Groups() {
		if g := &config.Groups()[i]; g.ResourceTags.IsKnown() {
			g.ImageID, g.UserData, g.EC2SSHKey = g.ImageID.Or(known("")), g.UserData.Or(known("")), g.EC2SSHKey.Or(known(""))
			g.Taints = g.Taints.Or(known([]eksconfig.Taint{}))
			// A spec cannot express a template without an instance type, so it sets the one that EKS selected.
			if requested := e.getLive().Groups[g.Name.OrZero()].Current; !g.RequestSpotInstances.OrZero() && g.InstanceType.OrZero() == "" && requested.InstanceType.OrZero() != "" {
				g.InstanceType, g.Arm, requiresRoll = known(eksconfig.DefaultInstanceType), g.Arm.Or(known(false)), true
			}
		}
	}
	e.record("undo", config)
	e.record("cluster object", e.cluster)
	_, result := e.translateWithAllow(eksconfig.Request{Config: config, Prune: true})
	e.requireNoError(result.Diagnostics.Err())
	if len(result.Plan.Steps) != 1 {
		e.fail("expected 1 step to undo a failed edit, got %+v", result.Plan.Steps)
	}
	e.write(result.Plan.Steps[0].Spec)
	e.writeBack()
	if actual, predicted := summarizeCalls(e.takeSuccessfulCalls()), predictCalls(result.Plan.Changes); !slices.Equal(actual, predicted) || len(actual) > 0 && !requiresRoll {
		e.fail("expected no call to undo a failed edit: the plan predicted %q, and the operator called %q", predicted, actual)
	}
	e.counts.add("undone")
}
