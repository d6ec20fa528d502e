package apply

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/rancher"
)

// TemplateManager is an optional extension of [AWS] for the launch templates that drover generates.
// *awsaccess.Access implements it.
type TemplateManager interface {
	// SetDefaultVersion makes version the template's default.
	SetDefaultVersion(ctx context.Context, region, id string, version eksconfig.TemplateVersion) error
	// DeleteTemplate deletes a template. It fails if any group in the region uses it.
	DeleteTemplate(ctx context.Context, region string, template launchtemplate.Template) error
}

// protectGeneratedVersions makes the version of each new group in spec its template's default. If
// EKS rejects the group the operator deletes any other version, even one that is in use.
func (a *applier) protectGeneratedVersions(ctx context.Context, live *eksconfig.Live, spec *rancher.Spec) error {
	manager, isManager := a.AWS.(TemplateManager)
	if !isManager {
		return nil
	}
	written := flatten.Spec(spec)
	for _, group := range written.Groups() {
		if ref := group.LaunchTemplate.OrZero(); ref.IsGenerated() && live.BaselineGroup(group.Name.OrZero()) == nil {
			if err := manager.SetDefaultVersion(ctx, a.cluster.EKSConfig.Region, ref.ID.OrZero(), ref.Version.OrZero()); err != nil {
				return a.reportf(eksconfig.Error, launchtemplate.CodeCallFailed, eksconfig.GroupAt(-1, group.Name.OrZero()), "cannot protect the group's launch template version from the operator: %v", err)
			}
		}
	}
	return nil
}

// listGeneratedTemplates returns the names of the generated templates that live's groups use, by ID.
func listGeneratedTemplates(live *eksconfig.Live) map[string]string {
	names := map[string]string{}
	for _, group := range live.Current.Groups() {
		if ref := group.LaunchTemplate.OrZero(); ref.IsGenerated() && ref.ID.IsKnown() {
			names[ref.ID.OrZero()] = ref.Name.OrZero()
		}
	}
	return names
}

// deleteOrphanedTemplates deletes the generated templates whose groups this apply has deleted.
func (a *applier) deleteOrphanedTemplates(ctx context.Context) {
	remaining := listGeneratedTemplates(a.buildView().Live())
	maps.DeleteFunc(a.seenTemplates, func(id, _ string) bool { return remaining[id] != "" })
	a.deleteTemplates(ctx, a.cluster.EKSConfig.Region, a.seenTemplates)
	clear(a.seenTemplates)
}

// deleteTemplates reports a failure as a warning, because an unused template has no effect.
func (r *run) deleteTemplates(ctx context.Context, region string, namesByID map[string]string) {
	for _, id := range slices.Sorted(maps.Keys(namesByID)) {
		err := errors.New("no AWS access is configured")
		if manager, isManager := r.AWS.(TemplateManager); isManager {
			err = manager.DeleteTemplate(ctx, region, launchtemplate.Template{ID: id, Name: namesByID[id]})
		}
		if err != nil {
			_ = r.reportf(eksconfig.Warning, launchtemplate.CodeNotDeleted, eksconfig.Path{}, // A warning is no error.
				"generated launch template %s (%s) was not deleted, so delete it when nothing uses it: %v", namesByID[id], id, err)
		}
	}
}
