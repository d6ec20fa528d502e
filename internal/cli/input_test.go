package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
)

const (
	exampleModule    = "../../examples/terraform"
	fixtureDirectory = "../terraform/testdata/rancher2/"
)

// diagnosticKey is the part of a diagnostic that identifies it.
type diagnosticKey struct{ Cluster, Code, Path string }

func decodeDiagnostics(t *testing.T, output string) []diagnosticKey {
	t.Helper()
	return decodeJSON[struct{ Diagnostics []diagnosticKey }](t, output).Diagnostics
}

func TestValidate_ExampleModuleByDirectoryOrFile(t *testing.T) {
	main, variables := filepath.Join(exampleModule, "main.tf"), filepath.Join(exampleModule, "variables.tf")
	for _, args := range [][]string{
		{exampleModule}, {main}, {variables}, {variables, main}, {main, exampleModule + "/"},
		{exampleModule, "--var-file", filepath.Join(exampleModule, "production.tfvars")},
	} {
		actual := runDrover(t, "", append([]string{"validate"}, args...)...)
		assert.Equal(t, "The cluster is valid.\n", actual.requireExitCode(t, 0)+actual.stderr)
	}
	assert.Equal(t, []diagnosticKey{{"", "unknown-value", "cloud_credential_id"}}, decodeDiagnostics(t, runDrover(t, "", "expand", exampleModule, "-o", "json").requireExitCode(t, 1)))
}

func TestVariables_FlagOrderAndEnvironment(t *testing.T) {
	production := filepath.Join(exampleModule, "production.tfvars")
	t.Setenv("TF_VAR_environment", "test")
	for expected, flags := range map[string][]string{
		`"shop-test"`:       nil,
		`"shop-production"`: {"--var", "environment=dev", "--var-file", production},
		`"shop-dev"`:        {"--var-file", production, "--var", "environment=dev"},
	} {
		text := runDrover(t, "", append([]string{"plan", exampleModule}, flags...)...).requireExitCode(t, 0)
		assert.Contains(t, text, "name: "+expected)
	}
	output := runDrover(t, "", "validate", exampleModule, "-o", "json", "--var", `node_groups={a={instance_types=["m5.large"],max_size=0}}`).requireExitCode(t, 1)
	assert.Equal(t, `node_groups["a"].max_size`, decodeDiagnostics(t, output)[0].Path)
}

func TestVariables_UndeclaredIsRejected(t *testing.T) {
	for _, command := range []string{"validate", "plan"} {
		for _, args := range [][]string{{exampleModule, "--var", "stage=dev"}, {exampleSpec, "--var-file", "production.tfvars"}} {
			assert.Equal(t, []diagnosticKey{{"", "variable", ""}}, decodeDiagnostics(t, runDrover(t, "", append([]string{command, "-o", "json"}, args...)...).requireExitCode(t, 1)))
		}
	}
	runDrover(t, "", "validate", exampleModule, "--var", "environment").requireExitCode(t, 2)
	assert.Equal(t, "unreadable", decodeDiagnostics(t, runDrover(t, "", "validate", exampleModule, "--var-file", "missing.tfvars", "-o", "json").requireExitCode(t, 1))[0].Code)
	assert.Equal(t, "no-cluster", decodeDiagnostics(t, runDrover(t, "", "validate", exampleModule+"/production.tfvars", "-o", "json").requireExitCode(t, 1))[0].Code)
}

func TestValidate_DiagnosticsNameTheirCluster(t *testing.T) {
	const valid = "cloud_credential_id: cattle-global-data:cc\nkubernetes_version: '1.33'\nnode_groups: [{name: web}]\n"
	stream := writeTempFile(t, "clusters.yaml", "name: one\n"+valid+"---\nname: two\nregion: moon\n"+valid)
	args := []string{"validate", stream, exampleModule, "-", "--var", "environment=a b", "-o", "json"}
	assert.Equal(t, []diagnosticKey{{"two", "invalid", "region"}, {"rancher2_cluster.shop", "invalid", "name"}, {"three", "invalid", "ip_family"}},
		decodeDiagnostics(t, runDrover(t, "name: three\nip_family: ipx\n"+valid, args...).requireExitCode(t, 1)))
	assert.Equal(t, "The cluster is valid.\n", runDrover(t, "", "validate", stream, "--cluster", "one").requireExitCode(t, 0))
	runDrover(t, "", "validate", stream, "--cluster", "four").requireExitCode(t, 1)

	several := runDrover(t, "", "expand", stream, exampleModule)
	several.requireExitCode(t, 1)
	assert.Contains(t, several.stderr, "one, two, rancher2_cluster.shop", "(hint: select a cluster with --cluster)")
	runDrover(t, "", "expand", stream, exampleModule, "--cluster", "one").requireExitCode(t, 0)
}

func TestValidate_CallersOfOneModuleHaveDistinctLabels(t *testing.T) {
	child, err := filepath.Abs(exampleModule)
	assert.NoError(t, err)
	writeCaller := func(environment string) string {
		dir := t.TempDir()
		source, err := filepath.Rel(dir, child)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, "module \"eks\" {\nsource = %q\nenvironment = %q\n}", source, environment), 0o600)
		}
		assert.NoError(t, err)
		return dir
	}
	good, bad := writeCaller("dev"), writeCaller("a b")
	assert.Equal(t, []diagnosticKey{{"module.eks.rancher2_cluster.shop in " + bad, "invalid", "name"}}, decodeDiagnostics(t, runDrover(t, "", "validate", good, bad, "-o", "json").requireExitCode(t, 1)))
	actual := runDrover(t, "", "plan", good, bad)
	assert.Contains(t, actual.stderr, "rancher2_cluster.shop (shop-dev), ")
}

