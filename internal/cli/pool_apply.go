package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/nodepool/deploy"
	"github.com/drover/drover/pkg/plan"
)

func newPoolApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE",
		Short: "Create or update a pool",
		Long: `Create or update a pool: show the plan, prompt, and stream the stack's events until it finishes. It is
safe to interrupt: CloudFormation continues, and the next apply waits for it. FILE may be - with --yes.`,
		Args: cobra.ExactArgs(1),
	}
	change, opts := addPoolChange(cmd), addPoolOptions(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return change.run(args[0], "Apply this plan?", nodepool.Validate, func(pool *openedPool) (deploy.Proposal, eksconfig.Diagnostics) {
			ctx, stop := notifyInterrupt(cmd.Context())
			defer stop()
			waitDiags := pool.client.Wait(ctx, pool.Pool)
			if waitDiags.HasErrors() {
				return deploy.Proposal{Plan: newEmptyPoolPlan()}, waitDiags
			}
			proposal, diags := pool.client.Plan(ctx, pool.Pool, *opts)
			return proposal, append(waitDiags, diags...)
		})
	}
	return cmd
}

func newPoolDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete FILE",
		Short: "Delete a pool and its nodes",
		Long:  `Delete a pool and its nodes, without draining them. FILE needs only name, cluster and region, and may be - with --yes.`,
		Args:  cobra.ExactArgs(1),
	}
	change := addPoolChange(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return change.run(args[0], "Delete this pool and its nodes?", nodepool.ValidateIdentity, func(pool *openedPool) (deploy.Proposal, eksconfig.Diagnostics) {
			return pool.client.PlanDelete(cmd.Context(), pool.Pool)
		})
	}
	return cmd
}

// poolChange contains the flags shared by apply and delete.
type poolChange struct {
	cmd     *cobra.Command
	out     output
	confirm *confirmation
}

// poolReport is the JSON of apply and delete.
type poolReport struct {
	job.PlanReport
	Outputs map[string]string `json:"outputs,omitempty"`
}

func addPoolChange(cmd *cobra.Command) poolChange {
	return poolChange{cmd, addOutput(cmd, "text", "json"), addConfirmation(cmd)}
}

func (c poolChange) run(path, question string, validate func(nodepool.Pool) eksconfig.Diagnostics, propose func(*openedPool) (deploy.Proposal, eksconfig.Diagnostics)) error {
	if path == document.Stdin && !c.confirm.yes {
		return errors.New("FILE is standard input, so the prompt cannot be answered: pass --yes")
	}
	pool, diags := openPool(c.cmd, path, validate)
	if pool == nil {
		return c.out.printPlan(job.PlanReport{Plan: newEmptyPoolPlan(), Report: c.out.newReport(diags)}, "")
	}
	proposal, diags := propose(pool)
	report := poolReport{PlanReport: job.PlanReport{Plan: proposal.Plan, Report: c.out.newReport(pool.Report(diags))}}
	if len(proposal.Changes) == 0 {
		return c.out.printPlan(report.PlanReport, pool.formatSubject())
	}
	if err := c.printPlan(report.PlanReport, pool.formatSubject()); err != nil {
		return err
	}

	if diags = c.confirm.prompt(question); !diags.HasErrors() {
		ctx, stop := notifyInterrupt(c.cmd.Context())
		defer stop()
		report.Outputs, diags = pool.client.Apply(ctx, proposal)
	}
	report.Diagnostics = append(report.Diagnostics, diags...)
	return c.out.printReport(report, formatPoolOutcome(report.Outputs, diags), diags)
}

// printPlan prints the plan before the prompt. With -o json it uses standard error, so standard output
// is one JSON value.
func (c poolChange) printPlan(report job.PlanReport, subject string) error {
	if !c.out.isJSON() {
		return c.out.printPlan(report, subject)
	}
	c.cmd.PrintErr(report.Text(plan.TextOptions{Subject: subject}))
	c.out.printDiagnostics(report.Diagnostics)
	return nil
}

func formatPoolOutcome(outputs map[string]string, diags eksconfig.Diagnostics) string {
	switch {
	case diags.HasErrors():
		return ""
	case outputs == nil:
		return "Deleted.\n"
	}
	return fmt.Sprintf("Done. Auto Scaling group %s uses version %s of launch template %s.\n",
		outputs[nodepool.OutputGroup], outputs[nodepool.OutputTemplateVersion], outputs[nodepool.OutputTemplateID])
}

func newEmptyPoolPlan() plan.Plan { return plan.Plan{Changes: []plan.Change{}} }
