package eksconfig

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/terminal"
)

// Severity is whether a diagnostic fails the operation.
type Severity string

// An error fails the operation; a warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code identifies the rule behind a diagnostic. Codes are stable; messages are not.
type Code string

// The codes of diagnostics about other diagnostics.
const (
	// There were more than 1,000 diagnostics, and the rest are omitted.
	CodeTooManyDiagnostics Code = "too-many-diagnostics"
)

const maxDiagnosticCount = 1000

// Diagnostic is one problem with a spec. Its message includes a fix, and never user data.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Path     Path     `json:"path"`
	Message  string   `json:"message"`
	// Allow is the value of [Cluster.Allow] that accepts this error, if there is one.
	Allow string `json:"allow,omitempty"`
	// Cluster identifies the cluster, if the input has several.
	Cluster string `json:"cluster,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

// String returns one line that is safe for a terminal: file:line:column: severity: path: message [code].
func (d Diagnostic) String() string {
	var b strings.Builder
	if d.File != "" {
		b.WriteString(d.File)
		for _, n := range []int{d.Line, d.Column} {
			if n > 0 {
				fmt.Fprintf(&b, ":%d", n)
			}
		}
		b.WriteString(": ")
	}
	for _, part := range []string{string(d.Severity), d.Cluster, d.Path.String()} {
		if part != "" {
			b.WriteString(part + ": ")
		}
	}
	fmt.Fprintf(&b, "%s [%s]", d.Message, d.Code)
	return terminal.Escape(b.String())
}

// Error returns [Diagnostic.String].
func (d Diagnostic) Error() string { return d.String() }

// Diagnostics is a list of problems.
type Diagnostics []Diagnostic

// Addf appends a diagnostic. It truncates very long strings in args.
func (ds *Diagnostics) Addf(severity Severity, code Code, path Path, format string, args ...any) {
	*ds = append(*ds, Diagnostic{Severity: severity, Code: code, Path: path, Message: awsrules.FormatMessage(format, args...)})
}

// Errorf appends an error.
func (ds *Diagnostics) Errorf(code Code, path Path, format string, args ...any) {
	ds.Addf(Error, code, path, format, args...)
}

// Warnf appends a warning.
func (ds *Diagnostics) Warnf(code Code, path Path, format string, args ...any) {
	ds.Addf(Warning, code, path, format, args...)
}

// AddRiskf appends an error that names the value allow of [Cluster.Allow], or a warning if config
// has that value.
func (ds *Diagnostics) AddRiskf(config *Cluster, allow string, code Code, path Path, format string, args ...any) {
	if config.Allows(allow) {
		ds.Warnf(code, path, format, args...)
		return
	}
	ds.Errorf(code, path, "%s, or add %s to allow", awsrules.FormatMessage(format, args...), allow)
	(*ds)[len(*ds)-1].Allow = allow
}

// HasErrors reports whether any diagnostic is an error.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// ErrorPaths returns the set of paths that have an error, without their items.
func (ds Diagnostics) ErrorPaths() map[Path]bool {
	paths := map[Path]bool{}
	for _, d := range ds {
		if d.Severity == Error {
			paths[d.Path.WithItem("")] = true
		}
	}
	return paths
}

// ErrorFields returns the [Path.TopField] of each error.
func (ds Diagnostics) ErrorFields() map[Path]bool {
	fields := map[Path]bool{}
	for path := range ds.ErrorPaths() {
		fields[path.TopField()] = true
	}
	return fields
}

// Err returns the errors as one error, or nil if there are only warnings. It wraps each
// [Diagnostic], so errors.As finds the first.
func (ds Diagnostics) Err() error {
	var errs []error
	for _, d := range ds {
		if d.Severity == Error {
			errs = append(errs, d)
		}
	}
	return errors.Join(errs...)
}

// Sort orders the diagnostics by position if they have one, and then by path, with the cluster's
// own fields first and the groups as listed.
func (ds Diagnostics) Sort() {
	slices.SortStableFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Column, b.Column),
			cmp.Compare(uint(a.Path.groupPosition), uint(b.Path.groupPosition)), // unsigned puts unlisted groups last
			cmp.Compare(a.Path.groupName, b.Path.groupName),
			cmp.Compare(a.Path.field, b.Path.field),
			cmp.Compare(a.Path.item, b.Path.item),
		)
	})
}

// Compact returns the diagnostics to print, in order and without repetitions. Above 1,000, it keeps
// errors before warnings, and ends with one diagnostic that counts the rest.
func (ds Diagnostics) Compact() Diagnostics {
	if len(ds) < 2 {
		return ds
	}
	// Paths are compared as printed, which also bounds the cost of a very long name.
	seen := make(map[Diagnostic]bool, len(ds))
	unique := slices.DeleteFunc(slices.Clone(ds), func(d Diagnostic) bool {
		d.Path = At(d.Path.String())
		repeated := seen[d]
		seen[d] = true
		return repeated
	})
	if len(unique) <= maxDiagnosticCount {
		return unique
	}
	remaining := map[Severity]int{}
	for _, d := range unique {
		if d.Severity == Error && remaining[Error] < maxDiagnosticCount-1 {
			remaining[Error]++
		}
	}
	remaining[Warning] = maxDiagnosticCount - 1 - remaining[Error]
	total := len(unique)
	kept := slices.DeleteFunc(unique, func(d Diagnostic) bool {
		remaining[d.Severity]--
		return remaining[d.Severity] < 0
	})
	kept.Warnf(CodeTooManyDiagnostics, Path{}, "%d more diagnostics are omitted: fix these first", total-len(kept))
	return kept
}
