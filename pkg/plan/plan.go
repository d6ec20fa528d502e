// Package plan predicts what Rancher's eks-operator does with a change, and splits the change into
// steps that can be written without losing capacity.
//
// It does not validate the spec or look up launch templates: package translate does both.
//
// Upstream is the state that Rancher last read from AWS. The write-back is Rancher copying upstream
// into its spec after a refresh. The baseline is what changes are measured against. The sent cluster
// is the spec after package expand has completed it. A roll replaces every node of a group.
package plan

import "github.com/drover/drover/pkg/eksconfig"

// Action is what a change does.
type Action string

const (
	// Create adds a node group, or the cluster.
	Create Action = "create"
	// Update changes something in place. No node is replaced.
	Update Action = "update"
	// Roll replaces every node of the group.
	Roll Action = "roll"
	// Replace deletes the group and creates it again, while a temporary group runs its workloads.
	Replace Action = "replace"
	// Delete removes a node group and its nodes.
	Delete Action = "delete"
	// Unsupported is a change that cannot be written. Its [Reason] is why, and an error at the same
	// path has the fix.
	Unsupported Action = "unsupported"
)

// Change is one changed field, or one added or removed group.
type Change struct {
	Path   eksconfig.Path `json:"path"`
	Action Action         `json:"action"`
	Reason Reason         `json:"reason,omitempty"`
	// From and To are JSON-encodable values, or nil. User data is shown as its size and hash.
	From any `json:"from"`
	To   any `json:"to"`
	// Unknown is set, and To is nil, if the new value is not computed yet. It may equal the old one.
	Unknown bool `json:"unknown,omitempty"`
	// Settings is what differs between two launch template versions, if both were read.
	Settings []Setting `json:"settings,omitempty"`
}

// Setting is one changed value of a launch template's data.
type Setting struct {
	// Name is a path within the data, such as MetadataOptions.HttpTokens.
	Name string `json:"name"`
	From any    `json:"from"`
	To   any    `json:"to"`
}

// Plan is what a request changes. It decodes from its own JSON, without [Step.Spec].
type Plan struct {
	// Changes has the cluster's own fields, then the groups as listed, then the deleted groups.
	Changes []Change `json:"changes"`
	// Steps is empty if there is nothing to write, or the plan has an error.
	Steps []Step `json:"steps,omitempty"`
	// Capacity is set if the steps replace a group, or upgrade over several minor versions.
	Capacity *Capacity `json:"capacity,omitempty"`
	// Withdrawn names the groups that a failing edit added and this plan omits. AWS is not known to
	// have them, but the write deletes them if it does.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// Failure is [eksconfig.Live.Failure].
	Failure string `json:"failure,omitempty"`
	// SyncError is [eksconfig.Live.SyncError].
	SyncError string `json:"sync_error,omitempty"`
}

// Capacity is the size of the cluster during a plan's steps. Node counts are sums of desired sizes:
// they omit the nodes that EKS adds during a roll.
type Capacity struct {
	// NodeCount is the number of nodes before the first step.
	NodeCount int64 `json:"node_count"`
	// PeakExtraNodes is how many more the largest step has.
	PeakExtraNodes int64 `json:"peak_extra_nodes"`
	PeakGroupCount int   `json:"peak_group_count"`
}

// IsClean reports whether there is nothing to write and Rancher reports no problem.
func (p Plan) IsClean() bool {
	return len(p.Changes) == 0 && len(p.Steps) == 0 && p.Failure == "" && p.SyncError == ""
}
