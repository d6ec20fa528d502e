package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/nodepool"
)

const examplePool = "../../examples/pool.yaml"

func TestPoolRender_PrintsStackAndParts(t *testing.T) {
	stack := decodeJSON[nodepool.Stack](t, runDrover(t, "", "pool", "render", examplePool, "-o", "json").requireExitCode(t, 0))
	assert.Equal(t, nodepool.StackName("shop", "batch"), stack.Name)
	part := func(name string) string {
		return runDrover(t, "", "pool", "render", examplePool, "-o", "json", "--part", name).requireExitCode(t, 0)
	}
	assert.Equal(t, stack.Parameters, decodeJSON[[]nodepool.Parameter](t, part("parameters")))
	assert.Equal(t, decodeJSON[any](t, string(stack.Template)), decodeJSON[any](t, part("template")))

	plain := runDrover(t, "", "pool", "render", examplePool)
	assert.Equal(t, true, strings.HasPrefix(plain.requireExitCode(t, 0), "stack_name: "+stack.Name+"\ntemplate:\n"))
	assert.Equal(t, "", plain.stderr)
}

// Each command fails before it opens a connection.
func TestPool_RejectsInvalidFile(t *testing.T) {
	path := writeTempFile(t, "pool.yaml", "name: web\ncluster: shop\nregion: nowhere\n")
	for _, command := range []string{"render", "plan", "apply", "delete", "flatten"} {
		text := runDrover(t, "", "pool", command, path)
		assert.Equal(t, "", text.requireExitCode(t, 1))
		assert.Equal(t, true, strings.Contains(text.stderr, "pool.yaml:3:1: error: region:"))
		report := decodeJSON[map[string][]json.RawMessage](t, runDrover(t, "", "pool", command, path, "-o", "json").requireExitCode(t, 1))
		assert.Equal(t, true, len(report["diagnostics"]) > 0)
		runDrover(t, "", "pool", command, path+".missing").requireExitCode(t, 1)
		runDrover(t, "", "pool", command).requireExitCode(t, 2)
	}
	runDrover(t, "name: web", "pool", "apply", "-").requireExitCode(t, 2)
	runDrover(t, "", "pool", "aply", path).requireExitCode(t, 2)
}
