package eksconfig

import (
	"strings"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
)

func (v *validator) validateTemplateReference(g *groupScope) {
	if ref, ok := g.edit.ConfiguredTemplate().Get(); ok {
		v.Diagnostics = append(v.Diagnostics, ref.Validate(g.live.LaunchTemplate, g.path.Child("launch_template"))...)
	}
}

// Validate returns the errors in the reference at path, without checking its data. live is the
// reference of the live group, or unset. [Validate] includes these errors.
func (ref LaunchTemplate) Validate(live Value[LaunchTemplate], path Path) (diags Diagnostics) {
	if ref.ID.IsUnset() && ref.Name.IsUnset() && !live.IsKnown() {
		diags.Errorf(CodeRequired, path.Child("id"), "expected the id or the name of a launch template, got neither")
	}
	if id, ok := ref.ID.Get(); ok {
		awsrules.Report(diags.Addf, path.Child("id"), awsrules.CheckTemplateID(id))
	}
	if name, ok := ref.Name.Get(); ok {
		awsrules.Report(diags.Addf, path.Child("name"), awsrules.CheckTemplateName(name))
		if strings.HasPrefix(name, operatormodel.ManagedTemplatePrefix) && ref.Name != live.value.Name {
			diags.Errorf(CodeReserved, path.Child("name"), "expected a custom launch template, got the managed template %q, whose versions the operator deletes: remove launch_template to use that one", name)
		}
	}

	version, ok := ref.Version.Get()
	switch number, isNumber := version.Number(); {
	case !ok:
	case !version.IsAlias() && (!isNumber || number < 1):
		diags.Errorf(CodeInvalid, path.Child("version"), "expected a version number of at least 1, $Latest, $Default or $Created, got %q", version)
	case version == Created && ref.Data.IsUnset():
		diags.Errorf(CodeRequired, path.Child("version"), "version $Created requires data, which is unset: add data, or set another version")
	case version != Created && !ref.Data.IsUnset():
		diags.Errorf(CodeConflict, path.Child("version"), "expected version to be unset or $Created when data is set, got %s", version)
	}
	return diags
}

// reportIgnoredTemplateFields warns of each field that the operator writes only to the managed template.
// image_id may be a placeholder, so package launchtemplate checks it against the template's data.
func (v *validator) reportIgnoredTemplateFields(g *groupScope) {
	// Other clients send their defaults whether or not the user set them.
	ignored := *g.NodeGroup
	if ignored.DiskSize.value == 0 || v.req.AsSent && ignored.DiskSize.value == DefaultDiskSize {
		ignored.DiskSize.SetUnset()
	}
	if v.req.AsSent && ignored.InstanceType.value == DefaultInstanceType {
		ignored.InstanceType.SetUnset()
	}
	for _, field := range specfield.All[NodeGroup]() {
		if dataKey := operatormodel.TemplateDataKey(field.Name); dataKey != "" && field.Name != "image_id" && field.Of(&ignored).IsKnown() && !specfield.IsEmpty(field.Of(&ignored)) {
			v.Warnf(CodeNoEffect, g.path.Child(field.Name), "%s has no effect on the nodes of a group with a custom launch template: set %s in the template", field.Name, dataKey)
		}
	}
}
