package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

func newTemplateApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE...",
		Short: "Create the templates and versions that a spec's launch_template.data needs",
		Long: `Validate a spec, then make sure that a version matches each group's launch_template.data, in the
spec's region. A template is created if it is missing, and a version only if none matches. FILE may be -.

No group and no default version changes. Afterwards, expand --aws pins each group to its version.`,
		Args: cobra.MinimumNArgs(1),
	}
	in, out := addLiveInput(cmd), addOutput(cmd, "text", "json")
	in.source.aws = true
	// These flags have no effect here. They remain accepted for existing scripts.
	for _, name := range []string{"aws", "prune"} {
		cmd.Flags().Bool(name, false, "")
		cobra.CheckErr(cmd.Flags().MarkHidden(name))
	}
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		clusterJob, diags := in.readJob(paths)
		if diags.HasErrors() {
			return out.fail(diags)
		}
		// Ensure cannot detect an unknown key, which the reader drops, or a change that the operator does
		// not support.
		if clusterJob.Document.Diagnostics.HasErrors() || clusterJob.Live != nil {
			if more := clusterJob.Validate(cmd.Context()); more.HasErrors() {
				return out.fail(append(diags, more...))
			}
		}
		req := clusterJob.Request()
		client, more := newTemplateClient(cmd, launchtemplate.Region(req))
		if diags = append(diags, more...); diags.HasErrors() {
			return out.fail(diags)
		}
		ensured, more := client.Ensure(cmd.Context(), req)
		diags = append(diags, clusterJob.Document.Report(more)...)

		var text strings.Builder
		for _, g := range ensured.Groups {
			fmt.Fprintf(&text, "node group %q: %s\n", g.Group, formatOutcome(g.Outcome))
		}
		if len(ensured.Groups) == 0 && !diags.HasErrors() {
			text.WriteString(noGroupHasData)
		}
		return out.printReport(struct {
			ec2source.Ensured
			job.Report
		}{ensured, out.newReport(diags)}, text.String(), diags)
	}
	return cmd
}
