package model

import (
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Spec returns the resource as a spec, with each template's inputs in its reference. It shares no
// memory with the resource.
//
// A version number overrides the inputs. [Resource.Validate] rejects the combination, but
// ignore_changes produces it after validation.
func (r *Resource) Spec() (eksconfig.Cluster, eksconfig.Diagnostics) {
	var diags eksconfig.Diagnostics
	spec := r.Cluster.Clone()
	groups := spec.Groups()
	for i := range groups {
		name := groups[i].Name.OrZero()
		inputs, configured := r.Inputs[name]
		if ref := groups[i].LaunchTemplate.OrZero(); configured && ref.Version.IsUnset() {
			diags = append(diags, inputs.CopyTo(&ref, eksconfig.GroupAt(i, name).Child(LaunchTemplate))...)
			groups[i].LaunchTemplate = eksconfig.Known(ref)
		}
	}
	return spec, diags
}

// CopyTo sets the version and data of the reference at path. Data that cannot be parsed is unknown.
func (t TemplateInputs) CopyTo(ref *eksconfig.LaunchTemplate, path eksconfig.Path) eksconfig.Diagnostics {
	ref.Version.SetUnset()
	if alias, known := t.Alias.Get(); known {
		ref.Version = eksconfig.Known(eksconfig.TemplateVersion(alias))
	} else if t.Alias.IsUnknown() {
		ref.Version.SetUnknown()
	}
	if t.Data.IsUnset() {
		return nil
	}
	ref.Data.SetUnknown()
	if t.Data.IsUnknown() {
		return nil
	}
	var decoder tree.Decoder
	documentCount := 0
	path = path.Child(templateData)
	err := tree.Parse([]byte(t.Data.OrZero()), "", func(node *tree.Node) {
		documentCount++
		decoder.Decode(node, &ref.Data, path)
	})
	// The parser's own message could quote user data.
	if err != nil || documentCount != 1 || len(decoder.Diagnostics) == 0 && !ref.Data.IsKnown() {
		decoder.Diagnostics.Errorf(eksconfig.CodeWrongType, path, "expected one JSON object: set text = jsonencode({ ImageId = ... })")
		ref.Data.SetUnknown()
	}
	return decoder.Diagnostics
}

// Validate checks the attributes that the provider adds to the spec.
func (r *Resource) Validate() eksconfig.Diagnostics {
	var diags eksconfig.Diagnostics
	for _, field := range specfield.All[Registration]() {
		if isReadOnly(field.Name) && !field.Of(&r.Registration).IsUnset() {
			diags.Errorf(eksconfig.CodeInvalid, eksconfig.At(field.Name), "this attribute is read-only: remove it from the configuration")
		}
	}
	for i, group := range r.Cluster.Groups() {
		name := group.Name.OrZero()
		inputs, hasInputs := r.Inputs[name]
		path := eksconfig.GroupAt(i, name).Child(LaunchTemplate)
		if !hasInputs && group.LaunchTemplate == eksconfig.Known(eksconfig.LaunchTemplate{}) {
			diags.Errorf(eksconfig.CodeRequired, path, "expected id or name, got neither: set one, or set launch_template to null. To move a group to Rancher's managed template, also set instance_type")
		}
		if alias, known := inputs.Alias.Get(); known && !eksconfig.TemplateVersion(alias).IsAlias() {
			diags.Errorf(eksconfig.CodeInvalid, path.Child("version_alias"), "expected $Latest, $Default or $Created, got %q: set a version number with version", alias)
		}
		if group.LaunchTemplate.OrZero().Version.IsKnown() && (inputs.Alias.IsKnown() || inputs.Data.IsKnown()) {
			diags.Errorf(eksconfig.CodeConflict, path.Child("version"), "version conflicts with version_alias and data, which select the version: remove one of them")
		}
	}
	durations := r.Timeouts.OrZero()
	for _, field := range specfield.All[Timeouts]() {
		if text := field.Of(&durations).(*eksconfig.Value[string]); text.IsKnown() && parseDurationOr(*text, 0) == 0 {
			diags.Errorf(eksconfig.CodeInvalid, eksconfig.At(timeouts).Child(field.Name), "expected a positive duration such as 90m, got %q", text.OrZero())
		}
	}
	return diags
}
