// Package specfield walks a struct of eksconfig.Value fields, and has the one implementation of
// each operation on a field of any type.
package specfield

import (
	"reflect"
	"strings"
	"sync"
)

// Attribute is any *eksconfig.Value[T].
type Attribute interface {
	IsUnset() bool
	IsUnknown() bool
	IsKnown() bool
	// Pointer returns the *T inside. Write through it only after SetKnown.
	Pointer() any
	// SetKnown makes the value known, keeping its contents.
	SetKnown()
	SetUnknown()
	SetUnset()
}

// Tags is the description of a field in its struct tags.
type Tags struct {
	// Name is the key in a spec.
	Name string
	// OperatorName is the key in the operator's JSON, or "" for a field that has none.
	OperatorName string
	// StoredIn is the field that carries this one to the operator, or "".
	StoredIn string
	// IsNodeSetting marks a field that only a generated launch template can store.
	IsNodeSetting bool
	Doc           string
	Required      bool
	// Secret values stay out of plans, diagnostics and logs.
	Secret bool
	// Lowercase marks an enum, or a list of enums, that is accepted in any letter case.
	Lowercase bool
	// CamelCase is the one value of such an enum that AWS does not spell in lower case, or "".
	CamelCase string
}

// IsSent reports whether the operator's spec stores the field, under its own key or in another field.
func (t *Tags) IsSent() bool { return t.OperatorName != "" || t.StoredIn != "" }

// Field is one field of the struct S.
type Field[S any] struct {
	Tags
	index int
	// hasStrings is set for a string, list or map.
	hasStrings bool
}

func (f *Field[S]) reflectValue(s *S) reflect.Value { return reflect.ValueOf(s).Elem().Field(f.index) }

// Of returns this field of s.
func (f *Field[S]) Of(s *S) Attribute { return f.reflectValue(s).Addr().Interface().(Attribute) }

// Copy sets this field of dst to that of src. The two then share any list or map.
func (f *Field[S]) Copy(dst, src *S) { f.reflectValue(dst).Set(f.reflectValue(src)) }

// Type returns the T of this field's Value[T].
func (f *Field[S]) Type() reflect.Type { return contentOf(f.Of(new(S))).Type() }

var fieldsByType, tagsByType sync.Map

// All returns the fields of S in declaration order. The result is shared: do not modify it.
func All[S any]() []Field[S] {
	structType := reflect.TypeFor[S]()
	if fields, ok := fieldsByType.Load(structType); ok {
		return fields.([]Field[S])
	}
	var fields []Field[S]
	for i, tags := range tagsOf(structType) {
		field := Field[S]{Tags: tags, index: i}
		kind := field.Type().Kind()
		field.hasStrings = kind == reflect.String || kind == reflect.Slice || kind == reflect.Map
		fields = append(fields, field)
	}
	fieldsByType.Store(structType, fields)
	return fields
}

// ByName returns the field of S that has this key, or nil.
func ByName[S any](name string) *Field[S] {
	fields := All[S]()
	for i := range fields {
		if fields[i].Name == name {
			return &fields[i]
		}
	}
	return nil
}

func tagsOf(structType reflect.Type) []Tags {
	if all, ok := tagsByType.Load(structType); ok {
		return all.([]Tags)
	}
	all := make([]Tags, structType.NumField())
	for i := range all {
		tag := structType.Field(i).Tag
		name, _, _ := strings.Cut(tag.Get("json"), ",")
		all[i] = Tags{
			Name:          name,
			OperatorName:  tag.Get("operator"),
			StoredIn:      tag.Get("storedin"),
			IsNodeSetting: tag.Get("nodesetting") == "true",
			Doc:           tag.Get("doc"),
			Required:      tag.Get("required") == "true",
			Secret:        tag.Get("secret") == "true",
			CamelCase:     tag.Get("camelcase"),
			Lowercase:     tag.Get("lowercase") == "true",
		}
	}
	tagsByType.Store(structType, all)
	return all
}

// FillUnset returns s with each unset field taken from fallback. The result shares lists and maps
// with both.
func FillUnset[S any](s, fallback S) S {
	fields := All[S]()
	for i := range fields {
		if fields[i].Of(&s).IsUnset() {
			fields[i].Copy(&s, &fallback)
		}
	}
	return s
}
