package tree_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/tree"
)

// formatTree writes a tree without its positions.
func formatTree(n *tree.Node) string {
	var parts []string
	for _, child := range n.Children {
		if n.Kind == tree.Map {
			parts = append(parts, child.Key+":"+formatTree(&child))
		} else {
			parts = append(parts, formatTree(&child))
		}
	}
	switch n.Kind {
	case tree.Map:
		return "{" + strings.Join(parts, " ") + "}"
	case tree.List:
		return "[" + strings.Join(parts, " ") + "]"
	case tree.Scalar:
		return fmt.Sprintf("%q", n.Text)
	}
	return n.Kind.String()
}

// readDocuments returns a file's documents, or its error as "code line".
func readDocuments(r io.Reader) string {
	var documents []string
	text, err := tree.ReadText(r, "f")
	if err == nil {
		err = tree.Parse(text, "f", func(root *tree.Node) { documents = append(documents, formatTree(root)) })
	}
	if err != nil {
		d := tree.Diagnose(err, "f")[0]
		return fmt.Sprint(d.Code, " ", d.Line)
	}
	return strings.Join(documents, " ")
}

func encodeUTF16(t *testing.T, order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
	assert.NoError(t, err)
	return encoded
}

func TestParse_EncodingsAndLineEndingsAreEquivalent(t *testing.T) {
	const expected = `{a:"1.30" b:["é😀" null] c:"x\ny\n"}`
	for _, text := range []string{
		"# note\n---\na: 1.30 # kept as typed\nb:\n- é😀\n- ~\nc: |\n  x\n  y\n...\n",
		"{\n\t\"a\": 1.30,\n\t\"b\": [\"\\u00e9\\ud83d\\ude00\", null],\n\t\"c\": \"x\\ny\\n\"\n}\n",
		"{a: 1.30, b: [é😀, null], c: \"x\\ny\\n\"}\n",
		"{\"a\": 1.30, \"b\": [\"é😀\", null,], \"c\": \"x\\ny\\n\",} # trailing commas\n",
	} {
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		for _, saved := range []string{text, windows, "\ufeff" + windows, "\n\n" + text, encodeUTF16(t, unicode.LittleEndian, unicode.UseBOM, windows), encodeUTF16(t, unicode.BigEndian, unicode.UseBOM, text)} {
			assert.Equal(t, expected, readDocuments(strings.NewReader(saved)))
		}
	}
}

func TestParse_DocumentsAndErrors(t *testing.T) {
	nest := func(depth int, inside string) string {
		return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
	}
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for name, c := range map[string]struct{ text, expected string }{
		"empty":                     {"# only a comment\n", ""},
		"scalars as typed":          {"[007, 1e3, 0x1F, yes, 2030-01-31, 1_000, 'null', !!str 1]", `["007" "1e3" "0x1F" "yes" "2030-01-31" "1_000" "null" "1"]`},
		"several documents":         {"---\na: 1\n---\n---\nb: 2\n", `{a:"1"} {b:"2"}`},
		"JSON lines":                {"{\"a\":1}\nnull\n{\"b\":2}\n", `{a:"1"} {b:"2"}`},
		"JSON documents in YAML":    {"{\"a\":1}\n---\n{\"b\":2}\n", `{a:"1"} {b:"2"}`},
		"an alias":                  {"a: &x [1]\nb: *x", `{a:["1"] b:["1"]}`},
		"merges, own keys first":    {"- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- {<<: [*x, *y], a: 3}", `[{a:"1" b:"1"} {b:"2" c:"2"} {a:"3" b:"1" c:"2"}]`},
		"a quoted merge key":        {`"<<": 1`, `{<<:"1"}`},
		"merging a list":            {"a: &x 1\nb: {<<: *x}", "syntax 2"},
		"an alias of itself":        {"\na: &x [*x]", "syntax 2"},
		"an alias across files":     {"a: &x 1\n---\nb: *x", "syntax 3"},
		"a tag":                     {"a: 1\nb: !Ref c", "syntax 2"},
		"a template":                {"a: 1\nb: {{ .Values.b }}", "syntax 2"},
		"an underindented key":      {"a: 1\nb:\n  - c: 1\n    d: 2\n  - c: 1\n   d: 2\ne: 1\n", "syntax 6"},
		"an overindented key":       {"z: 1\n---\na: 1\nb:\n  c: [1]\n  d: [2]\n   e: 1", "syntax 7"},
		"a tab":                     {"a:\n\tb: 1", "syntax 2"},
		"JSON without a comma":      {"{\n\"a\": 1\n\"b\": 2}", "syntax 3"},
		"truncated JSON":            {"{\"a\": 1}\n{\"b\": [", "syntax 2"},
		"Latin-1":                   {"a: 1\nb: caf\xe9", "unreadable 2"},
		"Latin-1 after a BOM":       {"\ufeffa: 1\nb: caf\xe9s", "unreadable 2"},
		"UTF-16 without a BOM":      {encodeUTF16(t, unicode.LittleEndian, unicode.IgnoreBOM, "a: 1"), "unreadable 1"},
		"a saved plan":              {"PK\x03\x04", "unreadable 0"},
		"JSON at the maximum depth": {nest(100, "1"), nest(100, `"1"`)},
		"JSON too deep":             {nest(101, "1"), "too-large 1"},
		"YAML too deep":             {"a: " + nest(100, "1"), "too-large 1"},
		"YAML far too deep":         {"\na: " + nest(100_000, "1"), "too-large 2"},
		"too deep through aliases":  {"a: &x " + nest(60, "1") + "\nb: " + nest(60, "*x"), "too-large 2"},
		"a billion laughs":          {laughs, "too-large 7"},
		"a repeated long string":    {"a: &x " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*x, ", 300) + "]", "too-large 2"},
		"too many YAML values":      {"a: [" + strings.Repeat("1,", tree.MaxValues) + "]", "too-large 0"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.expected, readDocuments(strings.NewReader(c.text))) })
	}
}

