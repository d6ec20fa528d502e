package eksconfig

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/awsrules"
)

// getTaints returns the taints that the group has after the write.
func (v *validator) getTaints(g *groupScope) []Taint {
	if v.req.AsSent {
		return g.Taints.value
	}
	return g.Taints.Or(g.live.Taints).value
}

func (v *validator) validateTaints(g *groupScope) {
	taints, path := v.getTaints(g), g.path.Child("taints")
	v.report(path, awsrules.CheckTaints(g.edit.Taints.value))
	if len(taints) == 0 || g.edit.Taints.IsUnset() && g.edit.UserData.IsUnset() {
		return
	}
	merged := NodeGroup{UserData: g.UserData.Or(g.live.UserData), Taints: Known(taints)}
	userData, imageID := strings.TrimSpace(merged.UserData.value), g.ImageID.Or(g.live.ImageID)
	switch {
	case g.template == Known(CustomTemplate):
		if len(g.edit.Taints.value) > 0 {
			v.Errorf(CodeConflict, path, "expected no taints for a group with a custom launch template, got %d: set --register-with-taints in a NodeConfig part of the template's UserData", len(taints))
		}
	case merged.UserData.IsUnknown() || imageID.IsUnknown():
	case imageID.value != "" && !strings.Contains(userData, "node.eks.aws"):
		v.Errorf(CodeConflict, path, "taints require an AMI that runs nodeadm, and the user_data of custom AMI %s has no NodeConfig: set the taints in that bootstrap instead", imageID.value)
	case imageID.value == "" && v.hasOtherAMIType(g) && v.req.Live.Upstream != nil && !v.req.Live.Groups[g.Name.value].Pending:
		v.Errorf(CodeConflict, path, "taints require AL2023, and this group has an AMI type that the operator does not create, such as Amazon Linux 2: replace it with a new group")
	default:
		// validateUserData checks edited user data.
		if g.edit.UserData.IsUnset() {
			v.report(path, selectErrors(awsrules.UserData{Text: userData, IsOnlyBootstrap: imageID.value != "", HasTaints: true}.Check()))
		}
		merged.UserData = Known(userData)
		if merged.MergeTaints(); merged.UserData.IsUnknown() {
			v.Errorf(CodeUserData, path, "taints are stored in a part of user_data, so it must be a MIME multipart document")
		} else if len(userData) <= awsrules.MaxUserDataBytes {
			v.report(path, awsrules.CheckUserDataSize(merged.UserData.value))
		}
	}
}

func selectErrors(violations awsrules.Violations) awsrules.Violations {
	return slices.DeleteFunc(violations, func(violation awsrules.Violation) bool { return violation.IsWarning })
}
