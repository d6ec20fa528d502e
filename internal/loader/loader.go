// Package loader detects the format of each input path and calls the reader for that format.
package loader

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/terraform"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Options configures all readers.
type Options struct {
	// Stdin is read for the path [document.Stdin].
	Stdin io.Reader
	// Observed marks input that reports a live cluster. An unknown key is then a warning, and a
	// Terraform state or plan yields server objects.
	Observed bool
	// AllowEmpty accepts input that contains no cluster.
	AllowEmpty bool
	// Validating is set when clusters are only validated: see [terraform.Options].
	Validating bool
	// AllowClusterDestroy accepts a Terraform plan that destroys or replaces a cluster.
	AllowClusterDestroy bool
	// Variables sets the variables of Terraform root modules. It may be nil.
	Variables *terraform.Variables
	// VisitPool, if set, is called with each self-managed pool, which is otherwise an error.
	VisitPool func(root *tree.Node)
}

// Input is a file or a Terraform module.
type Input struct {
	// Path is the file, or the module's directory.
	Path     string
	IsModule bool
	// fileNames selects files of a module. It is nil for the whole module.
	fileNames []string
}

// ListInputs groups the paths of one module into one input, and removes duplicate paths.
func ListInputs(paths []string) []Input {
	var inputs []Input
	indexByPath := map[string]int{}
	for _, path := range paths {
		input := classifyPath(path)
		switch i, seen := indexByPath[filepath.Clean(input.Path)]; {
		case !seen:
			indexByPath[filepath.Clean(input.Path)] = len(inputs)
			inputs = append(inputs, input)
		case input.fileNames == nil || inputs[i].fileNames == nil:
			inputs[i].fileNames = nil
		default:
			inputs[i].fileNames = append(inputs[i].fileNames, input.fileNames...)
		}
	}
	return inputs
}

func classifyPath(path string) Input {
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != document.Stdin {
		return Input{Path: path, IsModule: true}
	}
	if name := filepath.Base(path); terraform.IsModuleFile(name) {
		return Input{Path: filepath.Dir(path), IsModule: true, fileNames: []string{name}}
	}
	return Input{Path: path}
}

// Read calls visit with each cluster, and returns the diagnostics that belong to no cluster.
func (in Input) Read(opts Options, visit func(*document.Document)) eksconfig.Diagnostics {
	documentOptions := document.Options{Observed: opts.Observed, AllowEmpty: opts.AllowEmpty, VisitPool: opts.VisitPool}
	terraformOptions := terraform.Options{
		Options: documentOptions, Variables: opts.Variables, Validating: opts.Validating, AllowClusterDestroy: opts.AllowClusterDestroy,
	}
	if in.IsModule {
		return terraform.ReadModule(in.Path, in.fileNames, terraformOptions, visit)
	}
	text, name, err := document.ReadFile(in.Path, opts.Stdin)
	switch {
	case err != nil:
		return tree.Diagnose(err, name)
	case strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars"):
		err := tree.Position{File: name}.Errorf(eksconfig.CodeNoCluster, "expected a cluster, got Terraform variables: pass the module's directory, and this file with --var-file")
		return tree.Diagnose(err, name)
	case terraform.IsShowJSON(text):
		return terraform.ReadShowJSON(text, name, terraformOptions, visit)
	case terraform.IsHCL(text):
		return terraform.ReadHCL(text, name, terraformOptions, visit)
	}
	return document.Read(text, name, documentOptions, visit)
}

// ReadAll returns the clusters of all paths, and the diagnostics that belong to no cluster.
func ReadAll(paths []string, opts Options) (documents []*document.Document, diags eksconfig.Diagnostics) {
	for _, input := range ListInputs(paths) {
		diags = append(diags, input.Read(opts, func(d *document.Document) { documents = append(documents, d) })...)
	}
	return documents, diags
}
