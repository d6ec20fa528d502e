package cli

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// planFleet returns the plan of each spec, or none if the result has an error.
func (in *input) planFleet(specs []*document.Document) ([]*planReport, eksconfig.Diagnostics) {
	shared, diags := in.readSharedInputs()
	if diags.HasErrors() {
		return nil, diags
	}
	var engine *apply.Engine
	if in.live == "" && !in.offline && in.rancher.isConfigured() {
		var err error
		if engine, err = in.rancher.newEngine(); err != nil {
			return nil, append(diags, diagnoseRancherError(err)...)
		}
	} else if in.live == "" {
		in.cmd.PrintErrln("note: planning every cluster as new: for existing ones, use Rancher or pass --live")
	}
	members, more := in.matchFleet(specs, shared, engine)
	if diags = append(diags, more...); diags.HasErrors() {
		return nil, diags
	}
	reports := make([]*planReport, len(members))
	runParallel(members, maxParallelReads, func(i int, member *fleetMember) {
		reports[i] = in.planJob(member.job, member.diags)
		reports[i].Name = member.getName()
	})
	return reports, diags
}

// printFleetPlan prints the plans in any format, and returns an exitError if there is an error.
func (o output) printFleetPlan(reports []*planReport, general eksconfig.Diagnostics) error {
	fleet, all := fleetReport[planReport]{Clusters: []planReport{}, Report: o.newReport(general)}, slices.Clone(general)
	for _, report := range reports {
		all = append(all, labelDiagnostics(report.Name, report.Diagnostics)...)
		withHints := *report
		withHints.Report = o.newReport(report.Diagnostics)
		fleet.Clusters = append(fleet.Clusters, withHints)
	}
	switch {
	case o.isMarkdown():
		return o.printReport(nil, formatMarkdownPlan(fleet), all)
	case o.isJSON() || general.HasErrors():
		return o.printReport(fleet, "", all)
	}
	for _, report := range reports {
		if err := o.printMemberPlan(report); err != nil {
			return err
		}
	}
	return o.printReport(nil, formatFleetSummary(fleet.Clusters)+"\n", all)
}

// printMemberPlan prints the plan of one cluster among several, unless it is empty.
func (o output) printMemberPlan(report *planReport) error {
	if report.IsClean() || !shouldPrintPlan(report.Plan, report.Diagnostics) {
		return nil
	}
	if err := o.printPreview(fmt.Sprintf("== %v ==\n", report.Cluster)); err != nil {
		return err
	}
	if err := o.printPlanText(report.Plan, report.Diagnostics, ""); err != nil {
		return err
	}
	return o.printPreview("\n")
}

func hasWrites(p plan.Plan) bool { return len(p.Changes)+len(p.Steps) > 0 }

func formatFleetSummary(reports []planReport) string {
	var newCount, changedCount, unchangedCount, errorCount int
	for _, report := range reports {
		switch {
		case report.Diagnostics.HasErrors():
			errorCount++
		case report.Cluster != nil && report.Cluster.IsNew:
			newCount++
		case hasWrites(report.Plan):
			changedCount++
		default:
			unchangedCount++
		}
	}
	return fmt.Sprintf("Clusters: %d new, %d to change, %d unchanged, %d with errors.", newCount, changedCount, unchangedCount, errorCount)
}
