package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/launchtemplate/ec2source/inuse"
)

const protectedVersionsHelp = `The default version is never deleted, nor one that an EKS node group or an Auto Scaling group in
the region uses. If use cannot be checked, nothing is deleted.`

func newTemplateDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete-version TEMPLATE NUMBER...",
		Short: "Delete versions of a template",
		Long:  "Delete versions of a template. If one is missing or protected, none is deleted.\n\n" + protectedVersionsHelp,
		Args:  validateTemplateArgs(cobra.MinimumNArgs(2)),
	}
	flags := addDeletionFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var numbers []int64
		for _, arg := range args[1:] {
			number, err := strconv.ParseInt(arg, 10, 64)
			if err != nil || number < 1 {
				return fmt.Errorf("invalid version number %q: expected a positive integer", arg)
			}
			numbers = append(numbers, number)
		}
		return flags.run(func(pruner *ec2source.Pruner) (ec2source.Deletion, eksconfig.Diagnostics) {
			return pruner.PlanDelete(cmd.Context(), launchtemplate.ParseRef(args[0]), numbers...)
		})
	}
	return cmd
}

func newTemplatePruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune TEMPLATE --keep N",
		Short: "Delete all but the newest versions of a template",
		Long:  "Delete all but the newest versions of a template.\n\n" + protectedVersionsHelp,
		Args:  validateTemplateArgs(cobra.ExactArgs(1)),
	}
	flags := addDeletionFlags(cmd)
	keep := cmd.Flags().Int("keep", 0, "keep the newest `N` versions, in addition to older protected ones")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *keep < 1 {
			return errors.New("--keep is required, and must be at least 1")
		}
		return flags.run(func(pruner *ec2source.Pruner) (ec2source.Deletion, eksconfig.Diagnostics) {
			return pruner.PlanPrune(cmd.Context(), launchtemplate.ParseRef(args[0]), *keep)
		})
	}
	return cmd
}

// deletionFlags contains the flags shared by delete-version and prune.
type deletionFlags struct {
	region  *string
	dryRun  *bool
	confirm *confirmation
	out     output
}

func addDeletionFlags(cmd *cobra.Command) deletionFlags {
	return deletionFlags{
		region: addRegion(cmd), confirm: addConfirmation(cmd), out: addOutput(cmd, "text", "json"),
		dryRun: cmd.Flags().Bool("dry-run", false, "show the versions that would be deleted, and delete nothing"),
	}
}

type deletionReport struct {
	ec2source.Deletion
	ec2source.Deleted
	job.Report
}

func (f deletionFlags) run(planDeletion func(*ec2source.Pruner) (ec2source.Deletion, eksconfig.Diagnostics)) error {
	cmd := f.out.cmd
	pruner, diags := newTemplatePruner(cmd, *f.region)
	if diags.HasErrors() {
		return f.out.fail(diags)
	}
	plan, diags := planDeletion(pruner)
	if diags.HasErrors() {
		return f.out.fail(diags)
	}
	result := ec2source.Deleted{Deleted: []int64{}, Failed: []ec2source.Failure{}}
	if *f.dryRun || len(plan.Versions) == 0 {
		return f.out.printReport(deletionReport{plan, result, f.out.newReport(nil)}, formatDeletion(plan), nil)
	}

	// The plan goes to standard error with the prompt, so it is visible when output is redirected.
	cmd.PrintErr(terminal.EscapeLines(formatDeletion(plan)))
	if diags = f.confirm.prompt("Delete permanently?"); !diags.HasErrors() {
		result, diags = pruner.Delete(cmd.Context(), plan)
	}
	var text string
	if len(result.Deleted) > 0 {
		text = fmt.Sprintf("deleted %s of %s\n", formatVersionRanges(result.Deleted), plan.Name)
	}
	return f.out.printReport(deletionReport{plan, result, f.out.newReport(diags)}, text, diags)
}

func newTemplatePruner(cmd *cobra.Command, region string) (*ec2source.Pruner, eksconfig.Diagnostics) {
	cfg, diags := loadAWS(cmd.Context(), region)
	client, finder := ec2source.New(cfg), inuse.New(cfg)
	client.Progress = newProgressLogger(cmd)
	finder.Progress = client.Progress
	return client.Pruner(finder), diags
}

func formatDeletion(plan ec2source.Deletion) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%s)\n", plan.Name, plan.ID)
	for _, p := range plan.Protected {
		fmt.Fprintf(&b, "  keep version %d: %s\n", p.Version, strings.Join(p.Reasons, ", "))
	}
	if len(plan.Versions) == 0 {
		return b.String() + "  nothing to delete\n"
	}
	return b.String() + "  delete " + formatVersionRanges(plan.Versions) + "\n"
}
