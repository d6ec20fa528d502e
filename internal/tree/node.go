// Package tree parses YAML and JSON into one syntax tree, and decodes typed values from it. A tree
// keeps the source text and the position of each scalar.
package tree

import (
	"errors"
	"fmt"

	"github.com/drover/drover/pkg/eksconfig"
)

// Kind is the type of a node.
type Kind uint8

// The kinds. Numbers, booleans and strings are all scalars: the target field determines the type.
const (
	Null Kind = iota
	Scalar
	List
	Map
	// Unknown is a Terraform value that is not computed yet.
	Unknown
)

func (k Kind) String() string {
	return [...]string{"null", "a scalar", "a list", "a map", "an unknown value"}[k]
}

// Position is a location in a file. Line and Column start at 1, and are 0 if unknown.
type Position struct {
	File         string
	Line, Column int
}

// Node is a value. An entry of a map has a Key, and the position of that key.
type Node struct {
	Position
	Key      string
	Text     string
	Children []Node
	Kind     Kind
	// Sensitive is set if Terraform redacts the value and all of its children.
	Sensitive bool
}

// Get returns the entry at the path keys, or nil if it is absent or null. n may be nil.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.Entry(key)
	}
	if n == nil || n.Kind == Null {
		return nil
	}
	return n
}

// Entry returns the entry of a map that has this key, even a null one, or nil. n may be nil.
func (n *Node) Entry(key string) *Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	for i := range n.Children {
		if n.Children[i].Key == key {
			return &n.Children[i]
		}
	}
	return nil
}

// GetString returns the scalar at the path keys, or "". n may be nil.
func (n *Node) GetString(keys ...string) string {
	if n = n.Get(keys...); n == nil || n.Kind != Scalar {
		return ""
	}
	return n.Text
}

// Items returns the elements of a list, and nil for anything else. n may be nil.
func (n *Node) Items() []Node {
	if n == nil || n.Kind != List {
		return nil
	}
	return n.Children
}

// AttachTo sets the position of d.
func (p Position) AttachTo(d *eksconfig.Diagnostic) {
	d.File, d.Line, d.Column = p.File, p.Line, p.Column
}

// Error is an error at a position in a file.
type Error struct {
	Position
	Code    eksconfig.Code
	Message string
	cause   error
}

func (e *Error) Error() string { return Diagnose(e, "")[0].String() }

func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an [Error] at this position.
func (p Position) Errorf(code eksconfig.Code, format string, args ...any) error {
	return &Error{Position: p, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Diagnose converts err to a diagnostic. file is used if err is not an [Error].
func Diagnose(err error, file string) eksconfig.Diagnostics {
	d := eksconfig.Diagnostic{Severity: eksconfig.Error, Code: eksconfig.CodeUnreadable, File: file}
	if positioned, ok := errors.AsType[*Error](err); ok {
		d.Code, d.Message = positioned.Code, positioned.Message
		positioned.AttachTo(&d)
	} else {
		d.Message = err.Error()
	}
	return eksconfig.Diagnostics{d}
}
