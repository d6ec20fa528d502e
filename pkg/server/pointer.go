package server

import (
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// requestDocument is one document of a request.
type requestDocument struct {
	name string
	// root is nil if the text could not be parsed.
	root *tree.Node
	// document is the cluster in it that is validated, or nil.
	document *document.Document
}

// appendLocated appends diags with their JSON Pointers. A validation error is located by path,
// because its field may be missing. A decoding error is located by position, because it may have
// no spec path, as in eksStatus.
func (s *requestDocument) appendLocated(located []diagnostic, diags eksconfig.Diagnostics) []diagnostic {
	isDecodingError := map[eksconfig.Diagnostic]bool{}
	if s.document != nil {
		for _, d := range s.document.Diagnostics {
			isDecodingError[d] = true
		}
	}
	var pointers map[tree.Position]string
	for _, d := range diags.Compact() {
		next := diagnostic{Diagnostic: d, Document: s.name}
		switch {
		case s.document != nil && !isDecodingError[d]:
			next.Pointer = s.document.Pointer(d.Path)
		case s.root != nil:
			if pointers == nil {
				pointers = document.MapPointers(s.root)
			}
			next.Pointer = pointers[tree.Position{Line: d.Line, Column: d.Column}]
		}
		located = append(located, next)
	}
	return located
}
