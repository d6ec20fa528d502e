package job

import (
	"maps"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Export returns a live cluster as a spec that is ready to commit. It plans no change. It omits
// what changes without an edit of the spec, and sets empty values so that a later one shows as drift.
func Export(live *eksconfig.Live) eksconfig.Cluster {
	cluster := *live.Baseline()
	// Rancher's spec alone is authoritative for these.
	cluster.Imported, cluster.CloudCredentialID = live.Current.Imported, live.Current.CloudCredentialID
	if live.Upstream != nil {
		setEmptyIfUnset(&cluster.Tags)
		setEmptyIfUnset(&cluster.LoggingTypes)
	}
	if cluster.NodeGroups.IsKnown() {
		var groups []eksconfig.NodeGroup
		for _, current := range live.Current.Groups() {
			name := current.Name.OrZero()
			if group := live.BaselineGroup(name); group != nil {
				groups = append(groups, exportGroup(*group, live.Groups[name], cluster.KubernetesVersion))
			}
		}
		cluster.NodeGroups = eksconfig.Known(groups)
	}
	cluster = cluster.Clone()
	deleteReservedTags(cluster.Tags)
	for _, group := range cluster.Groups() {
		deleteReservedTags(group.Tags)
	}
	return cluster
}

func exportGroup(group eksconfig.NodeGroup, live eksconfig.LiveGroup, clusterVersion eksconfig.Value[string]) eksconfig.NodeGroup {
	group.DesiredSize.SetUnset()
	if group.Version == clusterVersion {
		group.Version.SetUnset()
	}
	spot := group.RequestSpotInstances.OrZero()
	for _, field := range specfield.All[eksconfig.NodeGroup]() {
		switch class := operatormodel.GroupClass(field.Name); {
		case class == operatormodel.InPlace && live.Upstream != nil:
			setEmptyIfUnset(field.Of(&group))
		case class != operatormodel.InTemplate:
		case live.Template == eksconfig.CustomTemplate, !operatormodel.IsInManagedTemplate(field.Name, spot):
			field.Of(&group).SetUnset() // The operator ignores it.
		case live.Template == eksconfig.ManagedTemplate:
			setEmptyIfUnset(field.Of(&group))
		}
	}
	group.InstanceType = group.ConfiguredInstanceType()
	return group
}

// setEmptyIfUnset leaves a number unset, because no number is empty.
func setEmptyIfUnset(value specfield.Attribute) {
	empty := specfield.NewLike(value)
	if empty.SetKnown(); value.IsUnset() && specfield.IsEmpty(empty) {
		specfield.Assign(value, empty)
	}
}

// deleteReservedTags removes the aws: tags, which a spec cannot set and expansion preserves.
func deleteReservedTags(tags eksconfig.Value[map[string]string]) {
	maps.DeleteFunc(tags.OrZero(), func(key, _ string) bool { return operatormodel.IsReservedTag(key) })
}
