package eksconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/specfield"
)

// HasNodeSettings reports whether the group sets a field that needs a generated launch template.
func (g *NodeGroup) HasNodeSettings() bool {
	return !g.AMIType.IsUnset() || !g.AMIRelease.IsUnset() || !g.VolumeType.IsUnset() || !g.VolumeIOPS.IsUnset() || !g.VolumeThroughput.IsUnset() ||
		!g.VolumeEncrypted.IsUnset() || !g.VolumeKMSKey.IsUnset() || !g.IMDSv1.IsUnset() || !g.SecurityGroups.IsUnset()
}

// IsGenerated reports whether the reference is to a launch template that drover generated for a group.
func (ref LaunchTemplate) IsGenerated() bool {
	return strings.HasPrefix(ref.Name.value, nodeconfig.GeneratedTemplatePrefix)
}

// SelectAMIType returns ami_type, or else the AL2023 type for arm and gpu.
func (g *NodeGroup) SelectAMIType() nodeconfig.AMIType {
	if amiType, ok := nodeconfig.ParseAMIType(strings.TrimSpace(g.AMIType.value)); ok {
		return amiType
	}
	return nodeconfig.SelectAL2023Type(g.Arm.value, g.GPU.value)
}

func (v *validator) validateGeneratedGroup(g *groupScope) {
	v.Diagnostics = append(v.Diagnostics, g.validateNodeSettings(v.region, g.path, g.isNew)...)
	groups := v.req.Config.Groups()
	if index, _, _ := g.path.Group(); index == 0 && v.req.CreatesCluster() && !slices.ContainsFunc(groups, func(other NodeGroup) bool { return !other.HasNodeSettings() }) {
		v.reportCreateOnly(At("node_groups"), "expected at least one group without node settings in a new cluster: the operator creates no cluster without a group, and a generated launch template needs the cluster's endpoint")
	}
	if v.req.AsSent {
		v.Errorf(CodeConflict, g.path, "expected no node settings such as ami_type in another client's spec, which cannot send them")
	}
}

// ValidateNodeSettings returns the problems in the generated launch template of the new group at
// path. [Validate] includes them.
func (g NodeGroup) ValidateNodeSettings(region string, path Path) Diagnostics {
	return g.validateNodeSettings(region, path, true)
}

// validateNodeSettings skips the rules that depend on an unset field unless isComplete is true,
// because a live group keeps its value.
func (g NodeGroup) validateNodeSettings(region string, path Path, isComplete bool) (diags Diagnostics) {
	specfield.Normalize(&g)
	report := func(field string, violations awsrules.Violations) {
		awsrules.Report(diags.Addf, path.Child(field), violations)
	}
	if ref, ok := g.ConfiguredTemplate().Get(); ok && (!ref.IsGenerated() || !ref.Data.IsUnset()) {
		diags.Errorf(CodeConflict, path.Child("launch_template"), "expected no launch_template together with node settings such as ami_type, which generate one: remove one or the other")
	}
	if g.ImageID.value != "" {
		diags.Errorf(CodeConflict, path.Child("image_id"), "expected no image_id together with node settings, which use an EKS-optimized AMI, got %s: use launch_template.data for a custom AMI", g.ImageID.value)
	}
	report("security_groups", awsrules.CheckIDs(g.SecurityGroups.value, "sg-"))
	report("volume_kms_key", awsrules.CheckKMSKey(g.VolumeKMSKey.value, region))
	report("taints", awsrules.CheckTaints(g.Taints.value))
	for key := range g.ResourceTags.value {
		if strings.HasPrefix(key, nodeconfig.GeneratedTagPrefix) {
			diags.Errorf(CodeReserved, path.Child("resource_tags").WithItem(key), "expected no tag key that starts with %s, got %q", nodeconfig.GeneratedTagPrefix, key)
		}
	}
	if maxCount := awsrules.MaxTags - nodeconfig.GeneratedTagCount; len(g.ResourceTags.value) > maxCount {
		diags.Errorf(CodeOutOfRange, path.Child("resource_tags"), "expected at most %d tags in a generated launch template, got %d", maxCount, len(g.ResourceTags.value))
	}
	if isComplete || !g.VolumeType.IsUnset() && !g.VolumeIOPS.IsUnset() {
		awsrules.Report(diags.Addf, path, g.checkVolume())
	}

	amiType := g.SelectAMIType()
	switch name := g.AMIType.value; {
	case name != "" && !strings.EqualFold(name, amiType.Name):
		diags.Errorf(CodeInvalid, path.Child("ami_type"), "expected one of %s, got %q", strings.Join(nodeconfig.ListAMITypeNames(), ", "), name)
		return diags
	case g.AMIType.IsUnknown() || g.Arm.IsUnknown() || g.GPU.IsUnknown() || name == "" && !isComplete:
		return diags
	case g.Arm.value && !amiType.IsARM() || g.GPU.value && !amiType.IsNVIDIA():
		diags.Errorf(CodeConflict, path.Child("ami_type"), "expected an AMI type that matches arm and gpu, got %s: remove arm and gpu", name)
	}
	if release := g.AMIRelease.value; release != "" {
		if _, err := amiType.ParseRelease(release); err != nil {
			diags.Errorf(CodeInvalid, path.Child("ami_release"), "%v", err)
		}
	}
	const hint = "set a matching ami_type"
	awsrules.Report(diags.Addf, path, getCapacity(&g).CheckSupport(g.RequestSpotInstances.value, awsrules.Platform{
		IsEKSOptimized: true, IsARM: amiType.IsARM(), IsNVIDIA: amiType.IsNVIDIA(), IsAcceleratorUnknown: amiType.IsNeuron(),
		ARMHint: hint, NVIDIAHint: hint, CustomHint: hint,
	}))
	if amiType.Family == nodeconfig.AL2023 {
		report("disk_size", awsrules.CheckRootVolumeSize(g.DiskSize.value))
		report("user_data", awsrules.UserData{Text: g.UserData.value, IsAL2023: true, HasTaints: len(g.Taints.value) > 0}.Check())
	} else if err := nodeconfig.CheckBottlerocketUserData(g.UserData.value); err != nil {
		diags.Errorf(CodeUserData, path.Child("user_data"), "%v", err)
	}
	return diags
}

func (g *NodeGroup) checkVolume() awsrules.Violations {
	if g.VolumeType.IsUnknown() || g.VolumeIOPS.IsUnknown() {
		return nil
	}
	volume := awsrules.Volume{
		Type: cmp.Or(g.VolumeType.value, nodeconfig.DefaultVolumeType), Size: g.DiskSize.Or(Known[int32](DefaultDiskSize)).value,
		IOPS: g.VolumeIOPS.value, Throughput: g.VolumeThroughput.value, KMSKey: g.VolumeKMSKey.value, IsUnencrypted: g.VolumeEncrypted == Known(false), IsRoot: true,
	}
	return volume.Check(awsrules.SpecVolumeFields)
}
