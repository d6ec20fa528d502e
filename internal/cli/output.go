package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// choice is a flag with an enumerated value.
type choice struct {
	value   string
	allowed []string
}

// addChoice adds a flag whose default is the first allowed value.
func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(c, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("expected one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// output prints a command's results and diagnostics in the format that -o selects.
type output struct {
	cmd    *cobra.Command
	format *choice
	// isEscaped is set for text that its renderer has escaped, and that may contain ANSI colors.
	isEscaped bool
}

func addOutput(cmd *cobra.Command, formats ...string) output {
	return output{cmd: cmd, format: addChoice(cmd, "output", "o", "output format", formats...)}
}

func (o output) isJSON() bool { return o.format.value == "json" }

func (o output) isMarkdown() bool { return o.format.value == "markdown" }

// printResult prints value as JSON or YAML, with any warnings on standard error. If there is an error
// it prints only the diagnostics.
func (o output) printResult(value any, diags eksconfig.Diagnostics) error {
	if diags.HasErrors() {
		return o.fail(diags)
	}
	o.printDiagnostics(diags)
	if o.isJSON() {
		return o.write(func(w io.Writer) error { return tree.WriteJSON(w, value) })
	}
	return o.write(func(w io.Writer) error { return tree.WriteYAML(w, value) })
}

// newReport returns diags with their hints, for a value that is passed to printReport.
func (o output) newReport(diags eksconfig.Diagnostics) job.Report {
	return job.NewReport(addHints(o.cmd, diags))
}

// printReport prints value, which contains diags, in JSON format. In other formats it prints text,
// and diags on standard error. It returns an exitError if diags has an error.
func (o output) printReport(value any, text string, diags eksconfig.Diagnostics) error {
	err := o.write(func(w io.Writer) error {
		if o.isJSON() {
			return tree.WriteJSON(w, value)
		}
		_, err := io.WriteString(w, text)
		return err
	})
	if !o.isJSON() {
		o.printDiagnostics(diags)
	}
	if err == nil && diags.HasErrors() {
		return exitError(exitFailure)
	}
	return err
}

// printPreview prints text that precedes a command's report. In JSON format it goes to standard
// error, because standard output has only the report.
func (o output) printPreview(text string) error {
	if o.isJSON() {
		o.cmd.PrintErr(text)
		return nil
	}
	return o.printReport(nil, text, nil)
}

// fail prints diags, which has an error, and returns an exitError.
func (o output) fail(diags eksconfig.Diagnostics) error {
	return o.printReport(o.newReport(diags), "", diags)
}

func (o output) printDiagnostics(diags eksconfig.Diagnostics) {
	for _, d := range addHints(o.cmd, diags.Compact()) {
		o.cmd.PrintErrln(d)
	}
}

// write buffers the output of render, so that a failure prints no partial result, and escapes it.
func (o output) write(render func(io.Writer) error) error {
	var buffer strings.Builder
	err := render(&buffer)
	if err == nil {
		_, err = io.WriteString(o.cmd.OutOrStdout(), o.escape(buffer.String()))
	}
	if err != nil {
		o.cmd.PrintErrln("drover: writing the output:", err)
		return exitError(exitFailure)
	}
	return nil
}

func (o output) escape(text string) string {
	isSource := o.format != nil && (o.format.value == "yaml" || o.format.value == "hcl")
	// An escape would change the value of a YAML block scalar or an HCL heredoc that is saved to a file.
	if o.isEscaped || isSource && !isTerminal(o.cmd.OutOrStdout()) {
		return text
	}
	return escapeText(text)
}

// useColor reports whether standard output is a terminal with color enabled.
func (o output) useColor() bool {
	return supportsANSI(o.cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == ""
}
