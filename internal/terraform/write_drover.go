package terraform

import (
	"cmp"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// WriteDroverResource returns cluster as a formatted drover_eks_cluster resource, followed by the
// import block for clusterID. It writes every known field, empty ones included. rancherName is the
// name that Rancher shows, and may be "". The result is nil if there is an error.
func WriteDroverResource(cluster eksconfig.Cluster, clusterID, rancherName string) ([]byte, eksconfig.Diagnostics) {
	// Rancher's name is unique on a server. The name in EKS is unique only in a region.
	name := cmp.Or(rancherName, cluster.Name.OrZero())
	w := &hclWriter{}
	w.writeBlock(formatResourceHeader(droverResource, name), func() {
		if name != cluster.Name.OrZero() {
			w.writeValue("rancher_name", &name, eksconfig.Path{})
		}
		writeDroverFields(w, &cluster, eksconfig.Path{})
	})
	w.writeBlankLine()
	w.writeBlock("import", func() {
		w.writeAttribute("to", droverResource+"."+formatLabel(name))
		w.writeValue("id", &clusterID, eksconfig.Path{})
	})
	return w.finish()
}

func writeDroverFields[S any](w *hclWriter, s *S, parent eksconfig.Path) {
	for _, field := range specfield.All[S]() {
		value, path := field.Of(s), parent.Child(field.Name)
		if !value.IsKnown() {
			continue
		}
		switch content := value.Pointer().(type) {
		case *eksconfig.LaunchTemplate:
			w.writeBlock(field.Name+" =", func() { writeDroverFields(w, content, path) })
		case *[]eksconfig.NodeGroup:
			w.writeBlankLine()
			w.writeBlock(field.Name+" =", func() { writeDroverGroups(w, *content) })
		default:
			if field.Secret {
				w.writeBlock(field.Name+" =", func() { w.writeValue("text", content, path) })
			} else {
				w.writeValue(field.Name, content, path)
			}
		}
	}
}

// writeDroverGroups writes groups as the entries of a map by name.
func writeDroverGroups(w *hclWriter, groups []eksconfig.NodeGroup) {
	for i, group := range groups {
		name := group.Name.OrZero()
		path := eksconfig.GroupAt(i, name)
		group.Name.SetUnset()
		w.writeBlock(w.quoteString(name, path)+" =", func() { writeDroverFields(w, &group, path) })
	}
}