func TestValidate_AllowEmptyStillRejectsSyntaxErrors(t *testing.T) {
	vpc := writeTempFile(t, "vpc.tf", `resource "aws_vpc" "main" {}`)
	runDrover(t, "", "validate", vpc).requireExitCode(t, 1)
	assert.Equal(t, "There is no cluster to check.\n", runDrover(t, "", "validate", "--allow-empty", vpc).requireExitCode(t, 0))
	runDrover(t, "", "validate", "--allow-empty", writeTempFile(t, "vpc.tf", "resource {")).requireExitCode(t, 1)
}

func TestPlan_TerraformPlanOnStandardInput(t *testing.T) {
	readPlanFile := func(name string) string {
		text, err := os.ReadFile(fixtureDirectory + name + ".plan.json")
		assert.NoError(t, err)
		return string(text)
	}
	text := runDrover(t, readPlanFile("edit"), "plan", "-", "--cluster", "rancher2_cluster.emptied", "--allow", "endpoint-unreachable", "--detailed-exitcode").requireExitCode(t, 3)
	assert.Contains(t, text, "ROLL version")
	runDrover(t, readPlanFile("unchanged"), "plan", "-", "--cluster", "shifted", "--detailed-exitcode").requireExitCode(t, 0)
	for _, command := range []string{"validate", "plan"} {
		destroyed := runDrover(t, readPlanFile("destroy"), command, "-", "--cluster", "shifted")
		destroyed.requireExitCode(t, 1)
		assert.Contains(t, destroyed.stderr, "--allow cluster-destroy")
	}
	assert.Equal(t, 3, strings.Count(runDrover(t, readPlanFile("destroy"), "plan", "-", "--cluster", "shifted", "--allow", "cluster-destroy").requireExitCode(t, 0), "DELETE"))
	assert.Equal(t, "cluster-destroyed", decodeDiagnostics(t, runDrover(t, readPlanFile("destroy"), "expand", "-", "--cluster", "shifted", "--allow", "cluster-destroy", "-o", "json").requireExitCode(t, 1))[0].Code)
}

func TestPlan_ModuleAgainstState(t *testing.T) {
	args := []string{"plan", fixtureDirectory + "module", "--cluster", "ignoring", "--live", fixtureDirectory + "state.json", "-o", "json"}
	type changes struct{ Changes []struct{ Path string } }
	assert.Equal(t, 0, len(decodeJSON[changes](t, runDrover(t, "", args...).requireExitCode(t, 0)).Changes))
	assert.Equal(t, []struct{ Path string }{{"tags"}, {`node_groups["web"].max_size`}}, decodeJSON[changes](t, runDrover(t, "", append(args, "--var", "edited=true")...).requireExitCode(t, 0)).Changes)
}

func TestPlan_RedactsSensitiveLiveValues(t *testing.T) {
	state := writeTempFile(t, "state.json", `{"format_version":"1.0","values":{"root_module":{"resources":[{"address":"rancher2_cluster.a","mode":"managed","type":"rancher2_cluster",
		"values":{"name":"shop","eks_config_v2":[{"cloud_credential_id":"cattle-global-data:cc","public_access":true,"tags":{"k":"s3cret"},"node_groups":[{"name":"web"}]}]},
		"sensitive_values":{"eks_config_v2":[{"tags":{"k":true}}]}}]}}}`)
	text := runDrover(t, "{name: shop, cloud_credential_id: cattle-global-data:cc, tags: {}}", "plan", "-", "--live", state).requireExitCode(t, 0)
	assert.Contains(t, text, `update tags: "(sensitive)" -> "(sensitive)"`)
}

func TestFlatten_HCLRoundTrip(t *testing.T) {
	module, err := os.ReadFile(fixtureDirectory + "module/main.tf")
	assert.NoError(t, err)
	// EKS rejects the fixture's documentation addresses for a new cluster.
	path := writeTempFile(t, "main.tf", strings.ReplaceAll(string(module), "203.0.113.", "52.94.0."))
	object := runDrover(t, "", "expand", path, "--cluster", "full-in-eks").requireExitCode(t, 0)
	resource := runDrover(t, object, "flatten", "-", "-o", "hcl").requireExitCode(t, 0)
	assert.Equal(t, object, runDrover(t, resource, "expand", "-").requireExitCode(t, 0))

	rejected := runDrover(t, strings.Replace(object, "arm: null", "arm: true", 1), "flatten", "-", "-o", "hcl")
	if rejected.requireExitCode(t, 1) != "" || !strings.Contains(rejected.stderr, `node_groups["web"].arm`) {
		t.Errorf("stdout %s\nstderr %s", rejected.stdout, rejected.stderr)
	}
}

func TestValidate_PoolFile(t *testing.T) {
	const examplePool = "../../examples/pool.yaml"
	assert.Equal(t, "The pool is valid.\n", runDrover(t, "", "validate", examplePool).requireExitCode(t, 0))
	assert.Equal(t, "The cluster is valid.\nThe pool is valid.\n", runDrover(t, "", "validate", examplePool, exampleSpec).requireExitCode(t, 0))
	text, err := os.ReadFile(examplePool)
	assert.NoError(t, err)
	output := runDrover(t, string(text)+"colour: red\n", "validate", "-", "-o", "json").requireExitCode(t, 1)
	assert.Equal(t, []diagnosticKey{{"", "unknown-key", "colour"}}, decodeDiagnostics(t, output))
}
