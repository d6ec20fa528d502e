package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/amirelease"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/status"
)

// statusRow is the status of one cluster. Its diagnostics are the findings.
type statusRow struct {
	// Name is the name in EKS.
	Name   string `json:"name"`
	ID     string `json:"id,omitempty"`
	Region string `json:"region"`
	State  string `json:"state"`
	status.Summary
	job.Report

	// release selects what --aws checks.
	release amirelease.Cluster
}

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [PATH...]",
		Short: "Show the state of every EKS cluster, and what needs attention",
		Long: `Show the state of every EKS cluster in Rancher, and what needs attention: failures, unhealthy groups,
version support and skew, Amazon Linux 2, and open endpoints. With a PATH, which is a spec or a directory
of specs, it also reports drift and clusters that have no spec. Nothing is written.` + rancherHelp,
	}
	in, out := newInput(cmd), addOutput(cmd, "text", "json", "markdown")
	in.rancher, in.source = addRancherFlags(cmd), addSource(cmd)
	cmd.Flags().Lookup("aws").Usage = "also report AMI releases that are behind, and look up launch templates in EC2"
	cmd.Flags().StringVar(&in.live, "live", "", "read the clusters from `FILE`, a saved listing of /v3/clusters, instead of from Rancher")
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit 3 if there is a finding")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		rows, diags := in.readStatus(paths)
		if err := out.printStatus(rows, diags); err != nil {
			return err
		}
		if *detailed && slices.ContainsFunc(rows, func(row *statusRow) bool { return len(row.Diagnostics) > 0 }) {
			return exitError(exitChanges)
		}
		return nil
	}
	return cmd
}

// readStatus returns the rows sorted by name, or none if the result has an error.
func (in *input) readStatus(paths []string) ([]*statusRow, eksconfig.Diagnostics) {
	specs, _, diags := in.readDocuments(paths)
	shared, more := in.readSharedInputs()
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	rows, engine, more := in.listStatusRows(shared)
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	if len(paths) > 0 {
		members, more := in.matchFleet(specs, shared, engine)
		if diags = append(diags, more...); diags.HasErrors() {
			return nil, diags
		}
		rows = in.addDrift(rows, members)
	}
	if in.source.aws {
		in.addAMIReleases(rows)
	}
	slices.SortStableFunc(rows, func(a, b *statusRow) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Region, b.Region)) })
	return rows, diags
}

// listStatusRows also returns an engine that finds the same clusters with no further listing, or nil with --live.
func (in *input) listStatusRows(shared sharedInputs) (rows []*statusRow, engine *apply.Engine, diags eksconfig.Diagnostics) {
	if in.live != "" {
		for _, live := range shared.liveClusters {
			if more := live.RequireServer(); more.HasErrors() {
				return nil, nil, more
			}
			row := in.newStatusRow(live.Server, &rancher.Cluster{})
			row.Name, row.Diagnostics = live.Label(), live.Locate(row.Diagnostics)
			rows = append(rows, row)
		}
		return rows, nil, nil
	}
	rancherClient, err := in.rancher.newClient()
	if err != nil {
		return nil, nil, diagnoseRancherError(err)
	}
	engine = withListCache(&apply.Engine{Rancher: rancherClient})
	clusters, err := engine.Rancher.List(in.cmd.Context(), "")
	if err != nil {
		return nil, nil, diagnoseRancherError(err)
	}
	for _, cluster := range clusters {
		rows = append(rows, in.newStatusRow(toServerObject(cluster), cluster))
	}
	return rows, engine, nil
}

