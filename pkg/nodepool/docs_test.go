package nodepool

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestDocs_ListEveryField(t *testing.T) {
	page, err := os.ReadFile("../../docs/pools.md")
	if err != nil {
		t.Fatal(err)
	}
	table := "| Field | Meaning | A change is |\n| --- | --- | --- |\n"
	for _, f := range fields {
		change := cmp.Or(map[string]string{"roll": "`roll`", "image": "`roll` if the image changes", "drain": "`roll` from or to 0, else `update`"}[f.change], "`update`")
		doc := f.Doc
		if f.Required {
			doc, change = doc+" Required.", "another pool"
		}
		table += fmt.Sprintf("| `%s` | %s | %s |\n", f.Name, doc, change)
	}
	if !strings.Contains(string(page), table) {
		t.Errorf("docs/pools.md needs this table:\n%s", table)
	}
}
