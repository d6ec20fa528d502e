package apply

import (
	"context"

	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
)

// TaintTagger is an optional extension of [AWS]. *awsaccess.Access implements it.
type TaintTagger interface {
	// TagTaints makes the cluster autoscaler's taint tags on a group's Auto Scaling group match taints.
	TagTaints(ctx context.Context, cluster *rancher.Cluster, group string, taints []eksconfig.Taint) error
}

// canTagTaints reports whether the run has AWS access that is not known to fail.
func (r *run) canTagTaints() bool {
	_, isTagger := r.AWS.(TaintTagger)
	return isTagger && r.eksError == nil
}

// tagTaints tags each listed group that has taints, or whose taints the approved plan removes. The
// nodes work without the tags, so a failure is a warning.
func (a *applier) tagTaints(ctx context.Context) {
	if !a.canTagTaints() {
		return
	}
	live := a.buildView().Live()
	for i, configured := range a.request.Config.Groups() {
		name := configured.Name.OrZero()
		group, path := live.Groups[name], eksconfig.GroupAt(i, name).Child("taints")
		if group.Current == nil || group.Template != eksconfig.ManagedTemplate && (!configured.HasNodeSettings() || !configured.Taints.IsKnown()) {
			continue
		}
		taints := group.Current.Taints.OrZero()
		if configured.HasNodeSettings() {
			taints = nodeconfig.NormalizeTaints(configured.Taints.OrZero())
		}
		if _, isChanged := a.approval.byPath[path.String()]; len(taints) == 0 && !isChanged && !configured.HasNodeSettings() {
			continue
		}
		if err := a.AWS.(TaintTagger).TagTaints(ctx, a.cluster, name, taints); err != nil && group.Current.MinSize.OrZero() == 0 {
			_ = a.reportf(eksconfig.Warning, eksconfig.CodeAutoscalerTags, path, // A warning is no error.
				"the cluster autoscaler may not scale this group from zero, because its Auto Scaling group could not be tagged with its taints: %v", err)
		}
	}
}
