package terraform

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func isKeyed(ty cty.Type) bool   { return ty.IsMapType() || ty.IsObjectType() }
func isOrdered(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() }

// convertValue is [convert.Convert] in linear time. For a collection, the library compares the type of
// each element with that of every other.
func convertValue(value cty.Value, ty cty.Type) (cty.Value, error) {
	const maxShortLength = 16
	if !value.IsKnown() || value.IsNull() || value.IsMarked() {
		return convert.Convert(value, ty)
	}
	from := value.Type()
	switch {
	case ty.IsObjectType() && from.IsObjectType():
		return convertObject(value, ty)
	case ty.IsMapType() && isKeyed(from), (ty.IsListType() || ty.IsSetType()) && isOrdered(from):
		if value.LengthInt() > maxShortLength || !ty.ElementType().IsPrimitiveType() && value.LengthInt() > 0 {
			if converted, ok := convertElements(value, ty); ok {
				return converted, nil
			}
		}
	}
	return convert.Convert(value, ty)
}

func convertObject(value cty.Value, ty cty.Type) (cty.Value, error) {
	attributes := make(map[string]cty.Value, len(ty.AttributeTypes()))
	for name, attributeType := range ty.AttributeTypes() {
		attribute := cty.NullVal(cty.DynamicPseudoType)
		if value.Type().HasAttribute(name) {
			attribute = value.GetAttr(name)
		} else if !ty.AttributeOptional(name) {
			return convert.Convert(value, ty) // returns the error
		}
		var err error
		if attributes[name], err = convertValue(attribute, attributeType); err != nil {
			return convert.Convert(value, ty) // its error has the path
		}
	}
	return cty.ObjectVal(attributes), nil
}

// convertElements converts each element separately, and fails if the resulting types differ.
func convertElements(value cty.Value, ty cty.Type) (cty.Value, bool) {
	elements := make([]cty.Value, 0, value.LengthInt())
	keyed := map[string]cty.Value{}
	for key, element := range value.Elements() {
		converted, err := convertValue(element, ty.ElementType())
		if err != nil || len(elements) > 0 && !converted.Type().Equals(elements[0].Type()) {
			return value, false
		}
		elements = append(elements, converted)
		if ty.IsMapType() {
			keyed[key.AsString()] = converted
		}
	}
	switch {
	case ty.IsMapType():
		return cty.MapVal(keyed), true
	case ty.IsSetType():
		return cty.SetVal(elements), true
	}
	return cty.ListVal(elements), true
}

// toStructural converts a map to an object and a list to a tuple, to which defaults apply in linear time.
func toStructural(value cty.Value) cty.Value {
	switch {
	case value.IsNull():
	case value.Type().IsMapType():
		return cty.ObjectVal(value.AsValueMap())
	case value.Type().IsListType():
		return cty.TupleVal(value.AsValueSlice())
	}
	return value
}

// addPathToError prefixes a conversion error with the path of the value that caused it.
func addPathToError(err error) error {
	pathErr, ok := errors.AsType[cty.PathError](err)
	if !ok || len(pathErr.Path) == 0 {
		return err
	}
	var path strings.Builder
	for _, step := range pathErr.Path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			path.WriteString("." + step.Name)
		case cty.IndexStep:
			if step.Key.Type() == cty.String {
				fmt.Fprintf(&path, "[%q]", formatScalar(step.Key))
			} else {
				fmt.Fprintf(&path, "[%s]", formatScalar(step.Key))
			}
		}
	}
	return fmt.Errorf("at %s, %w", path.String(), err)
}

// formatScalar returns a known string, number or bool as Terraform writes it, and "" for anything else.
func formatScalar(value cty.Value) string {
	if !value.IsKnown() || value.IsNull() {
		return ""
	}
	switch value, _ = value.Unmark(); value.Type() {
	case cty.String:
		return value.AsString()
	case cty.Bool:
		return strconv.FormatBool(value.True())
	case cty.Number:
		number := value.AsBigFloat()
		if integer, _ := number.Int64(); number.IsInt() && number.MantExp(nil) < 63 {
			return strconv.FormatInt(integer, 10) // much faster than big.Float.Text
		}
		return number.Text('f', -1)
	}
	return ""
}

// evaluateConstant returns [formatScalar] of an expression, or "" if it needs variables or functions.
func evaluateConstant(expr hcl.Expression) string {
	value, _ := expr.Value(nil) // an error makes the value unknown
	return formatScalar(value)
}
