package expand

import (
	"math"
	"slices"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

type blockReader struct {
	diags    eksconfig.Diagnostics
	imported eksconfig.Value[bool]
	// unknown is the tree of keys below the cluster.
	unknown unknownKeys
	// groups is the maps that readCluster leaves for readGroup.
	groups []any
}

// readCluster reads all but the groups, whose list it leaves empty.
func (r *blockReader) readCluster(block []any) eksconfig.Cluster {
	var cluster eksconfig.Cluster
	values, ok := r.readSingleBlock(block, eksconfig.Path{})
	if !ok {
		return cluster
	}
	if values == nil {
		r.diags.Errorf(eksconfig.CodeRequired, eksconfig.Path{}, "the eks_config_v2 block is missing or empty: expected exactly one")
	}
	if r.imported = eksconfig.Known(values["imported"] == true); r.unknown["imported"] != nil {
		r.imported.SetUnknown()
	}
	readFields(r, values, r.unknown, &cluster, eksconfig.Path{})
	// The meaning of zero depends on imported, so it is always set and a plan can reject a wrong value.
	cluster.Imported = cluster.Imported.Or(knownFalse)
	if r.imported == knownTrue && cluster.PrivateAccess == knownTrue && values["public_access"] == false && cluster.PublicAccess.IsUnset() {
		r.diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At("public_access"),
			"the plugin SDK does not distinguish public_access = false from unset, so the imported cluster's public endpoint is unchanged: if it is enabled, disable it in Rancher or EKS")
	}
	public, private := cluster.PublicAccess, cluster.PrivateAccess
	cluster.PublicAccess, cluster.PrivateAccess = resolveZero(public, private, private == knownTrue), resolveZero(private, public, public == knownTrue)
	return cluster
}

// resolveZero keeps a zero only if intended is set, and otherwise makes it unset, or unknown if other is.
func resolveZero[T comparable](value, other eksconfig.Value[T], intended bool) eksconfig.Value[T] {
	var zero T
	switch {
	case intended || value != eksconfig.Known(zero):
	case other.IsUnknown():
		value.SetUnknown()
	default:
		value.SetUnset()
	}
	return value
}

func (r *blockReader) readGroup(i int, g *eksconfig.NodeGroup) {
	values := r.groups[i].(map[string]any)
	name, _ := values["name"].(string)
	readFields(r, values, r.unknown["node_groups"].getElement(i), g, eksconfig.GroupAt(i, name))

	zero, unset := eksconfig.Known[int32](0), eksconfig.Known[int32](eksconfig.UnsetSize)
	if g.MinSize == unset {
		g.MinSize.SetUnset()
	}
	if g.DesiredSize == unset {
		g.DesiredSize.SetUnset()
	}
	g.MinSize = resolveZero(g.MinSize, g.MaxSize, g.MaxSize.IsKnown())
	g.DesiredSize = resolveZero(g.DesiredSize, g.MinSize, g.MinSize == zero)
}

// readZero decides whether a field's zero value stays known.
func (r *blockReader) readZero(field string, target specfield.Attribute) {
	switch field {
	case "min_size", "desired_size":
	case "tags", "logging_types", "labels", "resource_tags", "ec2_ssh_key", "gpu", "arm", "request_spot_instances", "public_access", "private_access":
		if r.imported == knownTrue {
			target.SetUnset()
		} else if r.imported.IsUnknown() {
			target.SetUnknown()
		}
	default:
		target.SetUnset()
	}
}

func readFields[S any](r *blockReader, values map[string]any, unknown unknownKeys, s *S, path eksconfig.Path) {
	fields := specfield.All[S]()
	readCount := 0
	for i := range fields {
		field := &fields[i]
		raw, present := values[field.Name]
		if field.OperatorName == "" {
			continue
		}
		if present {
			readCount++
		}
		switch target, keys := field.Of(s), unknown[field.Name]; {
		case keys.isUnknown(target):
			target.SetUnknown()
		case raw == nil:
			target.SetUnset()
		case r.readValue(raw, keys, target, field.Name, &path) && isZero(raw):
			r.readZero(field.Name, target)
		}
	}
	if readCount == len(values) {
		return
	}
	for key := range values {
		if !slices.ContainsFunc(fields, func(f specfield.Field[S]) bool { return f.Name == key && f.OperatorName != "" }) {
			r.diags.Errorf(eksconfig.CodeUnknownKey, path.Child(key), "the block has no key %q: remove it", key)
		}
	}
}

