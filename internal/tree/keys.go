package tree

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/agext/levenshtein"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/pkg/eksconfig"
)

const maxStructFields = 128

var separatorRemover = strings.NewReplacer("_", "", "-", "")

// groupNameKeys maps each node group type to the key of its name, which paths show.
var groupNameKeys = map[reflect.Type]string{
	reflect.TypeFor[eksconfig.NodeGroup](): "name",
	reflect.TypeFor[eksv1.NodeGroup]():     "nodegroupName",
}

var keysByType sync.Map

// structKey is the field for one key.
type structKey struct {
	// ordinal is unique in the struct, and below maxStructFields.
	ordinal int
	index   []int
}

// getStructKeys returns the fields of a struct, and of the structs that it embeds, by key.
func getStructKeys(structType reflect.Type) map[string]structKey {
	if keys, ok := keysByType.Load(structType); ok {
		return keys.(map[string]structKey)
	}
	keys := map[string]structKey{}
	for ordinal, field := range reflect.VisibleFields(structType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			keys[cmp.Or(name, field.Name)] = structKey{ordinal, field.Index}
		}
	}
	keysByType.Store(structType, keys)
	return keys
}

func (d *Decoder) reportUnknownKey(owner reflect.Type, entry *Node, parent, path eksconfig.Path) {
	if d.UnknownKey != nil && d.UnknownKey(owner, entry, path) {
		return
	}
	severity := cmp.Or(d.UnknownKeySeverity, eksconfig.Error)
	if d.dropIfFull(severity, entry, path) {
		return
	}
	if closest, ok := FindClosestMatch(entry.Key, slices.Sorted(maps.Keys(getStructKeys(owner)))); ok {
		d.Addf(severity, eksconfig.CodeUnknownKey, entry, path, "unknown key %.60q: did you mean %s?", entry.Key, closest)
		return
	}
	// A line of user data that lost its indentation is parsed as a key, and may contain a secret.
	if strings.ContainsAny(entry.Key, " =") {
		d.Addf(severity, eksconfig.CodeUnknownKey, entry, parent, "unknown key on this line: remove it, or indent it if it belongs to the preceding string")
		return
	}
	d.Addf(severity, eksconfig.CodeUnknownKey, entry, path, "unknown key %.60q: remove it", entry.Key)
}

// FindClosestMatch returns the choice that word most likely misspells, ignoring letter case.
func FindClosestMatch(word string, choices []string) (string, bool) {
	const maxWordLength = 100
	if len(word) > maxWordLength {
		return "", false
	}
	normalize := func(s string) string { return strings.ToLower(separatorRemover.Replace(s)) }
	word = normalize(word)
	closest, limit := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		if distance := levenshtein.Distance(word, normalize(choice), nil); distance < limit {
			closest, limit = choice, distance
		}
	}
	return closest, closest != ""
}
