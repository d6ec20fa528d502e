package cli_test

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

const (
	rancherToken = "token-abcde:0123456789abcdefghij"
	liveSpec     = specHeader + "region: eu-west-1\nnode_groups: [{name: web, disk_size: 50}]\n"
)

// buildLiveCluster returns the cluster of liveSpec, as Rancher reports it after its creation.
func buildLiveCluster(t *testing.T, id string) *rancher.Cluster {
	t.Helper()
	body := runDrover(t, liveSpec, "expand", "-", "--offline", "--as", "rancher", "-o", "json").requireExitCode(t, 0)
	cluster := decodeJSON[*rancher.Cluster](t, body)
	cluster.ID, cluster.AppliedSpec.EKSConfig = id, cluster.EKSConfig
	cluster.EKSStatus = rancher.EKSStatus{UpstreamSpec: cluster.EKSConfig.DeepCopy(), ManagedLaunchTemplateID: "lt-0a1b2c3d4e5f60099"}
	return cluster
}

// startRancher serves clusters read-only over TLS, and sets RANCHER_* for it. Any other
// request fails the test. It returns the server's certificate.
func startRancher(t *testing.T, clusters ...*rancher.Cluster) (certificatePEM string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		index := slices.IndexFunc(clusters, func(c *rancher.Cluster) bool { return r.URL.Path == "/v3/clusters/"+c.ID })
		switch name := r.URL.Query().Get("name"); {
		case r.Header.Get("Authorization") != "Bearer "+rancherToken:
			w.WriteHeader(http.StatusUnauthorized)
			assert.NoError(t, json.NewEncoder(w).Encode(map[string]string{"type": "error", "message": r.Header.Get("Authorization")}))
		case strings.HasPrefix(r.URL.Path, "/dashboard/"):
			http.NotFound(w, r)
		case r.Method == http.MethodGet && index >= 0:
			assert.NoError(t, json.NewEncoder(w).Encode(clusters[index]))
		case r.Method != http.MethodGet || r.URL.Path != "/v3/clusters":
			t.Errorf("unexpected request %s %s", r.Method, r.URL)
		default:
			matches := slices.DeleteFunc(slices.Clone(clusters), func(c *rancher.Cluster) bool { return name != "" && c.Name != name })
			assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"type": "collection", "data": matches}))
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	certificatePEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	t.Setenv("RANCHER_URL", server.URL)
	t.Setenv("RANCHER_TOKEN_KEY", rancherToken)
	t.Setenv("RANCHER_CA_CERTS", certificatePEM)
	return certificatePEM
}

func TestRancher_ConfigurationErrorNamesCause(t *testing.T) {
	for name, test := range map[string]struct {
		variable, value string
		expected        []string
	}{
		"invalid URL":     {"RANCHER_URL", "https://user:" + rancherToken + "@127.0.0.1", []string{"expected a Rancher URL", "--rancher-url"}},
		"not Rancher":     {"RANCHER_URL", "$RANCHER_URL/dashboard", []string{"not from Rancher's API", "--rancher-url"}},
		"no token":        {"RANCHER_TOKEN_KEY", "", []string{"token is missing", "RANCHER_TOKEN_KEY"}},
		"wrong token":     {"RANCHER_TOKEN_KEY", rancherToken + "x", []string{"rejected the token", "RANCHER_TOKEN_KEY"}},
		"untrusted CA":    {"RANCHER_CA_CERTS", "", []string{"cannot be verified", "--rancher-ca-file"}},
		"path as PEM":     {"RANCHER_CA_CERTS", "/etc/ca.pem", []string{"no PEM certificate", "--rancher-ca-file"}},
		"invalid boolean": {"RANCHER_INSECURE", "maybe", []string{"RANCHER_INSECURE", "true or false"}},
	} {
		t.Run(name, func(t *testing.T) {
			startRancher(t)
			t.Setenv(test.variable, os.ExpandEnv(test.value))
			for _, args := range [][]string{{"get", "shop"}, {"plan", "-"}, {"expand", "-"}, {"apply", "-", "--yes"}, {"delete", "shop", "--yes"}} {
				result := runDrover(t, liveSpec, args...)
				assert.Equal(t, "", result.requireExitCode(t, 1))
				assert.Contains(t, result.stderr, test.expected...)
				assert.NotContains(t, result.stderr, "0123456789abcdefghij", "new cluster")
			}
		})
	}
}

