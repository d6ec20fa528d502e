package terraform

import (
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// This file models the requests of the rancher2 provider for an eks_config_v2 block. It is tested
// against the recordings in testdata/rancher2.

var (
	knownTrue, knownFalse = eksconfig.Known(true), eksconfig.Known(false)
	emptyString           = eksconfig.Known("")
	emptyList             = eksconfig.Known[[]string](nil)
	emptyMap              = eksconfig.Known[map[string]string](nil)

	// clusterDefaults and groupDefaults are sent for omitted arguments.
	clusterDefaults = eksconfig.Cluster{
		Region: eksconfig.Known("us-west-2"), Imported: knownFalse, PublicAccess: knownFalse, PrivateAccess: knownFalse, PublicAccessSources: emptyList,
		Subnets: emptyList, SecurityGroups: emptyList, ServiceRole: emptyString, SecretsEncryption: knownFalse, LoggingTypes: emptyList, Tags: emptyMap,
	}
	groupDefaults = eksconfig.NodeGroup{
		MinSize: eksconfig.Known[int32](2), DesiredSize: eksconfig.Known[int32](2), MaxSize: eksconfig.Known[int32](2),
		InstanceType: eksconfig.Known("t3.medium"), RequestSpotInstances: knownFalse, SpotInstanceTypes: emptyList, GPU: knownFalse, ImageID: emptyString,
		DiskSize: eksconfig.Known[int32](20), EC2SSHKey: emptyString, UserData: emptyString, Subnets: emptyList, NodeRole: emptyString,
		Labels: emptyMap, Tags: emptyMap, ResourceTags: emptyMap,
	}
)

// scalarTypes maps the path of each number or bool argument, within its group or cluster, to its type.
var scalarTypes = func() map[string]cty.Type {
	types := map[string]cty.Type{templateBlock + ".version": cty.Number}
	addScalarTypes[eksconfig.Cluster](types)
	addScalarTypes[eksconfig.NodeGroup](types)
	return types
}()

func addScalarTypes[S any](types map[string]cty.Type) {
	for _, field := range specfield.All[S]() {
		if scalarType := getScalarType(field.Type()); scalarType != cty.NilType {
			types[field.Name] = scalarType
		}
	}
}

// getScalarType returns the Terraform type of a bool or an integer, and cty.NilType otherwise.
func getScalarType(goType reflect.Type) cty.Type {
	return map[reflect.Kind]cty.Type{reflect.Bool: cty.Bool, reflect.Int32: cty.Number}[goType.Kind()]
}

// buildUpdateRequest returns the request that updates a cluster to the values of block. The provider sends
// all of it when any argument of the resource changes, even the description.
func buildUpdateRequest(block eksconfig.Cluster) eksconfig.Cluster {
	c := specfield.FillUnset(block, clusterDefaults)
	unsupportedClusterFields.unset(&c)
	unsetIfEmpty(&c.KubernetesVersion, &c.IPFamily, &c.KMSKey, &c.NodeGroups)
	for _, flag := range listFlagsOmittedForImport(&c) {
		if c.Imported == knownTrue {
			flag.SetUnset()
		} else if c.Imported.IsUnknown() {
			flag.SetUnknown()
		}
	}
	editGroups(&c, func(_ int, g *eksconfig.NodeGroup) {
		*g = specfield.FillUnset(*g, groupDefaults)
		unsupportedGroupFields.unset(g)
		g.Version = c.KubernetesVersion
	})
	return c
}

func listFlagsOmittedForImport(c *eksconfig.Cluster) []specfield.Attribute {
	return []specfield.Attribute{&c.PublicAccess, &c.PrivateAccess, &c.SecretsEncryption}
}

// buildCreateRequest returns the first request. For an imported cluster, it omits empty lists and maps.
func buildCreateRequest(block eksconfig.Cluster) eksconfig.Cluster {
	c := buildUpdateRequest(block)
	if c.Imported == knownTrue {
		unsetIfEmpty(&c.PublicAccessSources, &c.Subnets, &c.SecurityGroups, &c.LoggingTypes, &c.Tags)
		editGroups(&c, func(_ int, g *eksconfig.NodeGroup) {
			unsetIfEmpty(&g.SpotInstanceTypes, &g.Subnets, &g.Labels, &g.Tags, &g.ResourceTags)
		})
	}
	return c
}

// mergeState returns block with the values that the provider copies from its state. Groups are matched
// by index, not by name.
func mergeState(block, state eksconfig.Cluster) eksconfig.Cluster {
	unsetIfEmpty(&block.Name, &block.KubernetesVersion, &block.IPFamily, &block.PublicAccessSources, &block.NodeGroups)
	block = specfield.FillUnset(block, eksconfig.Cluster{
		Name: state.Name, KubernetesVersion: state.KubernetesVersion, IPFamily: state.IPFamily, PublicAccess: state.PublicAccess,
		PrivateAccess: state.PrivateAccess, PublicAccessSources: state.PublicAccessSources, SecretsEncryption: state.SecretsEncryption,
	})
	if block.NodeGroups.IsUnset() {
		// The groups of the state remain, but each argument that has a default is reset to it.
		block.NodeGroups = state.NodeGroups
		editGroups(&block, func(_ int, g *eksconfig.NodeGroup) {
			for _, argument := range []specfield.Attribute{&g.MinSize, &g.DesiredSize, &g.MaxSize, &g.InstanceType, &g.RequestSpotInstances, &g.GPU, &g.DiskSize, &g.NodeRole} {
				argument.SetUnset()
			}
		})
	}
	editGroups(&block, func(i int, g *eksconfig.NodeGroup) {
		if i < len(state.Groups()) {
			unsetIfEmpty(&g.Subnets, &g.UserData)
			g.Subnets, g.UserData = g.Subnets.Or(state.Groups()[i].Subnets), g.UserData.Or(state.Groups()[i].UserData)
		}
	})
	return block
}

// editGroups edits a copy of a cluster's groups.
func editGroups(c *eksconfig.Cluster, edit func(i int, g *eksconfig.NodeGroup)) {
	if !c.NodeGroups.IsKnown() {
		return
	}
	groups := slices.Clone(c.Groups())
	for i := range groups {
		edit(i, &groups[i])
	}
	c.NodeGroups = eksconfig.Known(groups)
}

func unsetIfEmpty(values ...specfield.Attribute) {
	for _, value := range values {
		if specfield.IsEmpty(value) {
			value.SetUnset()
		}
	}
}

// defaultTemplateVersions applies the default of the providers before firstVersionRequiringTemplateName.
func defaultTemplateVersions(c *eksconfig.Cluster) {
	editGroups(c, func(_ int, g *eksconfig.NodeGroup) {
		if template, ok := g.LaunchTemplate.Get(); ok {
			template.Version = template.Version.Or(eksconfig.Known(eksconfig.VersionNumber(1)))
			g.LaunchTemplate = eksconfig.Known(template)
		}
	})
}
