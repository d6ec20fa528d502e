package server

import (
	"bytes"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	// maxEntries limits the size of a list or a map, and therefore the number of groups.
	maxEntries = 10_000
	// bodyBytesPerValue derives the maximum value count from the maximum body size.
	bodyBytesPerValue = 16
	// pointerBytesPerBodyByte limits the total size of all JSON Pointers, each of which repeats the keys above it.
	pointerBytesPerBodyByte = 16
)

// checkText rejects too many values before they are parsed, because their tree would be hundreds
// of times the size of text. Nearly every JSON or YAML value has one of these delimiters.
func checkText(text []byte, maxBytes int64) error {
	maxValues := maxBytes / bodyBytesPerValue
	if int64(len(text)) <= maxValues {
		return nil
	}
	for _, delimiter := range []string{",", "[", "{", "\n", "- "} {
		if int64(bytes.Count(text, []byte(delimiter))) > maxValues {
			return tree.Position{}.Errorf(eksconfig.CodeTooLarge, "the document exceeds the limit of %d values or lines", maxValues)
		}
	}
	return nil
}

// checkSize rejects a tree that is much larger than its text: too many small values, YAML
// aliases that repeat a large one, or many values under a long key.
func checkSize(root *tree.Node, maxBytes int64) error {
	var valueCount, size, pointerBytes int64
	var check func(*tree.Node, int) error
	check = func(node *tree.Node, pointerLength int) error {
		pointerLength += len(node.Key)
		pointerBytes += int64(pointerLength)
		valueCount++
		size += int64(len(node.Key) + len(node.Text))
		switch {
		case len(node.Children) > maxEntries:
			return node.Errorf(eksconfig.CodeTooLarge, "expected at most %d entries, got %d", maxEntries, len(node.Children))
		case valueCount > maxBytes/bodyBytesPerValue || size > maxBytes || pointerBytes/pointerBytesPerBodyByte > maxBytes:
			return node.Errorf(eksconfig.CodeTooLarge, "the document expands to more than the limit of %d values or %d bytes", maxBytes/bodyBytesPerValue, maxBytes)
		}
		for i := range node.Children {
			if err := check(&node.Children[i], pointerLength); err != nil {
				return err
			}
		}
		return nil
	}
	return check(root, 0)
}
