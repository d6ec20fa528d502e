package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newExpandCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "expand FILE...",
		Short: "Print the EKSClusterConfig for a spec",
		Long: `Print the EKSClusterConfig for a spec. FILE may be -.

It reports the same errors as plan. A plan that has several steps is an error without --step.` + lookupHelp,
		Args: cobra.MinimumNArgs(1),
	}
	in, out := addSpecInput(cmd), addOutput(cmd, "yaml", "json")
	in.addRancherLookup()
	as := addChoice(cmd, "as", "", "print an EKSClusterConfig, or the body for Rancher's /v3/clusters", "eksclusterconfig", "rancher")
	step := cmd.Flags().Int("step", 0, "print step `N` of the plan")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if cmd.Flags().Changed("step") && *step < 1 {
			return fmt.Errorf("--step must be at least 1, got %d", *step)
		}
		documents, _, diags := in.readDocuments(paths)
		clusterJob, diags := in.readLiveJob(documents, diags)
		if diags.HasErrors() {
			return out.fail(diags)
		}
		result, _ := clusterJob.ExpandStep(cmd.Context(), *step)
		if diags = append(diags, result.Diagnostics...); diags.HasErrors() {
			return out.fail(diags)
		}
		if as.value == "rancher" {
			return out.printResult(clusterJob.RancherBody(result.Spec), diags)
		}
		return out.printResult(clusterJob.OperatorObject(result.Spec), diags)
	}
	return cmd
}
