package plan

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

// planTags records a change of a cluster's or a group's known tags, unless part of it would never be applied.
func (p *planner) planTags(c *fieldChange, liveTags, desiredTags eksconfig.Value[map[string]string]) {
	live, desired := liveTags.OrZero(), desiredTags.OrZero()
	for _, key := range slices.Sorted(maps.Keys(live)) {
		if operatormodel.IsReservedTag(key) && desired[key] != live[key] {
			p.rejectChange(c, ReasonRejectedByAWS, "AWS rejects a change or removal of the reserved tag %q: list it with its live value", key)
			return
		}
	}
	if key, dropped := operatormodel.FindDroppedTag(live, desired); dropped {
		p.rejectChange(c, ReasonOperatorIssue, "the operator never adds tag %q, because its value is empty and there are other tags: set a value", key)
	} else if count := operatormodel.CountPeakTags(live, desired); count > awsrules.MaxTags {
		p.rejectChange(c, ReasonRejectedByAWS, "the operator adds tags before it removes any, which results in %d tags, and AWS accepts %d: remove the old tags in an earlier edit", count, awsrules.MaxTags)
	} else {
		p.recordChange(c, Update, ReasonInPlace)
	}
}

// checkNewGroupTags reports tags that the operator cannot apply to a new group: it creates the group
// with resource_tags, and then updates those to tags.
func (p *planner) checkNewGroupTags(group *eksconfig.NodeGroup, path eksconfig.Path) {
	initial, desired := group.ResourceTags.OrZero(), group.Tags.OrZero()
	if key, dropped := operatormodel.FindDroppedTag(initial, desired); dropped {
		p.diags.Errorf(CodeUnsupported, path.Child("tags"), "the operator never adds tag %q to a group with resource_tags, because its value is empty: set a value", key)
	} else if count := operatormodel.CountPeakTags(initial, desired); count > awsrules.MaxTags && len(initial) > 0 {
		p.diags.Errorf(CodeUnsupported, path.Child("tags"), "the operator adds tags to the resource_tags of a new group, which results in %d tags, and AWS accepts %d: add them after the group exists", count, awsrules.MaxTags)
	}
}