func TestRancher_FlagsOverrideEnvironment(t *testing.T) {
	caFile, url := writeTempFile(t, "ca.pem", startRancher(t, buildLiveCluster(t, "c-abcde"))), os.Getenv("RANCHER_URL")
	accessKey, secretKey, _ := strings.Cut(rancherToken, ":")
	for name, value := range map[string]string{"URL": "", "CA_CERTS": "", "TOKEN_KEY": "", "ACCESS_KEY": accessKey, "SECRET_KEY": secretKey} {
		t.Setenv("RANCHER_"+name, value)
	}
	assert.Contains(t, runDrover(t, "", "get", "shop").stderr, "no Rancher URL", "RANCHER_URL")
	runDrover(t, "", "get", "shop", "--rancher-url", url, "--rancher-ca-file", caFile).requireExitCode(t, 0)
	runDrover(t, "", "get", "shop", "--rancher-url", url, "--rancher-insecure").requireExitCode(t, 0)
	t.Setenv("RANCHER_INSECURE", "true")
	runDrover(t, "", "get", "shop", "--rancher-url", url, "--rancher-insecure=false").requireExitCode(t, 1)
	runDrover(t, liveSpec, "plan", "-", "--rancher-url=").requireExitCode(t, 1)
}

func TestPlan_ReadsLiveClusterFromRancher(t *testing.T) {
	const note = "planning a new cluster"
	assert.Contains(t, runDrover(t, liveSpec, "plan", "-").stderr, note, "RANCHER_URL")
	startRancher(t, buildLiveCluster(t, "c-abcde"))
	unsetDisk := strings.Replace(liveSpec, ", disk_size: 50", "", 1)

	assert.Equal(t, commandResult{stdout: "No changes.\n"}, runDrover(t, unsetDisk, "plan", "-", "--detailed-exitcode"))
	assert.Contains(t, runDrover(t, unsetDisk, "expand", "-").requireExitCode(t, 0), "diskSize: 50", "name: c-abcde")

	offline := runDrover(t, unsetDisk, "expand", "-", "--offline")
	assert.Contains(t, offline.requireExitCode(t, 0), "diskSize: 20")
	assert.Contains(t, offline.stderr, note)
	otherRegion := runDrover(t, strings.Replace(liveSpec, "eu-west-1", "us-east-1", 1), "plan", "-")
	assert.Contains(t, otherRegion.requireExitCode(t, 0), "+ create")
	assert.Contains(t, otherRegion.stderr, note, "Rancher has no cluster")
}

func TestRancher_NotReadByValidateOrWithLiveFile(t *testing.T) {
	live := writeLiveCluster(t, "[{name: web}]")
	startRancher(t)
	t.Setenv("RANCHER_TOKEN_KEY", "wrong")
	spec := specHeader + "node_groups: [{name: web}]"
	runDrover(t, spec, "plan", "-").requireExitCode(t, 1)
	runDrover(t, spec, "plan", "-", "--live", live).requireExitCode(t, 0)
	runDrover(t, spec, "validate", "-").requireExitCode(t, 0)
}

func TestGet_SelectsByIDOrName(t *testing.T) {
	first, second := buildLiveCluster(t, "c-first"), buildLiveCluster(t, "c-second")
	first.Name, second.Name, second.EKSConfig.Region = "shop-eu", "shop-us", "us-east-1"
	startRancher(t, first, second)
	assert.Contains(t, runDrover(t, "", "get", "c-first").requireExitCode(t, 0), "region: eu-west-1")
	assert.Contains(t, runDrover(t, "", "get", "shop-us").requireExitCode(t, 0), "region: us-east-1")
	assert.Contains(t, runDrover(t, "", "get", "shop-eu", "-o", "hcl").requireExitCode(t, 0), `resource "drover_eks_cluster"`, `id = "c-first"`)

	ambiguous := runDrover(t, "", "get", "shop")
	assert.Equal(t, "", ambiguous.requireExitCode(t, 1))
	assert.Contains(t, ambiguous.stderr, "c-first", "c-second")
	assert.Equal(t, []diagnosticKey{{Code: "no-cluster"}}, decodeDiagnostics(t, runDrover(t, "", "get", "lab", "-o", "json").requireExitCode(t, 1)))
}

func TestGet_SpecIsReadyToCommit(t *testing.T) {
	cluster := buildLiveCluster(t, "c-abcde")
	for _, spec := range []*rancher.Spec{cluster.EKSConfig, cluster.EKSStatus.UpstreamSpec} {
		spec.Tags = map[string]string{"aws:cloudformation:stack-name": "shop", "team": "shop"}
		spec.NodeGroups[0].Ec2SshKey, spec.NodeGroups[0].UserData = nil, nil
		older := *spec.NodeGroups[0].DeepCopy()
		older.NodegroupName, older.Version = new("older"), new("1.32")
		spec.NodeGroups = append(spec.NodeGroups, older)
	}
	startRancher(t, cluster)
	for _, format := range []string{"yaml", "json"} {
		spec := runDrover(t, "", "get", "shop", "-o", format).requireExitCode(t, 0)
		assert.NotContains(t, spec, "desired_size", "aws:")
		assert.Equal(t, 1, strings.Count(spec, "1.33"), "only the cluster has its version")
		assert.Contains(t, spec, "1.32", "team")
		runDrover(t, spec, "validate", "-").requireExitCode(t, 0)
		assert.Equal(t, "No changes.\n", runDrover(t, spec, "plan", "-", "--detailed-exitcode").requireExitCode(t, 0))
	}

	spec := runDrover(t, "", "get", "shop").requireExitCode(t, 0)
	cluster.EKSConfig.NodeGroups[0].Ec2SshKey, cluster.EKSStatus.UpstreamSpec.NodeGroups[0].Ec2SshKey = new("ops"), new("ops")
	assert.Contains(t, runDrover(t, spec, "plan", "-", "--detailed-exitcode").requireExitCode(t, 3), `ec2_ssh_key: "ops" -> ""`)
}

