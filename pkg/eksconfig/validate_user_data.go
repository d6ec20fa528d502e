package eksconfig

import (
	"strings"

	"github.com/drover/drover/internal/awsrules"
)

// The operator searches user data for exactly this string, although MIME allows other spellings.
const operatorMultipartHeader = "Content-Type: multipart/mixed"

func (v *validator) validateUserData(g *groupScope) {
	// Rancher trims the text before the operator reads it.
	text, path := strings.TrimSpace(g.edit.UserData.value), g.path.Child("user_data")
	if text != "" && !strings.Contains(text, operatorMultipartHeader) {
		v.Errorf(CodeUserData, path, `expected a MIME document as plain text, with the exact header %s; boundary="B": the operator rejects any other user data`, operatorMultipartHeader)
		return
	}
	imageID := g.ImageID.Or(g.live.ImageID)
	v.report(path, awsrules.UserData{Text: text, IsManagedGroup: true, IsOnlyBootstrap: imageID.value != "", IsAL2023: v.runsAL2023(g), HasTaints: len(v.getTaints(g)) > 0}.Check())
}
