package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/pkg/eksconfig"
)

const maxChoices = 50

// HasName reports whether the cluster has this name or address.
func (d *Document) HasName(name string) bool {
	return d.Address == name || d.Config.Name == eksconfig.Known(name) || d.Server != nil && d.Server.RancherName == name
}

// Select returns the one document that has this name or address, or the only one if name is "". Its
// error lists the choices.
func Select(documents []*Document, name string) (*Document, eksconfig.Diagnostics) {
	matching := documents
	if name != "" {
		matching = slices.DeleteFunc(slices.Clone(documents), func(d *Document) bool { return !d.HasName(name) })
	}
	var diags eksconfig.Diagnostics
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) == 0:
		diags.Errorf(eksconfig.CodeWhichCluster, eksconfig.Path{}, "cluster %q not found: expected one of %s", name, formatChoices(documents))
	default:
		diags.Errorf(eksconfig.CodeWhichCluster, eksconfig.Path{}, "expected one cluster, got %d: %s", len(matching), formatChoices(matching))
	}
	return nil, diags
}

// SelectLive returns the server object that a spec applies to: the only one, or among several the
// one at the spec's Terraform address, or else the one with its name and region.
func SelectLive(documents []*Document, spec *Document) (*Document, eksconfig.Diagnostics) {
	matching := documents
	if i := slices.IndexFunc(documents, func(d *Document) bool { return d.Server != nil && d.Server.Resource == spec.Address }); i >= 0 && spec.Address != "" {
		matching = documents[i : i+1]
	} else if len(documents) > 1 {
		matching = slices.DeleteFunc(slices.Clone(documents), func(d *Document) bool {
			return d.Config.Name != spec.Config.Name || spec.Config.Region.IsKnown() && d.Config.Region != spec.Config.Region
		})
	}
	var diags eksconfig.Diagnostics
	if len(matching) != 1 {
		diags.Errorf(eksconfig.CodeWhichCluster, eksconfig.Path{}, "expected one live cluster named %q in region %s, got %d among %s",
			spec.Config.Name.OrZero(), cmp.Or(spec.Config.Region.OrZero(), "(any)"), len(matching), formatChoices(documents))
		return nil, spec.Report(diags)
	}
	if diags = matching[0].RequireServer(); diags.HasErrors() {
		return nil, diags
	}
	return matching[0], diags
}

// RequireServer returns the document's diagnostics, or an error if it is not a server object.
func (d *Document) RequireServer() eksconfig.Diagnostics {
	if d.Server != nil {
		return d.Report(nil)
	}
	return decode.RejectAsServerObject(d.root)
}

func formatChoices(documents []*Document) string {
	var labels []string
	for _, d := range documents[:min(len(documents), maxChoices)] {
		label := d.Label()
		for _, other := range []string{d.Address, d.getDisplayName()} {
			if other != "" && other != d.Label() {
				label += " (" + other + ")"
			}
		}
		labels = append(labels, label)
	}
	if omittedCount := len(documents) - len(labels); omittedCount > 0 {
		labels = append(labels, fmt.Sprintf("and %d more", omittedCount))
	}
	return strings.Join(labels, ", ")
}
