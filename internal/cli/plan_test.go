package cli_test

import (
	"os"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

func TestPlan_DetailedExitCode(t *testing.T) {
	live := writeLiveCluster(t, "[{name: web}]")
	for groups, code := range map[string]int{
		"[{name: web}]":              0,
		"[{name: web, max_size: 4}]": 3,
		"[{name: web, gpu: true}]":   1,
	} {
		runDrover(t, specHeader+"node_groups: "+groups, "plan", "-", "--live", live, "--detailed-exitcode").requireExitCode(t, code)
	}
}

func TestPlan_JSON(t *testing.T) {
	type change struct {
		Path, Action string
		From, To     any
	}
	type report struct {
		Changes     []change
		Diagnostics []any
	}
	live := writeLiveCluster(t, "[{name: web}]")
	runPlan := func(groups string) report {
		return decodeJSON[report](t, runDrover(t, specHeader+"node_groups: "+groups, "plan", "-", "--live", live, "-o", "json").requireExitCode(t, 0))
	}
	assert.Equal(t, report{[]change{}, []any{}}, runPlan("[{name: web}]"))
	assert.Equal(t, report{[]change{{`node_groups["web"].disk_size`, "roll", 20.0, 50.0}}, []any{}}, runPlan("[{name: web, disk_size: 50}]"))
}

func TestPlan_NoColorWithoutTerminal(t *testing.T) {
	text := runDrover(t, specHeader+"node_groups: [{name: new}]", "plan", "-", "--live", writeLiveCluster(t, "[{name: old}]")).requireExitCode(t, 0)
	if !strings.Contains(text, "DELETE") || strings.Contains(text, "\x1b") {
		t.Errorf("actual %q", text)
	}
}

func TestPlan_MatchesREADME(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	assert.NoError(t, err)
	live := runDrover(t, "", "expand", exampleSpec).requireExitCode(t, 0)
	text := runDrover(t, live, "plan", "../../examples/cluster-edited.yaml", "--live", "-").requireExitCode(t, 0)
	assert.True(t, strings.Contains(string(readme), "```text\n"+text+"```"), "expected this plan in README.md:\n%s", text)
}

func TestPlan_AllowFlagAcceptsRisk(t *testing.T) {
	live := writeLiveCluster(t, "[{name: old, desired_size: 20}]")
	args, renamed := []string{"plan", "-", "--live", live}, specHeader+"node_groups: [{name: new}]"
	rejected := runDrover(t, renamed, args...)
	assert.Contains(t, rejected.requireExitCode(t, 1), "DELETE")
	assert.Contains(t, rejected.stderr, "--allow capacity-loss")
	runDrover(t, renamed, append(args, "--allow", "endpoint-exposure")...).requireExitCode(t, 1)
	runDrover(t, renamed, append(args, "--allow", "endpoint-exposure,Capacity-Loss")...).requireExitCode(t, 0)
	runDrover(t, renamed+"\nallow: [capacity-loss]", append(args, "--allow", "endpoint-exposure")...).requireExitCode(t, 0)
	runDrover(t, renamed, append(args, "--allow", "everything")...).requireExitCode(t, 2)
}

func TestPlan_DetailedExitCodeReportsRancherMessage(t *testing.T) {
	for _, message := range []string{"[Syncing error] health error for node group [web] in cluster [shop]: Instances failed to join", "InvalidParameterException: no capacity"} {
		cluster := buildLiveCluster(t, "c-abcde")
		cluster.Conditions = []rancher.Condition{{Type: "Updated", Status: "False", Message: message}}
		live := writeTempFile(t, "live.json", string(encodeJSON(t, cluster)))
		result := runDrover(t, liveSpec, "plan", "-", "--live", live, "--detailed-exitcode")
		assert.Contains(t, result.requireExitCode(t, 3)+result.stderr, message)
		runDrover(t, liveSpec, "plan", "-", "--live", live).requireExitCode(t, 0)
	}
}