// newStatusRow reads from cluster what a server object lacks. It is empty for a saved listing.
func (in *input) newStatusRow(server *document.ServerObject, cluster *rancher.Cluster) *statusRow {
	live := flatten.Live(&server.Server)
	row := &statusRow{Name: server.Spec.DisplayName, ID: server.Name, Region: server.Spec.Region}
	row.release = amirelease.Cluster{Name: row.Name, Region: row.Region, Endpoint: cluster.APIEndpoint}
	if live.Upstream != nil {
		for _, group := range live.Upstream.Groups() {
			row.release.Groups = append(row.release.Groups, group.Name.OrZero())
		}
	}
	var findings eksconfig.Diagnostics
	row.Summary, findings = status.Check(live, time.Now().UTC().Format(time.DateOnly))
	switch unreachable := cluster.UnreachableMessage(); {
	case cluster.Removed != "":
		row.State = "deleting"
	case live.Failure != "":
		row.State = "failed"
		row.Diagnostics.Errorf(apply.CodeRancherFailed, eksconfig.Path{}, "Rancher reports: %s", live.Failure)
	case live.SyncError != "":
		row.State = "unhealthy"
	case unreachable != "":
		row.State = "unreachable"
		row.Diagnostics.Warnf(apply.CodeClusterUnreachable, eksconfig.Path{}, "Rancher reports: %s", unreachable)
	case live.Upstream == nil && server.Phase != "active":
		row.State = "provisioning"
	case live.Updating:
		row.State = "updating"
	default:
		row.State = "active"
	}
	if !in.source.aws {
		findings = append(findings, status.InferAmazonLinux2(live)...)
	}
	row.Diagnostics = append(row.Diagnostics, findings...)
	return row
}

// addDrift compares each spec with its cluster. A spec that has no cluster gets a row of its own.
func (in *input) addDrift(rows []*statusRow, members []*fleetMember) []*statusRow {
	rowsByKey, hasSpec := map[clusterKey]*statusRow{}, map[*statusRow]bool{}
	for _, row := range rows {
		rowsByKey[clusterKey{name: row.release.Name, region: row.Region, id: row.ID}] = row
	}
	for _, member := range members {
		var row *statusRow
		if live := member.job.Live; live != nil {
			row = rowsByKey[clusterKey{name: live.Spec.DisplayName, region: live.Spec.Region, id: live.Name}]
		} else {
			row = &statusRow{Name: member.getName(), Region: member.job.Document.Config.Region.OrZero(), State: "absent"}
			rows = append(rows, row)
		}
		hasSpec[row] = true
		row.Diagnostics = append(row.Diagnostics, in.findDrift(member)...)
	}
	for _, row := range rows {
		if !hasSpec[row] && row.State != "deleting" {
			row.Diagnostics.Warnf(status.CodeNoSpec, eksconfig.Path{}, "no spec describes the cluster: drover get prints one")
		}
	}
	return rows
}

// findDrift returns the spec's errors, and a warning for each field that differs.
func (in *input) findDrift(member *fleetMember) (diags eksconfig.Diagnostics) {
	if member.diags.HasErrors() {
		return member.diags
	}
	if member.job.Live == nil {
		diags.Warnf(status.CodeDrift, eksconfig.Path{}, "the cluster of this spec does not exist")
		return member.job.Document.Report(diags)
	}
	report := member.job.Plan(in.cmd.Context())
	for _, change := range report.Changes {
		diags.Warnf(status.CodeDrift, change.Path, "the cluster differs from its spec, whose plan has the action %s", change.Action)
	}
	return append(member.job.Document.Locate(diags), slices.DeleteFunc(report.Diagnostics, func(d eksconfig.Diagnostic) bool { return d.Severity != eksconfig.Error })...)
}

func (in *input) addAMIReleases(rows []*statusRow) {
	cfg, _ := loadAWS(in.cmd.Context(), eksconfig.DefaultRegion) // readSharedInputs has reported an error.
	checker := &amirelease.Checker{Config: cfg}
	runParallel(rows, maxParallelReads, func(_ int, row *statusRow) {
		if len(row.release.Groups) > 0 {
			row.Diagnostics = append(row.Diagnostics, checker.Check(in.cmd.Context(), row.release)...)
		}
	})
}
