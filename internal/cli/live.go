package cli

import (
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// lookupHelp ends the help of each command that calls addRancherLookup.
const lookupHelp = `

The live cluster is read from --live, or else for a spec from Rancher, if RANCHER_URL is set.
With no live cluster, the cluster is planned as new, and every unset field gets its default.` + rancherHelp

// addRancherLookup adds the flags for readLiveJob.
func (in *input) addRancherLookup() {
	in.rancher = addRancherFlags(in.cmd)
	in.cmd.Flags().BoolVar(&in.offline, "offline", false, "do not read the live cluster from Rancher")
}

// readLiveJob is selectJob with the live cluster of a spec read from Rancher, unless a flag provides
// or disables it. It prints a note if there is no live cluster.
func (in *input) readLiveJob(documents []*document.Document, diags eksconfig.Diagnostics) (job.Job, eksconfig.Diagnostics) {
	clusterJob, diags := in.selectJob(documents, diags)
	if diags.HasErrors() || clusterJob.Live != nil || clusterJob.Document.Prior != nil {
		return clusterJob, diags
	}
	reason := "for an existing one, set RANCHER_URL or pass --live"
	if !job.IsSpec(clusterJob.Document) || in.offline {
		reason = "for an existing one, pass --live"
	} else if in.rancher.isConfigured() {
		engine, err := in.rancher.newEngine()
		if err == nil {
			err = readLive(in.cmd.Context(), engine, &clusterJob, in.source.aws)
		}
		if err != nil {
			return clusterJob, append(diags, diagnoseRancherError(err)...)
		}
		// The live cluster provides the region if the spec sets none.
		clusterJob.Source = in.getSource(launchtemplate.Region(clusterJob.Request()))
		reason = "Rancher has no cluster with this name and region that the token can see"
	}
	if clusterJob.Live == nil && !clusterJob.Document.Diagnostics.HasErrors() {
		in.cmd.PrintErrf("note: planning a new cluster: %s\n", reason)
	}
	return clusterJob, diags
}
