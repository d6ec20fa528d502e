// Package markdown writes GitHub-flavored Markdown for a pull-request comment. Untrusted text goes
// only into code spans and code blocks, where GitHub renders no markup, link or mention.
package markdown

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/terminal"
)

const (
	// maxBytes leaves room for a wrapper within GitHub's limit of 65,536 characters for a comment.
	maxBytes = 60_000
	// maxOpenLines is the length above which a code block is collapsed.
	maxOpenLines = 20
)

// Code returns text as a code span of one line, which is also safe in a table cell.
func Code(text string) string {
	if text == "" {
		return ""
	}
	// A pipe ends a table cell even inside a code span.
	text = strings.ReplaceAll(terminal.Escape(text), "|", `\u007c`)
	if fence := selectFence(text, 1); len(fence) > 1 {
		return fence + " " + text + " " + fence
	}
	return "`" + text + "`"
}

// CodeBlock returns text as a fenced block, which is collapsed if it is long.
func CodeBlock(text string) string {
	text = terminal.EscapeLines(strings.TrimSuffix(text, "\n"))
	fence := selectFence(text, 3)
	block := fence + "text\n" + text + "\n" + fence + "\n"
	if lineCount := strings.Count(text, "\n") + 1; lineCount > maxOpenLines {
		return fmt.Sprintf("<details><summary>%d lines</summary>\n\n%s\n</details>\n", lineCount, block)
	}
	return block
}

// selectFence returns more backticks than the longest run in text.
func selectFence(text string, minLength int) string {
	length, runLength := minLength, 0
	for _, r := range text {
		if runLength++; r != '`' {
			runLength = 0
		}
		length = max(length, runLength+1)
	}
	return strings.Repeat("`", length)
}

// TableRow returns one row of cells, which must be Markdown already.
func TableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// TableHeader returns the first two rows of a table.
func TableHeader(names ...string) string {
	return TableRow(names...) + strings.Repeat("| --- ", len(names)) + "|\n"
}

// Comment is a document that fits in one comment. Add the most important parts first.
type Comment struct {
	text        strings.Builder
	isTruncated bool
}

// Addf appends a part, unless that or an earlier one did not fit. The arguments must be Markdown already.
func (c *Comment) Addf(format string, args ...any) {
	part := fmt.Sprintf(format, args...)
	if c.isTruncated = c.isTruncated || c.text.Len()+len(part) > maxBytes; !c.isTruncated {
		c.text.WriteString(part)
	}
}

func (c *Comment) String() string {
	if c.isTruncated {
		return c.text.String() + "\n**The rest is omitted, because it exceeds the size of a comment. The text and JSON formats are complete.**\n"
	}
	return c.text.String()
}
