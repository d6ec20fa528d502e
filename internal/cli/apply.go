package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/pkg/eksconfig"
)

const defaultParallelApplies = 4

func newApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply PATH...",
		Short: "Create, import or change clusters through Rancher",
		Long: `Create, import or change clusters through Rancher: show the plan, prompt, write each step and wait
until it has converged. Only what the plan showed is done. PATH is a spec, a directory of specs, or -.
After a cluster fails, no further one is started. A cluster that has no spec is never changed.

An import first registers the cluster, then shows the plan against what Rancher read, and prompts
again. After an interruption or a timeout, the same command resumes.` + rancherHelp,
		Args: cobra.MinimumNArgs(1),
	}
	c := &applyCommand{in: addInput(cmd), writeFlags: addWriteFlags(cmd)}
	c.in.addPlanFlags()
	cmd.Flags().StringVar(&c.approvedPath, "approved", "", "without a prompt, apply only the changes in `FILE`, the output of plan -o json")
	cmd.Flags().IntVar(&c.parallel, "parallel", defaultParallelApplies, "apply at most `N` clusters at once")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if c.approvedPath == document.Stdin && slices.Contains(paths, document.Stdin) {
			return errors.New("at most one input can be - (standard input)")
		}
		if c.parallel < 1 {
			return fmt.Errorf("--parallel must be at least 1, got %d", c.parallel)
		}
		c.yes = c.yes || cmd.Flags().Changed("approved")
		if err := c.validate("--yes or --approved"); err != nil {
			return err
		}
		c.addDiagnostics(c.prepare(paths))
		// An import takes a second round: first its registration, and then its spec.
		for pending := c.clusters; len(pending) > 0 && !c.hasErrors(); {
			if err := c.runRound(pending); err != nil {
				return err
			}
			pending = slices.DeleteFunc(slices.Clone(pending), func(a *clusterApply) bool { return a.report.Result != resultRegistered })
		}
		return c.printResults()
	}
	return cmd
}

// applyCommand plans every cluster, prompts once, and then applies them.
type applyCommand struct {
	*writeFlags
	in           *input
	approvedPath string
	parallel     int

	isFleet  bool
	clusters []*clusterApply
	// diags concern every cluster.
	diags eksconfig.Diagnostics
}

func (c *applyCommand) addDiagnostics(diags eksconfig.Diagnostics) {
	c.diags = append(c.diags, diags...)
	c.out.printDiagnostics(diags)
}

func (c *applyCommand) hasErrors() bool {
	return c.diags.HasErrors() || slices.ContainsFunc(c.clusters, (*clusterApply).hasErrors)
}

// prepare sets c.clusters, with the live cluster and the approved plan of each.
func (c *applyCommand) prepare(paths []string) eksconfig.Diagnostics {
	specs, isFleet, diags := c.in.readDocuments(paths)
	if c.isFleet = isFleet; !isFleet && !diags.HasErrors() {
		spec, more := document.Select(specs, c.in.cluster)
		specs, diags = []*document.Document{spec}, append(diags, more...)
	}
	var approved approvedPlans
	if c.cmd.Flags().Changed("approved") {
		var more eksconfig.Diagnostics
		approved, more = readApprovedPlans(c.cmd, c.approvedPath)
		diags = append(diags, more...)
	}
	shared, more := c.in.readSharedInputs()
	if diags = append(diags, more...); diags.HasErrors() {
		return diags
	}
	engine, err := c.rancher.newEngine()
	if err != nil {
		return append(diags, diagnoseRancherError(err)...)
	}
	members, more := c.in.matchFleet(specs, shared, engine)
	for _, member := range members {
		c.clusters = append(c.clusters, c.newClusterApply(member, engine, approved))
	}
	return append(diags, more...)
}

// runRound writes nothing unless every plan succeeds and is approved. Its error is for output that failed.
func (c *applyCommand) runRound(clusters []*clusterApply) error {
	runParallel(clusters, maxParallelReads, func(_ int, a *clusterApply) { a.computePlan() })
	for _, a := range clusters {
		if err := a.reviewPlan(); err != nil {
			return err
		}
	}
	if c.hasErrors() {
		return nil
	}
	if question := formatQuestion(clusters); question != "" {
		if c.addDiagnostics(c.prompt(question)); c.hasErrors() {
			return nil
		}
	}
	var hasFailed atomic.Bool
	runParallel(clusters, c.parallel, func(_ int, a *clusterApply) {
		if !hasFailed.Load() && !a.applyPlan() {
			hasFailed.Store(true)
		}
	})
	return nil
}

// formatQuestion returns "" if there is nothing to write.
func formatQuestion(clusters []*clusterApply) string {
	changed := slices.DeleteFunc(slices.Clone(clusters), func(a *clusterApply) bool { return !hasWrites(a.planned.Plan) })
	switch {
	case len(changed) == 0:
		return ""
	case len(changed) > 1:
		return fmt.Sprintf("Apply these plans to %d clusters?", len(changed))
	case changed[0].planned.IsRegistration:
		return "Register this cluster with Rancher? Nothing changes in AWS yet."
	}
	return "Apply this plan?"
}

func (c *applyCommand) printResults() error {
	var value any
	var text string
	if c.isFleet {
		value, text = c.buildFleetResult()
	} else {
		value, text = c.buildSingleResult()
	}
	if err := c.out.printReport(value, text, nil); err != nil || !c.hasErrors() {
		return err
	}
	return exitError(exitFailure)
}

func (c *applyCommand) buildSingleResult() (report applyReport, text string) {
	report = newApplyReport()
	if len(c.clusters) > 0 {
		report = c.clusters[0].report
	}
	report.Report = c.out.newReport(slices.Concat(report.Diagnostics, c.diags))
	if report.Result == resultUnconfirmed {
		text = fmt.Sprintf("The apply of cluster %q (%s) ended with warnings, so the cluster may not match the spec.\n", report.Cluster.Name, report.Cluster.ID)
	} else if !c.hasErrors() {
		text = fmt.Sprintf("Cluster %q (%s) matches the spec.\n", report.Cluster.Name, report.Cluster.ID)
	}
	return report, text
}

func (c *applyCommand) buildFleetResult() (fleetReport[applyReport], string) {
	fleet, counts := fleetReport[applyReport]{Clusters: []applyReport{}, Report: c.out.newReport(c.diags)}, map[applyResult]int{}
	var text strings.Builder
	for _, a := range c.clusters {
		report := a.report
		report.Report = c.out.newReport(report.Diagnostics)
		fleet.Clusters = append(fleet.Clusters, report)
		if counts[report.Result]++; report.Result != resultUnchanged && (report.Result != resultSkipped || hasWrites(report.Plan)) {
			fmt.Fprintf(&text, "%-11s  %q\n", report.Result, report.Name)
		}
	}
	if len(c.clusters) > 0 {
		fmt.Fprintf(&text, "Clusters: %d applied, %d unchanged, %d unconfirmed, %d failed, %d skipped.\n",
			counts[resultApplied], counts[resultUnchanged], counts[resultUnconfirmed], counts[resultFailed], counts[resultSkipped]+counts[resultRegistered])
	}
	return fleet, text.String()
}
