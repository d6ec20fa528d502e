package plan

import "github.com/drover/drover/pkg/eksconfig"

// The codes of the rules about changing a live cluster.
const (
	// The operator would ignore the change or fail, or AWS would reject it.
	CodeUnsupported eksconfig.Code = "unsupported"
	// An immutable field is set, but the configured or the live value is not known.
	CodeCannotCompare eksconfig.Code = "cannot-compare"
	// A live group and its nodes are deleted.
	CodeGroupDeleted eksconfig.Code = "group-deleted"
	// A group that a failing edit added is omitted. AWS is not known to have it, but it is deleted if it does.
	CodeGroupWithdrawn eksconfig.Code = "group-withdrawn"
	// As a single write, the change deletes nodes before their replacements are ready.
	CodeCapacityGap eksconfig.Code = "capacity-gap"
	// One spec was requested for a plan that has several steps.
	CodeSeveralSteps eksconfig.Code = "several-steps"
	// New groups with a default desired size have fewer nodes than the deleted groups.
	CodeCapacityLoss eksconfig.Code = "capacity-loss"
	// A value of a replaced group is not known or cannot be inherited, so the spec must set it.
	CodeReplacementSource eksconfig.Code = "replacement-source"
	// A replacement has another operating system, instance type or set of taints than the replaced group.
	CodeReplacementDiffers eksconfig.Code = "replacement-differs"
	// A new group is unhealthy, so the group that it replaces is kept, or EKS failed to create a group.
	CodeReplacementFailed eksconfig.Code = "replacement-failed"
	// The change opens the public API endpoint to addresses that the spec does not list.
	CodeEndpointExposure eksconfig.Code = "endpoint-exposure"
	// The operator may delete a launch template version that a live group uses.
	CodeTemplateVersionLoss eksconfig.Code = "template-version-loss"
	// The operator deletes a new group's launch template version if EKS rejects the group.
	CodeTemplateVersionAtRisk eksconfig.Code = "template-version-at-risk"
	// Another client's write makes the operator report that it has finished during a roll, which Rancher may then revert.
	CodeRollUntracked eksconfig.Code = "roll-untracked"
	// A group stays on its Kubernetes version while the cluster is upgraded.
	CodeVersionHeld eksconfig.Code = "version-held"
	// A group's new version is not sent: its AMI determines the version.
	CodeVersionNotSent eksconfig.Code = "version-not-sent"
	// AWS's documentation is inconsistent about the result of this version change.
	CodeVersionRisk eksconfig.Code = "version-risk"
	// Rancher's last refresh failed, or found an unhealthy group.
	CodeSyncError eksconfig.Code = "sync-error"
)
