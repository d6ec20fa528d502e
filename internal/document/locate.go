package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Searching a longer list or map once for each diagnostic would be quadratic.
const maxSearchedItems = 1000

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Report returns the document's own diagnostics together with diags, each positioned and redacted.
// It omits those that result from a value that could not be decoded.
func (d *Document) Report(diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	report := slices.Clone(d.redactDiagnostics(d.Diagnostics))
	if d.Destroyed {
		return report
	}
	// A value that cannot be decoded is unknown, which later stages would report a second time.
	unreadable := map[string]bool{}
	for _, diag := range report {
		if diag.Severity == eksconfig.Error {
			unreadable[diag.Path.String()] = true
		}
	}
	for _, diag := range d.redactDiagnostics(diags) {
		if len(unreadable) > 0 && unreadable[diag.Path.String()] {
			continue
		}
		c := d.locate(diag.Path)
		c.node.AttachTo(&diag)
		diag.Message += d.getInputHint(diag, c)
		report = append(report, diag)
	}
	report.Sort()
	return report
}

// Locate is [Document.Report] without the document's own diagnostics.
func (d *Document) Locate(diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	withoutReadErrors := *d
	withoutReadErrors.Diagnostics = nil
	return withoutReadErrors.Report(diags)
}

// Pointer returns the JSON Pointer of path in the input. A missing field has the pointer that it
// would have, and an unlisted group has the pointer of the list.
func (d *Document) Pointer(path eksconfig.Path) string {
	var pointer strings.Builder
	pointer.WriteString(d.pointer)
	for _, key := range d.locate(path).keys {
		pointer.WriteString("/" + pointerEscaper.Replace(key))
	}
	return pointer.String()
}

// locate returns a cursor at path, or at the closest ancestor that exists.
func (d *Document) locate(path eksconfig.Path) cursor {
	c := cursor{node: d.root}
	var visitedNames []string
	descend := func(name string) {
		visitedNames = append(visitedNames, name)
		if d.Server != nil {
			name = cmp.Or(decode.GetOperatorName(strings.Join(visitedNames, ".")), name)
		}
		c.enter(name)
	}
	if index, _, inGroup := path.Group(); inGroup {
		descend("node_groups")
		if index < 0 {
			return c
		}
		c.enterIndex(index)
	}
	if path.Field() != "" {
		for name := range strings.SplitSeq(path.Field(), ".") {
			descend(name)
		}
	}
	if item := path.Item(); item != "" && !c.isMissing && len(c.node.Children) <= maxSearchedItems {
		if c.node.Kind == tree.Map {
			c.enter(item)
		} else if index := slices.IndexFunc(c.node.Children, func(n tree.Node) bool { return cmp.Or(n.GetString("key"), n.Text) == item }); index >= 0 {
			c.enterIndex(index)
		}
	}
	return c
}

// cursor descends a tree. After a missing key, node remains the last one that exists.
type cursor struct {
	node      *tree.Node
	keys      []string
	isMissing bool
}

func (c *cursor) enter(key string) {
	// Terraform writes a single block as a list of one.
	if !c.isMissing && len(c.node.Items()) == 1 {
		c.enterIndex(0)
	}
	c.move(key, c.node.Entry(key))
}

func (c *cursor) enterIndex(index int) {
	var item *tree.Node
	if items := c.node.Items(); index < len(items) {
		item = &items[index]
	}
	c.move(strconv.Itoa(index), item)
}

func (c *cursor) move(key string, next *tree.Node) {
	c.keys = append(c.keys, key)
	if c.isMissing = c.isMissing || next == nil; !c.isMissing {
		c.node = next
	}
}

// getInputHint returns a suffix for an error whose message names a key that this input format lacks.
func (d *Document) getInputHint(diag eksconfig.Diagnostic, c cursor) string {
	if field := diag.Path.Field(); d.Server != nil && diag.Severity == eksconfig.Error && c.isMissing && field != "" {
		if key := c.keys[len(c.keys)-1]; !strings.HasSuffix("."+field, "."+key) {
			return " (in this object, the key is " + key + ")"
		}
	}
	if d.FormatHint != nil {
		return d.FormatHint(diag)
	}
	return ""
}

// NewReporter returns [Document.Report] for a map that is not a cluster, such as a pool.
func NewReporter(root *tree.Node, decodingDiags eksconfig.Diagnostics) func(eksconfig.Diagnostics) eksconfig.Diagnostics {
	return (&Document{root: root, Diagnostics: decodingDiags}).Report
}
