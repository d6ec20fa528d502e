package cli

import (
	"cmp"
	"strings"

	"github.com/drover/drover/internal/markdown"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// isDisruptive reports whether a change replaces or deletes nodes, or cannot be reverted.
func isDisruptive(change plan.Change) bool {
	switch change.Action {
	case plan.Create, plan.Unsupported:
		return false
	case plan.Update:
		return change.Path == eksconfig.At("kubernetes_version")
	default:
		return true
	}
}

// formatMarkdownPlan lists the destructive changes of all clusters first, so that truncation cannot hide them behind details.
func formatMarkdownPlan(fleet fleetReport[planReport]) string {
	var comment markdown.Comment
	comment.Addf("## drover plan\n\n")
	if fleet.Diagnostics.HasErrors() {
		comment.Addf("**The plan failed.**\n")
	} else {
		comment.Addf("%s\n", formatFleetSummary(fleet.Clusters))
	}
	var rows []string
	for _, report := range fleet.Clusters {
		for _, change := range report.Changes {
			if action := string(change.Action); isDisruptive(change) {
				if change.Action == plan.Update {
					action = "upgrade"
				}
				rows = append(rows, markdown.TableRow(markdown.Code(report.Name), "**"+action+"**", markdown.Code(change.Path.String())))
			}
		}
	}
	if len(rows) > 0 {
		comment.Addf("\n### Destructive changes: %d\n\n%s", len(rows), markdown.TableHeader("Cluster", "Action", "Path"))
	}
	for _, row := range rows {
		comment.Addf("%s", row)
	}
	if len(fleet.Diagnostics) > 0 {
		comment.Addf("\n%s", markdown.CodeBlock(formatDiagnostics(fleet.Diagnostics)))
	}
	for _, withErrors := range []bool{true, false} {
		for _, report := range fleet.Clusters {
			if report.Diagnostics.HasErrors() == withErrors && (!report.IsClean() || len(report.Diagnostics) > 0) {
				addMarkdownCluster(&comment, report)
			}
		}
	}
	return comment.String()
}

func addMarkdownCluster(comment *markdown.Comment, report planReport) {
	heading := cmp.Or(markdown.Code(report.Name), "Cluster")
	if report.Diagnostics.HasErrors() {
		heading += ": errors"
	}
	comment.Addf("\n### %s\n", heading)
	if len(report.Diagnostics) > 0 {
		comment.Addf("\n%s", markdown.CodeBlock(formatDiagnostics(report.Diagnostics)))
	}
	if shouldPrintPlan(report.Plan, report.Diagnostics) {
		comment.Addf("\n%s", markdown.CodeBlock(report.Text(plan.TextOptions{})))
	}
}

func formatDiagnostics(diags eksconfig.Diagnostics) string {
	var text strings.Builder
	for _, d := range diags {
		text.WriteString(d.String() + "\n")
	}
	return text.String()
}
