package translate

import (
	"context"

	"github.com/drover/drover/internal/grouptemplate"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
)

// cacheSource prevents repeated calls to EC2 for a request that is resolved twice.
func cacheSource(req *eksconfig.Request, source launchtemplate.Source) launchtemplate.Source {
	if source == nil || !plan.HasReplacements(req) && !grouptemplate.HasGeneratedGroups(&req.Config) {
		return source
	}
	return launchtemplate.Cached(source)
}

// prepareReplacements resolves the templates against the live groups first, since another template,
// or a version that adds or removes the ImageId, needs a replacement.
func prepareReplacements(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) (eksconfig.Request, *plan.Replacements, eksconfig.Diagnostics) {
	if !plan.HasReplacements(&req) {
		return req, nil, nil
	}
	resolution, _ := launchtemplate.Resolve(ctx, req, source) // Run reports the diagnostics of the prepared request.
	return plan.PrepareReplacements(req, resolution.Config, describeTemplates(resolution))
}

// copyTemplates returns a copy of configured in which each launch template is the one in resolved.
func copyTemplates(configured eksconfig.Cluster, resolved *eksconfig.Cluster) eksconfig.Cluster {
	configured = configured.Clone()
	for i := range configured.Groups() {
		if group := &configured.Groups()[i]; !group.ConfiguredTemplate().IsUnset() {
			group.LaunchTemplate = specfield.Clone(resolved.Groups()[i]).LaunchTemplate
		}
	}
	return configured
}
