// Package terraform reads the rancher2_cluster and drover_eks_cluster resources of Terraform and
// OpenTofu modules, plans and states as their providers would send them. It also writes clusters as HCL.
//
// A value that cannot be determined without running Terraform is unknown, never an error or a guess.
package terraform

import (
	"bytes"
	"path/filepath"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	droverResource   = "drover_eks_cluster"
	rancher2Resource = "rancher2_cluster"
	clusterBlock     = "eks_config_v2"
	groupBlock       = "node_groups"
	templateBlock    = "launch_template"
)

// Options configures the readers.
type Options struct {
	document.Options
	// Variables sets the variables of a root module. If it is nil, TF_VAR_ variables are ignored too.
	Variables *Variables
	// Validating is set when clusters are only validated. A rule for new clusters is then a warning,
	// and a group list of unknown length contains the known fields of each group.
	Validating bool
	// AllowClusterDestroy makes a plan that destroys or replaces a cluster a warning instead of an error.
	AllowClusterDestroy bool

	// limits replaces defaultLimits in tests.
	limits evalLimits
}

// ReadModule calls visit with each cluster of the module in directory and of its local child
// modules, and returns the diagnostics that belong to no cluster.
//
// If fileNames is not empty, it reads only the clusters of those files, with the variables and
// locals of the whole module. A file that declares no cluster selects the whole module.
func ReadModule(directory string, fileNames []string, opts Options, visit func(*document.Document)) eksconfig.Diagnostics {
	path := directory
	if len(fileNames) == 1 {
		path = filepath.Join(directory, fileNames[0])
	}
	return readConfiguration(evalRequest{Path: path, Directory: directory, FileNames: fileNames}, opts, visit)
}

// IsHCL reports whether text declares a resource in Terraform's native syntax.
func IsHCL(text []byte) bool {
	return bytes.HasPrefix(text, []byte(`resource "`)) || bytes.Contains(text, []byte("\nresource \""))
}

// ReadHCL is [ReadModule] for a module that consists of text alone.
func ReadHCL(text []byte, file string, opts Options, visit func(*document.Document)) eksconfig.Diagnostics {
	return readConfiguration(evalRequest{Path: file, Source: text}, opts, visit)
}

func readConfiguration(request evalRequest, opts Options, visit func(*document.Document)) eksconfig.Diagnostics {
	request.AllowEmpty, request.Validating, request.Limits = opts.AllowEmpty, opts.Validating, opts.limits
	if opts.Variables != nil {
		request.ReadsEnvironment = true
		var diags eksconfig.Diagnostics
		if request.Assignments, diags = opts.Variables.loadAssignments(); diags.HasErrors() {
			return diags
		}
	}
	result := evaluateInSubprocess(request)
	for _, index := range result.UsedAssignments {
		opts.Variables.usedIndexes.Store(index, true)
	}
	return result.visitDocuments(request.Path, opts, visit)
}

func (r *evalResult) visitDocuments(path string, opts Options, visit func(*document.Document)) eksconfig.Diagnostics {
	for i := range r.Clusters {
		if cluster := &r.Clusters[i]; cluster.IsDrover {
			visit(cluster.buildDroverDocument())
		} else {
			visit(cluster.buildRancher2Document(!opts.Validating))
		}
	}
	return requireCluster(eksconfig.Diagnostics(r.Diagnostics), len(r.Clusters), path, opts)
}

// requireCluster returns diags in order, with an error if the input at path has no cluster.
func requireCluster(diags eksconfig.Diagnostics, clusterCount int, path string, opts Options) eksconfig.Diagnostics {
	if clusterCount == 0 && !diags.HasErrors() && !opts.AllowEmpty {
		diags = append(diags, tree.Diagnose(tree.Position{File: path}.Errorf(eksconfig.CodeNoCluster,
			"found no drover_eks_cluster, and no rancher2_cluster with an eks_config_v2 block: check its count or for_each, or for a remote module pass the JSON of a plan (tofu show -json)"), "")...)
	}
	diags.Sort()
	return diags
}
