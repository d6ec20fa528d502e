//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// TestSandbox_QuickStart runs a new user's first commands in a shell, with only the variables
// that the sandbox exports.
func TestSandbox_QuickStart(t *testing.T) {
	t.Parallel()
	directory := t.TempDir()
	envFile := filepath.Join(directory, "sandbox.env")
	sandbox := exec.Command(stack.Build(t, "test/e2e/cmd/sandbox", "sandbox"), "--env-file", envFile)
	sandbox.Env = append(os.Environ(), "TMPDIR="+directory)
	stack.Start(t, sandbox)
	stack.WaitUntil(t, func() error {
		_, err := os.Stat(envFile)
		return err
	})

	shell := exec.CommandContext(t.Context(), "/bin/sh", "-ec", `. ./sandbox.env
drover apply "$1/examples/cluster.yaml" --yes
drover get shop > shop.yaml && drover plan shop.yaml --detailed-exitcode`, "sh", stack.FindRoot(t))
	shell.Dir, shell.Env = directory, []string{"HOME=" + directory, "PATH=" + filepath.Dir(stack.BuildDrover(t)) + ":" + os.Getenv("PATH")}
	output, err := shell.CombinedOutput()
	assert.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "Plan: 3 to create", "Step 1 of 1 finished", "matches the spec.\nNo changes.\n")
}
