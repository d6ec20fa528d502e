package lifecycle

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/operator"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// The values in examples/cluster.yaml.
const clusterName, region, credentialName = "shop", "eu-west-1", "cc-abcde"

// testEnv is an API server that has the operator's CRD and a credential for an empty AWS account.
type testEnv struct {
	t            *testing.T
	account      *fakeaws.Account
	kubernetes   *stack.Kubernetes
	operatorPath string
	// livePath is the file in which [testEnv.runDrover] saves the EKSClusterConfig for --live.
	livePath string
}

func newTestEnv(t *testing.T) *testEnv {
	operatorPath, crdPath := stack.BuildOperator(t)
	e := &testEnv{
		t: t, account: stack.NewMotoAccount(t), kubernetes: stack.StartKubernetes(t),
		operatorPath: operatorPath, livePath: filepath.Join(t.TempDir(), "live.yaml"),
	}
	e.runKubectl("", "create", "-f", crdPath)
	e.runKubectl("", "wait", "--for", "condition=Established", "--timeout", "2m", "-f", crdPath)
	e.runKubectl("", "create", "namespace", operator.Namespace)
	secret := operator.NewCredentialSecret(e.account, credentialName)
	secret.APIVersion, secret.Kind = "v1", "Secret"
	manifest, err := json.Marshal(secret)
	assert.NoError(t, err)
	e.runKubectl(string(manifest), "create", "-f", "-")
	return e
}

func (e *testEnv) startOperator() *stack.Process {
	return stack.Start(e.t, exec.Command(e.operatorPath, "-kubeconfig", e.kubernetes.Config))
}

func (e *testEnv) runKubectl(input string, args ...string) string {
	e.t.Helper()
	output, err := e.kubernetes.RunKubectl(input, append(args, "--namespace", operator.Namespace)...)
	assert.NoError(e.t, err)
	return output
}

func (e *testEnv) getOperatorStatus() eksv1.EKSClusterConfigStatus {
	e.t.Helper()
	var config eksv1.EKSClusterConfig
	assert.NoError(e.t, json.Unmarshal([]byte(e.runKubectl("", "get", "eksclusterconfig", clusterName, "-o", "json")), &config))
	return config.Status
}

// runDrover runs a command with spec on standard input, and returns its standard output.
func (e *testEnv) runDrover(expectedExitCode int, spec string, args ...string) string {
	e.t.Helper()
	if slices.Contains(args, "--live") {
		assert.NoError(e.t, os.WriteFile(e.livePath, []byte(e.runKubectl("", "get", "eksclusterconfig", clusterName, "-o", "yaml")), 0o600))
	}
	cmd := exec.Command(stack.BuildDrover(e.t), append(args, "-")...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(spec), &stderr
	output, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != expectedExitCode {
		e.t.Fatalf("drover %v: expected exit code %d, got %v:\n%s%s", args, expectedExitCode, err, output, &stderr)
	}
	return string(output)
}

// planChanges returns the action and the path of each change against the live object.
func (e *testEnv) planChanges(expectedExitCode int, spec string) (changes []string) {
	e.t.Helper()
	var report struct {
		Changes []struct{ Action, Path string }
	}
	output := e.runDrover(expectedExitCode, spec, "plan", "--live", e.livePath, "--detailed-exitcode", "-o", "json")
	assert.NoError(e.t, json.Unmarshal([]byte(output), &report))
	for _, change := range report.Changes {
		changes = append(changes, change.Action+" "+change.Path)
	}
	return changes
}

func (e *testEnv) applyFirstStep(spec string) {
	e.t.Helper()
	e.runKubectl(e.runDrover(0, spec, "expand", "--live", e.livePath, "--step", "1"), "apply", "-f", "-")
}

// waitForEKSCalls waits until the operator is active and has sent exactly these writes, in any order.
func (e *testEnv) waitForEKSCalls(expected ...string) {
	e.t.Helper()
	slices.Sort(expected)
	stack.WaitUntil(e.t, func() error {
		var actual []string
		for _, call := range e.account.Calls() {
			if call.Service == "eks" {
				actual = append(actual, strings.TrimSpace(call.Operation+" "+call.Group+" "+call.APIError))
			}
		}
		if slices.Sort(actual); !slices.Equal(expected, actual) {
			return fmt.Errorf("expected the EKS calls %q, got %q", expected, actual)
		}
		if status := e.getOperatorStatus(); status.Phase != "active" || status.FailureMessage != "" {
			return fmt.Errorf("expected the phase active and no failure, got %+v", status)
		}
		return nil
	})
	e.account.TakeCalls()
}

// describeUpstream returns one line for the cluster in AWS, and one for each node group.
func (e *testEnv) describeUpstream() []string {
	e.t.Helper()
	spec, err := operator.ReadAWS(e.t.Context(), e.account, region, clusterName, e.getOperatorStatus().ManagedLaunchTemplateID)
	assert.NoError(e.t, err)
	lines := []string{fmt.Sprint(*spec.KubernetesVersion, " ", spec.PublicAccessSources, " ", spec.LoggingTypes)}
	for _, g := range spec.NodeGroups {
		lines = append(lines, fmt.Sprintf("%s %s %s%v %d..%d %d GiB", *g.NodegroupName, *g.Version, g.InstanceType, g.SpotInstanceTypes, *g.MinSize, *g.MaxSize, *g.DiskSize))
	}
	return lines
}
