package tree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/drover/drover/pkg/eksconfig"
)

var yamlErrorPattern = regexp.MustCompile(`(?s)^yaml: (?:line ([0-9]+): )?(.*)`)

func parseYAML(text []byte, file string, visit func(*Node)) error {
	// The parser builds a whole document, at 150 bytes a value, before it can be counted.
	if err := new(valueCounter).addValues(countSeparators(text), 0, Position{File: file}); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	c := yamlConverter{file: file}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return wrapYAMLError(err, text, file)
		}
		c.anchors = map[*yaml.Node]convertedAnchor{}
		root, err := c.convert(document.Content[0], 0)
		if err != nil {
			return err
		}
		if root.Kind != Null {
			visit(&root)
		}
	}
}

// countSeparators estimates the number of values in text from the punctuation that precedes them.
func countSeparators(text []byte) int {
	count := 0
	for i, c := range text {
		if c == ',' || c == '[' || c == '{' || (c == ':' || c == '-' || c == '?') && i+1 < len(text) && text[i+1] <= ' ' {
			count++
		}
	}
	return count
}

func wrapYAMLError(err error, text []byte, file string) error {
	position, message := Position{File: file}, err.Error()
	if match := yamlErrorPattern.FindStringSubmatch(message); match != nil {
		position.Line, _ = strconv.Atoi(match[1]) // 0 if the parser reports no line
		message = match[2]
	}
	if strings.HasPrefix(message, "exceeded max depth") {
		return newDepthError(position)
	}
	if message == "did not find expected key" || message == "did not find expected '-' indicator" {
		position.Line = findErrorLine(text, err, position.Line)
	}
	return position.Errorf(eksconfig.CodeSyntax, "invalid YAML: %s: %s", message, suggestYAMLFix(text, position))
}

// findErrorLine returns the line of an indentation error, for which the parser reports blockLine,
// the start of the enclosing block. It bisects for the shortest prefix of text that fails with err.
func findErrorLine(text []byte, err error, blockLine int) int {
	const maxBisectedBytes = 256 << 10
	if len(text) > maxBisectedBytes {
		return blockLine
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	return sort.Search(len(lines), func(lineCount int) bool {
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.Join(lines[:lineCount], nil)))
		for {
			if prefixErr := decoder.Decode(new(yaml.Node)); prefixErr != nil {
				return prefixErr.Error() == err.Error()
			}
		}
	})
}

// suggestYAMLFix recognizes common copy-and-paste errors, which the parser's message does not explain.
func suggestYAMLFix(text []byte, position Position) string {
	switch start := bytes.TrimSpace(text); {
	case bytes.HasPrefix(start, []byte("```")):
		return "remove the ``` lines around it"
	case bytes.HasPrefix(start, []byte("//")):
		return "JSON has no comments, and YAML's start with #: remove the // lines"
	case bytes.HasPrefix(start, []byte("[command]")):
		return "the setup action's wrapper has printed its own lines: set terraform_wrapper or tofu_wrapper to false"
	case isIndentedWithTab(text, position.Line):
		return "the line is indented with a tab: expected spaces"
	case bytes.Contains(text, []byte(":\u00a0")):
		return "a colon is followed by a no-break space (U+00A0): replace it with a space (U+0020)"
	}
	return "check the indentation, quotes and brackets on this line and the previous one, and indent with spaces"
}

func isIndentedWithTab(text []byte, lineNumber int) bool {
	for line := range bytes.Lines(text) {
		if lineNumber--; lineNumber == 0 {
			return bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t"))
		}
	}
	return false
}

type yamlConverter struct {
	file    string
	anchors map[*yaml.Node]convertedAnchor
	// maxDepth is the greatest depth within the value that is being converted.
	maxDepth int
	valueCounter
}

// convertedAnchor is a converted anchor, which its aliases share.
type convertedAnchor struct {
	node           Node
	values, height int
}

