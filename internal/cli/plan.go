package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Show the changes that a spec makes to a cluster",
		Long: `Show what the operator will create, update in place, roll and delete for a spec, and which changes
it would ignore or AWS would reject. PATH is a file, a directory of specs, a Terraform module,
or -. Nothing is written.` + lookupHelp,
		Args: cobra.MinimumNArgs(1),
	}
	in, out := addSpecInput(cmd), addOutput(cmd, "text", "json", "markdown")
	in.addRancherLookup()
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit 3 if there are changes, or Rancher reports a failed edit or an unhealthy node group")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		reports, err := in.runPlan(paths, out)
		if err == nil && *detailed && slices.ContainsFunc(reports, func(report *planReport) bool { return !report.IsClean() }) {
			return exitError(exitChanges)
		}
		return err
	}
	return cmd
}

// runPlan prints the plans of paths, and returns them.
func (in *input) runPlan(paths []string, out output) ([]*planReport, error) {
	documents, isFleet, diags := in.readDocuments(paths)
	if isFleet {
		if diags.HasErrors() {
			return nil, out.printFleetPlan(nil, diags)
		}
		reports, more := in.planFleet(documents)
		return reports, out.printFleetPlan(reports, append(diags, more...))
	}
	clusterJob, diags := in.readLiveJob(documents, diags)
	reports := []*planReport{in.planJob(clusterJob, diags)}
	if !out.isMarkdown() {
		return reports, out.printPlanReport(*reports[0], "")
	}
	if clusterJob.Document != nil {
		reports[0].Name = clusterJob.Document.Label()
	}
	return reports, out.printFleetPlan(reports, nil)
}

// planJob returns a report that starts with diags. It has no plan if diags has an error.
func (in *input) planJob(clusterJob job.Job, diags eksconfig.Diagnostics) *planReport {
	report := &planReport{PlanReport: job.NewEmptyPlanReport()}
	if !diags.HasErrors() {
		report.PlanReport = clusterJob.Plan(in.cmd.Context())
		if job.IsSpec(clusterJob.Document) {
			report.Cluster = newClusterIdentity(clusterJob)
			diags = append(diags, clusterJob.Document.Locate(checkCredentialChange(report.Cluster, report.Plan))...)
			if in.source.aws {
				diags = append(diags, clusterJob.Document.Locate(checkPoolRoles(in.cmd.Context(), report.Cluster, report.Plan))...)
			}
		}
	}
	report.Diagnostics = append(diags, report.Diagnostics...)
	return report
}

// printPlan prints a plan and its diagnostics. subject heads the changes that belong to no node group.
func (o output) printPlan(report job.PlanReport, subject string) error {
	return o.printPlanReport(planReport{PlanReport: report}, subject)
}

func (o output) printPlanReport(report planReport, subject string) error {
	diags := report.Diagnostics
	if !o.isJSON() {
		if err := o.printPlanText(report.Plan, diags, subject); err != nil {
			return err
		}
	}
	report.Report = o.newReport(diags)
	return o.printReport(report, "", diags)
}

// shouldPrintPlan is false for a plan that has errors, unless it has an unsupported change or a risk to accept.
func shouldPrintPlan(p plan.Plan, diags eksconfig.Diagnostics) bool {
	hasUnsupported := slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Action == plan.Unsupported })
	hasRisk := slices.ContainsFunc(diags, func(d eksconfig.Diagnostic) bool { return d.Allow != "" })
	return !diags.HasErrors() || hasUnsupported || hasRisk && len(p.Changes) > 0
}

func (o output) printPlanText(p plan.Plan, diags eksconfig.Diagnostics, subject string) error {
	if !shouldPrintPlan(p, diags) {
		return nil
	}
	o.isEscaped = o.useColor() && !o.isJSON()
	return o.printPreview(p.Text(plan.TextOptions{Subject: terminal.Escape(subject), Color: o.isEscaped}))
}
