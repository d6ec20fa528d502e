package provider_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

func TestConfigure_VerifiesTLSAndNeverLogsToken(t *testing.T) {
	env := newTestEnvWith(t, fakerancher.Options{TLS: true})
	log := filepath.Join(env.dir, "log")
	env.environ = append(env.environ, "TF_LOG=trace", "TF_LOG_PATH="+log, "RANCHER_TOKEN_KEY=", "RANCHER_URL=")
	configure := func(more string) {
		env.writeFile("provider.tf", fmt.Sprintf("provider \"drover\" {\napi_url = %q\ntoken_key = %q\n%s\n}", env.rancher.URL+"/v3", fakerancher.Token, more))
	}
	configure("")
	env.configureCreated(web).apply().assertError("certificate", "ca_certs")
	assert.Equal(t, 0, len(env.rancher.TakeRequests()), "requests that arrived")
	configure(fmt.Sprintf("ca_certs = %q", env.rancher.CertificatePEM()))
	env.apply().assertSuccess()
	configure("insecure = true")
	env.assertEmptyPlan()

	for _, file := range []string{log, filepath.Join(env.dir, "terraform.tfstate")} {
		text, err := os.ReadFile(file)
		assert.NoError(t, err)
		if !strings.Contains(string(text), "drover_eks_cluster") || strings.Contains(string(text), fakerancher.Token) {
			t.Errorf("%s is empty, or contains the token", file)
		}
	}
}

func TestConfigure_URLUnknownAtPlanTime(t *testing.T) {
	env := newTestEnv(t)
	env.writeFile("provider.tf", fmt.Sprintf(`resource "terraform_data" "rancher" { input = %q }
		provider "drover" { api_url = terraform_data.rancher.output }`, env.rancher.URL))
	env.configureCreated(web).applyAndVerify()
}

func TestExamples_Plan(t *testing.T) {
	env := newTestEnv(t)
	examples := filepath.Join(stack.FindRoot(t), "provider", "examples")
	for name, example := range map[string]string{"versions.tf": "provider/provider.tf", "main.tf": "resources/drover_eks_cluster/resource.tf"} {
		text, err := os.ReadFile(filepath.Join(examples, example))
		assert.NoError(t, err)
		env.writeFile(name, strings.ReplaceAll(string(text), "https://rancher.example.com", env.rancher.URL))
	}
	env.plan().assertActions("create", "create")
	text, err := os.ReadFile(filepath.Join(examples, "data-sources/drover_eks_cluster/data-source.tf"))
	assert.NoError(t, err)
	env.createClusterInEKS("a")
	_, err = env.rancher.Add(&fakerancher.Spec{DisplayName: "shop", Region: "us-west-2", Imported: true, AmazonCredentialSecret: "cattle-global-data:cc-abcde"})
	assert.NoError(t, err)
	waitUntilApplied(t, env.rancher)
	env.writeFile("main.tf", string(text))
	env.plan().assertSuccess()
}

func TestInstallScript_InstallsUsableProvider(t *testing.T) {
	env := newTestEnv(t)
	mirror := t.TempDir()
	install := exec.Command(filepath.Join(stack.FindRoot(t), "hack", "install-provider.sh"))
	install.Env = append(os.Environ(), "PLUGIN_DIR="+mirror)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	env.writeFile("tofurc", fmt.Sprintf("provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", mirror))
	env.configureCreated(web).run("init").assertSuccess()
	env.plan().assertActions("create")
}
