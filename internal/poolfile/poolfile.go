// Package poolfile reads the file of a self-managed pool.
package poolfile

import (
	"reflect"
	"strings"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

// File is a parsed pool file. A value that could not be read is unknown.
type File struct {
	Pool nodepool.Pool
	// Report merges found with the file's read errors, and adds each diagnostic's position.
	Report func(found eksconfig.Diagnostics) eksconfig.Diagnostics
}

// foreignKeyHints maps keys from managed groups and other tools to their equivalent in a pool.
var foreignKeyHints = map[string]string{
	"cluster_name":       "use cluster",
	"kubernetes_version": "use version",
	"launch_template":    "the pool's stack creates its launch template from the pool's fields",
	"node_groups":        "expected one pool, got a cluster spec. See examples/pool.yaml",
	"update":             "set max_surge, max_batch_size and recreate_on_change at the top level",
	"update_config":      "set max_surge, max_batch_size and recreate_on_change at the top level",
}

// Read parses a YAML or JSON file that contains one pool. It returns nil, with an error, if there is
// none.
func Read(text []byte, name string) (*File, eksconfig.Diagnostics) {
	var file *File
	var documentErr error
	err := tree.Parse(text, name, func(root *tree.Node) {
		switch {
		case documentErr != nil:
		case file != nil:
			documentErr = root.Errorf(eksconfig.CodeDuplicate, "expected one pool per file, got a second document")
		case root.Kind != tree.Map:
			documentErr = root.Errorf(eksconfig.CodeWrongType, "expected a map of pool fields, got %s", root.Kind)
		default:
			file = Decode(root)
		}
	})
	switch {
	case err != nil:
		return nil, tree.Diagnose(err, name)
	case documentErr != nil:
		return nil, tree.Diagnose(documentErr, name)
	case file == nil:
		return nil, tree.Diagnose(tree.Position{File: name}.Errorf(eksconfig.CodeRequired, "the file is empty: expected a pool, with at least name, cluster and region"), name)
	}
	return file, nil
}

// Decode returns the pool in root, which must be a map.
func Decode(root *tree.Node) *File {
	var decoder tree.Decoder
	decoder.UnknownKey = func(owner reflect.Type, entry *tree.Node, path eksconfig.Path) bool {
		if owner != reflect.TypeFor[nodepool.Pool]() {
			return false
		}
		hint, known := foreignKeyHints[entry.Key]
		if known {
			decoder.Addf(eksconfig.Error, eksconfig.CodeUnknownKey, entry, path, "unknown pool field %s: %s", entry.Key, hint)
		}
		// Keys that start with x- may define YAML anchors.
		return known || strings.HasPrefix(entry.Key, "x-")
	}
	var file File
	decoder.Decode(root, &file.Pool, eksconfig.Path{})
	file.Report = document.NewReporter(root, decoder.Diagnostics)
	return &file
}
