package eksconfig

import (
	"fmt"
	"strconv"
	"strings"
)

// Path identifies part of a spec: kubernetes_version, node_groups["web"] or
// node_groups["web"].launch_template.version. The zero Path is the cluster itself.
type Path struct {
	groupName string
	field     string
	item      string
	// groupPosition is the group's index plus one, notListed for a group that only the live cluster
	// has, and 0 outside any group.
	groupPosition int
}

const (
	notListed   = -1
	groupPrefix = "node_groups["
	// maxPathPartLength is far above the length of any valid group name or key.
	maxPathPartLength = 256
)

// At returns the path of a top-level field.
func At(field string) Path { return Path{field: field} }

// GroupAt returns the path of the group at an index of node_groups. The path shows the name, or
// the index if the name is "" because it is missing or unknown. A negative index is a group that
// the spec does not list.
func GroupAt(index int, name string) Path {
	if index < 0 {
		return Path{groupName: name, groupPosition: notListed}
	}
	return Path{groupName: name, groupPosition: index + 1}
}

// Child returns the path of a field below p.
func (p Path) Child(field string) Path {
	if p.field != "" {
		field = p.field + "." + field
	}
	p.field = field
	return p
}

// WithItem selects one map key or list element of the field. It is not printed: a reader uses it
// to find the line.
func (p Path) WithItem(item string) Path {
	p.item = item
	return p
}

// Group returns the arguments of [GroupAt], and false for a path outside any group.
func (p Path) Group() (index int, name string, ok bool) {
	return max(p.groupPosition-1, notListed), p.groupName, p.groupPosition != 0
}

// Field returns the part of the path after any group, such as launch_template.version.
func (p Path) Field() string { return p.field }

// Item returns the argument of [Path.WithItem], or "".
func (p Path) Item() string { return p.item }

// TopField returns the path of the cluster's or group's field that contains p, without an item.
func (p Path) TopField() Path {
	p.field, _, _ = strings.Cut(p.field, ".")
	return p.WithItem("")
}

// String truncates a group name or field that is longer than 256 bytes.
func (p Path) String() string {
	field := truncate(p.field, maxPathPartLength)
	if p.groupPosition == 0 {
		return field
	}
	key := strconv.Quote(truncate(p.groupName, maxPathPartLength))
	if p.groupName == "" && p.groupPosition > 0 {
		key = strconv.Itoa(p.groupPosition - 1)
	}
	if field == "" {
		return groupPrefix + key + "]"
	}
	return groupPrefix + key + "]." + field
}

// MarshalText encodes the path as [Path.String] does.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText decodes the output of [Path.String]. That has no item and no index for a named
// group, so compare a decoded path by its String.
func (p *Path) UnmarshalText(text []byte) error {
	*p = At(string(text))
	rest, inGroup := strings.CutPrefix(string(text), groupPrefix)
	if !inGroup {
		return nil
	}
	var group Path
	key, err := strconv.QuotedPrefix(rest)
	if err == nil {
		name, _ := strconv.Unquote(key) // QuotedPrefix has checked it.
		group = GroupAt(notListed, name)
	} else {
		key, _, _ = strings.Cut(rest, "]")
		index, err := strconv.Atoi(key)
		if err != nil {
			return fmt.Errorf("invalid path %q: expected a quoted name or an index after %s", text, groupPrefix)
		}
		group = GroupAt(index, "")
	}
	field, closed := strings.CutPrefix(rest[len(key):], "]")
	if !closed {
		return fmt.Errorf("invalid path %q: expected ] after the group", text)
	}
	*p = group.Child(strings.TrimPrefix(field, "."))
	return nil
}

// truncate limits text to maxLength bytes, the last three of which are then dots.
func truncate(text string, maxLength int) string {
	if len(text) <= maxLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxLength-len("...")], "") + "..."
}
