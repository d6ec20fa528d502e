// Package reconcile models how the operator updates live node groups.
//
// In one reconcile it visits the groups in EKS's order, makes at most one [Update] for each, and
// sets a flag to stay in the updating phase. For a group with no other update and non-null tags, it
// overwrites that flag with whether the tags changed: the idle tag check. If the flag ends up false,
// the operator reports active, drops its record of template versions and does not reconcile again,
// and Rancher's write-back can revert a roll that is in progress.
package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Update is a kind of EKS request for a live group. The operator makes the lowest one that applies.
type Update uint8

// The updates, in the operator's order.
const (
	NoUpdate Update = iota
	VersionUpdate
	ConfigUpdate
	TagUpdate
)

// UpdateFor returns the update that applies a change of a group's field.
func UpdateFor(field string) Update {
	switch class := operatormodel.GroupClass(field); {
	case class == operatormodel.Immutable || class == operatormodel.NotSent:
		return NoUpdate
	case class != operatormodel.InPlace:
		return VersionUpdate
	case field == "tags":
		return TagUpdate
	}
	return ConfigUpdate
}

// FindIdleTagCheck returns the group whose idle tag check ends a reconcile of groups, or "".
// firstUpdates has the update that the reconcile makes for each group.
func FindIdleTagCheck(groups []eksconfig.NodeGroup, live *eksconfig.Live, firstUpdates map[string]Update) string {
	hasTags := make(map[string]bool, len(groups))
	for i := range groups {
		hasTags[groups[i].Name.OrZero()] = !groups[i].Tags.IsUnset()
	}
	for _, name := range slices.Backward(listInEKSOrder(live)) {
		if firstUpdates[name] != NoUpdate {
			return ""
		}
		if hasTags[name] {
			return name
		}
	}
	return ""
}

// listInEKSOrder returns the groups as EKS last listed them, or sorted if there is no upstream spec.
func listInEKSOrder(live *eksconfig.Live) []string {
	if live.Upstream == nil {
		return slices.Sorted(maps.Keys(live.Groups))
	}
	var names []string
	for _, group := range live.Upstream.Groups() {
		names = append(names, group.Name.OrZero())
	}
	return names
}

// OmitUnchangedTags prevents the idle tag check: it unsets each group's unchanged tags if any other
// group has an update.
func OmitUnchangedTags(groups []eksconfig.NodeGroup, live *eksconfig.Live) {
	var updated []int
	for i := 0; i < len(groups) && len(updated) < 2; i++ {
		if hasUpdate(&groups[i], live.Groups[groups[i].Name.OrZero()]) {
			updated = append(updated, i)
		}
	}
	for i := range groups {
		group := &groups[i]
		if (len(updated) > 1 || len(updated) == 1 && updated[0] != i) && hasUnchangedTags(group, live.Groups[group.Name.OrZero()]) {
			group.Tags.SetUnset()
		}
	}
}

func hasUpdate(group *eksconfig.NodeGroup, live eksconfig.LiveGroup) bool {
	if live.Current == nil || live.Pending {
		return false
	}
	actual := cmp.Or(live.Upstream, live.Current)
	if live.Template == eksconfig.ManagedTemplate && !operatormodel.EqualTemplateFields(actual, group, group.RequestSpotInstances.OrZero()) ||
		group.LaunchTemplate.OrZero().Version != actual.LaunchTemplate.OrZero().Version {
		return true
	}
	fields := specfield.All[eksconfig.NodeGroup]()
	for i := range fields {
		class := operatormodel.GroupClass(fields[i].Name)
		if (class == operatormodel.InPlace || class == operatormodel.NodeVersion) && isChanged(fields[i].Of(actual), fields[i].Of(group)) {
			return true
		}
	}
	return false
}

func hasUnchangedTags(group *eksconfig.NodeGroup, live eksconfig.LiveGroup) bool {
	if live.Current == nil || live.Pending {
		// The operator creates a group with its resource tags as its tags.
		return group.Tags.IsKnown() && !group.ResourceTags.IsUnknown() && specfield.EqualContents(&group.ResourceTags, &group.Tags)
	}
	return !isChanged(&live.Current.Tags, &group.Tags) && !isChanged(&cmp.Or(live.Upstream, live.Current).Tags, &group.Tags)
}

func isChanged(from, to specfield.Attribute) bool {
	return !to.IsUnset() && (to.IsUnknown() || from.IsUnset() || !specfield.EqualContents(from, to))
}
