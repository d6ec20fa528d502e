// Package cli_test runs the drover binary against the fake Rancher, the real operator and emulated AWS.
package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

const (
	specIdentity = "cloud_credential_id: " + fakerancher.CredentialID + "\nregion: " + sandbox.Region + "\n"
	shopHeader   = "name: shop\n" + specIdentity + "kubernetes_version: \"1.33\"\n"
	importHeader = "name: " + sandbox.ImportableCluster + "\n" + specIdentity + "imported: true\n"
)

// testEnv is a sandbox, and the environment in which drover runs against it.
type testEnv struct {
	*sandbox.Sandbox
	t         *testing.T
	variables []string
}

func newTestEnv(t *testing.T) *testEnv {
	return newTestEnvWithOptions(t, fakerancher.Options{SkipRemovalSleeps: true})
}

func newTestEnvWithOptions(t *testing.T, options fakerancher.Options) *testEnv {
	t.Parallel()
	s := sandbox.StartForTest(t, options)
	return &testEnv{s, t, s.Env()}
}

// newTestEnvWithCluster creates the cluster "shop" with groups, and clears the record of AWS calls.
func newTestEnvWithCluster(t *testing.T, groups string) *testEnv {
	env := newTestEnv(t)
	env.run(0, "apply", env.writeSpec(groups), "--yes")
	env.Account.TakeCalls()
	return env
}

func (e *testEnv) writeFile(text string) string {
	path := filepath.Join(e.t.TempDir(), "input")
	assert.NoError(e.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (e *testEnv) writeSpec(groups string) string {
	return e.writeFile(shopHeader + "node_groups: " + groups)
}

// writePlan returns the path of the JSON plan for the spec at specPath.
func (e *testEnv) writePlan(specPath string, flags ...string) string {
	e.t.Helper()
	return e.writeFile(e.run(0, append([]string{"plan", specPath, "-o", "json"}, flags...)...).stdout)
}

func (e *testEnv) newCommand(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(e.t.Context(), stack.BuildDrover(e.t), args...)
	cmd.Env = e.variables
	return cmd
}

type commandOutput struct{ stdout, stderr string }

// run stops the test unless drover exits with expectedCode. No output may contain a token or an ANSI sequence.
func (e *testEnv) run(expectedCode int, args ...string) commandOutput {
	e.t.Helper()
	var stdout, stderr strings.Builder
	cmd := e.newCommand(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if code := getExitCode(e.t, cmd.Run()); code != expectedCode {
		e.t.Fatalf("drover %v: exit code %d, expected %d\nstdout: %s\nstderr: %s", args, code, expectedCode, &stdout, &stderr)
	}
	assert.NotContains(e.t, stdout.String()+stderr.String(), fakerancher.Token, fakerancher.StandardUserToken, "\x1b")
	return commandOutput{stdout.String(), stderr.String()}
}

func getExitCode(t *testing.T, err error) int {
	t.Helper()
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitErr.ExitCode()
	}
	assert.NoError(t, err)
	return 0
}

// checkGetPlansNoChange checks that the output of get is valid and has no change or warning in its plan.
func (e *testEnv) checkGetPlansNoChange(cluster string) {
	e.t.Helper()
	spec := e.writeFile(e.run(0, "get", cluster).stdout)
	e.run(0, "validate", spec)
	assert.Equal(e.t, commandOutput{stdout: "No changes.\n"}, e.run(0, "plan", spec, "--detailed-exitcode"))
}

func (e *testEnv) getGroup(cluster, name string) fakeaws.Group {
	e.t.Helper()
	group, exists := e.Account.GetGroup(sandbox.Region, cluster, name)
	assert.True(e.t, exists, "EKS has no group %q in cluster %q", name, cluster)
	return group
}

func (e *testEnv) hasGroup(cluster, name string) bool {
	_, exists := e.Account.GetGroup(sandbox.Region, cluster, name)
	return exists
}

// takeGroupCalls returns the writes to node groups since the last call, as "Operation group".
func (e *testEnv) takeGroupCalls() (calls []string) {
	for _, call := range e.Account.TakeCalls() {
		if call.Group != "" && call.APIError == "" {
			calls = append(calls, call.Operation+" "+call.Group)
		}
	}
	return calls
}
