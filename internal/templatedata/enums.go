package templatedata

import (
	"reflect"
	"slices"
	"sync"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// enumValuesByType caches the SDK's lists, one of which has over a thousand instance types.
var enumValuesByType sync.Map

// CheckEnums warns about each value that the SDK does not list for its field. EC2 stores many of them
// without validation, so the mistake appears only when a node fails to launch.
func CheckEnums(diags *eksconfig.Diagnostics, data *eksconfig.TemplateData, path eksconfig.Path) {
	var walk func(v reflect.Value, path eksconfig.Path)
	walk = func(v reflect.Value, path eksconfig.Path) {
		switch v.Kind() {
		case reflect.Pointer:
			walk(v.Elem(), path)
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i), path)
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if value := v.Field(i); !value.IsZero() && value.CanInterface() {
					walk(value, path.Child(v.Type().Field(i).Name))
				}
			}
		case reflect.String:
			checkEnum(diags, v, path)
		}
	}
	walk(reflect.ValueOf(data), path)
}

// listEnumValues returns the values that the SDK lists for a string type, or nil.
func listEnumValues(enum reflect.Value) []string {
	if known, ok := enumValuesByType.Load(enum.Type()); ok {
		return known.([]string)
	}
	var known []string
	if method := enum.MethodByName("Values"); method.IsValid() {
		for _, value := range method.Call(nil)[0].Seq2() {
			known = append(known, value.String())
		}
	}
	enumValuesByType.Store(enum.Type(), known)
	return known
}

func checkEnum(diags *eksconfig.Diagnostics, enum reflect.Value, path eksconfig.Path) {
	known := listEnumValues(enum)
	if known == nil || slices.Contains(known, enum.String()) {
		return
	}
	hint := "check the spelling, unless AWS added the value recently"
	if nearest, ok := tree.FindClosestMatch(enum.String(), known); ok {
		hint = "did you mean " + nearest + "?"
	}
	diags.Warnf(eksconfig.CodeUnrecognized, path, "unrecognized value %q: %s", enum.String(), hint)
}
