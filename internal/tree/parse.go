package tree

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/drover/drover/pkg/eksconfig"
)

// ReadText returns a file's text as UTF-8, without any byte order mark.
func ReadText(r io.Reader, file string) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxBytes {
		return nil, Position{File: file}.Errorf(eksconfig.CodeTooLarge, "the file is larger than the maximum of %d MiB: split it", MaxBytes>>20)
	}
	if bytes.HasPrefix(raw, []byte("PK\x03\x04")) {
		return nil, Position{File: file}.Errorf(eksconfig.CodeUnreadable, "expected a text file, got a zip archive: for a saved Terraform plan, pass the output of show -json")
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), raw)
	// UTF-16 without a byte order mark is valid UTF-8 that contains NUL bytes.
	if valid, _, hasNUL := bytes.Cut(text, []byte{0}); err != nil || hasNUL {
		position := Position{File: file, Line: bytes.Count(valid, []byte("\n")) + 1}
		return nil, position.Errorf(eksconfig.CodeUnreadable, "invalid encoding: expected UTF-8, or UTF-16 with a byte order mark")
	}
	return text, nil
}

// Parse calls visit with each non-empty document of JSON or YAML text.
func Parse(text []byte, file string, visit func(*Node)) error {
	return ParseLazily(text, file, nil, visit)
}

// ParseLazily is [Parse], except that a JSON list under one of the top-level lazyKeys is parsed only
// by [Node.VisitItems], one element at a time. For 1,000 clusters this halves the peak memory.
func ParseLazily(text []byte, file string, lazyKeys []string, visit func(*Node)) error {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("HTTP/")) {
		return Position{File: file, Line: 1}.Errorf(eksconfig.CodeSyntax, "expected YAML or JSON, got HTTP response headers: save the body alone, for example with curl without -i")
	}
	if trimmed := bytes.TrimSpace(text); len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return parseYAML(text, file, visit)
	}
	roots, err := parseJSON(text, file, lazyKeys)
	// YAML's flow style starts the same way. Text that is neither gets JSON's error if it starts with a quoted key.
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		roots = nil
		yamlErr := parseYAML(text, file, func(root *Node) { roots = append(roots, *root) })
		if yamlErr == nil || !bytes.HasPrefix(bytes.TrimLeft(text, "{[ \t\r\n"), []byte(`"`)) {
			err = yamlErr
		}
	}
	if err != nil {
		return err
	}
	for i := range roots {
		visit(&roots[i])
	}
	return nil
}
