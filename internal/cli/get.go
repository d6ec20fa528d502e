package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/eksconfig"
)

func newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get CLUSTER | --all --output-dir DIR",
		Short: "Print a live cluster as a spec that is ready to commit",
		Long: `Print a live cluster as a spec that plans no change. CLUSTER is its id or name in Rancher, or its
name in EKS. The spec includes the node groups' user data.

With -o hcl it prints a drover_eks_cluster resource and its import block.` + rancherHelp,
	}
	rancher, out := addRancherFlags(cmd), addOutput(cmd, "yaml", "json", "hcl")
	all := cmd.Flags().Bool("all", false, "write a file for every EKS cluster, and keep files that exist")
	directory := cmd.Flags().String("output-dir", "", "the `DIRECTORY` for --all")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *all && *directory != "" && len(args) == 0 {
			return exportAll(rancher, out, *directory)
		}
		if *all || *directory != "" || len(args) != 1 {
			return errors.New("expected either one CLUSTER, or --all with --output-dir")
		}
		_, cluster, err := rancher.lookUpCluster(args[0])
		if err != nil {
			return out.fail(diagnoseRancherError(err))
		}
		text, _, diags := encodeSpec(cmd.Context(), awsaccess.New(""), cluster, out.format.value)
		if diags.HasErrors() {
			return out.fail(diags)
		}
		out.printDiagnostics(diags)
		return out.write(func(w io.Writer) error {
			_, err := w.Write(text)
			return err
		})
	}
	return cmd
}

// diagnoseStatus warns of each state in which the exported spec may differ from AWS or from Rancher's spec.
func diagnoseStatus(live *eksconfig.Live) (diags eksconfig.Diagnostics) {
	if live.Failure != "" {
		diags.Warnf(apply.CodeRancherFailed, eksconfig.Path{}, "the operator is failing, so the spec omits any edit that has not reached AWS: %s", live.Failure)
	}
	for _, group := range live.Current.Groups() {
		if name := group.Name.OrZero(); eksconfig.IsTemporaryGroupName(name) {
			diags.Warnf(apply.CodeNotConverged, eksconfig.GroupAt(-1, name), "this is the temporary group of an unfinished replacement: finish that apply before you commit this spec")
		}
	}
	if live.RefreshFailed {
		diags.Warnf(apply.CodeRefreshFailed, eksconfig.Path{}, "Rancher's last refresh failed, so the spec may be out of date: %s", live.SyncError)
	} else if live.Upstream == nil {
		diags.Warnf(eksconfig.CodeLiveNeeded, eksconfig.Path{}, "Rancher has not read the cluster from AWS yet, so the spec may be incomplete")
	}
	return diags
}
