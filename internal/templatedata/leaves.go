package templatedata

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
)

// Leaves returns each normalized scalar and list of scalars in data, keyed by its path. Pass a
// value through [RedactValue] before printing it.
func Leaves(data *eksconfig.TemplateData) map[string]any {
	byPath := leaves{}
	byPath.add("", Normalize(data))
	return byPath
}

type leaves map[string]any

func (l leaves) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			l.add(strings.TrimPrefix(path+"."+key, "."), child)
		}
		return
	case []any:
		if _, ofStructs := value[0].(map[string]any); ofStructs {
			names := listElementKeys(value)
			for i, item := range value {
				label := "#" + strconv.Itoa(i)
				if names != nil {
					label = names[i]
				}
				l.add(path+"["+label+"]", item)
			}
			return
		}
	}
	l[path] = value
}

// ElementKeys returns the identifying key of each element of an SDK slice, or nil unless every
// element has a distinct one.
func ElementKeys(list reflect.Value) []string {
	items := make([]any, list.Len())
	for i := range items {
		items[i] = normalizeValue("", list.Index(i))
	}
	return listElementKeys(items)
}

// listElementKeys is [ElementKeys] for normalized values.
func listElementKeys(items []any) []string {
	var names []string
	seen := map[string]bool{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name := getElementKey(fields)
		if name == "" || seen[name] {
			return nil
		}
		names, seen[name] = append(names, name), true
	}
	return names
}

// getElementKey returns the key that identifies a disk, an interface or a tag in its list, or "".
func getElementKey(fields map[string]any) string {
	name := cmp.Or(fields["DeviceName"], fields["ResourceType"], fields["Key"], fields["DeviceIndex"])
	if name == nil {
		return ""
	}
	// DeviceIndex is unique only within a network card. The default card is 0.
	if card, _ := fields["NetworkCardIndex"].(int32); card != 0 {
		return encodeCanonical(name) + " on card " + encodeCanonical(card)
	}
	return encodeCanonical(name)
}
