package pools

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	nodeadm "github.com/awslabs/amazon-eks-ami/nodeadm/api"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// renderNodeConfigs returns a pool's NodeConfig, and the one that adds taints to a managed group.
func renderNodeConfigs(t *testing.T) []string {
	taints := []nodeconfig.Taint{
		{Key: "example.com/gpu", Effect: "NoExecute"}, {Key: "team", Value: "a.b", Effect: "NoSchedule"}, {Key: "team", Value: "c", Effect: "PreferNoSchedule"},
	}
	p := newOfflinePool()
	p["taints"], p["labels"] = taints, pool{"team": "a", "empty": "", "node.kubernetes.io/lifecycle": "spot"}
	poolConfig, _ := renderBootstrap(t, p)
	_, parts, err := nodeconfig.RemoveParts(must(nodeconfig.AddTaints("", taints))(t), 1)
	assert.NoError(t, err)
	return []string{poolConfig, parts[0].Body}
}

// The kubelet parses and validates its flags before it reads its configuration file. That file is
// missing, so it exits before it does anything else.
func TestNodeConfig_KubeletAcceptsFlags(t *testing.T) {
	t.Parallel()
	const accepted = "failed to load kubelet config file"
	runKubelet := func(flags ...string) string {
		flags = append(flags, "--config", filepath.Join(t.TempDir(), "missing.json"))
		output, err := exec.CommandContext(t.Context(), stack.FindTool(t, "kubelet"), flags...).CombinedOutput()
		assert.ErrorContains(t, err, "exit status 1")
		return string(output)
	}
	for _, text := range renderNodeConfigs(t) {
		var config struct {
			Spec struct{ Kubelet struct{ Flags []string } }
		}
		assert.NoError(t, json.Unmarshal([]byte(text), &config))
		assert.Contains(t, fmt.Sprint(config.Spec.Kubelet.Flags), "--register-with-taints=")
		assert.Contains(t, runKubelet(config.Spec.Kubelet.Flags...), accepted)
	}
	for _, invalid := range []string{"--register-with-taints=a=b:NO_SCHEDULE", "--node-labels=node-role.kubernetes.io/worker=a"} {
		assert.NotContains(t, runKubelet(invalid), accepted)
	}
}

func TestNodeConfig_MatchesNodeadmSchema(t *testing.T) {
	t.Parallel()
	moduleDirectory := must(exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/awslabs/amazon-eks-ami/nodeadm").Output())(t)
	k := stack.StartKubernetes(t)
	must(k.RunKubectl("", "create", "-f", filepath.Join(strings.TrimSpace(string(moduleDirectory)), "crds", nodeadm.GroupName+"_nodeconfigs.yaml")))(t)
	// The API server also requires a name.
	validate := func(config string) error {
		_, err := k.RunKubectl(`{"metadata": {"name": "a"}, `+config[1:], "create", "--dry-run=server", "--validate=strict", "-f", "-")
		return err
	}
	configs := renderNodeConfigs(t)
	for _, config := range configs {
		stack.WaitUntil(t, func() error { return validate(config) })
	}
	assert.ErrorContains(t, validate(strings.Replace(configs[0], `"cidr"`, `"serviceCidr"`, 1)), "unknown field")
}
