package plan

// Reason is why a change has its action.
type Reason string

// The reasons of changes that can be written.
const (
	// ReasonNew is a cluster or group that does not exist yet.
	ReasonNew Reason = "new"
	// ReasonUnlisted is a live group that the list of groups omits.
	ReasonUnlisted Reason = "unlisted"
	// ReasonReplacement is a group that takes over from another, or a field in which it differs. It
	// starts at the size that the other has when it is created.
	ReasonReplacement Reason = "replacement"
	// ReasonReplaced is a live group that another group's replaces field names.
	ReasonReplaced Reason = "replaced"
	// ReasonTemporary is the temporary group of a replacement that was interrupted or abandoned.
	ReasonTemporary Reason = "temporary"
	// ReasonCreateFailed is a group that is replaced because EKS failed to create it.
	ReasonCreateFailed Reason = "create-failed"
	// ReasonInPlace is a field that the operator updates without replacing a node.
	ReasonInPlace Reason = "in-place"
	// ReasonTemplateVersion is a new version of the group's managed or custom launch template.
	ReasonTemplateVersion Reason = "template-version"
	// ReasonNodeVersion is a change of the group's Kubernetes version.
	ReasonNodeVersion Reason = "node-version"
	// ReasonTrimmed is a live value with leading or trailing whitespace, which any write removes.
	ReasonTrimmed Reason = "trimmed"
	// ReasonUndo restores the value that AWS has, after an edit that did not take effect.
	ReasonUndo Reason = "undo"
	// ReasonUnknownValue is a value that must be computed before it can be classified.
	ReasonUnknownValue Reason = "unknown-value"
)

// The reasons of [Unsupported] changes.
const (
	// ReasonInvalidValue is a value that breaks a validation rule. The field itself can be changed,
	// and the operator may apply the value if it is sent.
	ReasonInvalidValue Reason = "invalid-value"
	// ReasonImmutable is a change that only a new group or cluster can have.
	ReasonImmutable Reason = "immutable"
	// ReasonIgnored is a change that the operator ignores for this cluster or group.
	ReasonIgnored Reason = "ignored"
	// ReasonNotUpgradable is a new Kubernetes version for a group that the operator cannot upgrade.
	ReasonNotUpgradable Reason = "not-upgradable"
	// ReasonMultiVersionUpgrade is an upgrade of the control plane by several minor versions. If the
	// spec allows that, it is the reason of an [Update].
	ReasonMultiVersionUpgrade Reason = "multi-version-upgrade"
	// ReasonVersionSkew is an upgrade that leaves a group too many minor versions behind.
	ReasonVersionSkew Reason = "version-skew"
	// ReasonRejectedByAWS is a change that the operator sends and AWS rejects.
	ReasonRejectedByAWS Reason = "rejected-by-aws"
	// ReasonOperatorIssue is a change that triggers a known operator issue: it would panic, loop
	// indefinitely or drop part of the change.
	ReasonOperatorIssue Reason = "operator-issue"
)
