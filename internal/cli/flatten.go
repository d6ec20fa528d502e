package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/terraform"
)

func newFlattenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flatten FILE...",
		Short: "Print the spec of an EKSClusterConfig or a Rancher cluster",
		Long: `Print the spec of an EKSClusterConfig, a Rancher /v3 cluster or a management.cattle.io/v3 Cluster,
omitting null fields. FILE may be -, or the JSON of a Terraform state (terraform show -json).

With -o hcl it prints a rancher2_cluster resource, or reports the fields that rancher2 cannot express.`,
		Args: cobra.MinimumNArgs(1),
	}
	in, out := addInput(cmd), addOutput(cmd, "yaml", "json", "hcl")
	upstream := cmd.Flags().Bool("upstream", false, "print the live cluster: the spec, with null fields filled from Rancher's upstreamSpec")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		object, diags := in.readCluster(paths, in.getLiveOptions())
		if diags.HasErrors() {
			return out.fail(diags)
		}
		cluster, more := job.Flatten(object, *upstream)
		if diags = append(diags, more...); out.format.value != "hcl" || diags.HasErrors() {
			return out.printResult(cluster, diags)
		}
		text, more := terraform.WriteRancher2Resource(cluster, object.Server)
		return out.printReport(nil, string(text), append(diags, object.Locate(more)...))
	}
	return cmd
}
