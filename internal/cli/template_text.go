package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

// formatTable aligns rows. It escapes each cell first, so that a tab or newline cannot add a column or
// row.
func formatTable(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(terminal.Escape(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
	return b.String()
}

func formatDifferences(differences []launchtemplate.Difference) string {
	var b strings.Builder
	for _, d := range differences {
		fmt.Fprintf(&b, "  %s\n", terminal.Escape(d.String()))
	}
	return b.String()
}

func formatOutcome(o ec2source.Outcome) string {
	switch o.Action {
	case ec2source.CreatedTemplate:
		return fmt.Sprintf("created %s (%s) with version %d", o.Name, o.ID, o.Version)
	case ec2source.CreatedVersion:
		return fmt.Sprintf("created version %d of %s (%s)", o.Version, o.Name, o.ID)
	}
	return fmt.Sprintf("version %d of %s (%s) already matches the data", o.Version, o.Name, o.ID)
}

// formatVersionRanges formats ascending numbers as "version 7" or "5 versions (1-3, 7, 9)".
func formatVersionRanges(numbers []int64) string {
	if len(numbers) == 1 {
		return fmt.Sprintf("version %d", numbers[0])
	}
	var runs []string
	for first, last := 0, 0; last < len(numbers); last++ {
		if last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			continue
		}
		run := fmt.Sprint(numbers[first])
		if last > first {
			run += fmt.Sprint("-", numbers[last])
		}
		runs, first = append(runs, run), last+1
	}
	return fmt.Sprintf("%d versions (%s)", len(numbers), strings.Join(runs, ", "))
}
