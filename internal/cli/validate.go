package cli

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/loader"
	"github.com/drover/drover/internal/poolfile"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Report all errors and warnings for the clusters in the files",
		Long: `Report all errors and warnings for the clusters in the files. PATH is a spec, a pool, a directory of
those, a Rancher cluster, an EKSClusterConfig, a Terraform module or file, the output of
terraform show -json, or -.

Without --live, a rule that applies only to a new cluster or group reports a warning. With it, a change
that the operator cannot make is an error.`,
		Args: cobra.MinimumNArgs(1),
	}
	in, out := addSpecInput(cmd), addOutput(cmd, "text", "json")
	allowEmpty := cmd.Flags().Bool("allow-empty", false, "accept a file or directory that contains no cluster, for pre-commit hooks")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		opts := in.getSpecOptions()
		opts.Validating, opts.AllowEmpty = true, *allowEmpty
		paths, hasDirectory := expandDirectories(paths)
		counts, diags := in.validate(loader.ListInputs(paths), opts, hasDirectory)
		return out.printReport(out.newReport(diags), formatValidationSummary(counts, diags), diags)
	}
	return cmd
}

type validatedCounts struct{ clusters, pools int }

// clusterResult contains the diagnostics of one cluster.
type clusterResult struct {
	label string
	// spec is set for a spec of a fleet.
	spec  *document.Document
	diags eksconfig.Diagnostics
}

// pathResult contains the diagnostics of one path.
type pathResult struct {
	clusters  []*clusterResult
	poolCount int
	// poolDiags are kept apart from diags, the errors of reading the path.
	poolDiags eksconfig.Diagnostics
	diags     eksconfig.Diagnostics
}

// validate checks the clusters in parallel. It releases each one after its check, except the specs
// of a fleet, which must describe different clusters.
func (in *input) validate(inputs []loader.Input, opts loader.Options, isFleet bool) (counts validatedCounts, diags eksconfig.Diagnostics) {
	shared, diags := in.readSharedInputs()
	if diags.HasErrors() {
		return counts, diags
	}
	var readers, checkers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	checkers.SetLimit(runtime.GOMAXPROCS(0))
	results := make([]pathResult, len(inputs))
	for i, source := range inputs {
		readers.Go(func() error {
			opts := opts
			opts.VisitPool = func(root *tree.Node) {
				if in.cluster == "" || root.GetString("cluster") == in.cluster {
					file := poolfile.Decode(root)
					results[i].poolCount++
					results[i].poolDiags = append(results[i].poolDiags, file.Report(nodepool.Validate(file.Pool))...)
				}
			}
			results[i].diags = source.Read(opts, func(d *document.Document) {
				if in.cluster != "" && !d.HasName(in.cluster) {
					return
				}
				v := &clusterResult{label: d.Label()}
				if isFleet && job.IsSpec(d) {
					v.spec = d
				}
				results[i].clusters = append(results[i].clusters, v)
				checkers.Go(func() error {
					v.diags = in.validateCluster(d, shared)
					return nil
				})
			})
			return nil
		})
	}
	_, _ = readers.Wait(), checkers.Wait() // neither can fail

	labelCounts, specs := map[string]int{}, specIndex{}
	for _, result := range results {
		counts.clusters += len(result.clusters)
		counts.pools += result.poolCount
		for _, cluster := range result.clusters {
			labelCounts[cluster.label]++
			if cluster.spec != nil {
				cluster.diags = append(cluster.diags, specs.add(job.Job{Document: cluster.spec})...)
			}
		}
	}
	for i, result := range results {
		for _, cluster := range result.clusters {
			// Modules that call one child module have the same addresses, and the same file and line.
			if inputs[i].IsModule && labelCounts[cluster.label] > 1 {
				cluster.label += " in " + inputs[i].Path
			}
		}
		diags = append(diags, result.collectDiagnostics(counts.clusters > 1)...)
	}
	if !slices.ContainsFunc(results, func(p pathResult) bool { return p.diags.HasErrors() }) && (counts.clusters > 0 || !opts.AllowEmpty) {
		diags = append(diags, in.variables.Unused()...)
	}
	if counts == (validatedCounts{}) && in.cluster != "" && !diags.HasErrors() {
		diags.Errorf(eksconfig.CodeWhichCluster, eksconfig.Path{}, "cluster %q not found in the input", in.cluster)
	}
	return counts, diags
}

func (in *input) validateCluster(d *document.Document, shared sharedInputs) eksconfig.Diagnostics {
	clusterJob, diags := shared.newJob(d)
	if diags.HasErrors() {
		return diags
	}
	return append(diags, clusterJob.Validate(in.cmd.Context())...)
}

func (p pathResult) collectDiagnostics(withLabels bool) eksconfig.Diagnostics {
	var diags eksconfig.Diagnostics
	for _, cluster := range p.clusters {
		for _, d := range cluster.diags {
			if withLabels {
				d.Cluster = cluster.label
			}
			diags = append(diags, d)
		}
	}
	return slices.Concat(diags, p.poolDiags, p.diags)
}

func formatValidationSummary(counts validatedCounts, diags eksconfig.Diagnostics) string {
	switch {
	case diags.HasErrors():
		return ""
	case counts == validatedCounts{}:
		return "There is no cluster to check.\n"
	}
	return formatValidCount(counts.clusters, "cluster") + formatValidCount(counts.pools, "pool")
}

func formatValidCount(count int, noun string) string {
	switch count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("The %s is valid.\n", noun)
	}
	return fmt.Sprintf("All %d %ss are valid.\n", count, noun)
}
