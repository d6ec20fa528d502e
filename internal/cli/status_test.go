package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

// buildCleanFleet returns clusters with no finding on any date: their version is newer than the support table.
func buildCleanFleet(t *testing.T, names ...string) []*rancher.Cluster {
	clusters := buildFleet(t, names...)
	for _, cluster := range clusters {
		for _, spec := range []*rancher.Spec{cluster.EKSConfig, cluster.EKSStatus.UpstreamSpec} {
			spec.KubernetesVersion, spec.NodeGroups[0].Version = new("1.99"), new("1.99")
			spec.PrivateAccess, spec.PublicAccessSources = new(true), []string{"52.94.0.0/24"}
		}
	}
	return clusters
}

func TestStatus_StatesAndExitCodes(t *testing.T) {
	clusters := buildCleanFleet(t, "active", "failed", "unhealthy", "unreachable", "updating", "deleting", "provisioning")
	startRancher(t, clusters[0])
	assert.Contains(t, runDrover(t, "", "status", "--detailed-exitcode").requireExitCode(t, 0), "active   c-active  eu-west-1  active  1.99", "1/1", "1 with no finding")

	clusters[1].Conditions = []rancher.Condition{{Type: "Updated", Status: "False", Message: "quota exceeded | @team\x1b"}}
	clusters[2].Conditions = []rancher.Condition{{Type: "Updated", Status: "False", Message: "[Syncing error] health error for node group [web] in cluster [c]: no IP"}}
	clusters[3].Conditions = []rancher.Condition{{Type: "Waiting", Status: "False", Message: "failed to communicate with cluster: timeout"}}
	clusters[4].Conditions = []rancher.Condition{{Type: "Updated", Status: "Unknown"}}
	clusters[5].Removed, clusters[6].EKSStatus.UpstreamSpec = "2026-01-01T00:00:00Z", nil
	startRancher(t, clusters...)
	assert.Equal(t, map[string]string{
		"active": "active [] []", "failed": "failed [] [{rancher-failed}]", "unhealthy": "unhealthy [] [{group-unhealthy}]",
		"unreachable": "unreachable [] [{cluster-unreachable}]", "updating": "updating [] []", "deleting": "deleting [] []", "provisioning": "provisioning [] []",
	}, summarizeFleet(t, runDrover(t, "", "status", "-o", "json", "--detailed-exitcode").requireExitCode(t, 3)))
	assert.Contains(t, runDrover(t, "", "status").requireExitCode(t, 0), `quota exceeded | @team\u001b`, "0/1", "2 with errors, 1 with warnings")
	assert.Contains(t, runDrover(t, "", "status", "-o", "markdown").requireExitCode(t, 0), "--- |\n| `failed` | `c-failed` |", "### `failed`\n\n```text\nerror: Rancher reports")

	t.Setenv("RANCHER_TOKEN_KEY", "wrong")
	assert.Equal(t, "", runDrover(t, "", "status", "--detailed-exitcode").requireExitCode(t, 1))
}

func TestStatus_DriftAndMissingSpecs(t *testing.T) {
	startRancher(t, buildCleanFleet(t, "same", "drifted", "unmanaged")...)
	files := map[string]string{}
	for name, groups := range map[string]string{"same": "[{name: web}]", "drifted": "[{name: web, max_size: 9}]", "new": "[{name: web}]"} {
		files[name+".yaml"] = strings.Replace(formatSpec(name, groups), "1.33", "1.99", 1)
	}
	assert.Equal(t, map[string]string{
		"same": "active [] []", "drifted": "active [] [{spec-drift}]", "unmanaged": "active [] [{no-spec}]", "new": "absent [] [{spec-drift}]",
	}, summarizeFleet(t, runDrover(t, "", "status", writeDirectory(t, files), "-o", "json").requireExitCode(t, 0)))
}

func TestStatus_AWSReportsOldAMIReleases(t *testing.T) {
	groupsByCluster := map[string][2]string{
		"current": {"AL2023_x86_64_STANDARD", "1.33.5-20260110"}, "old": {"AL2023_x86_64_STANDARD", "1.33.0-20250620"},
		"bottlerocket": {"BOTTLEROCKET_x86_64", "1.9.0-0a1b2c3d"}, "al2": {"AL2_x86_64", "1.32.3-20250519"}, "custom": {"CUSTOM", "ami-0a1b2c3d4e5f60001"},
	}
	var parameterCount atomic.Int32
	aws := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch parts := strings.Split(r.URL.Path, "/"); {
		case strings.Contains(string(body), "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/release_version"):
			parameterCount.Add(1)
			fmt.Fprint(w, `{"Parameter": {"Value": "1.33.5-20260110"}}`)
		case strings.Contains(string(body), "/aws/service/bottlerocket/aws-k8s-1.33/x86_64/latest/image_version"):
			fmt.Fprint(w, `{"Parameter": {"Value": "1.40.0-807acc8b"}}`)
		case r.Method != http.MethodGet:
			t.Errorf("unexpected request %s %s %s", r.Method, r.URL, body)
		case len(parts) == 3:
			fmt.Fprint(w, `{"cluster": {"endpoint": "https://this.eks.invalid"}}`)
		default:
			group := groupsByCluster[parts[2]]
			fmt.Fprintf(w, `{"nodegroup": {"nodegroupName": "web", "version": "1.33", "amiType": %q, "releaseVersion": %q}}`, group[0], group[1])
		}
	}))
	defer aws.Close()
	t.Setenv("AWS_ENDPOINT_URL", aws.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "dummy")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "dummy")
	clusters := buildCleanFleet(t, "current", "old", "bottlerocket", "al2", "custom", "elsewhere")
	clusters[0].APIEndpoint, clusters[5].APIEndpoint = "https://this.eks.invalid", "https://other.eks.invalid"
	startRancher(t, clusters...)

	output := runDrover(t, "", "status", "--aws", "-o", "json").requireExitCode(t, 0)
	const outdated = "active [] [{ami-outdated}]"
	assert.Equal(t, map[string]string{
		"current": "active [] []", "custom": "active [] []", "old": outdated, "bottlerocket": outdated, "elsewhere": outdated, "al2": "active [] [{amazon-linux-2}]",
	}, summarizeFleet(t, output))
	assert.Contains(t, output, "release v20250620 of AL2023_x86_64_STANDARD, and AWS recommends v20260110", "credentials show another cluster")
	assert.Equal(t, 1, parameterCount.Load())
}
