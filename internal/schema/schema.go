// Package schema derives a JSON Schema for editors from the spec's types.
package schema

import (
	"fmt"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Spec returns the JSON Schema of a spec file. It describes types, not the rules of validation.
func Spec() (*jsonschema.Schema, error) {
	root, err := describeObject[eksconfig.Cluster]()
	if err != nil {
		return nil, err
	}
	root.Schema, root.Title = "https://json-schema.org/draft/2020-12/schema", "drover cluster spec"
	root.PatternProperties = map[string]*jsonschema.Schema{`^(x-|\$schema$)`: {}}
	root.Properties["ip_family"].Examples = toExamples(ekstypes.IpFamily("").Values())
	root.Properties["logging_types"].Items.Examples = toExamples(ekstypes.LogType("").Values())
	return root, nil
}

func describeObject[S any]() (*jsonschema.Schema, error) {
	schema := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, field := range specfield.All[S]() {
		property, err := describeValue(field.Of(new(S)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name, err)
		}
		property.Description = field.Doc
		if field.Required {
			schema.Required = append(schema.Required, field.Name)
		} else {
			if property.Type != "" {
				property.Type, property.Types = "", []string{property.Type}
			}
			property.Types = append(property.Types, "null")
		}
		schema.Properties[field.Name] = property
		schema.PropertyOrder = append(schema.PropertyOrder, field.Name)
	}
	return schema, nil
}

func describeValue(attribute specfield.Attribute) (*jsonschema.Schema, error) {
	switch pointer := attribute.Pointer().(type) {
	case *string:
		return &jsonschema.Schema{Type: "string"}, nil
	case *bool:
		return &jsonschema.Schema{Type: "boolean"}, nil
	case *int32:
		return &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}, nil
	case *[]string:
		return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}}, nil
	case *map[string]string:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}}, nil
	case *[]eksconfig.Taint:
		taint, err := jsonschema.For[eksconfig.Taint](nil)
		return &jsonschema.Schema{Type: "array", Items: taint}, err
	case *eksconfig.TemplateVersion:
		aliases := toExamples([]eksconfig.TemplateVersion{eksconfig.Latest, eksconfig.Default, eksconfig.Created})
		return &jsonschema.Schema{Types: []string{"integer", "string"}, Minimum: new(1.0), Pattern: `^([1-9][0-9]*|\$(Latest|Default|Created))$`, Examples: aliases}, nil
	case *[]eksconfig.NodeGroup:
		group, err := describeObject[eksconfig.NodeGroup]()
		return &jsonschema.Schema{Type: "array", Items: group}, err
	case *eksconfig.LaunchTemplate:
		return describeObject[eksconfig.LaunchTemplate]()
	case **eksconfig.TemplateData:
		data, err := jsonschema.For[eksconfig.TemplateData](nil)
		clearRequired(data)
		return data, err
	default:
		return nil, fmt.Errorf("no schema for %T", pointer)
	}
}

// clearRequired undoes the inference that a field without omitempty is required: the SDK has no tags.
func clearRequired(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	schema.Required = nil
	clearRequired(schema.Items)
	for _, property := range schema.Properties {
		clearRequired(property)
	}
}

func toExamples[T ~string](values []T) []any {
	out := make([]any, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
