package plan

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/pkg/eksconfig"
)

// The AMI types that the operator can request.
const (
	amiTypeStandard = "AL2023_x86_64_STANDARD"
	amiTypeARM      = "AL2023_ARM_64_STANDARD"
	amiTypeNVIDIA   = "AL2023_x86_64_NVIDIA"
	amiTypeCustom   = "CUSTOM"
)

// isOperatorAMIType reports whether the operator can create a group with this EKS-optimized AMI type.
func isOperatorAMIType(amiType string) bool {
	return amiType == amiTypeStandard || amiType == amiTypeARM || amiType == amiTypeNVIDIA
}

// selectAMIType returns the AMI type that the operator requests for a group on the managed launch template.
func selectAMIType(group *eksconfig.NodeGroup) string {
	switch {
	case group.ImageID.OrZero() != "":
		return amiTypeCustom
	case group.Arm.OrZero():
		return amiTypeARM
	case group.GPU.OrZero():
		return amiTypeNVIDIA
	}
	return amiTypeStandard
}

// getAMIType returns a live group's AMI type, or "" if it is not known. The operator reports arm or
// gpu only for the types that it can request.
func getAMIType(group eksconfig.LiveGroup) string {
	observed := *cmp.Or(group.Upstream, group.Current)
	if group.Template == eksconfig.CustomTemplate {
		observed = *cmp.Or(group.Upstream, emptyGroup)
		observed.ImageID.SetUnset()
	}
	switch {
	case group.Details != nil && group.Details.AMIType != "":
		return group.Details.AMIType
	case observed.ImageID.OrZero() != "" || observed.Arm.IsKnown() || observed.GPU.IsKnown():
		return selectAMIType(&observed)
	}
	return ""
}

// runsEKSOptimizedAMI reports whether a live group is known to have no custom AMI.
func (p *planner) runsEKSOptimizedAMI(group eksconfig.LiveGroup) bool {
	if group.Template == eksconfig.CustomTemplate {
		return p.hasTemplateImage(group) == eksconfig.Known(false)
	}
	return group.Current.ImageID.OrZero() == ""
}

// lacksAMI reports whether a live group is known to run Amazon Linux 2, and version has no such AMI.
func lacksAMI(group eksconfig.LiveGroup, version string) bool {
	return group.Details != nil && strings.HasPrefix(group.Details.AMIType, "AL2_") && countMinorsAhead(version, awsrules.LastAL2Version.String()) > 0
}
