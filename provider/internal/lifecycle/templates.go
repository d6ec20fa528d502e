package lifecycle

import (
	"context"

	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/provider/internal/model"
)

// resolveTemplateVersions resolves each template's inputs in EC2. A failure is stored for the plan to warn of,
// because an error would also block a destroy and the edit that fixes it.
func (s *Service) resolveTemplateVersions(ctx context.Context, state *model.Resource, live *eksconfig.Live) map[string]ResolvedVersion {
	if len(state.Inputs) == 0 {
		return nil
	}
	var groups []eksconfig.NodeGroup
	for _, group := range state.Cluster.Groups() {
		if inputs, ok := state.Inputs[group.Name.OrZero()]; ok {
			ref := eksconfig.LaunchTemplate{ID: group.LaunchTemplate.OrZero().ID}
			inputs.CopyTo(&ref, eksconfig.Path{}) // validated by the plan that stored them
			groups = append(groups, eksconfig.NodeGroup{Name: group.Name, LaunchTemplate: eksconfig.Known(ref)})
		}
	}
	req := eksconfig.Request{Config: eksconfig.Cluster{NodeGroups: eksconfig.Known(groups)}, Live: live}
	pins := make(map[string]ResolvedVersion, len(groups))
	source, err := s.Engine.AWS.OpenTemplates(ctx, launchtemplate.Region(req))
	if err != nil {
		for name := range state.Inputs {
			pins[name] = ResolvedVersion{Code: launchtemplate.CodeCallFailed, Message: err.Error()}
		}
		return pins
	}
	resolution, diags := launchtemplate.Resolve(ctx, req, source)
	for name, group := range model.IndexGroups(&resolution.Config) {
		number, _ := group.LaunchTemplate.OrZero().Version.OrZero().Number()
		pins[name] = ResolvedVersion{Version: number}
	}
	for _, d := range diags {
		if _, name, inGroup := d.Path.Group(); inGroup && d.Severity == eksconfig.Error {
			pins[name] = ResolvedVersion{Code: d.Code, Message: d.Message}
		}
	}
	return pins
}

// applyResolvedVersions sets the version from the last refresh on each reference whose inputs are unchanged.
func applyResolvedVersions(spec *eksconfig.Cluster, prior *Record) (diags eksconfig.Diagnostics) {
	priorGroups := model.IndexGroups(&prior.State.Cluster)
	groups := spec.Groups()
	for i := range groups {
		name, ref := groups[i].Name.OrZero(), groups[i].LaunchTemplate.OrZero()
		pin, pinned := prior.Private.ResolvedVersions[name]
		if !pinned || priorGroups[name] == nil {
			continue
		}
		old := priorGroups[name].LaunchTemplate.OrZero()
		prior.State.Inputs[name].CopyTo(&old, eksconfig.Path{})
		switch {
		case !hasSameInputs(ref, old):
		case pin.Message != "":
			diags.Warnf(pin.Code, eksconfig.GroupAt(i, name).Child(model.LaunchTemplate), "%s. The apply repeats the lookup, and fails if the error persists", pin.Message)
		case pin.Version > 0:
			setVersion(&groups[i], eksconfig.VersionNumber(pin.Version))
		}
	}
	return diags
}

func hasSameInputs(ref, old eksconfig.LaunchTemplate) bool {
	if ref.ID.Or(old.ID) != old.ID || ref.Name.Or(old.Name) != old.Name || ref.Data.IsUnknown() || ref.Data.IsKnown() != old.Data.IsKnown() {
		return false
	}
	if ref.Data.IsUnset() {
		return ref.Version == old.Version
	}
	created := eksconfig.Known(eksconfig.Created)
	return ref.Version.Or(created) == created && templatedata.Fingerprint(ref.Data.OrZero()) == templatedata.Fingerprint(old.Data.OrZero())
}

func setVersion(group *eksconfig.NodeGroup, version eksconfig.TemplateVersion) {
	ref := group.LaunchTemplate.OrZero()
	ref.Version = eksconfig.Known(version)
	ref.Data.SetUnset()
	group.LaunchTemplate = eksconfig.Known(ref)
}

// toPlannedReference returns a reference in which the values that need EC2 are unknown.
func toPlannedReference(ref eksconfig.LaunchTemplate) eksconfig.LaunchTemplate {
	ref.ID, ref.Name = ref.ID.Or(eksconfig.Unknown[string]()), ref.Name.Or(eksconfig.Unknown[string]())
	if _, pinned := ref.Version.OrZero().Number(); !pinned {
		ref.Version.SetUnknown()
	}
	ref.Data.SetUnset()
	return ref
}

// usePlannedVersions pins each template that has inputs to its planned version, even if its
// alias has changed since the plan.
func usePlannedVersions(spec *eksconfig.Cluster, planned *model.Resource) {
	plannedGroups := model.IndexGroups(&planned.Cluster)
	for name, group := range model.IndexGroups(spec) {
		if _, hasInputs := planned.Inputs[name]; !hasInputs {
			continue
		}
		if version, known := plannedGroups[name].LaunchTemplate.OrZero().Version.Get(); known {
			setVersion(group, version)
		}
	}
}
