package eksconfig

import "github.com/drover/drover/internal/operatormodel"

// TemplateKind is the kind of launch template that a group uses, which determines the effect of an edit.
type TemplateKind uint8

const (
	// ManagedTemplate is the template that the operator creates, and adds a version to when a field changes.
	ManagedTemplate TemplateKind = iota
	// CustomTemplate is a template that the spec names.
	CustomTemplate
	// NoTemplate is a group that was created outside Rancher without a template.
	NoTemplate
)

// Live is a cluster as a server reports it. Build it with flatten.Live, from a fresh read.
type Live struct {
	// Requested is Rancher's spec: the desired state.
	Requested Cluster
	// Upstream is what Rancher last read from AWS, or nil if it has not.
	Upstream *Cluster
	// Current is Requested with its nulls filled from Upstream, and with the groups that only
	// Upstream lists. Desired sizes are Upstream's, because autoscalers change them.
	Current Cluster
	// Groups has each group of Current by name.
	Groups map[string]LiveGroup
	// Failure is the operator's message while it fails to apply Requested, and "" otherwise.
	Failure string
	// SyncError is the message of Rancher's last refresh, if that failed or found an unhealthy
	// group. It is not caused by an edit, so there is nothing to undo.
	SyncError string
	// RefreshFailed is set when the last refresh failed entirely, so that Upstream is from an earlier one.
	RefreshFailed bool
	// Updating is set while the operator is still applying an earlier write.
	Updating bool
}

// LiveGroup is one group of a live cluster.
type LiveGroup struct {
	// Current is the group in [Live.Current].
	Current *NodeGroup
	// Upstream is the group in [Live.Upstream], or nil.
	Upstream *NodeGroup
	Template TemplateKind
	// Pending is set when Rancher's spec has the group but AWS is not known to have it yet.
	Pending bool
	// Unconfirmed is set when there is no upstream spec, and the operator is updating or failing
	// with no record of having created the group. It may or may not exist.
	Unconfirmed bool
	// TemplateUnread is set when Rancher has not read the contents of the group's managed launch
	// template. The template fields of Upstream are then copied from Rancher's spec.
	TemplateUnread bool
	// HealthIssue is this group's line of [Live.SyncError], or else the issue in Details, or "".
	HealthIssue string
	// Details is nil unless the group was read directly from EKS.
	Details *GroupDetails
}

// GroupDetails is what EKS reports about a group and Rancher does not. The provider stores it, so
// its keys never change.
type GroupDetails struct {
	// AMIType is EKS's name, such as AL2023_x86_64_STANDARD, or CUSTOM.
	AMIType string `json:"amiType,omitempty"`
	Release string `json:"release,omitempty"`
	// InstanceTypes is empty if only the launch template has the type.
	InstanceTypes []string `json:"instanceTypes,omitempty"`
	// Taints are those that were set through the EKS API, not in user data.
	Taints []Taint `json:"taints,omitempty"`
	// Status is EKS's, such as ACTIVE or CREATE_FAILED.
	Status      string `json:"status,omitempty"`
	HealthIssue string `json:"healthIssue,omitempty"`
}

// IsCreateFailed reports whether EKS is known to have failed the group's creation, which the
// operator never retries.
func (g LiveGroup) IsCreateFailed() bool {
	return g.Details != nil && g.Details.Status == "CREATE_FAILED"
}

// Baseline returns the cluster that changes are measured against: upstream while Rancher reports a
// failure, so that a failed edit can be undone, and Current otherwise.
func (l *Live) Baseline() *Cluster {
	if l.Failure != "" && l.Upstream != nil {
		return l.Upstream
	}
	return &l.Current
}

// BaselineGroup returns the group of [Live.Baseline] that has this name, or nil if the name is
// new. A nil Live has no groups.
func (l *Live) BaselineGroup(name string) *NodeGroup {
	if l == nil {
		return nil
	}
	group := l.Groups[name]
	if l.Failure != "" && (group.Upstream != nil || group.Pending) {
		return group.Upstream
	}
	return group.Current
}

// CausesEndpointUpdateLoop reports whether sending these public access sources would make the
// operator update the endpoint indefinitely and do nothing else.
func (l *Live) CausesEndpointUpdateLoop(sources Value[[]string]) bool {
	return l.Upstream != nil && sources.IsKnown() && operatormodel.CausesEndpointUpdateLoop(sources.value, l.Requested.IsIPv6(), l.Upstream.IsIPv6())
}

// IsUpgradable reports whether the operator can change the group's Kubernetes version. It
// ignores the version without the managed template, and EKS rejects one together with a custom AMI.
func (g LiveGroup) IsUpgradable() bool {
	return g.Template == ManagedTemplate && g.Current.ImageID.value == "" && (g.Upstream == nil || g.Upstream.ImageID.value == "")
}

// Unchanged returns the group to send so that the operator does not change it. It shares lists and
// maps with the live cluster.
func (g LiveGroup) Unchanged() NodeGroup {
	group := *g.Current
	// EKS creates a group with all three sizes or none, and the operator needs the version to match.
	if g.Pending {
		return group
	}
	// The live size can be five minutes old, and the operator would enforce it.
	if !g.Unconfirmed {
		group.DesiredSize.SetUnset()
	}
	if !g.IsUpgradable() {
		group.Version.SetUnset()
	}
	return group
}
