package layout_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
)

var (
	localLink   = regexp.MustCompile(`[^0-9]\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9_ -]`)
)

func TestDocs_LinksResolve(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	linkCount := 0
	for _, page := range append(pages, "../../README.md") {
		for _, link := range localLink.FindAllStringSubmatch(readFile(t, page), -1) {
			linkCount++
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(listAnchors(readFile(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
	assert.True(t, linkCount >= len(pages), "expected a link to each of the %d pages, found %d links", len(pages), linkCount)
}

func listAnchors(markdown string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(markdown, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	assert.NoError(t, err)
	return string(text)
}
