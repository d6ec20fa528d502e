package model

import (
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Encode returns the resource as a value of [ResourceType] or [DataSourceType].
func (r *Resource) Encode(valueType tftypes.Object) tftypes.Value {
	attributes := object{}
	encodeFields(attributes, &r.Registration, valueType)
	encodeFields(attributes, &r.Cluster, valueType)
	encodeFields(attributes, &r.Guard, valueType)
	if timeoutsType, ok := valueType.AttributeTypes[timeouts].(tftypes.Object); ok {
		attributes[timeouts] = encodeWith(&r.Timeouts, timeoutsType, func() any {
			return encodeFields(object{}, r.Timeouts.Pointer().(*Timeouts), timeoutsType)
		})
	}
	groupsType := valueType.AttributeTypes[NodeGroups].(tftypes.Map)
	attributes[NodeGroups] = encodeWith(&r.Cluster.NodeGroups, groupsType, func() any {
		groups := object{}
		for name, group := range IndexGroups(&r.Cluster) {
			groups[name] = encodeGroup(group, r.Inputs[name], groupsType.ElementType.(tftypes.Object))
		}
		return groups
	})
	return tftypes.NewValue(valueType, attributes)
}

func encodeGroup(group *eksconfig.NodeGroup, inputs TemplateInputs, valueType tftypes.Object) tftypes.Value {
	attributes := encodeFields(make(object, len(valueType.AttributeTypes)), group, valueType)
	templateType := valueType.AttributeTypes[LaunchTemplate].(tftypes.Object)
	attributes[LaunchTemplate] = encodeWith(&group.LaunchTemplate, templateType, func() any {
		template := encodeFields(object{}, group.LaunchTemplate.Pointer().(*eksconfig.LaunchTemplate), templateType)
		return encodeFields(template, &inputs, templateType)
	})
	return tftypes.NewValue(valueType, attributes)
}

// encodeFields adds the fields of s that the type has, except nested ones.
func encodeFields[S any](attributes object, s *S, valueType tftypes.Object) object {
	fields := specfield.All[S]()
	for i := range fields {
		field := fields[i].Of(s)
		if fieldType, ok := valueType.AttributeTypes[fields[i].Name]; ok && isPlain(&fields[i]) {
			attributes[fields[i].Name] = encodeWith(field, fieldType, func() any {
				if fields[i].Secret {
					return encodeSecret(*field.Pointer().(*string))
				}
				return encodeContent(field)
			})
		}
	}
	return attributes
}

func encodeWith(field specfield.Attribute, valueType tftypes.Type, content func() any) tftypes.Value {
	switch {
	case field.IsUnset():
		return tftypes.NewValue(valueType, nil)
	case field.IsUnknown():
		return tftypes.NewValue(valueType, tftypes.UnknownValue)
	}
	return tftypes.NewValue(valueType, content())
}

func encodeContent(field specfield.Attribute) any {
	switch pointer := field.Pointer().(type) {
	case *string:
		return *pointer
	case *bool:
		return *pointer
	case *int32:
		return *pointer
	case *eksconfig.TemplateVersion:
		number, _ := pointer.Number()
		return number
	case *[]string:
		items := make([]tftypes.Value, len(*pointer))
		for i, item := range *pointer {
			items[i] = tftypes.NewValue(tftypes.String, item)
		}
		return items
	case *[]eksconfig.Taint:
		return encodeTaints(*pointer)
	case *map[string]string:
		entries := make(object, len(*pointer))
		for key, entry := range *pointer {
			entries[key] = tftypes.NewValue(tftypes.String, entry)
		}
		return entries
	}
	return nil
}

// MergeUnknownConfig returns a plan with the configured value wherever that is not fully
// known. Terraform requires the known elements of such a list or map, which the spec does not store.
func MergeUnknownConfig(config, planned tftypes.Value) tftypes.Value {
	if config.IsFullyKnown() {
		return planned
	}
	if !config.IsKnown() || !containsObjects(config.Type()) {
		return config
	}
	merged := object{}
	for key, value := range convertTo[object](config) {
		// A secret whose text is unknown is unknown as a whole.
		inPlan := tftypes.NewValue(value.Type(), tftypes.UnknownValue)
		if planned.IsKnown() {
			inPlan = convertTo[object](planned)[key]
		}
		merged[key] = MergeUnknownConfig(value, inPlan)
	}
	return tftypes.NewValue(planned.Type(), merged)
}

func containsObjects(valueType tftypes.Type) bool {
	if mapType, ok := valueType.(tftypes.Map); ok {
		valueType = mapType.ElementType
	}
	_, ok := valueType.(tftypes.Object)
	return ok
}
