package launchtemplate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Override returns base with the settings in unset, such as MetadataOptions.HttpTokens, removed and
// with overrides applied. Either may be nil. Neither is modified, and the result may share memory with
// both.
//
// Structs merge recursively. So do lists whose elements have keys (disks, interfaces and tags), so
// resizing a disk keeps its encryption. Any other list, or an empty one, replaces the list in base. A
// list with keys on only one side is an error, because replacing it would silently drop settings.
func Override(base, overrides *eksconfig.TemplateData, unset ...string) (*eksconfig.TemplateData, error) {
	result := *cmp.Or(base, &eksconfig.TemplateData{})
	target := reflect.ValueOf(&result).Elem()
	for _, path := range unset {
		if err := unsetPath(target, strings.Split(path, ".")); err != nil {
			return nil, fmt.Errorf("cannot unset %q: %w", path, err)
		}
	}
	if err := mergeValue("", target, reflect.ValueOf(*cmp.Or(overrides, &eksconfig.TemplateData{}))); err != nil {
		return nil, err
	}
	return &result, nil
}

func unsetPath(target reflect.Value, path []string) error {
	switch {
	case len(path) == 0:
		target.SetZero()
		return nil
	case target.Kind() == reflect.Pointer:
		return unsetPath(copyPointee(target), path)
	case !isSettingsStruct(target):
		return fmt.Errorf("the parent of %s is a list or a scalar: unset the parent instead", path[0])
	}
	var names []string
	for field, value := range target.Fields() {
		if !field.IsExported() {
			continue
		}
		if field.Name == path[0] {
			return unsetPath(value, path[1:])
		}
		names = append(names, field.Name)
	}
	if nearest, ok := tree.FindClosestMatch(path[0], names); ok {
		return fmt.Errorf("unknown setting %q: did you mean %s?", path[0], nearest)
	}
	return fmt.Errorf("unknown setting %q", path[0])
}

func mergeValue(field string, target, override reflect.Value) error {
	switch {
	case override.IsZero():
	case override.Kind() == reflect.Pointer && isSettingsStruct(override.Elem()):
		return mergeValue(field, copyPointee(target), override.Elem())
	case isSettingsStruct(override):
		for i := range override.NumField() {
			if err := mergeValue(override.Type().Field(i).Name, target.Field(i), override.Field(i)); err != nil {
				return err
			}
		}
	case override.Kind() == reflect.Slice && target.Len() > 0 && override.Len() > 0:
		return mergeList(field, target, override)
	default:
		target.Set(override)
	}
	return nil
}

func mergeList(field string, target, override reflect.Value) error {
	targetKeys, overrideKeys := templatedata.ElementKeys(target), templatedata.ElementKeys(override)
	switch {
	case targetKeys == nil && overrideKeys == nil:
		target.Set(override)
		return nil
	case targetKeys == nil || overrideKeys == nil:
		return fmt.Errorf("%s cannot be merged: expected a distinct DeviceName, DeviceIndex, ResourceType or Key in every element of both lists. Add it, or unset the list to replace it", field)
	}
	list := reflect.AppendSlice(reflect.Zero(target.Type()), target)
	for i, name := range overrideKeys {
		if index := slices.Index(targetKeys, name); index < 0 {
			list = reflect.Append(list, override.Index(i))
		} else if err := mergeValue(field, list.Index(index), override.Index(i)); err != nil {
			return err
		}
	}
	target.Set(list)
	return nil
}

func isSettingsStruct(v reflect.Value) bool {
	return v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]()
}

// copyPointee makes pointer refer to a copy of its value, and returns the copy.
func copyPointee(pointer reflect.Value) reflect.Value {
	clone := reflect.New(pointer.Type().Elem())
	if !pointer.IsNil() {
		clone.Elem().Set(pointer.Elem())
	}
	pointer.Set(clone)
	return clone.Elem()
}
