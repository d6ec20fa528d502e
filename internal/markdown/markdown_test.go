package markdown_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/markdown"
)

func TestCode_TextCannotEndSpanOrCell(t *testing.T) {
	for text, expected := range map[string]string{
		"":            "",
		"@team <img>": "`@team <img>`",
		"`a`` @team":  "``` `a`` @team ```",
		"a|b\n# c":    "`a\\u007cb\\n# c`",
	} {
		assert.Equal(t, expected, markdown.Code(text))
	}
}

func TestCodeBlock_TextCannotEndBlock(t *testing.T) {
	assert.Equal(t, "````text\n```\n@team\\u000d\n````\n", markdown.CodeBlock("```\n@team\r\n"))
}

func TestCodeBlock_LongBlockIsCollapsed(t *testing.T) {
	assert.NotContains(t, markdown.CodeBlock(strings.Repeat("a\n", 20)), "<details>")
	assert.Contains(t, markdown.CodeBlock(strings.Repeat("a\n", 21)), "<details><summary>21 lines</summary>\n\n```text\n")
}

func TestComment_TruncatesAtWholeParts(t *testing.T) {
	var comment markdown.Comment
	comment.Addf("first\n")
	comment.Addf("%s", markdown.CodeBlock(strings.Repeat("a", 70_000)))
	comment.Addf("last\n")
	assert.Contains(t, comment.String(), "first\n\n**The rest is omitted")
	assert.NotContains(t, comment.String(), "```", "last")
}
