package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"

	datasource "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// SchemaVersion must increase, with a state upgrader, when a stored value changes its name, type or
// form. A new attribute needs neither: it is null in older state.
//
// In version 1, the redacted form of template data contained its settings.
const SchemaVersion = 2

// ResourceSchema returns the schema of the resource.
func ResourceSchema() schema.Schema {
	attributes := buildClusterAttributes(getSettableMode)
	maps.Copy(attributes, buildAttributes[Registration](func(name string, _ bool) mode {
		return mode{optional: !isReadOnly(name), computed: true}
	}))
	maps.Copy(attributes, buildAttributes[Guard](getReadOnlyMode))
	return schema.Schema{
		Version:     SchemaVersion,
		Description: "An EKS cluster that Rancher creates or imports, with its managed node groups.",
		Attributes:  attributes,
		Blocks: map[string]schema.Block{timeouts: schema.SingleNestedBlock{
			Description: "The maximum duration of each operation.",
			Attributes:  buildAttributes[Timeouts](getInputMode),
		}},
	}
}

// DataSourceSchema returns the schema of the data source.
func DataSourceSchema() datasource.Schema {
	attributes := map[string]datasource.Attribute{}
	for _, part := range []map[string]schema.Attribute{buildClusterAttributes(getReadOnlyMode), buildAttributes[Registration](getReadOnlyMode)} {
		for name, attribute := range part {
			attributes[name] = attribute
		}
	}
	delete(attributes, allow)
	attributes["id"] = datasource.StringAttribute{Optional: true, Computed: true, Description: "The cluster's id in Rancher, such as c-abcde. Set either id or name."}
	attributes["name"] = datasource.StringAttribute{Optional: true, Computed: true, Description: "The cluster's name in Rancher. Set either id or name. If id is set, this is the name in EKS."}
	return datasource.Schema{Description: "An EKS cluster in Rancher, with all its managed node groups.", Attributes: attributes}
}

// ResourceType and DataSourceType return the types of the schemas' values.
var (
	ResourceType = sync.OnceValue(func() tftypes.Object {
		return ResourceSchema().Type().TerraformType(context.Background()).(tftypes.Object)
	})
	DataSourceType = sync.OnceValue(func() tftypes.Object {
		return DataSourceSchema().Type().TerraformType(context.Background()).(tftypes.Object)
	})
)

type mode struct{ required, optional, computed bool }

type modeFunc func(name string, required bool) mode

// getSettableMode makes an optional attribute computed, except allow and replaces, which Rancher does not store.
func getSettableMode(name string, required bool) mode {
	return mode{required: required, optional: !required, computed: !required && name != allow && name != replaces}
}

func getReadOnlyMode(string, bool) mode { return mode{computed: true} }
func getInputMode(string, bool) mode    { return mode{optional: true} }

// descriptionOverrides describes the attributes that differ from the spec's field of the same name.
var descriptionOverrides = map[string]string{
	allow:                       "The risks to accept, each of which is otherwise an error: capacity-loss, endpoint-unreachable, endpoint-exposure, template-version-loss, replace or multi-version-upgrade. Never sent to Rancher.",
	NodeGroups:                  "The managed node groups, by name. Removing a key deletes the group. On a cluster that Rancher created, every group that the map omits is deleted.",
	LaunchTemplate + ".version": "The version number. If unset, it comes from version_alias or data, else from the live group, else it is the template's default.",
}

func buildClusterAttributes(getMode modeFunc) map[string]schema.Attribute {
	m := getMode(NodeGroups, false)
	template := buildAttributes[eksconfig.LaunchTemplate](getMode)
	if m.optional {
		maps.Copy(template, buildAttributes[TemplateInputs](getInputMode))
	}
	group := buildAttributes[eksconfig.NodeGroup](getMode)
	delete(group, groupName)
	if !m.optional {
		delete(group, replaces)
	}
	group[LaunchTemplate] = schema.SingleNestedAttribute{
		Attributes: template, Optional: m.optional, Computed: true, Description: getDescription[eksconfig.NodeGroup](LaunchTemplate),
	}
	cluster := buildAttributes[eksconfig.Cluster](getMode)
	cluster[NodeGroups] = schema.MapNestedAttribute{
		NestedObject: schema.NestedAttributeObject{Attributes: group}, Optional: m.optional, Computed: true, Description: descriptionOverrides[NodeGroups],
	}
	return cluster
}

func getDescription[S any](name string) (doc string) {
	for _, field := range specfield.All[S]() {
		if field.Name == name {
			doc = field.Doc
		}
	}
	return doc
}

// buildAttributes returns an attribute for each field of S that is not nested.
func buildAttributes[S any](getMode modeFunc) map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{}
	for _, f := range specfield.All[S]() {
		if !isPlain(&f) {
			continue
		}
		m := getMode(f.Name, f.Required)
		f.Doc = cmp.Or(descriptionOverrides[f.Name], f.Doc)
		if f.Secret {
			attributes[f.Name] = buildSecretAttribute(m, f.Doc)
			continue
		}
		switch f.Of(new(S)).Pointer().(type) {
		case *string:
			attributes[f.Name] = schema.StringAttribute{Required: m.required, Optional: m.optional, Computed: m.computed, Description: f.Doc}
		case *bool:
			attributes[f.Name] = schema.BoolAttribute{Required: m.required, Optional: m.optional, Computed: m.computed, Description: f.Doc}
		case *int32:
			// The framework blames the provider for a number that does not fit its own integers.
			attributes[f.Name] = schema.NumberAttribute{Required: m.required, Optional: m.optional, Computed: m.computed, Description: f.Doc}
		case *eksconfig.TemplateVersion:
			attributes[f.Name] = schema.NumberAttribute{Optional: m.optional, Computed: m.computed, Description: descriptionOverrides[LaunchTemplate+"."+f.Name]}
		case *[]string:
			attributes[f.Name] = schema.ListAttribute{ElementType: types.StringType, Required: m.required, Optional: m.optional, Computed: m.computed, Description: f.Doc}
		case *[]eksconfig.Taint:
			attributes[f.Name] = buildTaintsAttribute(m, f.Doc)
		case *map[string]string:
			attributes[f.Name] = schema.MapAttribute{ElementType: types.StringType, Required: m.required, Optional: m.optional, Computed: m.computed, Description: f.Doc}
		default:
			panic(fmt.Sprintf("field %s has type %v, which has no Terraform attribute type", f.Name, f.Type()))
		}
	}
	return attributes
}
