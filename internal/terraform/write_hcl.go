package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/pkg/eksconfig"
)

// hclWriter writes HCL in the layout of terraform fmt. It replaces hclwrite's syntax tree, which
// takes seconds and hundreds of MiB for 10,000 groups.
type hclWriter struct {
	output bytes.Buffer
	diags  eksconfig.Diagnostics
	indent string
	// pending contains the consecutive one-line attributes, whose equals signs are aligned.
	pending []hclAttribute
}

type hclAttribute struct{ name, expression string }

func (w *hclWriter) writeAttribute(name, expression string) {
	w.pending = append(w.pending, hclAttribute{name, expression})
}

func (w *hclWriter) flushAttributes() {
	width := 0
	for _, attribute := range w.pending {
		width = max(width, utf8.RuneCountInString(attribute.name))
	}
	for _, attribute := range w.pending {
		fmt.Fprintf(&w.output, "%s%-*s = %s\n", w.indent, width, attribute.name, attribute.expression)
	}
	w.pending = w.pending[:0]
}

func (w *hclWriter) writeBlankLine() {
	w.flushAttributes()
	w.output.WriteByte('\n')
}

// writeBlock writes header, and the output of writeBody in braces.
func (w *hclWriter) writeBlock(header string, writeBody func()) {
	w.flushAttributes()
	outer := w.indent
	w.output.WriteString(outer + header + " {\n")
	w.indent += "  "
	writeBody()
	w.flushAttributes()
	w.indent = outer
	w.output.WriteString(outer + "}\n")
}

// writeValue writes an attribute with the value that pointer refers to.
func (w *hclWriter) writeValue(name string, pointer any, path eksconfig.Path) {
	switch value := pointer.(type) {
	case *string:
		w.writeAttribute(name, w.quoteString(*value, path))
	case *[]string:
		items := make([]string, len(*value))
		for i, item := range *value {
			items[i] = w.quoteString(item, path)
		}
		w.writeAttribute(name, "["+strings.Join(items, ", ")+"]")
	case *map[string]string:
		if len(*value) == 0 {
			w.writeAttribute(name, "{}")
			return
		}
		// Keys are always quoted, because a bare first key of "for" starts a loop.
		w.writeBlock(name+" =", func() {
			for _, key := range sortedKeys(*value) {
				w.writeAttribute(w.quoteString(key, path), w.quoteString((*value)[key], path))
			}
		})
	default:
		// JSON is valid HCL, apart from the template sequences in its strings.
		encoded, err := json.Marshal(value)
		if err != nil {
			w.diags.Errorf(eksconfig.CodeInexpressible, path, "cannot write %s as HCL: %v", name, err)
		}
		w.writeAttribute(name, templateEscaper.Replace(string(encoded)))
	}
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

// quoteString returns text as a string literal in which no template sequence is active.
func (w *hclWriter) quoteString(text string, path eksconfig.Path) string {
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '{' }
	if !strings.ContainsFunc(text, needsEscape) {
		return `"` + text + `"`
	}
	value := cty.StringVal(text)
	if value.AsString() != text {
		w.diags.Errorf(eksconfig.CodeInexpressible, path, "the string is not in Unicode normalization form NFC, so Terraform would change it: keep the cluster as a YAML spec")
	}
	return string(hclwrite.TokensForValue(value).Bytes())
}

// finish returns the output, or nil if there is an error.
func (w *hclWriter) finish() ([]byte, eksconfig.Diagnostics) {
	if w.diags.HasErrors() {
		return nil, w.diags
	}
	return w.output.Bytes(), w.diags
}

var (
	invalidLabelCharacter = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	validLabelStart       = regexp.MustCompile(`^[A-Za-z_]`)
)

// formatLabel converts a cluster's name to a valid resource name.
func formatLabel(name string) string {
	label := invalidLabelCharacter.ReplaceAllString(name, "_")
	if !validLabelStart.MatchString(label) {
		return "_" + label
	}
	return label
}

func formatResourceHeader(resourceType, name string) string {
	return fmt.Sprintf("resource %q %q", resourceType, formatLabel(name))
}
