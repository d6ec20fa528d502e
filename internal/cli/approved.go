package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
)

// planReport is the JSON of plan and apply, and the input of --approved.
type planReport struct {
	// Name is set for one cluster among several.
	Name string `json:"name,omitempty"`
	// Cluster is nil unless the input is a spec.
	Cluster *clusterIdentity `json:"cluster,omitempty"`
	job.PlanReport
}

// clusterIdentity binds a plan to its cluster.
type clusterIdentity struct {
	Name   string `json:"name"`
	Region string `json:"region"`
	// ID is "" for a cluster that Rancher does not have, or whose live file has no id.
	ID string `json:"id,omitempty"`
	// RancherURL is "" if the plan was made without Rancher.
	RancherURL string `json:"rancher_url,omitempty"`
	// SpecSHA256 covers what a plan cannot show: launch template data that has no version yet, and
	// the changes of an import.
	SpecSHA256 string `json:"spec_sha256,omitempty"`
	IsImported bool   `json:"imported,omitempty"`
	// IsNew is set if the plan was made with no live cluster.
	IsNew bool `json:"new,omitempty"`
}

func newClusterIdentity(clusterJob job.Job) *clusterIdentity {
	request := clusterJob.Request()
	identity := &clusterIdentity{
		Name: request.Config.Name.OrZero(), Region: launchtemplate.Region(request), RancherURL: clusterJob.RancherURL, IsNew: request.Live == nil,
	}
	if live := clusterJob.Live; live != nil && live.RancherName != "" {
		identity.ID = live.Name
	}
	text, _ := json.Marshal(clusterJob.Document.Config) // A spec that was read without error has no unknown value.
	identity.SpecSHA256, identity.IsImported = fmt.Sprintf("%x", sha256.Sum256(text)), request.Imported().OrZero()
	return identity
}

func (c *clusterIdentity) isImport() bool { return c.IsNew && c.IsImported }

func (c *clusterIdentity) String() string {
	if c.ID == "" {
		return fmt.Sprintf("cluster %q in %s", c.Name, c.Region)
	}
	return fmt.Sprintf("cluster %q (%s) in %s", c.Name, c.ID, c.Region)
}

// checkMatches rejects an approved plan that is for another cluster. The plan of a new cluster has
// no id, so that it can resume an interrupted creation.
func (c *clusterIdentity) checkMatches(actual *clusterIdentity) (diags eksconfig.Diagnostics) {
	switch {
	case c.Name != actual.Name || c.Region != actual.Region || c.ID != "" && c.ID != actual.ID:
		diags.Errorf(apply.CodeStalePlan, eksconfig.Path{}, "the approved plan is for %v, but the spec is for %v", c, actual)
	case c.RancherURL != "" && c.RancherURL != actual.RancherURL:
		diags.Errorf(apply.CodeStalePlan, eksconfig.Path{}, "the approved plan is for the Rancher server %q, not %q", c.RancherURL, actual.RancherURL)
	case c.SpecSHA256 != actual.SpecSHA256:
		diags.Errorf(apply.CodeStalePlan, eksconfig.Path{}, "the spec has changed since the plan was approved: plan again")
	}
	return diags
}

// approvedPlans is the content of --approved. Each plan has a Cluster.
type approvedPlans []planReport

// find returns the plan for a cluster, or nil with an error.
func (plans approvedPlans) find(actual *clusterIdentity) (_ *planReport, diags eksconfig.Diagnostics) {
	diags.Errorf(apply.CodeStalePlan, eksconfig.Path{}, "the approved plan does not include %v: plan again", actual)
	for i, approved := range plans {
		if len(plans) == 1 || approved.Cluster.Name == actual.Name {
			if diags = approved.Cluster.checkMatches(actual); !diags.HasErrors() {
				return &plans[i], nil
			}
		}
	}
	return nil, diags
}

// readApprovedPlans returns nil with an error unless path contains successful plans of specs.
func readApprovedPlans(cmd *cobra.Command, path string) (approvedPlans, eksconfig.Diagnostics) {
	text, name, err := document.ReadFile(path, cmd.InOrStdin())
	if err != nil {
		return nil, tree.Diagnose(err, name)
	}
	const expected = "expected the output of drover plan -o json for specs"
	var file struct {
		planReport
		Clusters approvedPlans `json:"clusters"`
	}
	if err = json.Unmarshal(text, &file); len(file.Clusters) == 0 {
		file.Clusters = approvedPlans{file.planReport}
	}
	switch position := (tree.Position{File: name}); {
	case err != nil:
		err = position.Errorf(eksconfig.CodeSyntax, "%s: %v", expected, err)
	case file.Diagnostics.HasErrors() || slices.ContainsFunc(file.Clusters, func(p planReport) bool { return p.Diagnostics.HasErrors() }):
		err = position.Errorf(eksconfig.CodeInvalid, "the approved plan has errors: fix them, and plan again")
	case slices.ContainsFunc(file.Clusters, func(p planReport) bool { return p.Cluster == nil || p.Changes == nil }):
		err = position.Errorf(eksconfig.CodeRequired, "%s, with the keys cluster and changes", expected)
	default:
		return file.Clusters, nil
	}
	return nil, tree.Diagnose(err, name)
}

// rejectDisruptions returns an error for each roll, upgrade or deletion. The reviewer of an import
// could not have seen one.
func rejectDisruptions(current plan.Plan) (diags eksconfig.Diagnostics) {
	for _, change := range current.Changes {
		if isDisruptive(change) {
			diags.Errorf(apply.CodeStalePlan, change.Path, "the approved plan of the import could not show this %s, so nothing was changed in AWS: plan again, now that the cluster is registered", change.Action)
		}
	}
	return diags
}
