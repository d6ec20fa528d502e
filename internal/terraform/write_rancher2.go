package terraform

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

const useSpecHint = "manage the cluster as a drover spec, or with drover's provider"

// WriteRancher2Resource returns cluster as a formatted rancher2_cluster resource, or nil with an
// error for each value that the provider cannot send.
func WriteRancher2Resource(cluster eksconfig.Cluster, server *document.ServerObject) ([]byte, eksconfig.Diagnostics) {
	c := rancher2Converter{live: flatten.Live(&server.Server)}
	block := c.convertCluster(cluster)
	name := cmp.Or(server.RancherName, cluster.Name.OrZero())

	w := &hclWriter{diags: c.Diagnostics}
	w.writeBlock(formatResourceHeader(rancher2Resource, name), func() {
		w.writeValue("name", &name, eksconfig.At("name"))
		w.writeBlankLine()
		w.writeBlock(clusterBlock, func() { writeRancher2Fields(w, &block, eksconfig.Path{}) })
	})
	if !w.diags.HasErrors() && c.live.Failure == "" && c.live.Upstream != nil {
		w.diags = append(w.diags, checkFirstUpdate(block, c.live)...)
	}
	return w.finish()
}

type rancher2Converter struct {
	eksconfig.Diagnostics
	live *eksconfig.Live
}

// convertCluster returns the block that makes the provider send c. Where it cannot send null, the block
// has the live value, because the provider's default would change the cluster.
func (w *rancher2Converter) convertCluster(c eksconfig.Cluster) eksconfig.Cluster {
	live := &w.live.Current
	c = specfield.FillUnset(c, eksconfig.Cluster{
		Region: live.Region, IPFamily: live.IPFamily, PublicAccess: live.PublicAccess, PrivateAccess: live.PrivateAccess, SecretsEncryption: live.SecretsEncryption,
		PublicAccessSources: live.PublicAccessSources, LoggingTypes: live.LoggingTypes, Tags: live.Tags,
	})
	unsupportedClusterFields.rejectIfNotZero(&w.Diagnostics, &c, eksconfig.Path{})
	unsupportedClusterFields.unset(&c)
	if c.Imported == knownTrue {
		for _, flag := range listFlagsOmittedForImport(&c) {
			flag.SetUnset()
		}
		if w.live.Upstream == nil {
			w.Diagnostics = append(w.Diagnostics, checkImport(&c)...)
		}
	} else {
		c.Imported.SetUnset()
	}
	editGroups(&c, func(i int, g *eksconfig.NodeGroup) {
		w.convertGroup(g, c.KubernetesVersion, eksconfig.GroupAt(i, g.Name.OrZero()))
	})
	return c
}

func (w *rancher2Converter) convertGroup(g *eksconfig.NodeGroup, clusterVersion eksconfig.Value[string], path eksconfig.Path) {
	live := w.live.Groups[g.Name.OrZero()]
	// rancher2 has no taints argument, and sends the generated part as user data.
	g.MergeTaints()
	// This runs before the live values are filled in, so only a value that the spec sets is an error.
	unsupportedGroupFields.rejectIfNotZero(&w.Diagnostics, g, path)
	if live.Current != nil {
		current := *live.Current
		current.MergeTaints()
		*g = specfield.FillUnset(*g, current)
	}
	if !specfield.IsUnsetOrEmpty(&g.Version) && !specfield.IsUnsetOrEmpty(&clusterVersion) && g.Version != clusterVersion {
		w.Errorf(eksconfig.CodeInexpressible, path.Child("version"), "rancher2 cannot pin a group to version %s, and would send the cluster's, %s: upgrade the group first, or %s",
			g.Version.OrZero(), clusterVersion.OrZero(), useSpecHint)
	}
	unsupportedGroupFields.unset(g)
	g.Version.SetUnset()

	template, hasTemplate := g.LaunchTemplate.Get()
	if hasTemplate {
		w.Diagnostics = append(w.Diagnostics, checkTemplateReference(&template, path.Child(templateBlock), "add it to the object")...)
	}
	for _, field := range specfield.All[eksconfig.NodeGroup]() {
		if value := field.Of(g); value.IsUnset() && scalarTypes[field.Name] == cty.Number && field.Of(&groupDefaults).IsKnown() && (value != &g.DiskSize || !hasTemplate) {
			w.Errorf(eksconfig.CodeInexpressible, path.Child(field.Name), "rancher2 cannot leave %s null, and would send its default: pass Rancher's cluster object, which has the live value", field.Name)
		}
	}
}

// checkFirstUpdate reports the fields that the operator accepts as null, but not with the value
// that rancher2 sends.
func checkFirstUpdate(block eksconfig.Cluster, live *eksconfig.Live) (diags eksconfig.Diagnostics) {
	// The plan's diagnostics repeat its unsupported changes.
	planned, _ := plan.New(eksconfig.Request{Config: buildUpdateRequest(block), Live: live, AsSent: true}, plan.Options{})
	for _, change := range planned.Changes {
		if change.Action == plan.Unsupported {
			diags.Errorf(eksconfig.CodeInexpressible, change.Path, "rancher2 sends %v with every update, and the operator cannot apply it to the live value %v: %s", change.To, change.From, useSpecHint)
		}
	}
	return diags
}

// writeRancher2Fields writes the fields of s that are not empty.
func writeRancher2Fields[S any](w *hclWriter, s *S, parent eksconfig.Path) {
	for _, field := range specfield.All[S]() {
		value, path := field.Of(s), parent.Child(field.Name)
		// false is written, because an omitted flag can mean the live value.
		if specfield.IsUnsetOrEmpty(value) && (value.IsUnset() || scalarTypes[field.Name] != cty.Bool) {
			if field.Required {
				w.diags.Errorf(eksconfig.CodeRequired, path, "rancher2 requires %s, but the object does not set it: pass the complete object", field.Name)
			} else if group, ok := any(s).(*eksconfig.NodeGroup); ok && value == &group.InstanceType {
				w.writeAttribute(field.Name, `""`) // rancher2 defaults an omitted instance_type to t3.medium
			}
			continue
		}
		switch content := value.Pointer().(type) {
		case *eksconfig.LaunchTemplate:
			w.writeBlankLine()
			w.writeBlock(field.Name, func() { writeRancher2Fields(w, content, path) })
		case *[]eksconfig.NodeGroup:
			for i := range *content {
				group := &(*content)[i]
				w.writeBlankLine()
				w.writeBlock(field.Name, func() { writeRancher2Fields(w, group, eksconfig.GroupAt(i, group.Name.OrZero())) })
			}
		default:
			w.writeValue(field.Name, content, path)
		}
	}
}
