//go:build unix

package cli_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestApply_InterruptedRenameResumesWithSameCommand(t *testing.T) {
	env := newTestEnvWithCluster(t, "[{name: old}]")
	spec := env.writeSpec("[{name: new}]")
	args, release := []string{"apply", spec, "--approved", env.writePlan(spec)}, env.Account.Hold()

	var stderr strings.Builder
	cmd := env.newCommand(args...)
	cmd.Stderr = &stderr
	assert.NoError(t, cmd.Start())
	stack.WaitUntil(t, func() error {
		if !env.hasGroup("shop", "new") {
			return errors.New(`EKS has no group "new"`)
		}
		return nil
	})
	assert.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.Equal(t, 1, getExitCode(t, cmd.Wait()))
	assert.Contains(t, stderr.String(), "interrupt", "run the same command to resume")
	assert.Equal(t, []string{"CreateNodegroup new"}, env.takeGroupCalls())

	release()
	env.run(0, args...)
	assert.Equal(t, []string{"DeleteNodegroup old"}, env.takeGroupCalls())
	env.run(0, "plan", spec, "--detailed-exitcode")
}
