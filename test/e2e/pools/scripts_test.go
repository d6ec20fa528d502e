package pools

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// newNodeCommand returns a command that runs script with the node's directories replaced by one
// temporary directory, and with fakes in place of the programs that they are named after.
func newNodeCommand(t *testing.T, script string, fakes map[string]string) *exec.Cmd {
	dir := t.TempDir()
	for program, body := range fakes {
		assert.NoError(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	}
	script = strings.NewReplacer("/var/lib/drover", dir, "/etc/systemd/system", dir, "/var/lib/kubelet/pki", dir, "/etc/kubernetes/pki", dir).Replace(script)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	return cmd
}

// systemctl fakes systemd with one unit. Its boot command runs the unit if it is enabled.
const systemctl = `run() { $(sed -n 's/^ExecStart=//p' drover-signal.service); }
case $1 in
enable) grep -q '^WantedBy=' "$2" && : > enabled ;;
disable) rm enabled ;;
start) [ "$2" = --no-block ] && run ;;
boot) [ ! -e enabled ] || run ;;
esac`

func TestSignalScript_SucceedsOnlyAfterJoining(t *testing.T) {
	t.Parallel()
	p := newOfflinePool()
	p["drain_timeout"] = 0
	_, bootScript := renderBootstrap(t, p)

	for name, test := range map[string]struct {
		// duringSleep is the command that replaces the script's sleep.
		duringSleep string
		exitCode    int
	}{
		"joins":                   {": > healthy; : > kubelet-server-current.pem", 0},
		"reboots first":           {": > healthy; : > kubelet-server-current.pem; kill $PPID", 0},
		"rejected by the cluster": {": > healthy", 1},
		"unhealthy":               {": > kubelet-server-current.pem", 1},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := newNodeCommand(t, bootScript+"\nsystemctl boot; systemctl boot", map[string]string{
				"systemctl":  systemctl,
				"curl":       "[ -e healthy ]",
				"sleep":      test.duringSleep,
				"cfn-signal": `echo "$*"`,
			})
			expected := fmt.Sprintf("--exit-code %d --region eu-west-1 --stack %s --resource Group\n", test.exitCode, nodepool.StackName("shop", "1_web"))
			assert.Equal(t, expected, string(must(cmd.Output())(t)))
		})
	}
}

// newDrainFakes serves instance metadata from the files in the working directory, and logs each call.
func newDrainFakes(token string) map[string]string {
	return map[string]string{
		"systemctl": `[ "$1 $2" != "enable drover-drain.service" ] || sed -n 's/^ExecStart=//p' "$2" > enabled`,
		"imds":      `echo "$1" >> imds.log; cat "${1##*/}"`,
		"sleep":     "command -p sleep 0.2",
		"aws": `case "$AWS_DEFAULT_REGION $*" in
"eu-west-1 eks get-token --cluster-name shop "*) echo '{"status": {"token": "` + token + `"}}' ;;
"eu-west-1 ec2 describe-instances --instance-ids i-1 "*)
  echo '{"Reservations": [{"Instances": [{"Tags": [{"Key": "Name", "Value": "a"}, {"Key": "aws:autoscaling:groupName", "Value": "group-1"}]}]}]}' ;;
*) echo "$*" >> aws.log ;;
esac`,
	}
}

func formatPod(name, node, metadata string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {nodeName: %s, automountServiceAccountToken: false, containers: [{name: a, image: a}]}}\n", name, metadata, node)
}

var drainObjects = `apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
- {apiVersion: v1, kind: Node, metadata: {name: node-a}}
- {apiVersion: v1, kind: Node, metadata: {name: node-b}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: budget}, spec: {minAvailable: 1, selector: {matchLabels: {app: protected}}}}
` + formatPod("plain", "node-a", "") +
	formatPod("protected", "node-a", "labels: {app: protected}") +
	formatPod("daemon", "node-a", "ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: d, controller: true}]") +
	formatPod("mirror", "node-a", "annotations: {kubernetes.io/config.mirror: m}") +
	formatPod("finished", "node-a", "") +
	formatPod("elsewhere", "node-b", "")

