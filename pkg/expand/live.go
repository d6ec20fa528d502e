package expand

import (
	"cmp"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/operatormodel/reconcile"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// completeLive sets each unset value to one that the operator treats as no change.
func completeLive(cluster *eksconfig.Cluster, req *eksconfig.Request) {
	normalizeGroups(cluster)
	config, live := *cluster, req.Live
	// Null stays null and a value is resent: the operator reads some of them on deletion.
	*cluster = specfield.FillUnset(config, live.Requested)
	if !config.Tags.IsUnset() {
		cluster.Tags = addReservedTags(config.Tags, live.Current.Tags)
	}
	if isAlreadyOpen(cluster.PublicAccessSources, live) {
		cluster.PublicAccessSources.SetUnset()
	}
	if cluster.NodeGroups.IsKnown() {
		cluster.NodeGroups = eksconfig.Known(completeGroups(&config, req))
	}
	// The live values are resent too, so they are compared in their normalized form.
	specfield.Normalize(cluster)
	normalizeGroups(cluster)
	reconcile.OmitUnchangedTags(cluster.Groups(), live)
}

// isAlreadyOpen reports whether AWS has these sources, but the operator would update them indefinitely.
func isAlreadyOpen(sources eksconfig.Value[[]string], live *eksconfig.Live) bool {
	return live.CausesEndpointUpdateLoop(sources) && live.Upstream.PublicAccessSources.IsKnown() && specfield.EqualSets(
		operatormodel.EffectiveSources(sources.OrZero(), true), operatormodel.EffectiveSources(live.Upstream.PublicAccessSources.OrZero(), true))
}

// completeGroups completes config's groups in place, and appends the live ones that are carried over.
func completeGroups(config *eksconfig.Cluster, req *eksconfig.Request) []eksconfig.NodeGroup {
	groups, live := config.Groups(), req.Live
	clusterVersion := config.KubernetesVersion.Or(live.Current.KubernetesVersion)
	for i := range groups {
		name, known := groups[i].Name.Get()
		if live.BaselineGroup(name) != nil {
			completeLiveGroup(&groups[i], live.Groups[name], config.KubernetesVersion)
			omitPinnedVersion(&groups[i], live.Groups[name], clusterVersion)
		} else if known {
			completeNewGroup(&groups[i], clusterVersion)
		}
	}
	if config.NodeGroups.IsUnset() {
		return appendUnlisted(groups, live, nil)
	}
	if req.Imported() == knownTrue && !req.Prune {
		return appendUnlisted(groups, live, req.Delete)
	}
	return groups
}

func appendUnlisted(groups []eksconfig.NodeGroup, live *eksconfig.Live, deleted []string) []eksconfig.NodeGroup {
	skipped := make(map[string]bool, len(groups))
	for _, name := range deleted {
		skipped[name] = true
	}
	for i := range groups {
		skipped[groups[i].Name.OrZero()] = true
	}
	liveGroups := live.Current.Groups()
	for i := range liveGroups {
		if name := liveGroups[i].Name.OrZero(); !skipped[name] {
			groups = append(groups, live.Groups[name].Unchanged())
		}
	}
	return groups
}

func completeLiveGroup(group *eksconfig.NodeGroup, live eksconfig.LiveGroup, configuredClusterVersion eksconfig.Value[string]) {
	config := *group
	*group = specfield.FillUnset(config, live.Unchanged())
	group.Tags = addReservedTags(group.Tags, live.Current.Tags)
	if config.DesiredSize.IsUnset() {
		group.DesiredSize = clampLiveSize(live.Current.DesiredSize, group).Or(group.DesiredSize)
	}
	if live.IsUpgradable() {
		group.Version = config.Version.Or(configuredClusterVersion).Or(group.Version)
	} else if !live.Pending {
		group.Version.SetUnset()
	}
}

// omitPinnedVersion unsets the unchanged version of a group that is behind the cluster and rolls.
// EKS may upgrade it during the roll, and the operator would then request a downgrade indefinitely.
func omitPinnedVersion(group *eksconfig.NodeGroup, live eksconfig.LiveGroup, clusterVersion eksconfig.Value[string]) {
	actual := cmp.Or(live.Upstream, live.Current)
	if !live.Pending && group.Version == actual.Version && group.Version == live.Current.Version && group.Version != clusterVersion &&
		!operatormodel.EqualTemplateFields(actual, group, group.RequestSpotInstances.OrZero()) {
		group.Version.SetUnset()
	}
}

// clampLiveSize returns the nearest bound if liveSize is outside the group's new bounds, which EKS
// would reject. Otherwise the autoscaler owns the size, and the result is unset.
func clampLiveSize(liveSize eksconfig.Value[int32], group *eksconfig.NodeGroup) (unset eksconfig.Value[int32]) {
	size, known := liveSize.Get()
	switch {
	case !known:
		return unset
	case group.MinSize.IsUnknown() || group.MaxSize.IsUnknown():
		return eksconfig.Unknown[int32]()
	case group.MinSize.IsKnown() && size < group.MinSize.OrZero():
		return group.MinSize
	case group.MaxSize.IsKnown() && size > group.MaxSize.OrZero():
		return group.MaxSize
	}
	return unset
}

func addReservedTags(tags, live eksconfig.Value[map[string]string]) eksconfig.Value[map[string]string] {
	if !tags.IsKnown() {
		return tags
	}
	return eksconfig.Known(operatormodel.AddReservedTags(tags.OrZero(), live.OrZero()))
}
