// Package providerrules contains the rules in which drover's Terraform provider differs from a
// spec. The provider applies them, and the reader of Terraform input predicts them.
package providerrules

import (
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// EmptyUnsetMaps makes removing a map from the configuration empty it, as Terraform's users expect.
// On an imported cluster, unset maps keep their live values. It modifies the groups of req in place.
func EmptyUnsetMaps(req *eksconfig.Request) {
	if req.Imported() != eksconfig.Known(false) {
		return
	}
	empty := eksconfig.Known(map[string]string{})
	req.Config.Tags = req.Config.Tags.Or(empty)
	groups := req.Config.Groups()
	for i := range groups {
		group, name := &groups[i], groups[i].Name.OrZero()
		group.Labels, group.Tags = group.Labels.Or(empty), group.Tags.Or(empty)
		if req.Live.BaselineGroup(name) == nil {
			name = group.Replaces.OrZero() // The group would inherit them.
		}
		// A new group has none by default, and only the managed launch template can have any.
		if req.Live.BaselineGroup(name) != nil && plan.GroupAction("resource_tags", req.Live.Groups[name]) == plan.Roll {
			group.ResourceTags = group.ResourceTags.Or(empty)
		}
	}
}