// The API server has no controllers and no kubelet, so the test updates statuses and removes pods.
func TestDrainScript_EvictsPodsWithinDisruptionBudget(t *testing.T) {
	t.Parallel()
	k := stack.StartKubernetes(t)
	kubectl := func(input string, args ...string) string { return must(k.RunKubectl(input, args...))(t) }
	setStatus := func(object, status string) {
		kubectl("", "patch", object, "--subresource", "status", "--type", "merge", "-p", `{"status": `+status+`}`)
	}
	allowDisruptions := func(count int) {
		setStatus("pdb/budget", fmt.Sprintf(`{"observedGeneration": 1, "disruptionsAllowed": %d, "currentHealthy": %d, "desiredHealthy": 1, "expectedPods": 2}`, count, count+1))
	}
	listEvicted := func() string {
		return strings.TrimSpace(kubectl("", "get", "pods", "-o", "jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}"))
	}
	listCordoned := func() string {
		return kubectl("", "get", "nodes", "-o", "jsonpath={.items[?(@.spec.unschedulable)].metadata.name}")
	}
	waitFor := func(description string, condition func() bool) {
		stack.WaitUntil(t, func() error {
			if !condition() {
				return errors.New("expected " + description)
			}
			return nil
		})
	}
	kubectl(drainObjects, "create", "-f", "-")
	setStatus("pod/protected", `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`)
	setStatus("pod/finished", `{"phase": "Succeeded"}`)
	allowDisruptions(0)

	p := newOfflinePool()
	p["cluster_endpoint"] = k.URL + "/"
	_, bootScript := renderBootstrap(t, p)
	cmd := newNodeCommand(t, bootScript+"\nexec $(cat enabled)", newDrainFakes(k.NodeToken))
	write := func(name, text string) {
		assert.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600))
	}
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(cmd.Dir, name)) // A log is missing until its first line.
		return string(text)
	}
	countPolls := func() int { return strings.Count(read("imds.log"), "target-lifecycle-state") }
	write("ca.crt", string(must(os.ReadFile(k.CAFile))(t)))
	write("instance-id", "i-1")
	write("target-lifecycle-state", "InService")
	process := stack.Start(t, cmd)
	countRejections := func() int { return strings.Count(process.Output(), "error: 429") }

	waitFor("two polls", func() bool { return countPolls() >= 2 })
	assert.Equal(t, []string{"", ""}, []string{listCordoned(), listEvicted()}, "while in service")

	write("target-lifecycle-state", "Terminated")
	waitFor("a retry of the rejected eviction", func() bool { return countRejections() >= 2 })
	assert.Equal(t, []string{"node-a", "plain"}, []string{listCordoned(), listEvicted()}, "while the budget allows no disruption")

	allowDisruptions(1)
	waitFor("the eviction of the protected pod", func() bool { return listEvicted() == "plain protected" })
	assert.Equal(t, "", read("aws.log"), "while pods are terminating")

	kubectl("", "delete", "pod", "plain", "protected", "--force", "--grace-period", "0", "--wait=false")
	waitFor("the lifecycle action", func() bool { return strings.HasSuffix(read("aws.log"), "\n") })
	assert.Equal(t, "autoscaling complete-lifecycle-action --lifecycle-action-result CONTINUE --lifecycle-hook-name drover-drain --auto-scaling-group-name group-1 --instance-id i-1\n", read("aws.log"))
	assert.Equal(t, "daemon elsewhere finished mirror", kubectl("", "get", "pods", "-o", "jsonpath={.items[*].metadata.name}"))
	assert.NotContains(t, process.Output(), k.NodeToken)

	// A spot interruption starts a drain before the lifecycle action exists, and a failed call is retried.
	kubectl("", "uncordon", "node-a")
	cmd = newNodeCommand(t, bootScript+"\nexec $(cat enabled)", newDrainFakes(k.NodeToken))
	write("target-lifecycle-state", "InService")
	write("instance-action", `{"action": "terminate"}`)
	write("instance-id", "i-1")
	process = stack.Start(t, cmd)
	waitFor("a retry without the CA", func() bool { return strings.Count(process.Output(), "curl: (77)") >= 2 })
	write("ca.crt", string(must(os.ReadFile(k.CAFile))(t)))
	waitFor("polls after the drain", func() bool { return countPolls() >= 3 })
	assert.Equal(t, []string{"node-a", ""}, []string{listCordoned(), read("aws.log")}, "after a spot interruption notice")
}
