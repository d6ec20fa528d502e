package terraform

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// parseFile parses the file at path. kind is the content of a JSON file.
func (e *evaluator) parseFile(path string, kind bodyKind) (*hclsyntax.Body, error) {
	e.currentRange.Store(&hcl.Range{Filename: path})
	text, _, err := document.ReadFile(path, nil)
	if err != nil {
		return nil, err
	}
	return parseBody(text, path, kind)
}

// parseBody parses text in the syntax that the name of file indicates.
func parseBody(text []byte, file string, kind bodyKind) (*hclsyntax.Body, error) {
	if strings.HasSuffix(file, ".json") {
		return parseJSON(text, file, kind)
	}
	return parseNative(text, file)
}

var heredocWithTrailingSpace = regexp.MustCompile(`=[ \t]*<<-?\w+[ \t]+\r?\n`)

func parseNative(text []byte, file string) (*hclsyntax.Body, error) {
	parsed, diags := hclsyntax.ParseConfig(text, file, hcl.InitialPos)
	for _, d := range diags {
		// HCL does not name the character, which may be invisible, such as a no-break space.
		if d.Summary == "Invalid character" && d.Subject != nil {
			d.Detail = fmt.Sprintf("%+q: %s", d.Subject.SliceBytes(text), d.Detail)
		}
	}
	if err := getSyntaxError(diags, file); err != nil {
		// HCL's own error for this is about the heredoc's contents.
		if match := heredocWithTrailingSpace.FindIndex(text); match != nil {
			position := tree.Position{File: file, Line: 1 + bytes.Count(text[:match[0]], []byte("\n"))}
			return nil, position.Errorf(eksconfig.CodeSyntax, "expected a newline after the heredoc marker, got trailing whitespace: remove it")
		}
		return nil, err
	}
	body := parsed.Body.(*hclsyntax.Body)
	wrapDynamicBlocks(body)
	return body, nil
}

// parseFragment parses an expression or a template from a JSON string, a flag or the environment.
func parseFragment(text string, source hcl.Range, isTemplate bool) (hclsyntax.Expression, error) {
	parse := hclsyntax.ParseExpression
	if isTemplate {
		parse = hclsyntax.ParseTemplate
	}
	expr, diags := parse([]byte(text), source.Filename, source.Start)
	return expr, getSyntaxError(diags, source.Filename)
}

// getSyntaxError returns the first error, which usually causes the others.
func getSyntaxError(diags hcl.Diagnostics, file string) error {
	errs := convertDiagnostics(diags, eksconfig.CodeSyntax, hcl.Range{Filename: file})
	if len(errs) == 0 {
		return nil
	}
	return tree.Position{File: errs[0].File, Line: errs[0].Line, Column: errs[0].Column}.Errorf(eksconfig.CodeSyntax, "%s", errs[0].Message)
}

// formatMessage returns an HCL diagnostic on one line, without the stack trace of a function that panicked.
func formatMessage(d *hcl.Diagnostic) string {
	detail, _, _ := strings.Cut(d.Detail, "\ngoroutine ")
	message := strings.Join(strings.Fields(d.Summary+": "+detail), " ")
	return strings.TrimRight(message, ".:")
}
