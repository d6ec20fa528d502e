package conformance

import (
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

// reasonsByAction omits ReasonUnknownValue, because no case has an unknown value.
var reasonsByAction = map[plan.Action][]plan.Reason{
	plan.Create: {plan.ReasonNew},
	plan.Delete: {plan.ReasonUnlisted},
	plan.Update: {plan.ReasonInPlace, plan.ReasonUndo, plan.ReasonTrimmed},
	plan.Roll:   {plan.ReasonTemplateVersion, plan.ReasonNodeVersion, plan.ReasonTrimmed},
	plan.Unsupported: {
		plan.ReasonInvalidValue, plan.ReasonImmutable, plan.ReasonIgnored, plan.ReasonNotUpgradable,
		plan.ReasonMultiVersionUpgrade, plan.ReasonVersionSkew, plan.ReasonRejectedByAWS, plan.ReasonOperatorIssue,
	},
}

// checkReasons checks that each change's reason matches its action, and the code of its error.
func (e *testEnv) checkReasons(result translate.Result) {
	for _, change := range result.Plan.Changes {
		e.counts.add("changes with the reason " + string(change.Reason))
		if !slices.Contains(reasonsByAction[change.Action], change.Reason) {
			e.fail("%s has the action %s and the reason %q", change.Path, change.Action, change.Reason)
		}
		hasMatchingError := slices.ContainsFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool {
			return d.Severity == eksconfig.Error && d.Path.TopField().String() == change.Path.TopField().String() &&
				(d.Code != plan.CodeUnsupported || change.Reason != plan.ReasonInvalidValue)
		})
		if change.Action == plan.Unsupported && !hasMatchingError {
			e.fail("%s has the reason %s, and no matching error", change.Path, change.Reason)
		}
	}
}

// checkForcedOutcome checks the reasons that state whether a forced change fails. With several
// changes, a failure could belong to any of them.
func (e *testEnv) checkForcedOutcome(changes []plan.Change, rejection error) {
	if len(changes) != 1 {
		return
	}
	switch change := changes[0]; change.Reason {
	case plan.ReasonIgnored:
		// The operator ignores a lower cluster version, but still compares it with the groups' versions.
		if rejection != nil && !strings.Contains(rejection.Error(), "are not compatible") {
			e.fail("%s has the reason %s, but failed with %v", change.Path, change.Reason, rejection)
		}
	case plan.ReasonRejectedByAWS, plan.ReasonMultiVersionUpgrade, plan.ReasonVersionSkew:
		if rejection == nil {
			e.fail("%s has the reason %s, but no call failed", change.Path, change.Reason)
		}
	default:
	}
}
