package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
)

// deleteReport is the JSON of delete.
type deleteReport struct {
	Cluster  *clusterIdentity `json:"cluster"`
	Imported bool             `json:"imported"`
	// NodeGroups names the groups that are destroyed.
	NodeGroups []string `json:"node_groups"`
	job.Report
}

func newDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete CLUSTER",
		Short: "Delete a cluster and its node groups",
		Long: `List what will be destroyed, prompt, and delete the cluster. CLUSTER is its id or name in Rancher,
or its name in EKS. An imported cluster is only removed from Rancher: EKS keeps it.` + rancherHelp,
		Args: cobra.ExactArgs(1),
	}
	flags := addWriteFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := flags.validate("--yes"); err != nil {
			return err
		}
		engine, cluster, err := flags.rancher.lookUpCluster(args[0])
		if err == nil {
			// EKS can have groups that Rancher's last refresh lacks.
			cluster, err = engine.ReadWithDetails(cmd.Context(), cluster.ID)
		}
		if err != nil {
			return flags.out.fail(diagnoseRancherError(err))
		}
		report, preview := describeDeletion(cluster)
		if err := flags.out.printPreview(preview); err != nil {
			return err
		}
		question, summary := "Destroy this cluster and all its nodes?", "Rancher has removed the cluster. The operator deletes it in EKS in the background.\n"
		if report.Imported {
			question, summary = "Remove this cluster from Rancher?", "Rancher has removed the cluster. EKS keeps it.\n"
		}
		diags := flags.prompt(question)
		if !diags.HasErrors() {
			diags = flags.runEngine(*engine, "", func(ctx context.Context, engine *apply.Engine) apply.Result {
				return engine.Delete(ctx, apply.DeleteRequest{ID: cluster.ID, Groups: report.NodeGroups})
			}).Diagnostics
		}
		if report.Report = flags.out.newReport(diags); diags.HasErrors() {
			summary = ""
		}
		return flags.out.printReport(report, summary, diags)
	}
	return cmd
}

func describeDeletion(cluster *rancher.Cluster) (report deleteReport, preview string) {
	spec := cluster.EKSConfig
	report = deleteReport{Cluster: &clusterIdentity{Name: spec.DisplayName, Region: spec.Region, ID: cluster.ID}, Imported: spec.Imported, NodeGroups: []string{}}
	subject := terminal.Escape(report.Cluster.String())
	if spec.Imported {
		return report, subject + "\n  - REMOVE from Rancher\n\nThe cluster is imported: EKS keeps it, with its node groups and nodes.\n"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n  - DELETE the EKS control plane, with every workload\n", subject)
	for _, group := range cluster.Live().Current.Groups() {
		report.NodeGroups = append(report.NodeGroups, group.Name.OrZero())
		fmt.Fprintf(&text, "  - DELETE node group %q%s\n", group.Name.OrZero(), formatNodeCount(group.DesiredSize))
	}
	text.WriteString("  - DELETE the launch template, and any VPC and IAM roles, that Rancher created for it\n\n")
	return report, text.String()
}

func formatNodeCount(desiredSize eksconfig.Value[int32]) string {
	switch count, known := desiredSize.Get(); {
	case !known:
		return ""
	case count == 1:
		return " (1 node)"
	default:
		return fmt.Sprintf(" (%d nodes)", count)
	}
}
