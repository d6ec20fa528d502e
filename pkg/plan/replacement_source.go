package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// sourceCheck finds what a replacement would change or drop without the spec asking for it.
type sourceCheck struct {
	*planner
	path eksconfig.Path
	// name, source and from are the live group that is replaced.
	name   string
	source eksconfig.LiveGroup
	from   eksconfig.NodeGroup
	// config has no inherited value, and to is what is sent.
	config, to *eksconfig.NodeGroup
	template   Template
}

// checkSource returns the new group's AMI type if that may be another operating system, or "".
func (p *planner) checkSource(r *replacement) string {
	c := sourceCheck{
		planner: p, path: p.groupPath(r.index), name: r.source, source: p.before.Groups[r.source], from: readEffectiveFields(p.before, r.source),
		config: p.getConfiguredGroup(r.index), to: &p.sent.Groups()[r.index], template: p.opts.Templates[r.name],
	}
	if c.config.DesiredSize.IsUnset() && c.from.DesiredSize.IsUnset() {
		c.requireField("desired_size", "the size of group %q is not known: set desired_size", c.name)
	}
	c.checkTaints()
	c.checkInheritedImage()
	switch {
	case c.to.LaunchTemplate.IsUnset():
		c.checkManagedCapacity()
		return c.checkManagedImage()
	case c.to.LaunchTemplate.IsKnown():
		c.checkCustomCapacity()
		return c.checkCustomImage()
	}
	return ""
}

func (c *sourceCheck) requireField(field, format string, args ...any) {
	c.diags.Errorf(CodeReplacementSource, c.path.Child(field), format, args...)
}

// mayBeCreatedOutsideRancher reports whether the source may have been created outside Rancher, with settings that
// only EKS reports, and EKS was not read.
func (c *sourceCheck) mayBeCreatedOutsideRancher() bool {
	return c.source.Details == nil && c.source.Template != eksconfig.ManagedTemplate && (c.source.Template == eksconfig.NoTemplate || c.req.Imported().OrZero())
}

func (c *sourceCheck) checkTaints() {
	var lost []eksconfig.Taint
	if c.source.Details != nil {
		lost = mergeTaints(c.to.Taints.OrZero(), c.source.Details.Taints)[len(c.to.Taints.OrZero()):]
	}
	isCustom, path := !c.to.LaunchTemplate.IsUnset(), c.path.Child("taints")
	switch {
	case c.config.Taints.IsUnknown():
	case isCustom && c.config.Taints.IsUnset() && c.from.Taints.IsKnown():
		c.requireField("taints", "group %q has the taints %s, which a custom launch template must register itself: add them to its UserData, and set taints to []", c.name, formatValue(c.from.Taints.OrZero()))
	case isCustom && len(lost) > 0:
		c.diags.Warnf(CodeReplacementDiffers, path, "group %q has the taints %s in EKS, and the new group has them only if its launch template registers them", c.name, formatValue(lost))
	case len(lost) > 0:
		c.requireField("taints", "group %q has the taints %s in EKS, which taints omits: add them, or first remove them in EKS", c.name, formatValue(lost))
	case c.source.Details != nil || c.config.Taints.IsKnown():
	case c.mayBeCreatedOutsideRancher():
		c.requireField("taints", "Rancher does not report the taints of group %q: set taints ([] if it has none), or plan with AWS access", c.name)
	default:
		c.diags.Warnf(CodeCannotCompare, path, "without AWS access, taints that were added to group %q through the EKS API are not known, and the new group lacks them: set taints if it has any", c.name)
	}
}

// checkInheritedImage rejects a custom AMI that would be carried over to a newer Kubernetes version.
func (c *sourceCheck) checkInheritedImage() {
	version, isKnown := c.from.Version.Get()
	if isKnown && version != c.getTargetVersion() && c.config.ImageID.IsUnset() && c.to.LaunchTemplate.IsUnset() && c.to.ImageID.OrZero() != "" {
		c.requireField("image_id", "group %q runs a custom AMI for Kubernetes %s, and the cluster's version is %s: set image_id, to the same AMI to keep it", c.name, version, c.getTargetVersion())
	}
}

