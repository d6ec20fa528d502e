package model

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/internal/redact"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// A secret string is an object with the sensitive text and a redacted form for plans. Terraform
// would mark a plain sensitive string in every group, set or not, which takes quadratic time.
const (
	secretText     = "text"
	secretRedacted = "redacted"
	templateData   = "data"
)

func buildSecretAttribute(m mode, doc string) schema.Attribute {
	settable := m.required || m.optional
	return schema.SingleNestedAttribute{
		Required: m.required, Optional: m.optional, Computed: m.computed, Description: doc,
		Attributes: map[string]schema.Attribute{
			secretText:     schema.StringAttribute{Required: settable, Computed: !settable, Sensitive: true, Description: "The value. Plans never show it."},
			secretRedacted: schema.StringAttribute{Computed: true, Description: "The size and hash of text."},
		},
	}
}

// encodeSecret shows only a digest, also of template data: Terraform does not tell a provider which
// parts of a string come from sensitive values.
func encodeSecret(text string) object {
	return object{secretText: tftypes.NewValue(tftypes.String, text), secretRedacted: tftypes.NewValue(tftypes.String, redact.Digest(text))}
}

// messageToken matches quoted text, or a word without its trailing punctuation.
var messageToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^\s"',;()\[\]]*[^\s"',;()\[\].:]`)

// RedactTemplateData returns diags without the values of any template data in the messages about
// launch templates. Terraform prints a provider's messages unredacted.
func (r *Resource) RedactTemplateData(diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	diags = slices.Clone(diags)
	for i := range diags {
		_, group, _ := diags[i].Path.Group()
		if data, ok := r.Inputs[group].Data.Get(); ok && diags[i].Path.TopField().Field() == LaunchTemplate {
			diags[i].Message = redactValues(diags[i].Message, listScalars(data))
		}
	}
	return diags
}

func redactValues(message string, values []string) string {
	const placeholder = "(sensitive)"
	for _, value := range values {
		if strings.ContainsFunc(value, unicode.IsSpace) && strings.TrimSpace(value) != "" {
			message = strings.ReplaceAll(message, value, placeholder)
		}
	}
	return messageToken.ReplaceAllStringFunc(message, func(token string) string {
		// A message may quote only a part of a value.
		quoted, _ := strconv.Unquote(token)
		quoted = strings.TrimRight(quoted, ".…")
		if slices.ContainsFunc(values, func(value string) bool { return value == token || quoted != "" && strings.Contains(value, quoted) }) {
			return placeholder
		}
		return token
	})
}

// listScalars returns the strings and numbers of a document, longest first.
func listScalars(document string) (values []string) {
	var visit func(node *tree.Node)
	visit = func(node *tree.Node) {
		if node.Text != "" && node.Text != "true" && node.Text != "false" {
			values = append(values, node.Text)
		}
		for i := range node.Children {
			visit(&node.Children[i])
		}
	}
	_ = tree.Parse([]byte(document), "", visit) // a syntax error is reported without the text
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}
