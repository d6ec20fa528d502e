// Package templates_test runs drover's launch template commands against emulated AWS.
package templates_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// region is the example's, and not the account's default.
const region = "eu-west-1"

func TestMain(m *testing.M) { stack.Main(m) }

// testEnv runs drover against an emulated account.
type testEnv struct {
	*testing.T
	account  *fakeaws.Account
	extraEnv []string
}

type output struct{ stdout, stderr string }

// run runs line, split at spaces, and stops the test unless it exits with code.
func (env testEnv) run(code int, stdin, line string) output {
	env.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(env.Context(), stack.BuildDrover(env.T), strings.Fields(line)...)
	cmd.Env = append(env.account.Env(), env.extraEnv...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		env.Fatalf("drover %s: %v, expected exit code %d\n%s%s", line, err, code, &stdout, &stderr)
	}
	return output{stdout.String(), stderr.String()}
}

// runTemplate runs a template subcommand with --region.
func (env testEnv) runTemplate(code int, stdin, line string) output {
	env.Helper()
	return env.run(code, stdin, "template "+line+" --region "+region)
}

// apply returns what was done for the spec's one group.
func (env testEnv) apply(spec string) outcome {
	env.Helper()
	return decodeJSON[struct{ Groups []outcome }](env.T, env.run(0, spec, "template apply - -o json").stdout).Groups[0]
}

type outcome struct {
	Action  string
	Version int
}

func (env testEnv) listVersions() (numbers []int) {
	env.Helper()
	for _, version := range decodeJSON[struct{ Versions []outcome }](env.T, env.runTemplate(0, "", "list shop-web -o json").stdout).Versions {
		numbers = append(numbers, version.Version)
	}
	return numbers
}

// readExample returns the example spec with replacements, and with the subnets and roles that the
// operator would otherwise take seconds to generate.
func readExample(t *testing.T, oldNew ...string) string {
	text, err := os.ReadFile("../../../examples/hardened.yaml")
	assert.NoError(t, err)
	spec := strings.Replace(string(text), "    min_size:", "    node_role: arn:aws:iam::111122223333:role/nodes\n    min_size:", 1)
	return strings.NewReplacer(oldNew...).Replace(spec) + "subnets: [subnet-0a, subnet-0b]\nsecurity_groups: []\nservice_role: eks\n"
}

func writeTempJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	assert.NoError(t, err)
	path := filepath.Join(t.TempDir(), "saved.json")
	assert.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	assert.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}