func (c *yamlConverter) convert(in *yaml.Node, depth int) (Node, error) {
	position := Position{File: c.file, Line: in.Line, Column: in.Column}
	if in.Kind == yaml.AliasNode {
		anchor, ok := c.anchors[in.Alias]
		if !ok {
			return Node{}, position.Errorf(eksconfig.CodeSyntax, "alias *%s is inside its own anchor or in another document: expected it after the anchor, in the same document", in.Value)
		}
		anchor.node.Position = position
		c.maxDepth = max(c.maxDepth, depth+anchor.height)
		return anchor.node, c.addValues(anchor.values, depth+anchor.height, position)
	}
	countBefore, maxDepthBefore := c.valueCount, c.maxDepth
	c.maxDepth = depth
	if err := c.addValues(1+len(in.Value)/bytesPerValue, depth, position); err != nil {
		return Node{}, err
	}
	out, err := c.convertContent(in, depth)
	out.Position = position
	if in.Anchor != "" {
		c.anchors[in] = convertedAnchor{out, c.valueCount - countBefore, c.maxDepth - depth}
	}
	c.maxDepth = max(c.maxDepth, maxDepthBefore)
	return out, err
}

func (c *yamlConverter) convertContent(in *yaml.Node, depth int) (Node, error) {
	if tag := in.ShortTag(); tag == "!!binary" || len(tag) > 1 && tag[1] != '!' {
		position := Position{File: c.file, Line: in.Line, Column: in.Column}
		return Node{}, position.Errorf(eksconfig.CodeSyntax, "the YAML tag %s is not supported: write the value itself, in quotes if it starts with !", tag)
	}
	switch {
	case in.Kind == yaml.MappingNode:
		return c.convertMap(in, depth)
	case in.Kind == yaml.SequenceNode:
		out := Node{Kind: List, Children: make([]Node, len(in.Content))}
		for i, item := range in.Content {
			var err error
			if out.Children[i], err = c.convert(item, depth+1); err != nil {
				return out, err
			}
		}
		return out, nil
	case in.ShortTag() == "!!null":
		return Node{Kind: Null}, nil
	}
	return Node{Kind: Scalar, Text: in.Value}, nil
}

func (c *yamlConverter) convertMap(in *yaml.Node, depth int) (Node, error) {
	out := Node{Kind: Map, Children: make([]Node, 0, len(in.Content)/2)}
	var merged []Node
	for i := 0; i+1 < len(in.Content); i += 2 {
		key, err := c.convert(in.Content[i], depth+1)
		if err != nil {
			return out, err
		}
		entry, err := c.convert(in.Content[i+1], depth+1)
		if err != nil {
			return out, err
		}
		switch {
		case in.Content[i].ShortTag() == "!!merge" && entry.Kind == List:
			merged = append(merged, entry.Children...)
		case in.Content[i].ShortTag() == "!!merge":
			merged = append(merged, entry)
		case key.Kind != Scalar:
			return out, key.Errorf(eksconfig.CodeSyntax, "expected a string as the key, got %s: quote it, or render the {{ template }} first", key.Kind)
		default:
			entry.Key, entry.Position = key.Text, key.Position
			out.Children = append(out.Children, entry)
		}
	}
	return out, mergeMaps(&out, merged)
}

// mergeMaps applies YAML's << key. The entries of target take precedence, then those of earlier sources.
func mergeMaps(target *Node, sources []Node) error {
	if len(sources) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for _, entry := range target.Children {
		seen[entry.Key] = true
	}
	for _, source := range sources {
		if source.Kind != Map {
			return source.Errorf(eksconfig.CodeSyntax, "expected a map after the merge key <<, got %s", source.Kind)
		}
		for _, entry := range source.Children {
			if !seen[entry.Key] {
				seen[entry.Key] = true
				target.Children = append(target.Children, entry)
			}
		}
	}
	return nil
}