func isZero(raw any) bool {
	switch value := raw.(type) {
	case string:
		return value == ""
	case int:
		return value == 0
	case bool:
		return !value
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return false
}

// readValue sets target from raw, and reports whether that has the expected type.
func (r *blockReader) readValue(raw any, unknown unknownKeys, target specfield.Attribute, field string, path *eksconfig.Path) (ok bool) {
	var expected string
	switch value := target.Pointer().(type) {
	case *string:
		expected = "a string"
		*value, ok = raw.(string)
	case *bool:
		expected = "a bool"
		*value, ok = raw.(bool)
	case *int32:
		n, isInt := raw.(int)
		expected, *value, ok = "an int that fits in 32 bits", int32(n), isInt && n >= math.MinInt32 && n <= math.MaxInt32
	case *eksconfig.TemplateVersion:
		expected = "an int, or an alias as a string"
		*value, ok = readVersion(raw)
	case *[]string:
		expected = "a []any of strings"
		*value, ok = readList(raw)
	case *map[string]string:
		expected = "a map[string]any of strings"
		*value, ok = readMap(raw)
	case *[]eksconfig.NodeGroup:
		expected = "a []any of maps"
		r.groups, ok = readMapList(raw)
	case *eksconfig.LaunchTemplate:
		return r.readTemplate(raw, unknown.getElement(0), target, value, path.Child(field))
	}
	if target.SetKnown(); !ok {
		target.SetUnknown()
		r.diags.Errorf(eksconfig.CodeWrongType, path.Child(field), "expected %s, got %T: check the attribute's type in the schema", expected, raw)
	}
	return ok
}

func (r *blockReader) readTemplate(raw any, unknown unknownKeys, target specfield.Attribute, template *eksconfig.LaunchTemplate, path eksconfig.Path) bool {
	values, ok := r.readSingleBlock(raw, path)
	target.SetUnset()
	if !ok {
		target.SetUnknown()
	} else if values != nil || unknown != nil {
		if readFields(r, values, unknown, template, path); *template != (eksconfig.LaunchTemplate{}) {
			target.SetKnown()
		}
	}
	return ok
}

// readSingleBlock returns the map of a block that may appear once, or nil if it is absent or empty.
func (r *blockReader) readSingleBlock(raw any, path eksconfig.Path) (map[string]any, bool) {
	list, ok := raw.([]any)
	if ok && (len(list) == 0 || len(list) == 1 && list[0] == nil) {
		return nil, true
	}
	if ok && len(list) == 1 {
		if values, ok := list[0].(map[string]any); ok {
			return values, true
		}
	}
	r.diags.Errorf(eksconfig.CodeWrongType, path, "expected a []any of one map, got %T: set the block once", raw)
	return nil, false
}

func readMapList(raw any) ([]any, bool) {
	list, ok := raw.([]any)
	for _, item := range list {
		if _, isMap := item.(map[string]any); !isMap {
			return nil, false
		}
	}
	return list, ok
}

func readVersion(raw any) (eksconfig.TemplateVersion, bool) {
	if n, ok := raw.(int); ok {
		return eksconfig.VersionNumber(int64(n)), true
	}
	text, ok := raw.(string)
	return eksconfig.TemplateVersion(text), ok
}

func readList(raw any) ([]string, bool) {
	items, ok := raw.([]any)
	list := make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		list[i], ok = items[i].(string)
	}
	return list, ok
}

func readMap(raw any) (map[string]string, bool) {
	values, ok := raw.(map[string]any)
	entries := make(map[string]string, len(values))
	for key, value := range values {
		if entries[key], ok = value.(string); !ok {
			break
		}
	}
	return entries, ok
}
