package expand

import (
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Missing has an error for each value of a cluster that [Encode] cannot write.
type Missing struct {
	// Unknown is the values that are not computed yet.
	Unknown eksconfig.Diagnostics
	// Unresolved is the launch template ids, names and version numbers that were not looked up.
	Unresolved eksconfig.Diagnostics
}

const unknownValueHint = "set a value, or first create the resource that it refers to"

// FindMissing returns the values of c that [Encode] cannot write.
func FindMissing(c *eksconfig.Cluster) Missing {
	var missing Missing
	reportUnknown(&missing.Unknown, c, eksconfig.Path{}, unknownValueHint)
	for i := range c.Groups() {
		group := &c.Groups()[i]
		path := eksconfig.GroupAt(i, group.Name.OrZero())
		reportUnknown(&missing.Unknown, group, path, unknownValueHint)
		if ref, ok := group.ConfiguredTemplate().Get(); ok {
			hint := unknownValueHint
			if ref.Data.IsKnown() {
				hint = "no version is known to contain launch_template.data, so create that version and then look it up"
			}
			reportUnknown(&missing.Unknown, &ref, path.Child("launch_template"), hint)
			reportUnresolved(&missing.Unresolved, ref, path.Child("launch_template"))
		}
	}
	return missing
}

func reportUnknown[S any](diags *eksconfig.Diagnostics, s *S, path eksconfig.Path, hint string) {
	for _, field := range specfield.All[S]() {
		if field.IsSent() && field.Of(s).IsUnknown() {
			diags.Errorf(eksconfig.CodeUnknownValue, path.Child(field.Name), "%s is not known yet, so it cannot be written: %s", field.Name, hint)
		}
	}
}

func reportUnresolved(diags *eksconfig.Diagnostics, ref eksconfig.LaunchTemplate, path eksconfig.Path) {
	const format = "the launch template's %s is required and could not be computed: set it, or look it up in EC2, in a saved listing or in a live group that uses this template"
	if !ref.ID.IsUnknown() && ref.ID.OrZero() == "" {
		diags.Errorf(eksconfig.CodeUnresolved, path.Child("id"), format, "id")
	}
	if !ref.Name.IsUnknown() && ref.Name.OrZero() == "" {
		diags.Errorf(eksconfig.CodeUnresolved, path.Child("name"), format, "name")
	}
	if _, pinned := parsePinnedVersion(ref.Version); !pinned && !ref.Version.IsUnknown() {
		diags.Errorf(eksconfig.CodeUnresolved, path.Child("version"), format, "version number")
	}
}
