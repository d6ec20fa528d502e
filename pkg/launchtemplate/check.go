package launchtemplate

import (
	"fmt"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

// isInvalid reports whether validation rejects the reference or the region.
func (r *reference) isInvalid(region string) bool {
	var liveRef eksconfig.Value[eksconfig.LaunchTemplate]
	if r.live != nil {
		liveRef = r.live.LaunchTemplate
	}
	return awsrules.CheckRegion(region) != nil || r.Validate(liveRef, r.path).HasErrors()
}

// checkConfiguredData checks the reference's own data when there is no source to find its version in.
func (r *reference) checkConfiguredData() {
	if data := r.Data.OrZero(); data != nil && r.Version.Or(eksconfig.Known(eksconfig.Created)) == eksconfig.Known(eksconfig.Created) {
		// A live group may be running exactly this data.
		severity := eksconfig.Error
		if r.namesLiveTemplate() {
			severity = eksconfig.Warning
		}
		r.checkData(severity, data, nil)
	}
}

// checkVersionData checks the data of the version that a group is pinned to. running is the data
// of the live version. Either is nil if it is not known.
func (r *reference) checkVersionData(data, running *eksconfig.TemplateData) {
	if data != nil {
		r.checkData(r.getSeverity(), data, running)
	}
}

func (r *reference) checkData(severity eksconfig.Severity, data, running *eksconfig.TemplateData) {
	c := dataCheck{reference: r, errorSeverity: severity, data: data, running: running}
	if r.Data.IsKnown() {
		r.diags = append(r.diags, checkEncoding(data, r.path.Child("data"))...)
	}
	group, region := c.describeGroup(), Region(*r.request)
	c.applyRules(func(data *eksconfig.TemplateData) awsrules.Violations {
		return append(awsrules.CheckTemplateData(data, region), group.Check(data)...)
	})
	c.checkInstanceType()
	c.checkImage()
	c.checkUserData(group.Platform.IsEKSOptimized)
	c.checkHopLimit()
}

// CheckData returns what EC2 rejects in data, whatever it is used for. Paths start at path.
func CheckData(data *eksconfig.TemplateData, path eksconfig.Path) eksconfig.Diagnostics {
	diags := checkEncoding(data, path)
	if data != nil {
		awsrules.Report(diags.Addf, path, awsrules.CheckTemplateData(data, ""))
	}
	return diags
}

// checkEncoding checks what cannot be wrong in a version that EC2 has stored.
func checkEncoding(data *eksconfig.TemplateData, path eksconfig.Path) (diags eksconfig.Diagnostics) {
	if templatedata.IsEmpty(data) {
		diags.Errorf(eksconfig.CodeRequired, path, "expected at least one launch template setting, got none")
	}
	if text, err := templatedata.UserData(data); err != nil {
		diags.Errorf(eksconfig.CodeUserData, path.Child("UserData"), "%v", err)
	} else {
		awsrules.Report(diags.Addf, path.Child("UserData"), awsrules.CheckUserDataSize(text))
	}
	templatedata.CheckEnums(&diags, data, path)
	return diags
}

// dataCheck checks the data of one template version against the group that uses it.
type dataCheck struct {
	*reference
	errorSeverity eksconfig.Severity
	data, running *eksconfig.TemplateData
}

// addf reports a problem in a setting where the user can fix it: in the spec's own data, or else
// in the choice of version.
func (c *dataCheck) addf(severity eksconfig.Severity, code eksconfig.Code, setting, format string, args ...any) {
	if c.Data.IsKnown() {
		c.diags.Addf(severity, code, c.path.Child("data").Child(setting), format, args...)
	} else {
		c.diags.Addf(severity, code, c.path.Child("version"), "%s in this version: %s", setting, fmt.Sprintf(format, args...))
	}
}

// applyRules reports the violations in the data. One that the live version also has is not an error,
// and not a repeated warning.
func (c *dataCheck) applyRules(check func(*eksconfig.TemplateData) awsrules.Violations) {
	violations := check(c.data)
	isLive := map[awsrules.Violation]bool{}
	if c.running != nil && len(violations) > 0 {
		for _, violation := range check(c.running) {
			isLive[violation] = true
		}
	}
	// Tags are checked in map order.
	slices.SortStableFunc(violations, func(a, b awsrules.Violation) int { return strings.Compare(a.Item, b.Item) })
	for _, violation := range violations {
		if violation.IsWarning && isLive[violation] {
			continue
		}
		severity := c.errorSeverity
		if violation.IsWarning || isLive[violation] {
			severity = eksconfig.Warning
		}
		c.addf(severity, eksconfig.Code(violation.Code), violation.Field, "%s", violation.Message)
	}
}

func (c *dataCheck) describeGroup() awsrules.GroupTemplate {
	const hint = "add a suitable ImageId, with UserData that joins the cluster, for a new group: the operator requests no other AMI for a custom launch template"
	live, name := c.request.Live, c.group.Name
	platform := awsrules.Platform{
		IsEKSOptimized: !c.mayBeForeign && name.IsKnown(),
		IsIPv6:         c.request.Config.IsIPv6() || live != nil && live.Current.IsIPv6(),
		ARMHint:        hint, NVIDIAHint: hint, CustomHint: hint,
	}
	if c.live != nil {
		// The operator reports arm or gpu only for the AL2023 AMI types.
		if upstream := live.Groups[name.OrZero()].Upstream; upstream != nil {
			platform.IsEKSOptimized = upstream.Arm.IsKnown() || upstream.GPU.IsKnown()
			platform.IsARM, platform.IsNVIDIA = upstream.Arm.OrZero(), upstream.GPU.OrZero()
		}
	}
	return awsrules.GroupTemplate{Platform: platform, SpotTypes: c.getSpotTypes(), MayUseCapacityBlock: c.mayBeForeign}
}

// getSpotTypes returns the instance types that the operator sends together with the template.
func (c *dataCheck) getSpotTypes() []string {
	isSpot, types := c.group.RequestSpotInstances, c.group.SpotInstanceTypes
	if c.live != nil {
		isSpot, types = isSpot.Or(c.live.RequestSpotInstances), types.Or(c.live.SpotInstanceTypes)
	}
	if !isSpot.OrZero() {
		return nil
	}
	return types.OrZero()
}

func (c *dataCheck) checkInstanceType() {
	// EKS has no list of types for a live group whose template already has a type.
	if c.data.InstanceType != "" && len(c.getSpotTypes()) > 0 && (c.running == nil || c.running.InstanceType == "") {
		c.addf(c.errorSeverity, eksconfig.CodeConflict, "InstanceType", "expected no InstanceType in the template of a group with spot_instance_types, got %s", c.data.InstanceType)
	}
}

// checkImage checks the template's ImageId against the live version and the group's image_id. The
// operator never sends image_id, but requests the AMI type CUSTOM for a new group without one. So
// image_id is a placeholder for a template without an ImageId, and has no effect otherwise.
func (c *dataCheck) checkImage() {
	imageID, placeholder := valueOf(c.data.ImageId), c.group.ImageID
	if c.running != nil && (imageID == "") != (valueOf(c.running.ImageId) == "") {
		c.addf(c.errorSeverity, CodeImageSwitch, "ImageId", "EKS cannot add or remove the ImageId of a live group, got %q where the live version has %q: replace the group with one under a new name", imageID, valueOf(c.running.ImageId))
	}
	switch {
	case placeholder.IsUnknown():
	case imageID != "" && placeholder.OrZero() != "" && placeholder.OrZero() != imageID:
		c.diags.Warnf(eksconfig.CodeNoEffect, eksconfig.GroupAt(c.index, c.group.Name.OrZero()).Child("image_id"), "image_id %s has no effect: the nodes run the launch template's ImageId, %s", placeholder.OrZero(), imageID)
	case imageID == "" && placeholder.OrZero() == "" && !c.mayBeForeign && c.group.Name.IsKnown():
		c.addf(eksconfig.Warning, CodeNoImage, "ImageId", "the template has no ImageId, but the operator requests the AMI type CUSTOM, which EKS may reject: for the EKS-optimized x86 AMI, "+
			"set the group's image_id to any AMI id as a placeholder, which is never sent; or add an ImageId, with UserData that joins the cluster")
	}
}

func (c *dataCheck) checkUserData(isAL2023 bool) {
	text, err := templatedata.UserData(c.data)
	if err != nil || len(text) > awsrules.MaxUserDataBytes {
		return
	}
	hasImage := valueOf(c.data.ImageId) != ""
	runningText, _ := templatedata.UserData(c.running)
	if hasImage {
		keepsImage := c.running != nil && valueOf(c.running.ImageId) == *c.data.ImageId
		for _, violation := range awsrules.CheckBootstrap(text, runningText, keepsImage) {
			severity := c.errorSeverity
			if violation.IsWarning {
				severity = eksconfig.Warning
			}
			c.addf(severity, eksconfig.Code(violation.Code), "UserData", "%s", violation.Message)
		}
	}
	if text == runningText {
		return
	}
	violations := awsrules.UserData{Text: text, IsManagedGroup: true, IsOnlyBootstrap: hasImage, IsAL2023: isAL2023 && !hasImage}.Check()
	severity, condition := c.errorSeverity, ""
	// A foreign group may run Bottlerocket or Windows, which have other formats.
	if !hasImage && c.mayBeForeign && !isAL2023 && awsrules.CheckMultipart(text) != nil && awsrules.CheckMultipart(runningText) != nil {
		if runningText != "" {
			return
		}
		severity, condition = eksconfig.Warning, "if the group runs Amazon Linux: "
	}
	for _, violation := range violations {
		if violation.IsWarning {
			c.addf(eksconfig.Warning, eksconfig.Code(violation.Code), "UserData", "%s", violation.Message)
		} else {
			c.addf(severity, eksconfig.Code(violation.Code), "UserData", "%s%s", condition, violation.Message)
		}
	}
}

func (c *dataCheck) checkHopLimit() {
	options := c.data.MetadataOptions
	if options != nil && options.HttpTokens == ec2types.LaunchTemplateHttpTokensStateRequired && options.HttpPutResponseHopLimit == nil && !c.keepsLiveVersion() {
		c.addf(eksconfig.Warning, CodeHopLimit, "MetadataOptions", "HttpTokens is required and HttpPutResponseHopLimit is unset: expected 2 to let containers reach IMDSv2, or 1 to block them")
	}
}

func valueOf[T any](pointer *T) (zero T) {
	if pointer == nil {
		return zero
	}
	return *pointer
}
