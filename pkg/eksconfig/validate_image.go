package eksconfig

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/awsrules"
)

// validateImage checks a group on the managed launch template against the AMI that it will run.
func (v *validator) validateImage(g *groupScope) {
	imageID, arm, gpu := g.ImageID.Or(g.live.ImageID), g.Arm.Or(g.live.Arm), g.GPU.Or(g.live.GPU)
	// The operator reads another client's null user data as empty.
	userData := g.UserData
	if !v.req.AsSent {
		userData = userData.Or(g.live.UserData)
	}
	if imageID.value != "" && !userData.IsUnknown() {
		v.report(g.path.Child("user_data"), awsrules.CheckBootstrap(strings.TrimSpace(userData.value), g.live.UserData.value, imageID == g.live.ImageID))
	}
	if imageID.value != "" && g.GPU == Known(true) && !g.isLive {
		v.Warnf(CodeNoEffect, g.path.Child("gpu"), "gpu selects an EKS-optimized AMI, so it has no effect together with image_id: set it to false")
	}
	if isBlank(imageID) && !g.isLive && arm.value && gpu.value {
		v.Errorf(CodeInexpressible, g.path.Child("gpu"), "the operator cannot request the ARM NVIDIA AMI, and ignores gpu when arm is true: set image_id to that AMI, or gpu to false")
	}
	platform := awsrules.Platform{
		IsEKSOptimized: v.runsAL2023(g) && !arm.IsUnknown(),
		IsARM:          arm.value, IsNVIDIA: gpu.value, IsAcceleratorUnknown: gpu.IsUnknown(), IsIPv6: v.isIPv6(),
		MayBeRunning: !g.isLive && (v.mayBeLive() || !g.isNew),
		ARMHint:      "set arm to true on a new group", NVIDIAHint: "set gpu to true on a new group", CustomHint: "set image_id to a suitable AMI on a new group",
	}
	if v.req.AsSent {
		// rancher2 has no arm attribute.
		platform.ARMHint = "set image_id to an ARM AMI on a new group, with user_data that joins the cluster"
	}
	v.report(g.path, getCapacity(g.edit).CheckSupport(g.isSpot().value, platform))
	// A group of an imported cluster that was not read may run any AMI.
	if v.runsAL2023(g) && (g.isNew || g.isLive) {
		v.report(g.path.Child("disk_size"), awsrules.CheckRootVolumeSize(g.edit.DiskSize.value))
	}
	if platform.IsEKSOptimized && g.isNew && !g.isSpot().value && isBlank(g.InstanceType) && gpu.value && !arm.value {
		v.Warnf(CodeArchitecture, g.path.Child("gpu"), "expected an instance_type with a GPU when gpu is true, got the default %s", DefaultInstanceType)
	}
}

// validateImageVersion checks that the AMI type of a live group exists for the version that it is upgraded to.
func (v *validator) validateImageVersion(g *groupScope) {
	if !v.hasOtherAMIType(g) || !isBlank(g.live.ImageID) {
		return
	}
	from, fromOK := awsrules.ParseKubernetesVersion(g.live.Version.value)
	to, toOK := awsrules.ParseKubernetesVersion(g.Version.Or(v.edit.KubernetesVersion).value)
	if last := awsrules.LastAL2Version; fromOK && toOK && from.MinorsAheadOf(last) <= 0 && to.MinorsAheadOf(last) > 0 {
		v.Warnf(CodeAMIUnavailable, g.path.Child("version"), "the group does not run an AL2023 AMI that the operator creates: if it runs Amazon Linux 2, expected version %s or earlier, got %s: set version to %s, and replace the group with a new one", last, to, from)
	}
}

// runsAL2023 reports whether a group on the managed launch template is known to run an EKS-optimized AL2023 AMI.
func (v *validator) runsAL2023(g *groupScope) bool {
	return isBlank(g.ImageID.Or(g.live.ImageID)) && !v.hasOtherAMIType(g)
}

// hasOtherAMIType reports whether a live group has an AMI type that the operator cannot create, such
// as Amazon Linux 2 or Bottlerocket. The operator reports neither arm nor gpu for those.
func (v *validator) hasOtherAMIType(g *groupScope) bool {
	if !g.isLive {
		return false
	}
	observed := cmp.Or(v.req.Live.Groups[g.Name.value].Upstream, g.live)
	return observed.Arm.IsUnset() && observed.GPU.IsUnset()
}
