// Package lifecycle plans, applies and refreshes the resource within Terraform's rules: a known
// planned value never changes, and planning opens no connection unless it replaces a group.
//
// Package translate computes the changes, and package apply writes them.
package lifecycle

import (
	"slices"
	"sync"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/model"
)

// Service manages the clusters of one Rancher server. It is safe for concurrent use.
type Service struct {
	Engine apply.Engine
	// By name in Rancher, refreshedClusters contains a [Private] and resumableClusters a [resumableCluster].
	refreshedClusters, resumableClusters sync.Map
	// createdIDs is the set of clusters that this process has created or resumed.
	createdIDs sync.Map
}

// Record is everything that Terraform stores for a cluster.
type Record struct {
	State   model.Resource
	Private Private
}

// Private is the resource's private state. Later releases read it, so its keys never change meaning.
type Private struct {
	// Report is Rancher's last response. Plans are computed against it.
	Report rancher.Report `json:"report"`
	// ResolvedVersions maps a group name to the resolution of its template inputs at the last refresh.
	ResolvedVersions map[string]ResolvedVersion `json:"pins,omitempty"`
	// ManagedGroupNames names the groups that an applied configuration has listed. On an imported cluster,
	// no other group is deleted.
	ManagedGroupNames []string `json:"listed,omitempty"`
	// ConfiguredEmpty lists the paths of the empty values in the last applied configuration.
	ConfiguredEmpty []string `json:"stated_empty,omitempty"`
	// CreateIncomplete is set by a failed create. An update, which follows tofu untaint, clears it.
	CreateIncomplete bool `json:"create_incomplete,omitempty"`
	// Unfinished is set while an apply has left work that only another apply finishes.
	Unfinished bool `json:"unfinished,omitempty"`
}

// ResolvedVersion is the version that a group's version_alias or data resolves to.
type ResolvedVersion struct {
	// Version is 0 if it does not exist yet, or the lookup failed.
	Version int64 `json:"version,omitempty"`
	// Code and Message describe a failed lookup.
	Code    eksconfig.Code `json:"code,omitempty"`
	Message string         `json:"problem,omitempty"`
}

func listGroupNames(cluster *eksconfig.Cluster) []string {
	names := make([]string, len(cluster.Groups()))
	for i := range names {
		names[i] = cluster.Groups()[i].Name.OrZero()
	}
	return names
}

func mergeNames(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func toSet(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
