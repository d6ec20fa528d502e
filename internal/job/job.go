// Package job runs the pipeline on a document and builds the reports, so that the command line and
// the server return the same JSON.
package job

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/operatormodel/reconcile"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

// Job is the input for one cluster. Its methods return diagnostics with their positions in Document.
type Job struct {
	Document *document.Document
	// Live is the server object that Document applies to, or nil.
	Live *document.ServerObject
	// RancherURL is the server that was searched for Live, or "" if none was.
	RancherURL string
	Prune      bool
	// RefreshImage is [eksconfig.Request.RefreshImage].
	RefreshImage bool
	// Allow is appended to the allow list of the spec.
	Allow []string
	// ForExpand is set if the result of ExpandStep is what will be written, and not Document itself.
	ForExpand bool
	// Source may be nil.
	Source launchtemplate.Source
}

// Report is the JSON of validate, and of every failed command.
type Report struct {
	Diagnostics eksconfig.Diagnostics `json:"diagnostics"`
}

// NewReport returns a report whose list is compacted, and never null.
func NewReport(diags eksconfig.Diagnostics) Report {
	return Report{append(eksconfig.Diagnostics{}, diags.Compact()...)}
}

// PlanReport is the JSON of plan.
type PlanReport struct {
	plan.Plan
	Report
}

// NewEmptyPlanReport returns a report whose lists are empty, and not null.
func NewEmptyPlanReport() PlanReport {
	return PlanReport{plan.Plan{Changes: []plan.Change{}}, NewReport(nil)}
}

// IsSpec reports whether d is a drover spec, and not Terraform input or a cluster object.
func IsSpec(d *document.Document) bool { return !d.AsSent && d.Address == "" }

// Request returns the pipeline's input for the job.
func (j Job) Request() eksconfig.Request {
	var live *flatten.Server
	if j.Live != nil {
		live = &j.Live.Server
	}
	req := j.Document.Request(live)
	req.Prune, req.RefreshImage = j.Prune, j.RefreshImage
	req.Config.AddAllow(j.Allow...)
	if j.ForExpand && j.Document.Server != nil && req.Live != nil && req.Config.NodeGroups.IsKnown() {
		req.Config.NodeGroups = eksconfig.Known(applyWorkarounds(req.Config.Groups(), req.Live))
	}
	return req
}

// applyWorkarounds returns the groups of a cluster object with the protection that a spec gets from
// the operator's known issues.
func applyWorkarounds(groups []eksconfig.NodeGroup, live *eksconfig.Live) []eksconfig.NodeGroup {
	groups = slices.Clone(groups)
	for i := range groups {
		// The operator would roll the group to a template version that has no instance type.
		name := groups[i].Name.OrZero()
		if baseline := live.BaselineGroup(name); baseline != nil && live.Groups[name].Template == eksconfig.ManagedTemplate {
			groups[i].InstanceType = groups[i].ConfiguredInstanceType().Or(baseline.InstanceType)
		}
	}
	reconcile.OmitUnchangedTags(groups, live)
	return groups
}

// Validate returns the document's errors and warnings.
func (j Job) Validate(ctx context.Context) eksconfig.Diagnostics {
	request := j.Request()
	if j.Document.UsesDroverProvider && request.Live != nil {
		return j.Document.Report(translate.Run(ctx, request, j.Source, j.getPlanOptions()).Diagnostics)
	}
	return j.Document.Report(translate.Validate(ctx, request, j.Source))
}

func (j Job) getPlanOptions() translate.Options {
	// The provider and drover apply register an imported cluster before they write any group.
	byProvider := j.Document.UsesDroverProvider
	return translate.Options{AllowUnknown: true, DeferImport: byProvider || j.RancherURL != "", DeferTemplates: byProvider, WritesSteps: byProvider}
}

// Plan returns the plan, which has no changes if part of the document could not be read.
func (j Job) Plan(ctx context.Context) PlanReport {
	result := translate.Run(ctx, j.Request(), j.Source, j.getPlanOptions())
	if j.Document.Diagnostics.HasErrors() {
		result.Plan = NewEmptyPlanReport().Plan
	}
	return PlanReport{j.Document.RedactPlan(result.Plan), NewReport(j.Document.Report(result.Diagnostics))}
}

// Expand returns the pipeline's result for the whole change. It has no spec or steps if there is an
// error. To get a spec that is safe to write, call ExpandStep.
func (j Job) Expand(ctx context.Context) translate.Result {
	return j.locate(j.expand(ctx))
}

// ExpandStep returns the result for one step, counted from 1. Step 0 is the whole change, and is an
// error if the plan has several steps. isOutOfRange is set if the only error is that the step does not exist.
func (j Job) ExpandStep(ctx context.Context, number int) (result translate.Result, isOutOfRange bool) {
	j.ForExpand = true
	whole := j.expand(ctx)
	if whole.Diagnostics.HasErrors() || j.Document.Diagnostics.HasErrors() {
		return j.locate(whole), false
	}
	return j.locate(whole.SelectStep(number)), number > len(whole.Plan.Steps)
}

func (j Job) expand(ctx context.Context) translate.Result {
	// A value that could not be read is unknown, and already has its error.
	hasUnreadable := j.Document.Diagnostics.HasErrors()
	return translate.Run(ctx, j.Request(), j.Source, translate.Options{AllowUnknown: hasUnreadable, DeferTemplates: hasUnreadable})
}

func (j Job) locate(result translate.Result) translate.Result {
	if result.Diagnostics = j.Document.Report(result.Diagnostics); result.Diagnostics.HasErrors() {
		result.Spec, result.Plan.Steps = nil, nil
	}
	return result
}

// Flatten returns a server object as a spec: Rancher's own, or with upstream the live cluster.
func Flatten(d *document.Document, upstream bool) (eksconfig.Cluster, eksconfig.Diagnostics) {
	diags := d.RequireServer()
	if upstream && !diags.HasErrors() {
		return flatten.Live(&d.Server.Server).Current, diags
	}
	return d.Config, diags
}