func TestParse_SyntaxErrorNamesCause(t *testing.T) {
	for text, cause := range map[string]string{
		`{a: [}`: "invalid YAML", `{ "a": [}`: "invalid JSON", "```yaml\na: 1\n```": "```", "// note\n{\n\"a\": 1}": "no comments", "a:\u00a01\nb: 2": "no-break space",
		"a:\n\tb: 1": "indented with a tab", "HTTP/2 200\r\ncontent-type: application/json\r\n\r\n{}": "HTTP response headers", "[command]/bin/tofu show -json\n{\n\"a\": 1}": "wrapper",
	} {
		err := tree.Parse([]byte(text), "f", func(*tree.Node) { t.Error("a document came before the error") })
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestParseLazily_VisitsSameItems(t *testing.T) {
	const text = "{\"é\": 1, \"data\":\n [{\"a\": [\"\\n\"]}, 2,\n null], \"last\": [3]}"
	items := func(keys ...string) (found []tree.Node) {
		assert.Equal(t, nil, tree.ParseLazily([]byte(text), "f", keys, func(root *tree.Node) {
			assert.Equal(t, len(keys) > 0, root.Get("data").Children == nil)
			for _, key := range []string{"data", "last", "é", "missing"} {
				assert.Equal(t, nil, root.Get(key).VisitItems(func(_ int, item *tree.Node) { found = append(found, *item) }))
			}
		}))
		return found
	}
	assert.Equal(t, 4, len(items()))
	assert.Equal(t, items(), items("data"))
}

type infiniteReader struct{}

func (infiniteReader) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte("#"), len(p))), nil
}

func TestReadText_RejectsInfiniteInput(t *testing.T) {
	assert.Equal(t, "too-large 0", readDocuments(infiniteReader{}))
}

func TestCheckJSON_SyntaxAndLimits(t *testing.T) {
	for text, expected := range map[string]string{
		`{"a": [1, {"b": null}]}`:                         "",
		"{\n\"a\": }":                                     "syntax 2",
		strings.Repeat("[", 102):                          "too-large 1",
		`{"a": 1, "b": {"c": [1, `:                        "syntax 1",
		"[" + strings.Repeat("1,", tree.MaxValues) + "1]": "too-large 1",
	} {
		actual := ""
		if err := tree.CheckJSON([]byte(text), "f"); err != nil {
			d := tree.Diagnose(err, "f")[0]
			actual = fmt.Sprint(d.Code, " ", d.Line)
		}
		assert.Equal(t, expected, actual)
	}
}

func TestParse_PositionsOfKeysAndItems(t *testing.T) {
	for _, text := range []string{"{\"é\": 1, \"a\":\n  [1,  2]}", "{'é': 1, 'a':\n  [1,  2]}"} {
		var actual []tree.Position
		err := tree.Parse([]byte(text), "f", func(root *tree.Node) {
			actual = append(actual, root.Get("a").Position, root.Get("a").Items()[1].Position)
		})
		assert.NoError(t, err)
		assert.Equal(t, []tree.Position{{File: "f", Line: 1, Column: 10}, {File: "f", Line: 2, Column: 8}}, actual)
	}
}
