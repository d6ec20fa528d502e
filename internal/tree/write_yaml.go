package tree

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// WriteYAML writes value as block-style YAML, with the keys and order of its JSON. It converts one
// token at a time, because the YAML library's encoder needs 50 times the output size in memory.
func WriteYAML(w io.Writer, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	writer := yamlWriter{input: jsontext.NewDecoder(bytes.NewBuffer(encoded)), output: bufio.NewWriter(w)}
	if err := writer.writeValue("", false); err != nil {
		return err
	}
	return writer.output.Flush()
}

type yamlWriter struct {
	input *jsontext.Decoder
	// output keeps the first write error for Flush.
	output *bufio.Writer
}

// writeValue converts the next value. indent is the indentation of its entries, and afterKey is set
// if the current line ends in "key:".
func (w yamlWriter) writeValue(indent string, afterKey bool) error {
	token, err := w.input.ReadToken()
	if err != nil {
		return err
	}
	var scalar string
	switch kind := token.Kind(); {
	case kind == '"':
		scalar = formatYAMLValue(token.String(), indent)
	case kind != '{' && kind != '[':
		scalar = token.String()
	case !w.isAtCollectionEnd():
		return w.writeEntries(kind == '{', indent, afterKey)
	default:
		if token, err = w.input.ReadToken(); err != nil {
			return err
		}
		scalar = string([]byte{byte(kind), byte(token.Kind())})
	}
	if afterKey {
		w.write(" ")
	}
	w.write(scalar, "\n")
	return nil
}

func (w yamlWriter) writeEntries(isMap bool, indent string, afterKey bool) error {
	if afterKey {
		w.write("\n", indent)
	}
	childIndent := indent + "  "
	for i := 0; !w.isAtCollectionEnd(); i++ {
		if i > 0 {
			w.write(indent)
		}
		if !isMap {
			w.write("- ")
		} else if err := w.writeKey(indent); err != nil {
			return err
		}
		if err := w.writeValue(childIndent, isMap); err != nil {
			return err
		}
	}
	_, err := w.input.ReadToken()
	return err
}

func (w yamlWriter) writeKey(indent string) error {
	// YAML limits a key without the "?" indicator to 1,024 characters.
	const maxImplicitKeyLength = 1000
	token, err := w.input.ReadToken()
	if err != nil {
		return err
	}
	if key := formatYAMLString(token.String()); len(key) > maxImplicitKeyLength {
		w.write("? ", key, "\n", indent, ":")
	} else {
		w.write(key, ":")
	}
	return nil
}

func (w yamlWriter) isAtCollectionEnd() bool {
	next := w.input.PeekKind()
	return next == '}' || next == ']'
}

func (w yamlWriter) write(parts ...string) {
	for _, part := range parts {
		_, _ = w.output.WriteString(part) // Flush returns the error
	}
}

// formatYAMLValue returns a multi-line string as a literal block, if that preserves it.
func formatYAMLValue(text, indent string) string {
	isUnprintable := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
	if indent == "" || !strings.Contains(text, "\n") || text[0] <= ' ' || strings.ContainsFunc(text, isUnprintable) ||
		strings.Contains(text+"\n", " \n") || strings.HasSuffix(text, "\n\n") {
		return formatYAMLString(text)
	}
	var block strings.Builder
	text, endsInNewline := strings.CutSuffix(text, "\n")
	if block.WriteString("|"); !endsInNewline {
		block.WriteString("-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		if block.WriteString("\n"); line != "" {
			block.WriteString(indent + line)
		}
	}
	return block.String()
}

// formatYAMLString quotes text unless every YAML 1.1 and 1.2 parser reads it as the same string.
// All escape sequences of a Go string literal are valid in YAML.
func formatYAMLString(text string) string {
	switch strings.ToLower(text) {
	case "", "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return strconv.Quote(text)
	}
	first, last := rune(text[0]), text[len(text)-1]
	if first > unicode.MaxASCII || !unicode.IsLetter(first) || last == ' ' || last == ':' ||
		strings.Contains(text, ": ") || strings.Contains(text, " #") || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
