package specfield

import (
	"maps"
	"reflect"
	"slices"

	"github.com/drover/drover/internal/nodeconfig"
)

func contentOf(a Attribute) reflect.Value { return reflect.ValueOf(a.Pointer()).Elem() }

// Assign sets dst to src, which has the same type. The two then share any list or map.
func Assign(dst, src Attribute) { reflect.ValueOf(dst).Elem().Set(reflect.ValueOf(src).Elem()) }

// NewLike returns a new unset value of a's type. SetKnown makes it the known zero.
func NewLike(a Attribute) Attribute {
	return reflect.New(reflect.TypeOf(a).Elem()).Interface().(Attribute)
}

// IsNested reports whether a contains a struct of attributes or a list of them.
func IsNested(a Attribute) bool {
	contentType := contentOf(a).Type()
	return isAttributeStruct(contentType) || contentType.Kind() == reflect.Slice && isAttributeStruct(contentType.Elem())
}

func isAttributeStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && reflect.PointerTo(t.Field(0).Type).Implements(reflect.TypeFor[Attribute]())
}

// IsIdentical reports whether two values have the same state and contents, with lists in the same order.
func IsIdentical(a, b Attribute) bool { return IsEmpty(a) && IsEmpty(b) || reflect.DeepEqual(a, b) }

// IsEmpty reports whether a is known to be "", false, [] or {}. No number is empty.
func IsEmpty(a Attribute) bool { return a.IsKnown() && IsUnsetOrEmpty(a) }

// IsUnsetOrEmpty reports whether a is unset, or empty as [IsEmpty] defines it.
func IsUnsetOrEmpty(a Attribute) bool {
	if !a.IsKnown() {
		return a.IsUnset()
	}
	switch content := contentOf(a); content.Kind() {
	case reflect.String, reflect.Slice, reflect.Map:
		return content.Len() == 0
	case reflect.Bool:
		return !content.Bool()
	default:
		return false
	}
}

// EqualContents compares the contents of two values of one type. It reads an unset or unknown
// value as zero, and a list of strings as a set.
func EqualContents(a, b Attribute) bool {
	switch x := a.Pointer().(type) {
	case *string:
		return *x == *b.Pointer().(*string)
	case *[]string:
		return EqualSets(*x, *b.Pointer().(*[]string))
	case *map[string]string:
		return maps.Equal(*x, *b.Pointer().(*map[string]string))
	case *[]nodeconfig.Taint:
		y := *b.Pointer().(*[]nodeconfig.Taint)
		return slices.Equal(*x, y) || nodeconfig.EqualTaints(*x, y)
	}
	x, y := contentOf(a), contentOf(b)
	if x.Kind() == reflect.Slice {
		return x.Len() == 0 && y.Len() == 0 || reflect.DeepEqual(a.Pointer(), b.Pointer())
	}
	return x.Equal(y)
}

// EqualSets reports whether two lists have the same elements, ignoring order and repetition.
func EqualSets(a, b []string) bool {
	toSet := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return slices.Equal(a, b) || slices.Equal(toSet(a), toSet(b))
}
