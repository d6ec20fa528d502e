package tree

import (
	"reflect"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Decoder decodes trees into Go values: structs by json tag or field name, and [eksconfig.Value]
// by state. It reports every error with its path and position.
//
// A value that cannot be decoded becomes unknown, so that validation does not report it again.
type Decoder struct {
	Diagnostics eksconfig.Diagnostics
	// UnknownKey, if set, is called with each key that the struct owner lacks. It returns true if it
	// has handled the key.
	UnknownKey func(owner reflect.Type, entry *Node, path eksconfig.Path) bool
	// UnknownKeySeverity is the severity of the other unknown keys. The default is an error.
	UnknownKeySeverity eksconfig.Severity
	// DecodePointer, if set, is called with the address of each field of pointer type. It returns true
	// if it has decoded node into that field.
	DecodePointer func(node *Node, target any) bool
	// PathNames maps a key to its name in paths, if the two differ.
	PathNames map[string]string
	// NullEntries decodes a null map entry as the zero value, as servers do.
	NullEntries bool

	droppedError bool
}

// Decode decodes node into the value that target points to, and reports whether all of it is known.
// path is the path of node, which may be nil.
func (d *Decoder) Decode(node *Node, target any, path eksconfig.Path) bool {
	return node == nil || d.decode(node, reflect.ValueOf(target).Elem(), path)
}

// Addf adds a diagnostic at the position of node.
func (d *Decoder) Addf(severity eksconfig.Severity, code eksconfig.Code, node *Node, path eksconfig.Path, format string, args ...any) {
	if !d.dropIfFull(severity, node, path) {
		d.Diagnostics.Addf(severity, code, path, format, args...)
		node.AttachTo(&d.Diagnostics[len(d.Diagnostics)-1])
	}
}

// dropIfFull reports whether there are maxDiagnostics already. One error replaces all the errors
// that are dropped, so that decoding still fails.
func (d *Decoder) dropIfFull(severity eksconfig.Severity, node *Node, path eksconfig.Path) bool {
	if len(d.Diagnostics) < maxDiagnostics {
		return false
	}
	if severity == eksconfig.Error && !d.droppedError {
		d.droppedError = true
		d.Diagnostics.Errorf(eksconfig.CodeTooLarge, path, "more than the maximum of %d diagnostics: the errors from here on are omitted", maxDiagnostics)
		node.AttachTo(&d.Diagnostics[len(d.Diagnostics)-1])
	}
	return true
}

func (d *Decoder) reportWrongType(node *Node, path eksconfig.Path, expected string) bool {
	d.Addf(eksconfig.Error, eksconfig.CodeWrongType, node, path, "expected %s, got %s", expected, node.Kind)
	return false
}

func (d *Decoder) decode(node *Node, target reflect.Value, path eksconfig.Path) bool {
	if node.Kind == Null {
		return true
	}
	if target.Kind() == reflect.Struct {
		if attribute, ok := target.Addr().Interface().(specfield.Attribute); ok {
			d.decodeAttribute(node, attribute, path)
			return true
		}
	}
	if node.Kind == Unknown {
		return false
	}
	switch target.Kind() {
	case reflect.Pointer:
		if d.DecodePointer != nil && d.DecodePointer(node, target.Addr().Interface()) {
			return true
		}
		value := reflect.New(target.Type().Elem())
		if !d.decode(node, value.Elem(), path) {
			return false
		}
		target.Set(value)
		return true
	case reflect.Slice:
		return d.decodeList(node, target, path)
	case reflect.Map:
		return d.decodeMap(node, target, path)
	case reflect.Struct:
		if target.Type() != timeType {
			return d.decodeStruct(node, target, path)
		}
	}
	return d.decodeScalar(node, target, path)
}

func (d *Decoder) decodeAttribute(node *Node, attribute specfield.Attribute, path eksconfig.Path) {
	inner := reflect.ValueOf(attribute.Pointer()).Elem()
	// Terraform writes a single block as a list of at most one.
	if inner.Kind() == reflect.Struct && node.Kind == List && len(node.Children) <= 1 {
		if len(node.Children) == 0 {
			return
		}
		node = &node.Children[0]
	}
	attribute.SetKnown()
	if !d.decode(node, inner, path) {
		attribute.SetUnknown()
	}
}

func (d *Decoder) decodeList(node *Node, target reflect.Value, path eksconfig.Path) bool {
	if node.Kind != List {
		return d.reportWrongType(node, path, "a list such as [a, b]")
	}
	target.Set(reflect.MakeSlice(target.Type(), len(node.Children), len(node.Children)))
	nameKey, isGroups := groupNameKeys[target.Type().Elem()]
	known := true
	for i := range node.Children {
		item, childPath := &node.Children[i], path
		if isGroups {
			childPath = eksconfig.GroupAt(i, item.GetString(nameKey))
		}
		if item.Kind == Null {
			known = d.reportWrongType(item, childPath, "a list element")
		} else if !d.decode(item, target.Index(i), childPath) {
			known = false
		}
	}
	return known
}

func (d *Decoder) decodeMap(node *Node, target reflect.Value, path eksconfig.Path) bool {
	if node.Kind != Map {
		return d.reportWrongType(node, path, "a map such as {key: value}")
	}
	target.Set(reflect.MakeMapWithSize(target.Type(), len(node.Children)))
	key, value := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	known := true
	for i := range node.Children {
		entry := &node.Children[i]
		key.SetString(entry.Key)
		value.SetZero()
		if entry.Kind == Null && !d.NullEntries {
			d.Addf(eksconfig.Error, eksconfig.CodeWrongType, entry, path, `expected a value for key %.256q, got null: use "" for an empty string, or remove the key`, entry.Key)
			known = false
		} else if !d.decode(entry, value, path) {
			known = false
		}
		size := target.Len()
		if target.SetMapIndex(key, value); target.Len() == size {
			d.reportDuplicate(entry, path)
		}
	}
	return known
}

func (d *Decoder) decodeStruct(node *Node, target reflect.Value, path eksconfig.Path) bool {
	if node.Kind != Map {
		return d.reportWrongType(node, path, "a map of fields")
	}
	fields := getStructKeys(target.Type())
	var seen [maxStructFields]bool
	known := true
	for i := range node.Children {
		entry := &node.Children[i]
		name, renamed := d.PathNames[entry.Key]
		if !renamed {
			name = entry.Key
		}
		field, ok := fields[entry.Key]
		switch childPath := path.Child(name); {
		case !ok:
			d.reportUnknownKey(target.Type(), entry, path, childPath)
		case seen[field.ordinal]:
			d.reportDuplicate(entry, childPath)
		default:
			seen[field.ordinal] = true
			known = d.decode(entry, target.FieldByIndex(field.index), childPath) && known
		}
	}
	return known
}

func (d *Decoder) reportDuplicate(entry *Node, path eksconfig.Path) {
	d.Addf(eksconfig.Error, eksconfig.CodeDuplicate, entry, path, "duplicate key %.256q: remove one", entry.Key)
}
