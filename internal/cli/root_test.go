package cli_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/cli"
)

func TestRun_UsageErrorExits2(t *testing.T) {
	for _, args := range [][]string{
		{"expnad"},
		{"expand"},
		{"expand", exampleSpec, "-o", "text"},
		{"expand", exampleSpec, "--as", "helm"},
		{"expand", exampleSpec, "--step", "0"},
		{"plan", "-", "--live", "-"},
		{"plan", exampleSpec, "--live", ""},
		{"schema", "extra"},
	} {
		t.Run(strings.Join(args, " "), func(t *testing.T) {
			actual := runDrover(t, "", args...)
			assert.Equal(t, "", actual.requireExitCode(t, 2))
			assert.Contains(t, actual.stderr, "--help")
		})
	}
}

func TestCompletion_ListsFlagValues(t *testing.T) {
	completions := runDrover(t, "", "__complete", "expand", "--as", "").requireExitCode(t, 0)
	assert.Equal(t, "eksclusterconfig\nrancher\n:4\n", completions)
}

func TestRun_Version(t *testing.T) {
	if actual := runDrover(t, "", "--version").requireExitCode(t, 0); !strings.HasPrefix(actual, "drover version ") {
		t.Errorf("actual %q", actual)
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestRun_WriteErrorExits1(t *testing.T) {
	for _, args := range [][]string{{"expand", exampleSpec}, {"plan", exampleSpec}, {"schema"}} {
		assert.Equal(t, 0, cli.Run(t.Context(), args, nil, io.Discard, io.Discard))
		assert.Equal(t, 1, cli.Run(t.Context(), args, nil, failingWriter{}, io.Discard))
	}
}

func TestRun_EscapesControlCharacters(t *testing.T) {
	const unsafe = "\x1b[2J\u009b\u202e"
	spec := specHeader + `node_groups: [{name: web, "\e[2J\u009b\u202e": 1}]`
	for _, args := range [][]string{{"validate", "-"}, {"validate", "-", "-o", "json"}, {"validate", unsafe}, {"validate", "--" + unsafe}} {
		result := runDrover(t, spec, args...)
		assert.Contains(t, result.stdout+result.stderr, `\u202e`)
		assert.NotContains(t, result.stdout+result.stderr, "\x1b", "\u009b", "\u202e")
	}
}
