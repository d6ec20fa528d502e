package eksconfig

import (
	"strings"

	"github.com/drover/drover/internal/nodeconfig"
)

// Taint is a Kubernetes taint, with the string fields Key, Value and Effect. Effect is NoSchedule,
// PreferNoSchedule or NoExecute, in any letter case or in EKS's spelling, such as NO_SCHEDULE.
type Taint = nodeconfig.Taint

// MergeTaints moves the group's taints into its user data, as the operator's spec stores them. The
// user data becomes unknown if the taints are, or if it is not a MIME multipart document.
func (g *NodeGroup) MergeTaints() {
	if g.Taints.IsUnknown() {
		g.UserData.SetUnknown()
	} else if len(g.Taints.value) > 0 && !g.UserData.IsUnknown() {
		text, err := nodeconfig.AddTaints(g.UserData.value, g.Taints.value)
		// Rancher would trim the generated document.
		if g.UserData.value == "" {
			text = strings.TrimSpace(text)
		}
		if g.UserData = Known(text); err != nil {
			g.UserData.SetUnknown()
		}
	}
	g.Taints.SetUnset()
}

// SplitTaints is the inverse of [NodeGroup.MergeTaints]. It does nothing if Taints is set, or if
// the user data has no generated taints part.
func (g *NodeGroup) SplitTaints() {
	if !g.Taints.IsUnset() {
		return
	}
	if text, taints := nodeconfig.SplitTaints(g.UserData.value); taints != nil {
		g.UserData, g.Taints = Known(text), Known(taints)
	}
}
