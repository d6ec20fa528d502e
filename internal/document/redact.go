package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

const (
	redacted = "(sensitive)"
	// unlistedGroupAlias replaces the name of a live group that may be an earlier value of a sensitive name.
	unlistedGroupAlias = "(sensitive-unlisted)"
	// minPartLength is the length from which a match within a longer text is not a coincidence.
	minPartLength = 4
)

// field identifies a field of the cluster, or one field of all groups. Groups are not distinguished,
// because rancher2 copies values between them.
type field struct {
	inGroup bool
	name    string
}

var clusterNameField, groupNameField = field{false, "name"}, field{true, "name"}

// derivedFields maps a field to the one that receives a copy of its value.
var derivedFields = map[field]field{
	{false, "kubernetes_version"}: {true, "version"},
	{false, "subnets"}:            {true, "subnets"},
	{true, "resource_tags"}:       {true, "tags"},
}

func getField(path eksconfig.Path) field {
	_, _, inGroup := path.Group()
	name, _, _ := strings.Cut(path.Field(), ".")
	return field{inGroup, name}
}

// secret is a sensitive value, or a key of one. Its text is "" while it is unknown.
type secret struct {
	field
	text string
}

// collectSecrets returns the secrets of a cluster or a group. inherited is set if an ancestor is sensitive.
func collectSecrets(owner *tree.Node, inGroup, inherited bool) (secrets []secret) {
	inherited = inherited || owner.Sensitive
	for i := range owner.Children {
		entry := &owner.Children[i]
		if entry.Key != "node_groups" || inGroup {
			secrets = appendSecrets(secrets, field{inGroup, entry.Key}, entry, inherited)
			continue
		}
		for j := range entry.Children {
			secrets = append(secrets, collectSecrets(&entry.Children[j], true, inherited || entry.Sensitive)...)
		}
	}
	return secrets
}

func appendSecrets(secrets []secret, parent field, node *tree.Node, inherited bool) []secret {
	if inherited = inherited || node.Sensitive; inherited {
		secrets = append(secrets, secret{parent, node.Text})
	}
	for i := range node.Children {
		if inherited && parent.name != "launch_template" {
			secrets = append(secrets, secret{parent, node.Children[i].Key})
		}
		secrets = appendSecrets(secrets, parent, &node.Children[i], inherited)
	}
	return secrets
}

// WithSecretsOf returns a copy of d that also redacts the sensitive values of other.
func (d *Document) WithSecretsOf(other *Document) *Document {
	merged := *d
	merged.secrets = slices.Concat(d.secrets, other.secrets)
	return &merged
}

// RedactPlan returns a plan without the document's sensitive values. Its steps keep their specs.
func (d *Document) RedactPlan(p plan.Plan) plan.Plan {
	if len(d.secrets) == 0 {
		return p
	}
	r := d.newRedactor()
	p.Changes, p.Steps = slices.Clone(p.Changes), slices.Clone(p.Steps)
	for i := range p.Changes {
		c := &p.Changes[i]
		c.Path, c.From, c.To = r.redactPath(c.Path), r.redactValue(c.Path, c.From), r.redactValue(c.Path, c.To)
		c.Settings = r.redactSettings(c.Path, c.Settings)
	}
	p.Withdrawn = r.redactGroupNames(p.Withdrawn)
	p.Failure, p.SyncError = r.redactWords(p.Failure), r.redactWords(p.SyncError)
	for i := range p.Steps {
		step := &p.Steps[i]
		step.WaitFor, step.Deletes = r.redactGroupNames(step.WaitFor), r.redactGroupNames(step.Deletes)
		step.Creates = r.redactGroupNames(step.Creates)
		if r.fields[field{false, "kubernetes_version"}] {
			step.Summary = versionPattern.ReplaceAllString(step.Summary, redacted)
		}
	}
	return p
}

// redactDiagnostics returns diagnostics without the document's sensitive values.
func (d *Document) redactDiagnostics(diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	if len(d.secrets) == 0 || len(diags) == 0 {
		return diags
	}
	diags = slices.Clone(diags)
	r := d.newRedactor()
	for i := range diags {
		diags[i].Path, diags[i].Message = r.redactPath(diags[i].Path), r.redactMessage(diags[i])
	}
	return diags
}

// redactor is an index of secrets.
type redactor struct {
	fields map[field]bool
	texts  map[string]bool
	// aliases maps each sensitive group name, and its temporary name, to its replacement.
	aliases map[string]string
	// joinedTexts contains all secrets in lower case, for finding a part of one.
	joinedTexts string
	// masker replaces each secret of at least minPartLength bytes with as many NUL bytes.
	masker *strings.Replacer
	// listedGroups is the names of the document's groups. It is nil unless a group name is sensitive.
	listedGroups map[string]bool
}

func (d *Document) newRedactor() redactor {
	r := redactor{fields: map[field]bool{}, texts: map[string]bool{}, aliases: map[string]string{}}
	var joined strings.Builder
	for _, s := range d.secrets {
		r.fields[s.field] = true
		if derived, ok := derivedFields[s.field]; ok {
			r.fields[derived] = true
		}
		if s.field == groupNameField && s.text != "" && r.aliases[s.text] == "" {
			r.aliases[s.text] = fmt.Sprintf("(sensitive-%d)", len(r.aliases)/2+1)
			r.aliases[eksconfig.TemporaryGroupName(s.text)] = r.aliases[s.text] + "-temporary"
		}
		// Hints contain the words true and false.
		if text := normalizeSecret(s.text); text != "" && text != "true" && text != "false" && !r.texts[text] {
			r.texts[text] = true
			joined.WriteString(text + "\x00")
		}
	}
	r.joinedTexts, r.masker = joined.String(), newMasker(r.texts)
	if r.fields[groupNameField] {
		r.listedGroups = map[string]bool{}
		for _, group := range d.Config.Groups() {
			r.listedGroups[group.Name.OrZero()] = true
		}
	}
	return r
}

