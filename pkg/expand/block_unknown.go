package expand

import (
	"strconv"
	"strings"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// unknownKeys is a tree of the plugin SDK's flat keys, split at their dots.
type unknownKeys map[string]unknownKeys

// parseUnknownKeys returns the tree below the block's one element. The first part of a key is the
// block's own name.
func parseUnknownKeys(keys []string) (tree unknownKeys, allUnknown bool) {
	root := unknownKeys{}
	for _, key := range keys {
		node := root
		_, key, _ = strings.Cut(key, ".")
		for part := range strings.SplitSeq(key, ".") {
			if node[part] == nil {
				node[part] = unknownKeys{}
			}
			node = node[part]
		}
	}
	return root.getElement(0), root.hasUnknownCount()
}

func (u unknownKeys) getElement(i int) unknownKeys {
	if len(u) == 0 {
		return nil
	}
	return u[strconv.Itoa(i)]
}

func (u unknownKeys) hasUnknownCount() bool { return u["#"] != nil }

// isUnknown reports whether the keys of an attribute make all of it unknown.
func (u unknownKeys) isUnknown(attribute specfield.Attribute) bool {
	return u != nil && (!specfield.IsNested(attribute) || u.hasUnknownCount())
}

func newUnknownCluster() (cluster eksconfig.Cluster) {
	for _, field := range specfield.All[eksconfig.Cluster]() {
		if field.OperatorName != "" {
			field.Of(&cluster).SetUnknown()
		}
	}
	return cluster
}
