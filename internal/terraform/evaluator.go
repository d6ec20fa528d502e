package terraform

import (
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// evalRequest is the input of an evaluation subprocess.
type evalRequest struct {
	// Path identifies the input in diagnostics.
	Path string
	// Directory and FileNames are the arguments of [ReadModule]. If Directory is "", Source is the module.
	Directory string
	FileNames []string
	Source    []byte

	Assignments      []assignment
	ReadsEnvironment bool

	AllowEmpty, Validating bool
	Limits                 evalLimits
}

// evalResult is the output of an evaluation subprocess.
type evalResult struct {
	Clusters []clusterInstance
	// Diagnostics contains those that belong to no cluster.
	Diagnostics gobDiagnostics
	// UsedAssignments contains the index of each assignment that applies to the module.
	UsedAssignments []int
}

// clusterInstance is one evaluated instance of a rancher2_cluster or a drover_eks_cluster.
type clusterInstance struct {
	Address string
	// IsDrover is set for a drover_eks_cluster, whose Block is the tree of a spec.
	IsDrover bool
	// Block is the eks_config_v2 block, and Name is the resource's name argument or nil.
	Block         tree.Node
	Name          *tree.Node
	IgnoreChanges ignoreChanges
	// Templates contains the aws_launch_template of each group that refers to one, by group index.
	Templates map[int]templateInstance
	// UsesOldProvider is set if the module is pinned to a release before firstVersionRequiringTemplateName.
	UsesOldProvider bool
	Diagnostics     gobDiagnostics
}

// evaluator evaluates one root module and its child modules.
type evaluator struct {
	request evalRequest
	result  evalResult
	// reported prevents the instances of a module from repeating a diagnostic.
	reported map[eksconfig.Diagnostic]bool
	// childModules is keyed by directory, and contains nil for a module that cannot be read.
	childModules map[string]*module
	// hasSecrets is set once a sensitive variable has been read.
	hasSecrets bool
	// depthErr is set when modules are nested too deeply, and ends the evaluation.
	depthErr error
	// currentRange is the source that is being evaluated. Another goroutine reads it.
	currentRange *atomic.Pointer[hcl.Range]
}

func newEvaluator(request evalRequest) *evaluator {
	e := &evaluator{request: request, reported: map[eksconfig.Diagnostic]bool{}, childModules: map[string]*module{}, currentRange: new(atomic.Pointer[hcl.Range])}
	e.currentRange.Store(&hcl.Range{Filename: request.Path})
	return e
}

func (e *evaluator) evaluateRequest() *evalResult {
	root, err := e.loadRootModule()
	if err != nil {
		return newFailedResult(err, e.request.Path)
	}
	if e.request.Directory != "" {
		e.readLockFile(root)
	}
	inputs := e.collectRootInputs(root)
	// If a file is unreadable, the module would be validated with the wrong values.
	if !eksconfig.Diagnostics(e.result.Diagnostics).HasErrors() {
		newScope(e, root, "", inputs).evaluateModule(0, false)
	}
	if e.depthErr != nil {
		return newFailedResult(e.depthErr, e.request.Path)
	}
	return &e.result
}

func (e *evaluator) loadRootModule() (*module, error) {
	if e.request.Directory != "" {
		return e.loadModule(e.request.Directory, e.request.FileNames)
	}
	body, err := parseNative(e.request.Source, e.request.Path)
	if err != nil {
		return nil, err
	}
	root := newModule(".")
	e.addDeclarations(root, body, true)
	return root, nil
}

func (e *evaluator) getPosition() tree.Position { return toPosition(*e.currentRange.Load()) }

func (e *evaluator) reportError(err error, file string) { e.report(tree.Diagnose(err, file)) }

func (e *evaluator) report(diags eksconfig.Diagnostics) {
	for _, d := range diags {
		if !e.reported[d] {
			e.reported[d] = true
			e.result.Diagnostics = append(e.result.Diagnostics, d)
		}
	}
}

func toPosition(r hcl.Range) tree.Position {
	return tree.Position{File: r.Filename, Line: r.Start.Line, Column: r.Start.Column}
}

// convertDiagnostics converts HCL's errors. fallback is the range of those that have none.
func convertDiagnostics(diags hcl.Diagnostics, code eksconfig.Code, fallback hcl.Range) (converted eksconfig.Diagnostics) {
	for _, d := range diags {
		if d.Severity != hcl.DiagError {
			continue
		}
		subject := fallback
		if d.Subject != nil {
			subject = *d.Subject
		}
		converted = append(converted, tree.Diagnose(toPosition(subject).Errorf(code, "%s", formatMessage(d)), "")...)
	}
	return converted
}
