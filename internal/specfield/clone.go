package specfield

import (
	"maps"
	"reflect"
	"slices"
)

// Clone returns a deep copy of v: a struct of attributes, one value, or an AWS SDK type.
func Clone[T any](v T) T {
	unshare(reflect.ValueOf(&v).Elem())
	return v
}

// unshare replaces everything that the addressable v refers to with a copy. The only map type in a
// spec is map[string]string.
func unshare(v reflect.Value) {
	if kind := v.Kind(); !v.CanSet() || kind != reflect.Struct && kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map {
		return
	}
	switch pointer := v.Addr().Interface().(type) {
	case *[]string:
		*pointer = slices.Clone(*pointer)
		return
	case *map[string]string:
		*pointer = maps.Clone(*pointer)
		return
	case Attribute:
		unshare(contentOf(pointer))
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case v.IsNil():
	case kind == reflect.Pointer:
		pointer := reflect.New(v.Type().Elem())
		pointer.Elem().Set(v.Elem())
		v.Set(pointer)
		unshare(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	}
}
