package launchtemplate

import "github.com/drover/drover/pkg/eksconfig"

// Codes of the diagnostics about launch template versions and their data.
const (
	// A file given as a saved listing is not output of aws ec2 describe-launch-template-versions.
	CodeBadListing eksconfig.Code = "bad-listing"
	// The launch template, or its version, is not in EC2 or not in the saved listing.
	CodeNotFound eksconfig.Code = "template-not-found"
	// A saved listing is too incomplete or too old to determine the version.
	CodePartialListing eksconfig.Code = "partial-listing"
	// A launch template could not be read or written, for a reason such as a missing permission.
	CodeCallFailed eksconfig.Code = "template-call-failed"
	// The launch template has a setting that EKS rejects for a managed node group.
	CodeForbidden eksconfig.Code = "template-forbidden"
	// A new group's launch template has no ImageId, and the operator would request AMI type CUSTOM.
	CodeNoImage eksconfig.Code = "template-no-image"
	// A live group would change between a template version with an ImageId and one without.
	CodeImageSwitch eksconfig.Code = "template-image-switch"
	// The launch template requires IMDSv2 and leaves the hop limit, which containers need to be 2, unset.
	CodeHopLimit eksconfig.Code = "template-hop-limit"
	// The launch template has security groups, so EKS does not attach the cluster security group.
	CodeSecurityGroups eksconfig.Code = "template-security-groups"
	// EC2 created a launch template version, and warned that it may not launch.
	CodeEC2Warning eksconfig.Code = "template-ec2-warning"
	// A launch template version is the default or is in use, so it is not deleted.
	CodeInUse eksconfig.Code = "template-in-use"
	// The groups that use a launch template could not all be checked, so no version is deleted.
	CodeUseUnknown eksconfig.Code = "template-use-unknown"
	// EC2 did not delete a requested launch template version.
	CodeNotDeleted eksconfig.Code = "template-not-deleted"
)
