package eksconfig

import (
	"slices"
	"strings"
)

// The values of [Cluster.Allow]. Each one accepts a risk that is otherwise an error.
const (
	// AllowCapacityLoss accepts a plan that deletes groups, and creates groups whose desired_size
	// is unset with fewer nodes in total.
	AllowCapacityLoss = "capacity-loss"
	// AllowEndpointUnreachable accepts restricted public access sources with the private endpoint off.
	AllowEndpointUnreachable = "endpoint-unreachable"
	// AllowEndpointExposure accepts opening the endpoint implicitly, through an empty list of
	// sources or through the order of two updates.
	AllowEndpointExposure = "endpoint-exposure"
	// AllowTemplateVersionLoss accepts a write after which the operator may delete a launch
	// template version that a live group uses.
	AllowTemplateVersionLoss = "template-version-loss"
	// AllowClusterDestroy accepts a Terraform plan, given as input, that destroys or replaces the cluster.
	AllowClusterDestroy = "cluster-destroy"
	// AllowReplace accepts replacing a group under its own name, through a temporary group.
	AllowReplace = "replace"
	// AllowMultiVersionUpgrade accepts an upgrade over several minor versions, one at a time.
	AllowMultiVersionUpgrade = "multi-version-upgrade"
)

// AllowValues returns the valid values of [Cluster.Allow].
func AllowValues() []string {
	return []string{AllowCapacityLoss, AllowEndpointUnreachable, AllowEndpointExposure, AllowTemplateVersionLoss, AllowClusterDestroy, AllowReplace, AllowMultiVersionUpgrade}
}

// Allows reports whether Allow contains value, in any letter case. An unknown list allows nothing.
func (c *Cluster) Allows(value string) bool {
	return slices.ContainsFunc(c.Allow.value, func(allowed string) bool { return strings.EqualFold(allowed, value) })
}

// AddAllow appends the values that Allow lacks, without modifying a list that is shared.
func (c *Cluster) AddAllow(values ...string) {
	for _, value := range values {
		if !c.Allows(value) {
			c.Allow = Known(append(slices.Clip(c.Allow.value), value))
		}
	}
}
