// Package assert has the assertion helpers of drover's tests, in all modules. The expected value
// comes first. An optional description, a format string and its arguments, comes last.
package assert

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// T is the part of *testing.T, *testing.B and *rapid.T that the helpers use.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var compareOptions = cmp.Options{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	// A known eksconfig.Value contains an empty list or map as nil or as empty, with one meaning.
	cmp.FilterPath(isValueContent, cmpopts.EquateEmpty()),
}

func isValueContent(path cmp.Path) bool {
	field, ok := path.Last().(cmp.StructField)
	return ok && field.Name() == "value" && strings.HasPrefix(path.Index(-2).Type().Name(), "Value[")
}

// Equal reports an error with a diff unless actual equals expected, unexported fields included.
// A nil list or map differs from an empty one, except inside a known eksconfig.Value.
func Equal[V any](t T, expected, actual V, description ...any) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, compareOptions); diff != "" {
		t.Errorf("%s-expected +actual:\n%s", formatPrefix(description), diff)
	}
}

// True reports an error unless condition is true.
func True(t T, condition bool, format string, args ...any) {
	t.Helper()
	if !condition {
		t.Errorf(format, args...)
	}
}

// NoError stops the test if err is not nil.
func NoError(t T, err error, description ...any) {
	t.Helper()
	if err != nil {
		t.Fatalf("%sunexpected error: %v", formatPrefix(description), err)
	}
}

// ErrorContains stops the test if err is nil, and reports each substring that its message lacks.
func ErrorContains(t T, err error, substrings ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("expected an error that contains %q, got nil", substrings)
		return
	}
	Contains(t, err.Error(), substrings...)
}

// Contains reports each substring that text lacks.
func Contains(t T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		True(t, strings.Contains(text, substring), "expected %q in:\n%s", substring, text)
	}
}

// NotContains reports each substring that text has.
func NotContains(t T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		True(t, !strings.Contains(text, substring), "unexpected %q in:\n%s", substring, text)
	}
}

func formatPrefix(description []any) string {
	if len(description) == 0 {
		return ""
	}
	return fmt.Sprintf(fmt.Sprint(description[0]), description[1:]...) + ": "
}
