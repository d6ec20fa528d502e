package eksconfig

// The codes of the rules that need only the spec and the live cluster. The comments are the
// reference in docs/diagnostics.md.
const (
	// A field that has no default is missing or empty.
	CodeRequired Code = "required"
	// A value has a format that AWS or the operator rejects.
	CodeInvalid Code = "invalid"
	// A value has the wrong type, such as a list instead of a string.
	CodeWrongType Code = "wrong-type"
	// A number, a length or a count is outside AWS's limits.
	CodeOutOfRange Code = "out-of-range"
	// A name, key or list element appears twice.
	CodeDuplicate Code = "duplicate"
	// Two fields contradict each other.
	CodeConflict Code = "conflict"
	// A key that the spec does not have, most often a misspelling.
	CodeUnknownKey Code = "unknown-key"
	// A setting that EKS has but the operator's spec cannot express.
	CodeInexpressible Code = "inexpressible"
	// A value that this release's AWS SDK does not list. It may be new or misspelled.
	CodeUnrecognized Code = "unrecognized"
	// A label or tag uses a prefix that AWS or Kubernetes reserves.
	CodeReserved Code = "reserved"
	// The sizes are not in the order min_size, desired_size, max_size.
	CodeSizeOrder Code = "size-order"
	// The cluster would have no node for Rancher's agent.
	CodeNoNodes Code = "no-nodes"
	// A count exceeds a default AWS quota, which an account can raise.
	CodeQuota Code = "quota"
	// A group's version is ahead of the control plane's, or more than three minor versions behind.
	CodeVersionSkew Code = "version-skew"
	// The group's AMI, or the cluster's IP family, does not support an instance type.
	CodeArchitecture Code = "architecture"
	// The operator, EKS, cloud-init or nodeadm rejects or discards user data.
	CodeUserData Code = "user-data"
	// A custom AMI has no user data, so its nodes may never join.
	CodeNoBootstrap Code = "no-bootstrap"
	// A rule for creating a cluster or group. It is a warning where the cluster may exist already.
	CodeCreateOnly Code = "create-only"
	// The field has no effect on this cluster or group.
	CodeNoEffect Code = "no-effect"
	// The cluster's live state is needed to do this safely.
	CodeLiveNeeded Code = "live-needed"
	// The change opens the public API endpoint to more addresses.
	CodeEndpointOpened Code = "endpoint-opened"
	// The public endpoint admits only some addresses and the private endpoint is off, so nodes may be unable to connect.
	CodeEndpointUnreachable Code = "endpoint-unreachable"
	// A group may run Amazon Linux 2, which has no AMI for the requested Kubernetes version.
	CodeAMIUnavailable Code = "ami-unavailable"
	// A value that is not computed yet cannot be written.
	CodeUnknownValue Code = "unknown-value"
	// A launch template's id, name or numeric version could not be computed.
	CodeUnresolved Code = "template-unresolved"
	// The AWS SDK's configuration cannot be loaded, or has no region.
	CodeAWSConfig Code = "aws-config"
	// The cluster autoscaler lacks the tags that it needs to scale a group with taints from zero.
	CodeAutoscalerTags Code = "autoscaler-tags"
	// A change requires a confirmation, and got none.
	CodeNotConfirmed Code = "not-confirmed"
)
