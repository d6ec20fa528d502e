package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/drover/drover/internal/markdown"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/eksconfig"
)

var statusColumns = []string{"Cluster", "ID", "Region", "State", "Version", "Support", "Healthy groups", "Nodes", "Findings"}

// printStatus prints findings on standard output, because they are the result. Only an error in
// diags fails the command.
func (o output) printStatus(rows []*statusRow, diags eksconfig.Diagnostics) error {
	fleet := fleetReport[*statusRow]{Clusters: append([]*statusRow{}, rows...), Report: o.newReport(diags)}
	for _, row := range rows {
		row.Report = o.newReport(row.Diagnostics)
	}
	var text string
	switch {
	case o.isMarkdown():
		text = formatMarkdownStatus(fleet)
	case !o.isJSON() && !diags.HasErrors():
		text = formatTextStatus(rows)
	}
	return o.printReport(fleet, text, diags)
}

// listCells returns the row's unescaped text for statusColumns.
func (row *statusRow) listCells() []string {
	var codes []string
	for _, d := range row.Diagnostics {
		if !slices.Contains(codes, string(d.Code)) {
			codes = append(codes, string(d.Code))
		}
	}
	return []string{
		row.Name, row.ID, row.Region, row.State, row.KubernetesVersion, row.formatSupport(),
		fmt.Sprintf("%d/%d", row.HealthyGroupCount, row.GroupCount), strconv.Itoa(row.NodeCount), strings.Join(codes, ", "),
	}
}

func (row *statusRow) formatSupport() string {
	if row.SupportEnd == "" || row.Support == "ended" {
		return strings.TrimSpace(row.Support + " " + row.SupportEnd)
	}
	return row.Support + " to " + row.SupportEnd
}

func formatStatusSummary(rows []*statusRow) string {
	var errorCount, warningCount int
	for _, row := range rows {
		if row.Diagnostics.HasErrors() {
			errorCount++
		} else if len(row.Diagnostics) > 0 {
			warningCount++
		}
	}
	return fmt.Sprintf("Clusters: %d with errors, %d with warnings, %d with no finding.\n", errorCount, warningCount, len(rows)-errorCount-warningCount)
}

func formatTextStatus(rows []*statusRow) string {
	var text, findings strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ToUpper(strings.Join(statusColumns, "\t")))
	for _, row := range rows {
		cells := row.listCells()
		for i, cell := range cells {
			cells[i] = cmp.Or(terminal.Escape(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
		findings.WriteString(formatDiagnostics(labelDiagnostics(row.Name, row.Diagnostics)))
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	if findings.Len() > 0 {
		text.WriteString("\n" + findings.String())
	}
	return text.String() + "\n" + formatStatusSummary(rows)
}

// formatMarkdownStatus lists the clusters with errors first, and then those with warnings.
func formatMarkdownStatus(fleet fleetReport[*statusRow]) string {
	var comment markdown.Comment
	comment.Addf("## drover status\n\n")
	if len(fleet.Diagnostics) > 0 {
		comment.Addf("%s\n", markdown.CodeBlock(formatDiagnostics(fleet.Diagnostics)))
	}
	if fleet.Diagnostics.HasErrors() {
		return comment.String()
	}
	getRank := func(row *statusRow) int {
		if row.Diagnostics.HasErrors() {
			return 2
		}
		return min(len(row.Diagnostics), 1)
	}
	rows := slices.SortedStableFunc(slices.Values(fleet.Clusters), func(a, b *statusRow) int { return getRank(b) - getRank(a) })
	comment.Addf("%s\n%s", formatStatusSummary(rows), markdown.TableHeader(statusColumns...))
	for _, row := range rows {
		cells := row.listCells()
		for i, cell := range cells {
			cells[i] = markdown.Code(cell)
		}
		comment.Addf("%s", markdown.TableRow(cells...))
	}
	for _, row := range rows {
		if len(row.Diagnostics) > 0 {
			comment.Addf("\n### %s\n\n%s", markdown.Code(row.Name), markdown.CodeBlock(formatDiagnostics(row.Diagnostics)))
		}
	}
	return comment.String()
}
