package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/loader"
	"github.com/drover/drover/internal/terraform"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// input contains the flags that select a command's clusters.
type input struct {
	cmd          *cobra.Command
	cluster      string
	live         string
	refreshImage bool
	prune        bool
	allow        []string
	source       *sourceFlags
	// getSource is set by readSharedInputs.
	getSource regionalSources
	// rancher and offline are set by addRancherLookup.
	rancher *rancherFlags
	offline bool
	// variables is for Terraform modules.
	variables terraform.Variables
}

func addInput(cmd *cobra.Command) *input {
	in := newInput(cmd)
	cmd.Flags().StringVar(&in.cluster, "cluster", "", "select a cluster by `NAME` or address, if the input has several")
	return in
}

func newInput(cmd *cobra.Command) *input {
	in := &input{cmd: cmd, source: &sourceFlags{cmd: cmd}}
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		paths := append(slices.Clone(args), in.live)
		if len(slices.DeleteFunc(paths, func(path string) bool { return path != document.Stdin })) > 1 {
			return errors.New("at most one input can be - (standard input)")
		}
		// An unset shell variable must not turn an edit of a live cluster into a new one.
		if cmd.Flags().Changed("live") && in.live == "" {
			return errors.New("--live requires a file path, got an empty string")
		}
		return nil
	}
	return in
}

// addLiveInput adds the flags that select a spec and its live cluster.
func addLiveInput(cmd *cobra.Command) *input {
	in := addInput(cmd)
	cmd.Flags().StringVar(&in.live, "live", "", "read the live cluster from `FILE`: an EKSClusterConfig or a Rancher cluster object")
	addVariables(cmd, &in.variables)
	return in
}

// addSpecInput adds the flags of a command that runs the pipeline on a spec.
func addSpecInput(cmd *cobra.Command) *input {
	in := addLiveInput(cmd)
	in.source = addSource(cmd)
	in.addPlanFlags()
	return in
}

// addPlanFlags adds the flags that change what a plan does or accepts.
func (in *input) addPlanFlags() {
	in.cmd.Flags().BoolVar(&in.prune, "prune", false, "delete the groups of an imported cluster that the spec does not list")
	in.cmd.Flags().BoolVar(&in.refreshImage, "refresh-image", false, "move the groups that have node settings, such as ami_type, to the recommended AMI release")
	valid := eksconfig.AllowValues()
	in.cmd.Flags().Func("allow", "accept a `RISK` that is otherwise an error: "+strings.Join(valid, ", ")+"; may be repeated", func(list string) error {
		for value := range strings.SplitSeq(strings.ToLower(list), ",") {
			if !slices.Contains(valid, value) {
				return fmt.Errorf("expected one of %s", strings.Join(valid, ", "))
			}
			in.allow = append(in.allow, value)
		}
		return nil
	})
	cobra.CheckErr(in.cmd.RegisterFlagCompletionFunc("allow", cobra.FixedCompletions(valid, cobra.ShellCompDirectiveNoFileComp)))
}

func (in *input) getSpecOptions() loader.Options {
	return loader.Options{Stdin: in.cmd.InOrStdin(), Variables: &in.variables, AllowClusterDestroy: slices.Contains(in.allow, eksconfig.AllowClusterDestroy)}
}

// getLiveOptions returns the options for reading a live cluster.
func (in *input) getLiveOptions() loader.Options {
	return loader.Options{Stdin: in.cmd.InOrStdin(), Observed: true}
}

// readCluster returns the cluster that --cluster selects from paths, or nil with an error.
func (in *input) readCluster(paths []string, opts loader.Options) (*document.Document, eksconfig.Diagnostics) {
	documents, diags := loader.ReadAll(paths, opts)
	if diags.HasErrors() {
		return nil, diags
	}
	selected, more := document.Select(documents, in.cluster)
	return selected, append(diags, more...)
}

// sharedInputs contains the flag values that apply to every cluster of the input.
type sharedInputs struct {
	refreshImage bool
	liveClusters []*document.Document
	prune        bool
	allow        []string
	getSource    regionalSources
}

func (in *input) readSharedInputs() (shared sharedInputs, diags eksconfig.Diagnostics) {
	in.getSource, diags = in.source.open()
	shared = sharedInputs{prune: in.prune, refreshImage: in.refreshImage, allow: in.allow, getSource: in.getSource}
	if in.live == "" {
		return shared, diags
	}
	var more eksconfig.Diagnostics
	shared.liveClusters, more = loader.ReadAll([]string{in.live}, in.getLiveOptions())
	return shared, append(diags, more...)
}

// readJob returns the job for one cluster of paths. The job is invalid if there is an error.
func (in *input) readJob(paths []string) (job.Job, eksconfig.Diagnostics) {
	documents, _, diags := in.readDocuments(paths)
	return in.selectJob(documents, diags)
}

// selectJob is readJob for the result of readDocuments.
func (in *input) selectJob(documents []*document.Document, diags eksconfig.Diagnostics) (job.Job, eksconfig.Diagnostics) {
	var spec *document.Document
	if !diags.HasErrors() {
		var more eksconfig.Diagnostics
		spec, more = document.Select(documents, in.cluster)
		diags = append(diags, more...)
	}
	if !diags.HasErrors() {
		diags = append(diags, in.variables.Unused()...)
	}
	// A plan can show the deletions, but there is no spec to write.
	if spec != nil && spec.Destroyed && in.cmd.Name() != "plan" {
		diags.Errorf(eksconfig.CodeClusterDestroyed, eksconfig.Path{}, "the Terraform plan destroys %s, so it has no spec: expected a plan that keeps the cluster", spec.Label())
	}
	shared, more := in.readSharedInputs()
	if diags = append(diags, more...); diags.HasErrors() {
		return job.Job{}, diags
	}
	clusterJob, more := shared.newJob(spec)
	return clusterJob, append(diags, more...)
}

func (s sharedInputs) newJob(spec *document.Document) (clusterJob job.Job, diags eksconfig.Diagnostics) {
	clusterJob = job.Job{Document: spec, Prune: s.prune, RefreshImage: s.refreshImage, Allow: s.allow}
	if len(s.liveClusters) > 0 {
		var live *document.Document
		if live, diags = document.SelectLive(s.liveClusters, spec); live != nil {
			clusterJob.Live = live.Server
			if spec.OnLive != nil {
				spec = spec.OnLive(live.Server)
			}
			clusterJob.Document = spec.WithSecretsOf(live)
		}
	}
	clusterJob.Source = s.getSource(launchtemplate.Region(clusterJob.Request()))
	return clusterJob, diags
}
