package plan

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

// ClusterAction returns the action of a valid change to a field of a live cluster. It returns ""
// for node_groups and for a key that is not sent.
func ClusterAction(field string) Action {
	switch operatormodel.ClusterClass(field) {
	case operatormodel.InPlace:
		return Update
	case operatormodel.Immutable:
		return Unsupported
	default:
		return ""
	}
}

// GroupAction returns the action of a valid change to a field of a live group: for launch_template,
// to another version of the same template. It returns "" for a key that is not sent.
func GroupAction(field string, group eksconfig.LiveGroup) Action {
	var rolls bool
	switch operatormodel.GroupClass(field) {
	case operatormodel.InPlace:
		return Update
	case operatormodel.Immutable:
	case operatormodel.InTemplate:
		rolls = group.Template == eksconfig.ManagedTemplate && operatormodel.IsInManagedTemplate(field, group.Current.RequestSpotInstances.OrZero())
	case operatormodel.NodeVersion:
		rolls = group.IsUpgradable()
	case operatormodel.TemplateReference:
		rolls = group.Template == eksconfig.CustomTemplate
	default:
		return ""
	}
	if rolls {
		return Roll
	}
	return Unsupported
}

// LiveAction is [ClusterAction] or [GroupAction] for the field at path, and is also [Unsupported]
// if the field's live value has no valid change. It returns "" for a new cluster or group, and for
// a group's name, since a different name is a different group.
func LiveAction(live *eksconfig.Live, path eksconfig.Path) Action {
	_, name, inGroup := path.Group()
	switch field, group := path.Field(), live.BaselineGroup(name); {
	case live == nil || inGroup && (group == nil || field == "name"):
		return ""
	case !inGroup && field == "ebs_csi_driver" && live.Baseline().EBSCSIDriver.OrZero(),
		inGroup && field == "image_id" && group.ImageID.OrZero() == "":
		return Unsupported
	case inGroup:
		return GroupAction(field, live.Groups[name])
	default:
		return ClusterAction(field)
	}
}
