// Package translate runs the whole pipeline in one call: validate, resolve launch templates, expand
// and plan. The command line, the server and the Terraform provider are built on it.
//
// Every function reports all problems at once, in a stable order, and does not modify its request.
// The source may be nil: launch templates are then computed from the live cluster alone. For the
// reverse direction, see package flatten.
package translate

import (
	"context"
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
)

// Options selects what [Run] accepts. The zero value accepts only what can be written now.
type Options struct {
	// AllowUnknown shows a value that is not computed yet as an unknown change, instead of an error.
	AllowUnknown bool
	// DeferTemplates is for a caller that looks up launch templates and plans again before it writes.
	// A reference that cannot be computed is listed in [Result.Unresolved], instead of being an error.
	DeferTemplates bool
	// DeferImport is for a caller that registers an imported cluster with no other value, and plans
	// again once Rancher has read it. Listing the groups of such a cluster is then not an error.
	DeferImport bool
	// WritesSteps is for a caller that writes the plan's steps in order, and never [Result.Spec].
	WritesSteps bool
	// TagsTaints is for a caller that tags Auto Scaling groups for the cluster autoscaler.
	TagsTaints bool
	// ProtectsTemplates is for a caller that makes a new group's generated template version the default.
	ProtectsTemplates bool
}

// Expand returns the operator's spec for a request, with its plan. It rejects what [Plan] rejects,
// and any value that is not known yet. To get a spec that is safe to write, call [Result.SelectStep].
func Expand(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) Result {
	return Run(ctx, req, source, Options{})
}

// Plan predicts what the operator does with a request. An unknown value is an unknown change.
func Plan(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) Result {
	return Run(ctx, req, source, Options{AllowUnknown: true})
}

// Validate returns a request's problems, accepting unknown values and launch templates that cannot
// be computed. With a live cluster it also rejects what [Plan] rejects. Without one the cluster may
// exist, so the rules that apply only at creation are warnings.
func Validate(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) eksconfig.Diagnostics {
	if req.Live != nil {
		return Run(ctx, req, source, Options{AllowUnknown: true, DeferTemplates: true}).Diagnostics
	}
	_, resolveDiags := launchtemplate.Resolve(ctx, req, source)
	diags := appendUnreported(eksconfig.ValidateNewOrLive(req), resolveDiags)
	diags.Sort()
	return diags.Compact()
}

// Run runs each stage once, after a preliminary pass if the request may replace a group.
func Run(ctx context.Context, req eksconfig.Request, source launchtemplate.Source, opts Options) Result {
	configured, source := req.Config, cacheSource(&req, source)
	req, diags := generateTemplates(ctx, req, source)
	req, replacements, replacementDiags := prepareReplacements(ctx, req, source)
	diags = appendUnreported(diags, append(replacementDiags, eksconfig.Validate(req)...))
	prepared := req

	resolution, resolveDiags := launchtemplate.Resolve(ctx, req, source)
	diags = appendUnreported(diags, resolveDiags)
	req.Config = resolution.Config

	if opts.ProtectsTemplates {
		markGeneratedAsDefault(&resolution)
	}

	sent, expandDiags := expand.Complete(req)
	if !opts.DeferImport || req.Live != nil {
		diags = appendUnreported(diags, expandDiags)
	}

	result := Result{Config: copyTemplates(configured, &req.Config), request: &prepared}
	var planDiags eksconfig.Diagnostics
	result.Plan, planDiags = plan.Compute(req, &sent, plan.Options{
		Templates: describeTemplates(resolution), Earlier: diags, DeferTemplates: opts.DeferTemplates, DeferImport: opts.DeferImport,
		Replacements: replacements,
	})
	result.Diagnostics = slices.Concat(diags, planDiags)

	result.showNodeSettings(&configured)
	if req.CreatesCluster() {
		result.deferGeneratedGroups(&configured, sent)
	}
	result.encode(&sent, opts)
	if !opts.WritesSteps {
		result.warnOfCapacityGap()
	}
	if !opts.TagsTaints {
		result.warnOfMissingAutoscalerTags(&sent, &configured)
	}
	result.Diagnostics.Sort()
	result.Diagnostics = result.Diagnostics.Compact()
	return result
}

// encode sets Spec, or reports the values that prevent it.
func (r *Result) encode(sent *eksconfig.Cluster, opts Options) {
	if r.Spec = r.encodeWhole(sent); r.Spec != nil {
		return
	}
	missing := expand.FindMissing(sent)
	var errs eksconfig.Diagnostics
	if !opts.AllowUnknown {
		errs = missing.Unknown
	}
	if !opts.DeferTemplates {
		errs = append(errs, missing.Unresolved...)
	}
	for _, d := range missing.Unresolved {
		r.Unresolved = append(r.Unresolved, d.Path)
	}
	if r.Diagnostics = appendUnreported(r.Diagnostics, errs); r.Diagnostics.HasErrors() {
		r.Plan.Steps, r.Plan.Capacity = nil, nil
	}
}

func (r *Result) encodeWhole(sent *eksconfig.Cluster) *eksv1.EKSClusterConfigSpec {
	switch {
	case r.Diagnostics.HasErrors():
		return nil
	case len(r.Plan.Steps) == 1:
		return r.Plan.Steps[0].Spec
	}
	spec, _ := expand.Encode(sent) // The caller classifies the missing values.
	return spec
}

func describeTemplates(resolution launchtemplate.Resolution) map[string]plan.Template {
	templates := make(map[string]plan.Template, len(resolution.Templates))
	for name, resolved := range resolution.Templates {
		template := plan.Template{IsDefaultVersion: resolution.OnDefaultVersion[name], HasImageID: resolved.HasImageID.Or(resolved.LiveHasImageID)}
		template.InstanceType = resolved.InstanceType
		template.SwitchesImageKind = resolved.LiveHasImageID.IsKnown() && resolved.LiveHasImageID != template.HasImageID
		for _, difference := range resolved.Differences {
			template.Settings = append(template.Settings, plan.Setting{Name: difference.Path, From: difference.From, To: difference.To})
		}
		templates[name] = template
	}
	return templates
}

// appendUnreported appends a later stage's diagnostics, except for the fields that have an error already.
func appendUnreported(diags, later eksconfig.Diagnostics) eksconfig.Diagnostics {
	if len(later) == 0 {
		return diags
	}
	failed := diags.ErrorFields()
	return append(diags, slices.DeleteFunc(later, func(d eksconfig.Diagnostic) bool { return failed[d.Path.TopField()] })...)
}
