package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// findCodes returns the comment of every diagnostic code that the source declares.
func findCodes(root string) (map[string]string, error) {
	codes := map[string]string{}
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return err
		}
		return addCodes(codes, file)
	}
	for _, directory := range []string{"pkg", "internal", "provider"} {
		if err := filepath.WalkDir(filepath.Join(root, directory), visit); err != nil {
			return nil, err
		}
	}
	return codes, nil
}

func addCodes(codes map[string]string, file *ast.File) error {
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.ValueSpec)
		if !ok || len(spec.Values) != 1 || spec.Type == nil || strings.TrimPrefix(types.ExprString(spec.Type), "eksconfig.") != "Code" {
			continue
		}
		name, err := strconv.Unquote(types.ExprString(spec.Values[0]))
		if err != nil || spec.Doc == nil || codes[name] != "" {
			return fmt.Errorf("%s.%s needs a literal value that is unique, and a comment above it inside a const block", file.Name, spec.Names[0])
		}
		codes[name] = strings.Join(strings.Fields(spec.Doc.Text()), " ")
	}
	return nil
}

func formatCodeTable(codes map[string]string) string {
	table := "\n## Codes\n" + formatHeader("Code", "Meaning")
	for _, name := range slices.Sorted(maps.Keys(codes)) {
		table += formatRow(formatCode(name), codes[name])
	}
	return table
}