func TestApply_RejectsBeforeAnyWrite(t *testing.T) {
	startRancher(t, buildLiveCluster(t, "c-abcde"))
	edited := strings.Replace(liveSpec, "50", "80", 1)
	approved := runDrover(t, edited, "plan", "-", "-o", "json").requireExitCode(t, 0)
	withApproved := func(old, replacement string) []string {
		assert.Contains(t, approved, old)
		return []string{"--approved", writeTempFile(t, "plan.json", strings.Replace(approved, old, replacement, 1))}
	}
	for name, test := range map[string]struct {
		spec     string
		flags    []string
		expected string
	}{
		"no terminal":            {edited, nil, "--yes or --approved"},
		"unknown key":            {edited + "colour: red", []string{"--yes"}, "unknown-key"},
		"cluster object":         {string(encodeJSON(t, buildLiveCluster(t, "c-abcde"))), []string{"--yes"}, "expected a spec"},
		"invalid import":         {"{name: lab, cloud_credential_id: cattle-global-data:cc, imported: true, node_groups: [{name: a, min_size: 3, max_size: 1}]}", []string{"--yes"}, "size-order"},
		"spec edited after plan": {strings.Replace(edited, "80", "80, desired_size: 2", 1), withApproved("", ""), "the spec has changed"},
		"other credential":       {strings.Replace(edited, ":cc", ":other", 1), []string{"--yes"}, "another cloud credential"},
		"plan of another name":   {edited, withApproved(`"shop"`, `"lab"`), `approved plan is for cluster "lab"`},
		"plan of another id":     {edited, withApproved("c-abcde", "c-other"), "(c-other)"},
		"plan of other region":   {edited, withApproved("eu-west-1", "us-east-1"), "in us-east-1"},
		"plan of other server":   {edited, withApproved("https://", "https://staging."), "for the Rancher server"},
		"plan without cluster":   {edited, withApproved(`"cluster"`, `"other"`), "expected the output of drover plan"},
		"plan is not JSON":       {edited, withApproved("{", "Plan:"), "expected the output of drover plan"},
		"plan with errors":       {edited, []string{"--approved", writeTempFile(t, "plan.json", runDrover(t, edited+"colour: red", "plan", "-", "-o", "json").stdout)}, "has errors"},
		"empty plan path":        {edited, []string{"--approved="}, "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			result := runDrover(t, test.spec, append([]string{"apply", "-"}, test.flags...)...)
			result.requireExitCode(t, 1)
			assert.Contains(t, result.stderr, test.expected)
		})
	}
}

func TestDelete_PipedConfirmationIsRejected(t *testing.T) {
	startRancher(t, buildLiveCluster(t, "c-abcde"))
	output := runDrover(t, "yes\n", "delete", "shop", "-o", "json").requireExitCode(t, 1)
	assert.Equal(t, []diagnosticKey{{Code: "not-confirmed"}}, decodeDiagnostics(t, output))
}

func TestPlan_OtherCredentialMustBeTheOnlyChange(t *testing.T) {
	startRancher(t, buildLiveCluster(t, "c-abcde"))
	other := strings.Replace(liveSpec, ":cc", ":other", 1)
	alone := runDrover(t, other, "plan", "-")
	alone.requireExitCode(t, 0)
	assert.Contains(t, alone.stderr, "warning", "c-abcde", "same AWS account")
	combined := runDrover(t, strings.Replace(other, "50", "80", 1), "plan", "-")
	combined.requireExitCode(t, 1)
	assert.Contains(t, combined.stderr, "c-abcde", "another cloud credential")
}

func TestPlan_SpecDigestCoversTemplateData(t *testing.T) {
	getDigest := func(data string) string {
		spec := specHeader + "node_groups: [{name: web, launch_template: {name: hardened, data: " + data + "}}]"
		output := runDrover(t, spec, "plan", "-", "--templates", templateListing, "-o", "json").requireExitCode(t, 0)
		return decodeJSON[struct{ Cluster map[string]any }](t, output).Cluster["spec_sha256"].(string)
	}
	digest := getDigest("{InstanceType: m6i.large}")
	assert.Equal(t, digest, getDigest(`{"InstanceType":  "m6i.large"}`))
	assert.True(t, digest != getDigest("{InstanceType: m6i.xlarge}"), "expected another digest for other template data")
}
