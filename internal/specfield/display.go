package specfield

import (
	"reflect"

	"github.com/drover/drover/internal/redact"
)

// Display returns a copy of a value that is safe to print or to encode as JSON, or nil if it is not
// known. A secret string becomes its digest, and any other secret nil. A template version number
// becomes an int64, and a struct of attributes a map of its known fields.
func Display(a Attribute, secret bool) any {
	if !a.IsKnown() {
		return nil
	}
	content := contentOf(a)
	switch {
	case !secret:
		return displayValue(content)
	case content.Kind() == reflect.String:
		return redact.Digest(content.String())
	}
	return nil
}

// Display returns [Display] of this field of s.
func (f *Field[S]) Display(s *S) any { return Display(f.Of(s), f.Secret) }

// DisplayFields returns [Display] of each known field of s, by name.
func DisplayFields[S any](s *S) map[string]any { return displayStruct(reflect.ValueOf(s).Elem()) }

func displayValue(v reflect.Value) any {
	if version, ok := v.Addr().Interface().(interface{ Number() (int64, bool) }); ok {
		if number, isNumber := version.Number(); isNumber {
			return number
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return v.String()
	case isAttributeStruct(v.Type()):
		return displayStruct(v)
	case kind == reflect.Slice && isAttributeStruct(v.Type().Elem()):
		elements := make([]any, v.Len())
		for i := range elements {
			elements[i] = displayStruct(v.Index(i))
		}
		return elements
	case kind == reflect.Slice && v.IsNil():
		return reflect.MakeSlice(v.Type(), 0, 0).Interface()
	case kind == reflect.Map && v.IsNil():
		return reflect.MakeMap(v.Type()).Interface()
	}
	duplicate := reflect.New(v.Type()).Elem()
	duplicate.Set(v)
	unshare(duplicate)
	return duplicate.Interface()
}

func displayStruct(v reflect.Value) map[string]any {
	fields := make(map[string]any, v.NumField())
	for i, tags := range tagsOf(v.Type()) {
		if value := Display(v.Field(i).Addr().Interface().(Attribute), tags.Secret); value != nil {
			fields[tags.Name] = value
		}
	}
	return fields
}
