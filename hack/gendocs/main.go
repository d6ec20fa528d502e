// Command gendocs rewrites the generated tables in docs/. Run it from the repository's root.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// A page's text down to this line is written by hand.
const marker = "<!-- The rest of this page comes from `make generate`. -->\n"

func main() {
	pages, err := generatePages(".")
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range pages {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generatePages returns the expected text of each page, by path.
func generatePages(root string) (map[string]string, error) {
	codes, err := findCodes(root)
	if err != nil {
		return nil, err
	}
	pages := map[string]string{}
	for name, tables := range map[string]string{"spec.md": formatSpecTables(), "diagnostics.md": formatCodeTable(codes)} {
		path := filepath.Join(root, "docs", name)
		page, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		head, _, ok := strings.Cut(string(page), marker)
		if !ok {
			return nil, fmt.Errorf("%s lacks the line %s", path, marker)
		}
		pages[path] = head + marker + tables
	}
	return pages, nil
}

func formatRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func formatHeader(cells ...string) string {
	return "\n" + formatRow(cells...) + strings.Repeat("| --- ", len(cells)) + "|\n"
}

func formatCode(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
