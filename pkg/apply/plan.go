package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/grouptemplate"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/translate"
)

// Plan returns what [Engine.Apply] would do. It writes nothing. With AWS access it plans against a
// direct read of EKS, and otherwise against Rancher's last refresh.
func (e *Engine) Plan(ctx context.Context, request Request) Result {
	r := e.newRun(request)
	var live *eksconfig.Live
	if request.ID != "" {
		if err := r.read(ctx, r.Rancher.Get, request.ID); err != nil {
			return r.finish(err)
		}
		r.readEKS(ctx)
		live = r.buildView().Live()
	}
	planned := r.computePlan(ctx, r.buildRequest(live))
	r.result.Plan, r.result.IsRegistration = planned.Plan, r.isRegistration()
	r.result.Diagnostics = planned.Diagnostics
	return r.finish(nil)
}

func isRegistering(cluster *rancher.Cluster) bool {
	return cluster.EKSConfig.Imported && !cluster.IsProvisioned()
}

// isRegistration reports whether the request is for an import that Rancher has not read yet.
func (r *run) isRegistration() bool {
	if r.cluster == nil {
		return r.request.Config.Imported.OrZero()
	}
	return isRegistering(r.cluster)
}

// buildRequest returns a copy of the request to plan against live.
func (r *run) buildRequest(live *eksconfig.Live) eksconfig.Request {
	request := r.request.Request
	request.Config, request.Live = request.Config.Clone(), live
	if r.request.Adjust != nil {
		r.request.Adjust(&request)
	}
	request.Delete = slices.Concat(request.Delete, r.listAbandonedGroups(&request))
	groups := request.Config.Groups()
	for i := range groups {
		if ref := r.templates.pinned[groups[i].Name.OrZero()]; !groups[i].HasNodeSettings() {
			groups[i].LaunchTemplate = ref.Or(groups[i].LaunchTemplate)
		} else if ref.OrZero().Version.IsKnown() {
			groups[i] = grouptemplate.WithReference(groups[i], ref)
		}
	}
	return request
}

// templateState keeps an alias on one version for the whole run.
type templateState struct {
	source launchtemplate.Source
	// pinned contains the references by group name, once their versions have been created.
	pinned map[string]eksconfig.Value[eksconfig.LaunchTemplate]
	// isIncomplete is set if pinned lacks the generated templates, which need a live cluster.
	isIncomplete bool
}

var planOptions = translate.Options{AllowUnknown: true, WritesSteps: true, ProtectsTemplates: true}

// planRegistration plans the identity fields alone, but registers no cluster for an invalid spec.
func planRegistration(ctx context.Context, request eksconfig.Request) translate.Result {
	if diags := eksconfig.ValidateNewOrLive(eksconfig.Request{Config: request.Config}); diags.HasErrors() {
		return translate.Result{Diagnostics: diags}
	}
	request.Config = selectIdentity(&request.Config)
	return translate.Run(ctx, request, nil, planOptions)
}

// computePlan calls EC2 only if the configuration and the live cluster do not suffice.
func (r *run) computePlan(ctx context.Context, request eksconfig.Request) translate.Result {
	if r.isRegistration() {
		return planRegistration(ctx, request)
	}
	options := planOptions
	options.TagsTaints = r.canTagTaints()
	planned := translate.Run(ctx, request, nil, options)
	prepared := planned.Request().Config
	hasTemplate := slices.ContainsFunc(prepared.Groups(), func(g eksconfig.NodeGroup) bool { return g.ConfiguredTemplate().IsKnown() })
	// Only a template's data shows whether a replacement keeps the AMI and the instance type.
	checksReplacement := plan.HasReplacements(&request) && (r.eks != nil || r.groupDetails != nil)
	if r.AWS == nil || !hasTemplate || !planned.Diagnostics.HasErrors() && !checksReplacement {
		return planned
	}
	if r.templates.source == nil {
		source, err := r.AWS.OpenTemplates(ctx, launchtemplate.Region(request))
		if err != nil {
			planned.Diagnostics = append(planned.Diagnostics, templatesource.Diagnose(err, eksconfig.At("node_groups"))...)
			return planned
		}
		r.templates.source = launchtemplate.Cached(source)
	}
	planned = translate.Run(ctx, request, r.templates.source, options)
	_ = r.report(selectTemplateWarnings(planned.Diagnostics)) // Warnings are no error.
	return planned
}

// selectTemplateWarnings returns the warnings that a plan made without EC2 could not have shown.
func selectTemplateWarnings(diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	return slices.DeleteFunc(slices.Clone(diags), func(d eksconfig.Diagnostic) bool {
		return d.Severity != eksconfig.Warning || !strings.HasPrefix(d.Path.Field(), "launch_template")
	})
}

// ensureTemplates creates the template versions that are the unknown values of an approved plan.
func (r *run) ensureTemplates(ctx context.Context, request eksconfig.Request) error {
	if r.AWS == nil || r.templates.pinned != nil && (!r.templates.isIncomplete || request.Live == nil) {
		if err := r.report(selectErrors(translate.Expand(ctx, request, r.templates.source).Diagnostics)); err != nil {
			return err
		}
		return r.reportf(eksconfig.Error, eksconfig.CodeUnknownValue, eksconfig.Path{}, "the plan has a value that is not known, so it cannot be written")
	}
	r.emit(Waiting, "EC2 to create launch template versions")
	config, diags := r.AWS.EnsureTemplates(ctx, request)
	r.templates = templateState{pinned: map[string]eksconfig.Value[eksconfig.LaunchTemplate]{}, isIncomplete: request.Live == nil && grouptemplate.HasGeneratedGroups(&request.Config)}
	for _, group := range config.Groups() {
		r.templates.pinned[group.Name.OrZero()] = group.LaunchTemplate
	}
	return r.report(append(selectTemplateWarnings(diags), selectErrors(diags)...))
}
