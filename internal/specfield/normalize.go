package specfield

import (
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/nodeconfig"
)

// Normalize gives each string of s the form that Rancher stores: trimmed, as its /v3 API does, and
// as AWS spells it for a [Tags.Lowercase] field. It skips nested structs, and replaces a list or map
// rather than modifying it.
func Normalize[S any](s *S) {
	fields := All[S]()
	for i := range fields {
		if fields[i].hasStrings {
			fields[i].Normalize(fields[i].Of(s))
		}
	}
}

// EqualNormalized is [EqualContents] for two values of this field, after [Normalize].
func (t *Tags) EqualNormalized(a, b Attribute) bool {
	if EqualContents(a, b) {
		return true
	}
	x, y := NewLike(a), NewLike(b)
	Assign(x, a)
	Assign(y, b)
	t.Normalize(x)
	t.Normalize(y)
	return EqualContents(x, y)
}

// Normalize is [Normalize] for one value of this field.
func (t *Tags) Normalize(a Attribute) {
	switch content := a.Pointer().(type) {
	case *string:
		*content = t.normalizeString(*content)
	case *[]string:
		if slices.ContainsFunc(*content, func(element string) bool { return t.normalizeString(element) != element }) {
			var list []string
			seen := map[string]bool{}
			for _, element := range *content {
				if element = t.normalizeString(element); !seen[element] {
					list, seen[element] = append(list, element), true
				}
			}
			*content = list
		}
	case *[]nodeconfig.Taint:
		if len(*content) > 0 {
			*content = nodeconfig.SortTaints(*content)
		}
	case *map[string]string:
		original, copied := *content, false
		for key, value := range original {
			if trimmed := strings.TrimSpace(value); trimmed != value {
				if !copied {
					*content, copied = maps.Clone(original), true
				}
				(*content)[key] = trimmed
			}
		}
	}
}

func (t *Tags) normalizeString(value string) string {
	switch value = strings.TrimSpace(value); {
	case !t.Lowercase:
		return value
	case strings.EqualFold(value, t.CamelCase):
		return t.CamelCase
	}
	return strings.ToLower(value)
}
