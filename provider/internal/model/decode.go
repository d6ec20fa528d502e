package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

type object = map[string]tftypes.Value

// Decode reads a value of the resource's or the data source's type. A value that the spec's
// types cannot represent is reported, and decoded as unknown.
func Decode(value tftypes.Value) (Resource, eksconfig.Diagnostics) {
	var r Resource
	var diags eksconfig.Diagnostics
	attributes := convertTo[object](value)
	decodeFields(&diags, &r.Registration, attributes, eksconfig.Path{})
	decodeFields(&diags, &r.Cluster, attributes, eksconfig.Path{})
	decodeFields(&diags, &r.Guard, attributes, eksconfig.Path{})
	if copyState(&r.Timeouts, attributes[timeouts]) {
		decodeFields(&diags, r.Timeouts.Pointer().(*Timeouts), convertTo[object](attributes[timeouts]), eksconfig.At(timeouts))
	}
	if copyState(&r.Cluster.NodeGroups, attributes[NodeGroups]) {
		byName := convertTo[object](attributes[NodeGroups])
		groups := make([]eksconfig.NodeGroup, len(byName))
		for i, name := range slices.Sorted(maps.Keys(byName)) {
			r.decodeGroup(&diags, &groups[i], byName[name], eksconfig.GroupAt(i, name))
			groups[i].Name = eksconfig.Known(name)
		}
		r.Cluster.NodeGroups = eksconfig.Known(groups)
	}
	return r, diags
}

func (r *Resource) decodeGroup(diags *eksconfig.Diagnostics, group *eksconfig.NodeGroup, value tftypes.Value, path eksconfig.Path) {
	if value.IsNull() {
		diags.Errorf(eksconfig.CodeWrongType, path, "expected an object, got null: use {} for a group with defaults, or remove the key to delete the group")
	}
	if value.IsNull() || !value.IsKnown() {
		for _, field := range specfield.All[eksconfig.NodeGroup]() {
			if !field.IsNodeSetting {
				field.Of(group).SetUnknown()
			}
		}
		// The planner rejects an unknown replaces. The guard covers a deletion that it adds during apply.
		group.Replaces.SetUnset()
		return
	}
	attributes := convertTo[object](value)
	decodeFields(diags, group, attributes, path)
	if !copyState(&group.LaunchTemplate, attributes[LaunchTemplate]) {
		return
	}
	attributes, path = convertTo[object](attributes[LaunchTemplate]), path.Child(LaunchTemplate)
	decodeFields(diags, group.LaunchTemplate.Pointer().(*eksconfig.LaunchTemplate), attributes, path)
	var inputs TemplateInputs
	decodeFields(diags, &inputs, attributes, path)
	if inputs != (TemplateInputs{}) {
		if r.Inputs == nil {
			r.Inputs = map[string]TemplateInputs{}
		}
		_, name, _ := path.Group()
		r.Inputs[name] = inputs
	}
}

// decodeFields fills the fields of s that are not nested.
func decodeFields[S any](diags *eksconfig.Diagnostics, s *S, attributes object, path eksconfig.Path) {
	fields := specfield.All[S]()
	for i := range fields {
		target, value := fields[i].Of(s), attributes[fields[i].Name]
		if !isPlain(&fields[i]) || !copyState(target, value) {
			continue
		}
		if fields[i].Secret {
			value = convertTo[object](value)[secretText]
		}
		if err := decodeValue(target, value); err != nil {
			diags.Errorf(eksconfig.CodeWrongType, path.Child(fields[i].Name), "%v", err)
			target.SetUnknown()
		}
	}
}

// IsNested reports whether a field name is that of an object, or of a map of objects, in the spec.
func IsNested(field string) bool { return field == NodeGroups || field == LaunchTemplate }

// isPlain reports whether a field is converted by its type. [TemplateInputs] has a template's data,
// and the resource has no node settings.
func isPlain[S any](field *specfield.Field[S]) bool {
	_, isReference := any(field).(*specfield.Field[eksconfig.LaunchTemplate])
	return !IsNested(field.Name) && !field.IsNodeSetting && (!isReference || field.Name != templateData)
}

// copyState makes target unset, unknown or known like value, and reports whether it is known.
func copyState(target specfield.Attribute, value tftypes.Value) bool {
	switch {
	case value.IsNull():
		target.SetUnset()
	case !value.IsKnown():
		target.SetUnknown()
	default:
		target.SetKnown()
	}
	return target.IsKnown()
}

func decodeValue(target specfield.Attribute, value tftypes.Value) error {
	if value.IsNull() {
		return errors.New("expected a string for text, got null: set text, or set the whole attribute to null")
	}
	if !value.IsFullyKnown() {
		target.SetUnknown()
		return nil
	}
	switch pointer := target.Pointer().(type) {
	case *string:
		*pointer = convertTo[string](value)
	case *bool:
		*pointer = convertTo[bool](value)
	case *int32:
		number, ok := decodeInteger(value)
		if !ok || number < math.MinInt32 || number > math.MaxInt32 {
			return fmt.Errorf("expected an integer of at most 32 bits (maximum %d), got %s", math.MaxInt32, formatNumber(value))
		}
		*pointer = int32(number)
	case *eksconfig.TemplateVersion:
		number, ok := decodeInteger(value)
		if !ok {
			return fmt.Errorf("expected a positive integer, got %s", formatNumber(value))
		}
		*pointer = eksconfig.VersionNumber(number)
	case *[]string:
		items := convertTo[[]tftypes.Value](value)
		*pointer = make([]string, len(items))
		for i, item := range items {
			if item.IsNull() {
				return fmt.Errorf("expected a string at index %d, got null", i)
			}
			(*pointer)[i] = convertTo[string](item)
		}
	case *[]eksconfig.Taint:
		return decodeTaints(pointer, value)
	case *map[string]string:
		entries := convertTo[object](value)
		*pointer = make(map[string]string, len(entries))
		for key, entry := range entries {
			if entry.IsNull() {
				return errors.New("expected a string for each key, got null")
			}
			(*pointer)[key] = convertTo[string](entry)
		}
	}
	return nil
}

func decodeInteger(value tftypes.Value) (int64, bool) {
	float := convertTo[big.Float](value)
	number, accuracy := float.Int64()
	return number, accuracy == big.Exact && float.IsInt()
}

func formatNumber(value tftypes.Value) string {
	float := convertTo[big.Float](value)
	return float.Text('g', 20)
}

// convertTo returns the content of a known value. The schema guarantees its type.
func convertTo[T any](value tftypes.Value) (out T) {
	if err := value.As(&out); err != nil {
		panic(err)
	}
	return out
}
