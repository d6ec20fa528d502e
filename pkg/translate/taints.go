package translate

import (
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// warnOfMissingAutoscalerTags covers each tainted group that may scale to zero, if the plan creates
// it or changes its taints or min_size. No field of the operator reaches the Auto Scaling group.
func (r *Result) warnOfMissingAutoscalerTags(sent, configured *eksconfig.Cluster) {
	changed := map[string]bool{}
	for _, change := range r.Plan.Changes {
		if _, name, inGroup := change.Path.Group(); inGroup && (change.Action == plan.Create || change.Path.Field() == "taints" || change.Path.Field() == "min_size") {
			changed[name] = true
		}
	}
	for i := range sent.Groups() {
		group := &sent.Groups()[i]
		name, taints := group.Name.OrZero(), group.Taints.OrZero()
		if i < len(configured.Groups()) && configured.Groups()[i].HasNodeSettings() {
			taints = configured.Groups()[i].Taints.OrZero()
		}
		if len(taints) > 0 && group.MinSize == eksconfig.Known[int32](0) && changed[name] {
			r.Diagnostics.Warnf(eksconfig.CodeAutoscalerTags, eksconfig.GroupAt(i, name).Child("taints"),
				"to scale this group from zero, the cluster autoscaler needs the tag %staint/KEY = VALUE:EFFECT for each taint on its Auto Scaling group: apply with AWS access, or add the tags", nodeconfig.AutoscalerTagPrefix)
		}
	}
}
