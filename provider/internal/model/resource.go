// Package model is the resource as typed values, with its Terraform schema and its conversions to
// and from Terraform's values. All three are derived from the tags of eksconfig's structs.
package model

import (
	"time"

	"github.com/drover/drover/pkg/eksconfig"
)

// Names of the attributes that have their own conversion.
const (
	NodeGroups     = "node_groups"
	LaunchTemplate = "launch_template"
	timeouts       = "timeouts"
	allow          = "allow"
	replaces       = "replaces"
	// groupName is a key of node_groups, not an attribute.
	groupName = "name"
)

// Resource is a configuration, a plan or a state.
type Resource struct {
	Registration
	// Cluster has its groups in order of name. Its template versions are numbers, without data.
	Cluster eksconfig.Cluster
	// Inputs maps a group name to the launch template attributes that Rancher does not store.
	Inputs   map[string]TemplateInputs
	Timeouts eksconfig.Value[Timeouts]
	Guard
}

// Guard ties Terraform's second plan, during apply, to the plan that the user approved. The provider
// cannot see the first plan from the second, but Terraform rejects a known value that changes.
type Guard struct {
	StalePlanGuard eksconfig.Value[bool] `json:"stale_plan_guard" doc:"Unknown in a plan that deletes, rolls or replaces a node group, and null otherwise. If an apply fails with an inconsistent final plan for this attribute, it would have deleted, rolled or replaced a group that the plan did not name. Nothing was written: plan again."`
}

// Registration is the part of Rancher's cluster object outside the spec.
type Registration struct {
	ID             eksconfig.Value[string] `json:"id" doc:"The cluster's id in Rancher, such as c-abcde."`
	RancherName    eksconfig.Value[string] `json:"rancher_name" doc:"The cluster's name in Rancher: a DNS label that is unique on the server. Default: name in lower case, with _ replaced by -."`
	Description    eksconfig.Value[string] `json:"description" doc:"The cluster's description in Rancher."`
	FailureMessage eksconfig.Value[string] `json:"failure_message" doc:"Rancher's message while it reports a failure, and empty otherwise. The other attributes then contain the values in AWS."`
}

// isReadOnly reports whether a field of [Registration] cannot be configured.
func isReadOnly(field string) bool { return field == "id" || field == "failure_message" }

// TemplateInputs selects a launch template's version other than by number.
type TemplateInputs struct {
	Alias eksconfig.Value[string] `json:"version_alias" doc:"$Latest, $Default or $Created, instead of version. It is looked up in EC2 on each refresh."`
	Data  eksconfig.Value[string] `json:"data" secret:"true" doc:"The template's contents, instead of version: EC2's LaunchTemplateData as JSON. Apply creates the template or a version if no version matches it."`
}

// Timeouts is the timeouts block.
type Timeouts struct {
	Create eksconfig.Value[string] `json:"create" doc:"A duration such as 90m. Default: 1h."`
	Update eksconfig.Value[string] `json:"update" doc:"A duration such as 90m. Default: 2h."`
	Delete eksconfig.Value[string] `json:"delete" doc:"A duration such as 90m. Default: 1h."`
}

// GetCreate returns the create timeout.
func (t Timeouts) GetCreate() time.Duration { return parseDurationOr(t.Create, time.Hour) }

// GetUpdate returns the update timeout.
func (t Timeouts) GetUpdate() time.Duration { return parseDurationOr(t.Update, 2*time.Hour) }

// GetDelete returns the delete timeout.
func (t Timeouts) GetDelete() time.Duration { return parseDurationOr(t.Delete, time.Hour) }

func parseDurationOr(text eksconfig.Value[string], fallback time.Duration) time.Duration {
	if duration, err := time.ParseDuration(text.OrZero()); err == nil && duration > 0 {
		return duration
	}
	return fallback
}

// IndexGroups returns pointers to the cluster's groups, by name.
func IndexGroups(cluster *eksconfig.Cluster) map[string]*eksconfig.NodeGroup {
	groups := cluster.Groups()
	byName := make(map[string]*eksconfig.NodeGroup, len(groups))
	for i := range groups {
		byName[groups[i].Name.OrZero()] = &groups[i]
	}
	return byName
}
