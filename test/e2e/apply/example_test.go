package apply

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestExample_CreatesClusterInSandbox(t *testing.T) {
	t.Parallel()
	root, env := stack.FindRoot(t), sandbox.StartForTest(t, fakerancher.Options{}).Env()
	program := stack.Build(t, "examples/apply", "apply-example")
	for _, expected := range []string{"step-finished 1/1", "No changes"} {
		command := exec.CommandContext(t.Context(), program, filepath.Join(root, "examples", "cluster.yaml"))
		command.Env = env
		output, err := command.CombinedOutput()
		assert.NoError(t, err, "%s", output)
		assert.Contains(t, string(output), expected)
	}
}
