package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

// buildFleet returns the cluster of liveSpec once for each name, with the id c-NAME.
func buildFleet(t *testing.T, names ...string) (clusters []*rancher.Cluster) {
	for _, name := range names {
		cluster := buildLiveCluster(t, "c-"+name)
		cluster.Name, cluster.EKSConfig.DisplayName, cluster.EKSStatus.UpstreamSpec.DisplayName = name, name, name
		clusters = append(clusters, cluster)
	}
	return clusters
}

func formatSpec(name, groups string) string {
	return strings.Replace(specHeader, "shop", name, 1) + "region: eu-west-1\nnode_groups: " + groups + "\n"
}

func writeDirectory(t *testing.T, files map[string]string) string {
	directory := t.TempDir()
	for name, text := range files {
		path := filepath.Join(directory, name)
		assert.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		assert.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return directory
}

// summarizeFleet returns the change paths and the diagnostic codes of each cluster of a JSON report.
func summarizeFleet(t *testing.T, output string) map[string]string {
	t.Helper()
	summary := map[string]string{}
	for _, cluster := range decodeJSON[struct {
		Clusters []struct {
			Name, State string
			Changes     []struct{ Path string }
			Diagnostics []struct{ Code string }
		}
	}](t, output).Clusters {
		summary[cluster.Name] = strings.TrimSpace(fmt.Sprint(cluster.State, " ", cluster.Changes, cluster.Diagnostics))
	}
	return summary
}

func TestPlan_DirectoryOfSpecs(t *testing.T) {
	pool, err := os.ReadFile("../../examples/pool.yaml")
	assert.NoError(t, err)
	directory := writeDirectory(t, map[string]string{
		"same.yaml": formatSpec("same", "[{name: web}]"), "eu/edited.yml": formatSpec("edited", "[{name: web, max_size: 9}]"), "new.yaml": formatSpec("new", "[{name: web}]"),
		"pool.yaml": string(pool), "README.md": "# Fleet", ".github/ci.yaml": "on: push", "vpc/main.tf": "", "vpc/values.yaml": "a: b",
	})
	clusters := buildFleet(t, "same", "edited", "unmanaged")
	listing := writeTempFile(t, "live.json", string(encodeJSON(t, map[string]any{"type": "collection", "data": clusters})))
	startRancher(t, clusters...)
	expected := map[string]string{"same": "[] []", "edited": `[{node_groups["web"].max_size}] []`, "new": `[{} {node_groups["web"]}] []`}
	for _, flags := range [][]string{nil, {"--live", listing}} {
		assert.Equal(t, expected, summarizeFleet(t, runDrover(t, "", append([]string{"plan", directory, "-o", "json", "--detailed-exitcode"}, flags...)...).requireExitCode(t, 3)))
	}
	text := runDrover(t, "", "plan", directory).requireExitCode(t, 0)
	assert.Contains(t, text, `== cluster "edited" (c-edited) in eu-west-1 ==`, "Clusters: 1 new, 1 to change, 1 unchanged, 0 with errors.")
	assert.NotContains(t, text, `"same"`, "unmanaged")
	assert.Equal(t, "No changes.\n", runDrover(t, "", "plan", directory, "--cluster", "same", "--detailed-exitcode").requireExitCode(t, 0))
	assert.Equal(t, "All 3 clusters are valid.\nThe pool is valid.\n", runDrover(t, "", "validate", directory).requireExitCode(t, 0))

	t.Setenv("RANCHER_TOKEN_KEY", "wrong")
	assert.Equal(t, map[string]string{}, summarizeFleet(t, runDrover(t, "", "plan", directory, "-o", "json").requireExitCode(t, 1)))
}

func TestFleet_TwoSpecsForOneClusterAreRejected(t *testing.T) {
	startRancher(t, buildFleet(t, "shop")...)
	for _, name := range []string{"shop", "new"} {
		directory := writeDirectory(t, map[string]string{"a.yaml": formatSpec(name, "[{name: web}]"), "b.yaml": formatSpec(name, "[{name: web, max_size: 9}]")})
		for _, args := range [][]string{{"validate"}, {"plan"}, {"apply", "--yes"}} {
			result := runDrover(t, "", append(args, directory)...)
			result.requireExitCode(t, 1)
			assert.Contains(t, result.stderr, "b.yaml:1", "a.yaml also describes it")
		}
	}
}

func TestApply_FleetWritesNothingUnlessEveryPlanIsValidAndApproved(t *testing.T) {
	startRancher(t, buildFleet(t, "a", "b")...)
	edited := "[{name: web, max_size: 9}]"
	invalid := writeDirectory(t, map[string]string{"a.yaml": formatSpec("a", edited), "b.yaml": formatSpec("b", "[{name: web, gpu: true}]")})
	assert.Contains(t, runDrover(t, "", "apply", invalid, "--yes").requireExitCode(t, 1), "0 applied", "1 failed, 1 skipped")

	valid := writeDirectory(t, map[string]string{"a.yaml": formatSpec("a", edited), "b.yaml": formatSpec("b", edited), "c.yaml": formatSpec("c", edited)})
	approved := runDrover(t, "", "plan", filepath.Join(valid, "a.yaml"), filepath.Join(valid, "b.yaml"), "-o", "json").requireExitCode(t, 0)
	result := runDrover(t, approved, "apply", valid, "--approved", "-")
	result.requireExitCode(t, 1)
	assert.Contains(t, result.stderr, `the approved plan does not include cluster "c"`)
}

func TestPlan_MarkdownListsDestructiveChangesFirst(t *testing.T) {
	startRancher(t, buildFleet(t, "a", "b", "c")...)
	directory := writeDirectory(t, map[string]string{
		"a.yaml": formatSpec("a", `[{name: web, tags: {owner: "@team"}}]`),
		"b.yaml": formatSpec("b", "[{name: web, disk_size: 80}]"),
		"c.yaml": formatSpec("c", "[{name: web, \"```\\n@team\": 1}]"),
	})
	text := runDrover(t, "", "plan", directory, "-o", "markdown").requireExitCode(t, 1)
	previousIndex := -1
	for _, part := range []string{"2 to change", "### Destructive changes: 1", "| `b` | **roll** | `node_groups[\"web\"].disk_size` |", "### `c`: errors\n\n````text", "### `a`", "### `b`"} {
		index := strings.Index(text, part)
		assert.True(t, index > previousIndex, "expected %q after offset %d in:\n%s", part, previousIndex, text)
		previousIndex = index
	}
	assert.NotContains(t, text, "\n@team")
}

func TestGet_AllKeepsExistingFiles(t *testing.T) {
	clusters := buildFleet(t, "a", "b", "unsafe", "removed")
	clusters[2].Name, clusters[3].Removed = "../escape", "2026-01-01T00:00:00Z"
	startRancher(t, clusters...)
	edited := "# Edited.\n" + formatSpec("a", "[{name: web}]")
	directory := writeDirectory(t, map[string]string{"a.yaml": edited})
	assert.Contains(t, runDrover(t, "", "get", "--all", "--output-dir", directory).requireExitCode(t, 0), "2 written, 1 already existed")

	entries, err := os.ReadDir(directory)
	assert.NoError(t, err)
	assert.Equal(t, "[- a.yaml - b.yaml - c-unsafe.yaml]", fmt.Sprint(entries))
	kept, err := os.ReadFile(filepath.Join(directory, "a.yaml"))
	assert.NoError(t, err)
	assert.Equal(t, edited, string(kept))
	assert.Contains(t, runDrover(t, "", "plan", directory, "--detailed-exitcode").requireExitCode(t, 0), "3 unchanged")
	for _, args := range [][]string{{}, {"--all"}, {"a", "--all", "--output-dir", directory}, {"a", "--output-dir", directory}} {
		runDrover(t, "", append([]string{"get"}, args...)...).requireExitCode(t, 2)
	}
}
