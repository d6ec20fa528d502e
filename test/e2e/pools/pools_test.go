// Package pools tests self-managed pools through the drover binary: against moto, cfn-lint and bash.
package pools

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// pool is a pool file's fields.
type pool map[string]any

func (p pool) writeTempFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pool.json")
	assert.NoError(t, os.WriteFile(path, must(json.Marshal(p))(t), 0o600))
	return path
}

type commandResult struct{ stdout, stderr string }

// runDrover runs drover pool, and stops the test unless it exits with code.
func runDrover(t *testing.T, env []string, stdin string, code int, args ...string) commandResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), stack.BuildDrover(t), append([]string{"pool"}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != code {
		t.Fatalf("drover pool %v: %v, expected exit code %d\n%s\n%s", args, err, code, &stdout, &stderr)
	}
	return commandResult{stdout.String(), stderr.String()}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		assert.NoError(t, err)
		return value
	}
}
