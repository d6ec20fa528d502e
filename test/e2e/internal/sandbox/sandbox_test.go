package sandbox_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher/client"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

func TestVariables_ConfigureTheClientOverAnExistingEnvironment(t *testing.T) {
	t.Setenv("RANCHER_INSECURE", "true")
	running := sandbox.StartForTest(t, fakerancher.Options{})
	for _, variable := range running.Variables() {
		// The operator runs in this process, and rejects AWS_ENDPOINT_URL.
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "RANCHER_") {
			t.Setenv(name, value)
		}
	}
	config, err := client.ConfigFromEnv()
	assert.NoError(t, err)
	assert.Equal(t, false, config.Insecure)
	rancher, err := client.New(config)
	assert.NoError(t, err)

	added, err := running.Rancher.Add(&fakerancher.Spec{
		DisplayName: sandbox.ImportableCluster, Region: sandbox.Region, Imported: true, AmazonCredentialSecret: fakerancher.CredentialID,
	})
	assert.NoError(t, err)
	assert.NoError(t, running.Rancher.WaitUntilIdle(t.Context()))
	assert.NoError(t, added.CheckApplied())
	cluster, err := rancher.Get(t.Context(), added.ID)
	assert.NoError(t, err)
	assert.Equal(t, sandbox.ImportableCluster, cluster.Name)
	assert.Equal(t, 2, len(added.UpstreamSpec().NodeGroups))
}
