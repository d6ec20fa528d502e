package cli_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
)

var fleetSize = flag.Int("fleet-size", 5, "the number of clusters in TestFleet_FullCycle")

// writeFleet returns a directory with one spec for each group list, for the clusters fleet-0, fleet-1 and so on.
func (e *testEnv) writeFleet(groupLists ...string) string {
	directory := e.t.TempDir()
	for i, groups := range groupLists {
		name := fmt.Sprint("fleet-", i)
		text := strings.Replace(shopHeader, "shop", name, 1) + "node_groups: " + groups
		assert.NoError(e.t, os.WriteFile(filepath.Join(directory, name+".yaml"), []byte(text), 0o600))
	}
	return directory
}

func TestFleet_FullCycle(t *testing.T) {
	const pageSize = 2
	env := newTestEnvWithOptions(t, fakerancher.Options{PageSize: pageSize})
	created := env.writeFleet(slices.Repeat([]string{"[{name: web, max_size: 4}]"}, *fleetSize-1)...)
	assert.NoError(t, os.WriteFile(filepath.Join(created, "import.yaml"), []byte(importHeader+"tags: {team: data}"), 0o600))
	assert.Contains(t, env.run(0, "apply", created, "--approved", env.writePlan(created)).stdout, fmt.Sprintf("Clusters: %d applied, 0 unchanged", *fleetSize))

	directory := filepath.Join(t.TempDir(), "fleet")
	env.run(0, "get", "--all", "--output-dir", directory)
	env.run(0, "validate", directory)
	assert.Contains(t, env.run(0, "plan", directory, "--detailed-exitcode").stdout, fmt.Sprintf(" %d unchanged", *fleetSize))

	// One spec is edited. Another is removed, which must not affect its cluster.
	edited := filepath.Join(directory, "fleet-0.yaml")
	text, err := os.ReadFile(edited)
	assert.NoError(t, err)
	assert.NoError(t, os.WriteFile(edited, []byte(strings.Replace(string(text), "max_size: 4", "max_size: 9", 1)), 0o600))
	assert.NoError(t, os.Remove(filepath.Join(directory, "fleet-1.yaml")))
	env.Rancher.TakeRequests()
	assert.Contains(t, env.run(3, "status", directory, "--detailed-exitcode").stdout, "spec-drift", "no-spec")
	assert.Equal(t, (len(env.Rancher.Clusters())+1+pageSize-1)/pageSize, len(env.Rancher.TakeRequests()), "one request for each page, which includes the local cluster")

	env.Account.TakeCalls()
	assert.Contains(t, env.run(0, "apply", directory, "--approved", env.writePlan(directory)).stderr, "fleet-0: Step 1 of 1 finished")
	assert.Equal(t, []string{"UpdateNodegroupConfig web"}, env.takeGroupCalls())
	assert.Equal(t, 9, env.getGroup("fleet-0", "web").MaxSize)
	assert.Equal(t, *fleetSize, len(env.Rancher.Clusters()))
	assert.NotContains(t, env.run(0, "status", directory).stdout, "spec-drift")
}

func TestFleet_FailureStartsNoFurtherCluster(t *testing.T) {
	env := newTestEnv(t)
	env.run(0, "apply", env.writeFleet("[{name: web}]", "[{name: web}]", "[{name: web}]"), "--yes")
	const edited = "[{name: web, max_size: 9}]"
	directory := env.writeFleet(edited, edited, edited)
	approved := env.writePlan(directory)
	assert.NoError(t, env.Account.CreateGroup(sandbox.Region, "fleet-1", fakeaws.Group{Name: "added"}))

	output := env.run(1, "apply", directory, "--approved", approved, "--parallel", "1")
	assert.Contains(t, output.stdout, `applied      "fleet-0"`, `failed       "fleet-1"`, `skipped      "fleet-2"`)
	assert.Equal(t, []int{9, 2, 2}, []int{env.getGroup("fleet-0", "web").MaxSize, env.getGroup("fleet-1", "web").MaxSize, env.getGroup("fleet-2", "web").MaxSize})
}
