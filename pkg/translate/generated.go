package translate

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/grouptemplate"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
)

// generateTemplates validates the groups that have node settings, and replaces those with launch
// template data. The later stages see a custom launch template.
func generateTemplates(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) (eksconfig.Request, eksconfig.Diagnostics) {
	if !grouptemplate.HasGeneratedGroups(&req.Config) {
		return req, nil
	}
	groups := req.Config.Groups()
	diags := slices.DeleteFunc(eksconfig.Validate(req), func(d eksconfig.Diagnostic) bool {
		index, _, inGroup := d.Path.Group()
		hasNodeSettings := inGroup && index >= 0 && index < len(groups) && groups[index].HasNodeSettings()
		return d.Path != eksconfig.At("node_groups") && !hasNodeSettings
	})
	config, generateDiags := grouptemplate.Generate(ctx, req, source)
	req.Config = config
	return req, appendUnreported(diags, generateDiags)
}

// showNodeSettings adds the configured settings to the creation of each group with a generated
// launch template. The group itself has only the reference.
func (r *Result) showNodeSettings(config *eksconfig.Cluster) {
	for i, change := range r.Plan.Changes {
		index, _, inGroup := change.Path.Group()
		if !inGroup || index < 0 || index >= len(config.Groups()) || change.Action != plan.Create || change.Path.Field() != "" || !config.Groups()[index].HasNodeSettings() {
			continue
		}
		group := &config.Groups()[index]
		shown, _ := change.To.(map[string]any)
		for _, field := range specfield.All[eksconfig.NodeGroup]() {
			if _, isShown := shown[field.Name]; field.Of(group).IsKnown() && !isShown && (field.IsNodeSetting || field.IsSent()) {
				r.Plan.Changes[i].Settings = append(r.Plan.Changes[i].Settings, plan.Setting{Name: field.Name, To: field.Display(group)})
			}
		}
	}
}

// deferGeneratedGroups moves the groups with node settings of a new cluster to a second step,
// because their bootstrap needs the cluster's endpoint.
func (r *Result) deferGeneratedGroups(config *eksconfig.Cluster, sent eksconfig.Cluster) {
	var deferred []string
	for i := range config.Groups() {
		if group := &config.Groups()[i]; group.HasNodeSettings() {
			deferred = append(deferred, group.Name.OrZero())
		}
	}
	if len(deferred) == 0 || len(r.Plan.Steps) == 0 {
		return
	}
	isDeferred := func(name string) bool { return slices.Contains(deferred, name) }
	sent.NodeGroups = eksconfig.Known(slices.DeleteFunc(slices.Clone(sent.Groups()), func(g eksconfig.NodeGroup) bool { return isDeferred(g.Name.OrZero()) }))
	first := plan.Step{Summary: "create the cluster", WaitFor: slices.DeleteFunc(slices.Clone(r.Plan.Steps[0].WaitFor), isDeferred)}
	first.Spec, _ = expand.Encode(&sent) // A missing value is an unknown change.
	r.Plan.Steps = []plan.Step{first, {Summary: "create the groups that have generated launch templates", WaitFor: deferred}}
}

func markGeneratedAsDefault(resolution *launchtemplate.Resolution) {
	if resolution.OnDefaultVersion == nil {
		resolution.OnDefaultVersion = map[string]bool{}
	}
	for _, group := range resolution.Config.Groups() {
		if group.LaunchTemplate.OrZero().IsGenerated() {
			resolution.OnDefaultVersion[group.Name.OrZero()] = true
		}
	}
}
