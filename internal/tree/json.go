package tree

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/drover/drover/pkg/eksconfig"
)

// jsonParser reads JSON without the YAML parser, which is many times slower and lacks surrogate pairs.
type jsonParser struct {
	decoder *jsontext.Decoder
	// text is one copy of the input, which the nodes' strings are slices of.
	text string
	// position corresponds to offset. Both only increase.
	position Position
	offset   int
	// childStack contains the children of the lists and maps that are being parsed.
	childStack []Node
	// lazyKeys are the top-level keys whose lists are parsed only by [Node.VisitItems].
	lazyKeys []string
	valueCounter
}

func newJSONParser(text []byte, file string) *jsonParser {
	return &jsonParser{
		// Decoding reports a repeated key, with its path.
		decoder:    jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)),
		text:       string(text),
		position:   Position{File: file, Line: 1, Column: 1},
		childStack: make([]Node, 0, 64),
	}
}

// CheckJSON returns an [Error] if text is invalid JSON or exceeds a limit. It guards other JSON parsers.
func CheckJSON(text []byte, file string) error {
	p := newJSONParser(text, file)
	for {
		token, err := p.decoder.ReadToken()
		if err == io.EOF { //nolint:errorlint // the decoder's end of input is never wrapped
			return nil
		}
		if err != nil {
			return p.wrapError(err)
		}
		if token.Kind() == '}' || token.Kind() == ']' || p.isAfterKey() {
			continue
		}
		position, depth := p.advanceTo(int(p.decoder.InputOffset())), p.decoder.StackDepth()
		if token.Kind() == '{' || token.Kind() == '[' {
			depth--
		}
		if err := p.addValues(1, depth, position); err != nil {
			return err
		}
	}
}

func (p *jsonParser) isAfterKey() bool {
	kind, tokens := p.decoder.StackIndex(p.decoder.StackDepth())
	return kind == '{' && tokens%2 == 1
}

func (p *jsonParser) wrapError(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &Error{Position: p.advanceTo(int(syntax.ByteOffset)), Code: eksconfig.CodeSyntax, Message: "invalid JSON: " + syntax.Err.Error(), cause: err}
	}
	return err
}

func parseJSON(text []byte, file string, lazyKeys []string) ([]Node, error) {
	// Check the limits of a large input before the tree uses memory.
	if bytes.Count(text, []byte(",")) > MaxValues/4 {
		if err := CheckJSON(text, file); err != nil {
			return nil, err
		}
	}
	p := newJSONParser(text, file)
	p.lazyKeys = lazyKeys
	var roots []Node
	for {
		root, err := p.parseValue(0)
		if err == io.EOF { //nolint:errorlint // the decoder's end of input is never wrapped
			return roots, nil
		}
		if err != nil {
			return nil, p.wrapError(err)
		}
		if root.Kind != Null {
			roots = append(roots, root)
		}
	}
}

// VisitItems calls visit with each element of a list. It does nothing if n is nil or not a list.
func (n *Node) VisitItems(visit func(index int, item *Node)) error {
	for i := range n.Items() {
		visit(i, &n.Children[i])
	}
	if n == nil || n.Kind != List || n.Text == "" {
		return nil
	}
	// The Text of a lazy list starts at its key, which is also its position.
	p := jsonParser{text: n.Text, position: n.Position}
	p.advanceTo(strings.IndexByte(n.Text, '['))
	p.text, p.offset = n.Text[p.offset:], 0
	p.decoder = jsontext.NewDecoder(strings.NewReader(p.text), jsontext.AllowDuplicateNames(true))
	_, err := p.decoder.ReadToken()
	for i := 0; err == nil && p.decoder.PeekKind() != ']'; i++ {
		var item Node
		if item, err = p.parseValue(2); err == nil {
			visit(i, &item)
		}
	}
	return err
}

func (p *jsonParser) parseValue(depth int) (Node, error) {
	kind := p.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		return p.parseScalar(depth)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Node{}, err
	}
	node := Node{Kind: List, Position: p.advanceTo(int(p.decoder.InputOffset()) - 1)}
	if kind == '{' {
		node.Kind = Map
	}
	if err := p.addValues(1, depth, node.Position); err != nil {
		return node, err
	}
	first := len(p.childStack)
	for next := p.decoder.PeekKind(); next != '}' && next != ']'; next = p.decoder.PeekKind() {
		child, err := p.parseChild(node.Kind, depth+1)
		if err != nil {
			return node, err
		}
		p.childStack = append(p.childStack, child)
	}
	node.Children, p.childStack = slices.Clone(p.childStack[first:]), p.childStack[:first]
	_, err := p.decoder.ReadToken()
	return node, err
}

func (p *jsonParser) parseChild(parent Kind, depth int) (Node, error) {
	if parent == List {
		return p.parseValue(depth)
	}
	key, err := p.parseScalar(depth)
	if err != nil {
		return key, err
	}
	if start := p.offset; depth == 1 && p.decoder.PeekKind() == '[' && slices.Contains(p.lazyKeys, key.Text) {
		err := p.decoder.SkipValue()
		return Node{Position: key.Position, Key: key.Text, Kind: List, Text: p.text[start:p.decoder.InputOffset()]}, err
	}
	entry, err := p.parseValue(depth)
	entry.Key, entry.Position = key.Text, key.Position
	return entry, err
}

func (p *jsonParser) parseScalar(depth int) (Node, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Node{}, err
	}
	end := int(p.decoder.InputOffset())
	node := Node{Kind: Scalar, Text: p.text[end-len(raw) : end], Position: p.advanceTo(end - len(raw))}
	switch {
	case raw[0] == 'n':
		node.Kind, node.Text = Null, ""
	case raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0:
		node.Text = node.Text[1 : len(raw)-1]
	case raw[0] == '"':
		unquoted, err := jsontext.AppendUnquote(nil, raw)
		if err != nil {
			return node, err
		}
		node.Text = string(unquoted)
	}
	return node, p.addValues(1, depth, node.Position)
}

func (p *jsonParser) advanceTo(offset int) Position {
	offset = min(max(offset, p.offset), len(p.text))
	line, column := p.position.Line, p.position.Column
	// The distance is a few bytes, for which a loop is faster than strings.Count.
	for _, c := range []byte(p.text[p.offset:offset]) {
		if c == '\n' {
			line, column = line+1, 1
		} else if utf8.RuneStart(c) {
			column++
		}
	}
	p.position.Line, p.position.Column = line, column
	p.offset = offset
	return p.position
}
