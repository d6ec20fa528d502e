package document

import (
	"strconv"

	"github.com/drover/drover/internal/tree"
)

// MapPointers returns the JSON Pointer of every position in a tree. A YAML map and its first key
// have one position, which maps to the key. The contents of an alias map to its anchor.
func MapPointers(root *tree.Node) map[tree.Position]string {
	pointers := map[tree.Position]string{}
	var walk func(node *tree.Node, pointer string)
	walk = func(node *tree.Node, pointer string) {
		for i := range node.Children {
			child := &node.Children[i]
			key := strconv.Itoa(i)
			if node.Kind == tree.Map {
				key = pointerEscaper.Replace(child.Key)
			}
			walk(child, pointer+"/"+key)
		}
		if _, exists := pointers[node.Position]; !exists {
			pointers[node.Position] = pointer
		}
	}
	walk(root, "")
	return pointers
}