func (c *sourceCheck) checkManagedCapacity() {
	if c.config.DiskSize.IsUnset() && c.from.DiskSize.IsUnset() {
		c.requireField("disk_size", "Rancher does not report the disk size of group %q: set disk_size", c.name)
	}
	// Validation requires the types of a spot group.
	if !c.config.ConfiguredInstanceType().IsUnset() || c.to.RequestSpotInstances != eksconfig.Known(false) {
		return
	}
	switch instanceTypes := listInstanceTypes(&c.from, c.source); {
	case len(instanceTypes) == 0:
		c.requireField("instance_type", "the instance types of group %q are not known: set instance_type", c.name)
	case conflictsWithArchitecture(c.config, instanceTypes):
		c.diags.Warnf(CodeReplacementDiffers, c.path.Child("instance_type"), "group %q has the instance types %v, whose architecture does not match arm, so the new group gets the default %s: set instance_type", c.name, instanceTypes, c.to.InstanceType.OrZero())
	case len(instanceTypes) > 1:
		c.requireField("instance_type", "group %q has the instance types %v, and the operator creates an on-demand group with one: set instance_type", c.name, instanceTypes)
	}
}

// checkCustomCapacity reports an error if the new group would get EKS's default instance type: the
// operator sends none for an on-demand group, so only the template can set it.
func (c *sourceCheck) checkCustomCapacity() {
	const hint = "pin a version that sets InstanceType, or set launch_template to {} and set instance_type"
	instanceTypes := listInstanceTypes(&c.from, c.source)
	from, to := c.from.LaunchTemplate.OrZero(), c.to.LaunchTemplate.OrZero()
	keepsVersion := from.ID.IsKnown() && from.ID == to.ID && isSameVersion(from.Version, to.Version)
	switch instanceType, isRead := c.template.InstanceType.Get(); {
	case c.to.RequestSpotInstances != eksconfig.Known(false) || instanceType != "" || slices.Equal(instanceTypes, []string{eksconfig.DefaultInstanceType}):
	case !isRead && (!keepsVersion || c.opts.DeferTemplates):
	case !isRead && (len(instanceTypes) > 0 || c.mayBeCreatedOutsideRancher()):
		c.requireField("launch_template", "the instance types of group %q may not be in its launch template, and the new group would then get %s: look up the template, %s", c.name, eksconfig.DefaultInstanceType, hint)
	case isRead && (len(instanceTypes) > 0 || !keepsVersion || c.mayBeCreatedOutsideRancher()):
		c.requireField("launch_template", "the launch template version has no InstanceType, so the new group would get %s instead of the instance types of group %q: %s", eksconfig.DefaultInstanceType, c.name, hint)
	}
}

func (c *sourceCheck) checkManagedImage() string {
	amiType := getAMIType(c.source)
	clearsImageID := c.from.ImageID.IsKnown() && specfield.IsEmpty(&c.config.ImageID)
	switch {
	case c.to.ImageID.IsUnknown() || c.to.ImageID.OrZero() != "" || isOperatorAMIType(amiType) || c.config.Arm.IsUnknown():
		return ""
	case c.config.Arm.IsUnset() && !c.config.GPU.OrZero() && !clearsImageID:
		c.requireField("arm", "%s, and the new group would run AL2023: to accept that, set arm (false for x86); otherwise set image_id and user_data", c.describeAMIType())
		return ""
	}
	return c.warnOfNewOS(selectAMIType(c.to))
}

// checkCustomImage checks a template without an ImageId, for which EKS selects AL2023 on x86 if the
// group has any image_id.
func (c *sourceCheck) checkCustomImage() string {
	hasImage, hasPlaceholder := c.template.HasImageID, c.to.ImageID.IsUnknown() || c.to.ImageID.OrZero() != ""
	amiType := getAMIType(c.source)
	if from := c.from.LaunchTemplate.OrZero(); from.ID.IsKnown() && from.ID == c.to.LaunchTemplate.OrZero().ID && from.Version == c.to.LaunchTemplate.OrZero().Version && amiType != "" {
		hasImage = hasImage.Or(eksconfig.Known(amiType == amiTypeCustom))
	}
	switch {
	case hasImage.Or(eksconfig.Known(!hasPlaceholder)).OrZero():
	case !hasPlaceholder:
		c.requireField("image_id", "%s, and the launch template has no ImageId: for AL2023 on x86, set image_id to any AMI id as a placeholder; otherwise pin a version with an ImageId", c.describeAMIType())
	case amiType != amiTypeStandard:
		return c.warnOfNewOS(amiTypeStandard)
	}
	return ""
}

func (c *sourceCheck) warnOfNewOS(amiType string) string {
	c.diags.Warnf(CodeReplacementDiffers, c.path, "%s, and the new group runs %s: check that its user data and workloads support that", c.describeAMIType(), amiType)
	return amiType
}

func (c *sourceCheck) describeAMIType() string {
	description := cmp.Or(getAMIType(c.source), "an AMI type that Rancher does not report")
	if details := c.source.Details; details != nil && details.Release != "" {
		description += " at release " + details.Release
	}
	return fmt.Sprintf("group %q runs %s", c.name, description)
}