func newMasker(texts map[string]bool) *strings.Replacer {
	var pairs []string
	// The replacer prefers the earlier pair, so the longest secret is first.
	for _, text := range slices.SortedFunc(maps.Keys(texts), func(a, b string) int { return len(b) - len(a) }) {
		if len(text) >= minPartLength {
			pairs = append(pairs, text, strings.Repeat("\x00", len(text)))
		}
	}
	return strings.NewReplacer(pairs...)
}

// redactSubstrings replaces each secret in text, in any case and whatever surrounds it.
func (r redactor) redactSubstrings(text string) string {
	// Case conversion can change the length of a rune, so the offsets in masked are counted separately.
	masked := r.masker.Replace(strings.ToLower(text))
	if !strings.Contains(masked, "\x00") {
		return text
	}
	var result strings.Builder
	offset, wasMasked := 0, false
	for _, char := range text {
		isMasked := masked[offset] == 0
		if !isMasked {
			result.WriteRune(char)
		} else if !wasMasked {
			result.WriteString(redacted)
		}
		offset, wasMasked = offset+utf8.RuneLen(unicode.ToLower(char)), isMasked
	}
	return result.String()
}

// normalizeSecret removes the differences that expansion may introduce.
func normalizeSecret(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (r redactor) redactPath(path eksconfig.Path) eksconfig.Path {
	if index, name, _ := path.Group(); r.redactGroupName(name) != name {
		return eksconfig.GroupAt(index, r.redactGroupName(name)).Child(path.Field()).WithItem(path.Item())
	}
	return path
}

func (r redactor) redactGroupName(name string) string {
	if r.listedGroups != nil && name != "" && !r.listedGroups[name] {
		return cmp.Or(r.aliases[name], unlistedGroupAlias)
	}
	return cmp.Or(r.aliases[name], name)
}

func (r redactor) redactGroupNames(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = r.redactGroupName(name)
	}
	return names
}

func (r redactor) redactSettings(path eksconfig.Path, settings []plan.Setting) []plan.Setting {
	if r.fields[getField(path)] {
		return nil
	}
	settings = slices.Clone(settings)
	for i, setting := range settings {
		settings[i] = plan.Setting{Name: r.redactSubstrings(setting.Name), From: r.redactCopy(setting.From), To: r.redactCopy(setting.To)}
	}
	return settings
}

// redactCopy redacts a value of a field that is not sensitive, if one of its keys or leaves contains a secret.
func (r redactor) redactCopy(value any) any {
	encoded, err := json.Marshal(value)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	for err == nil {
		var token json.Token
		token, err = decoder.Token()
		switch token.(type) {
		case string, json.Number:
			if text := fmt.Sprint(token); r.texts[normalizeSecret(text)] || r.redactSubstrings(text) != text {
				return redacted
			}
		}
	}
	return value
}

// redactValue redacts one side of a change: the value of a field, or the fields of a cluster or group.
func (r redactor) redactValue(path eksconfig.Path, value any) any {
	fields, isObject := value.(map[string]any)
	switch {
	case value != nil && r.fields[getField(path)]:
		return redacted
	case !isObject || path.Field() != "":
		return r.redactCopy(value)
	}
	redactedFields := make(map[string]any, len(fields))
	for name, value := range fields {
		redactedFields[name] = r.redactValue(path.Child(name), value)
	}
	return redactedFields
}

// messageWord matches a quoted string, or a word without its trailing punctuation.
var messageWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^\s"',;()\[\]]*[^\s"',;()\[\].:]`)

var versionPattern = regexp.MustCompile(`\d+\.\d+`)

// groupReference matches a group's name in a message of drover or of the operator.
var groupReference = regexp.MustCompile(`(?i)(group ["\[])([\w-]+)`)

// redactMessage replaces the whole message about a sensitive field, which can contain any value
// that is derived from it.
func (r redactor) redactMessage(diag eksconfig.Diagnostic) string {
	if r.fields[getField(diag.Path)] {
		message := "the details are omitted because the value is sensitive: see the description of this code"
		if diag.Allow != "" {
			message += ", or add " + diag.Allow + " to allow"
		}
		return message
	}
	return r.redactWords(diag.Message)
}

// redactWords replaces each secret in message, and each part of one.
func (r redactor) redactWords(message string) string {
	// A message that names a sensitive field can contain a number that is derived from its value.
	namesSensitiveField := slices.ContainsFunc(messageWord.FindAllString(message, -1), func(word string) bool {
		return word != "name" && (r.fields[field{false, word}] || r.fields[field{true, word}])
	})
	message = groupReference.ReplaceAllStringFunc(r.redactSubstrings(message), func(reference string) string {
		match := groupReference.FindStringSubmatch(reference)
		return match[1] + r.redactGroupName(match[2])
	})
	return messageWord.ReplaceAllStringFunc(message, func(word string) string {
		text, err := strconv.Unquote(word)
		if err != nil {
			text = word
		}
		text = normalizeSecret(text)
		isValue := err == nil && text != "" || strings.ContainsAny(text, "0123456789") && !strings.HasPrefix(text, "sensitive-")
		if r.texts[text] || isValue && (namesSensitiveField || len(text) >= minPartLength && strings.Contains(r.joinedTexts, text)) {
			return redacted
		}
		return word
	})
}
