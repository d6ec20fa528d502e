package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/poolfile"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/nodepool/deploy"
)

func newPoolCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pool",
		Short: "Run self-managed node pools as CloudFormation stacks",
		Long: `Run self-managed node pools as CloudFormation stacks, for a spot price or control over the rollout.
Every command except render calls AWS, in the region that FILE sets.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("pool requires a command: render, plan, apply, delete or flatten")
		},
	}
	cmd.AddCommand(newPoolRenderCommand(), newPoolPlanCommand(), newPoolApplyCommand(), newPoolDeleteCommand(), newPoolFlattenCommand())
	return cmd
}

func newPoolRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render FILE",
		Short: "Print the template and parameters of a new pool's stack",
		Long: `Print the template and parameters of a new pool's stack. FILE may be -. No connection is opened, so
FILE must set the fields that are otherwise read from EKS. The parameters contain the pool's user data.`,
		Args: cobra.ExactArgs(1),
	}
	out := addOutput(cmd, "yaml", "json")
	part := addChoice(cmd, "part", "", "print everything, or one part in the AWS CLI's input format", "all", "template", "parameters")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		file, diags := readPool(cmd, args[0])
		if file == nil {
			return out.fail(diags)
		}
		stack, diags := nodepool.Render(file.Pool)
		if diags = file.Report(diags); diags.HasErrors() {
			return out.fail(diags)
		}
		return out.printResult(map[string]any{"all": stack, "template": stack.Template, "parameters": stack.Parameters}[part.value], diags)
	}
	return cmd
}

func newPoolPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show the changes that apply would make to a pool",
		Long:  `Show the changes that apply would make to a pool, and check its node role. FILE may be -. Nothing is changed.`,
		Args:  cobra.ExactArgs(1),
	}
	out, opts := addOutput(cmd, "text", "json"), addPoolOptions(cmd)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit 3 when there are changes")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		pool, diags := openPool(cmd, args[0], nodepool.Validate)
		if pool == nil {
			return out.printPlan(job.PlanReport{Plan: newEmptyPoolPlan(), Report: out.newReport(diags)}, "")
		}
		proposal, diags := pool.client.Plan(cmd.Context(), pool.Pool, *opts)
		if err := out.printPlan(job.PlanReport{Plan: proposal.Plan, Report: out.newReport(pool.Report(diags))}, pool.formatSubject()); err != nil {
			return err
		}
		if *detailed && len(proposal.Changes) > 0 {
			return exitError(exitChanges)
		}
		return nil
	}
	return cmd
}

func newPoolFlattenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flatten FILE",
		Short: "Print the pool file of a live stack",
		Long:  `Print the pool file of a live stack. FILE needs only name, cluster and region, and may be -.`,
		Args:  cobra.ExactArgs(1),
	}
	out := addOutput(cmd, "yaml", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		pool, diags := openPool(cmd, args[0], nodepool.ValidateIdentity)
		if pool == nil {
			return out.fail(diags)
		}
		live, diags := pool.client.Read(cmd.Context(), pool.Pool)
		return out.printResult(live, pool.Report(diags))
	}
	return cmd
}

func addPoolOptions(cmd *cobra.Command) *deploy.Options {
	var opts deploy.Options
	cmd.Flags().BoolVar(&opts.RefreshImage, "refresh-image", false, "update the pinned EKS-optimized AMI to the currently recommended release")
	return &opts
}

func readPool(cmd *cobra.Command, path string) (*poolfile.File, eksconfig.Diagnostics) {
	text, name, err := document.ReadFile(path, cmd.InOrStdin())
	if err != nil {
		return nil, tree.Diagnose(err, name)
	}
	return poolfile.Read(text, name)
}

// openedPool is a pool file with a client for its region.
type openedPool struct {
	*poolfile.File
	client *deploy.Client
}

// openPool reads and validates the file at path. It returns nil if there is an error.
func openPool(cmd *cobra.Command, path string, validate func(nodepool.Pool) eksconfig.Diagnostics) (*openedPool, eksconfig.Diagnostics) {
	file, diags := readPool(cmd, path)
	if file == nil {
		return nil, diags
	}
	if diags := file.Report(validate(file.Pool)); diags.HasErrors() {
		return nil, diags
	}
	cfg, diags := loadAWS(cmd.Context(), file.Pool.Region.OrZero())
	if diags.HasErrors() {
		return nil, diags
	}
	client := deploy.New(cfg)
	client.OnEvent = func(event deploy.Event) { cmd.PrintErrln(event) }
	return &openedPool{file, client}, nil
}

func (p *openedPool) formatSubject() string {
	return fmt.Sprintf("pool %q of cluster %q in %s", p.Pool.Name.OrZero(), p.Pool.Cluster.OrZero(), p.Pool.Region.OrZero())
}
