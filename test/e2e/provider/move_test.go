package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/assert"
)

const rancher2State = `{"version": 4, "serial": 1, "lineage": "test", "resources": [{
	"mode": "managed", "type": "rancher2_cluster", "name": "shop", "provider": "provider[\"%s/rancher/rancher2\"]",
	"instances": [{"schema_version": 2, "attributes": {"id": "c-00001", "name": "shop", "eks_config_v2": [{"name": "shop"}]}}]
}]}`

// addRancher2Stub installs this provider as rancher2 too: each provider in a state must start.
func (w *workspace) addRancher2Stub() {
	dir := w.t.TempDir()
	assert.NoError(w.t, os.Symlink(filepath.Join(findProviderDir(w.t), "terraform-provider-drover"), filepath.Join(dir, "terraform-provider-rancher2")))
	w.writeFile("tofurc", fmt.Sprintf("provider_installation {\n dev_overrides {\n %q = %q\n %q = %q\n }\n}\n", "drover/drover", findProviderDir(w.t), "rancher/rancher2", dir))
}

func TestMove_FromRancher2WritesNothing(t *testing.T) {
	env := newTestEnv(t)
	env.configureCreated(web).apply().assertSuccess()
	env.refreshRancher()
	env.takeWrites()

	moved := env.newEmptyWorkspace().configureCreated(web)
	moved.addRancher2Stub()
	host := "registry.opentofu.org"
	if *cli == "terraform" {
		host = "registry.terraform.io"
	}
	moved.writeFile("terraform.tfstate", fmt.Sprintf(rancher2State, host))
	moved.writeFile("moved.tf", "moved {\n from = rancher2_cluster.shop\n to = drover_eks_cluster.shop\n}")
	moved.applyAndVerify()
	moved.assertState("shop.id", `"c-00001"`, "shop.node_groups.web.min_size", "2")
	assert.Equal(t, nil, env.takeWrites())
}
