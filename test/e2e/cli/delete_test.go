package cli_test

import (
	"errors"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestDelete_NamesGroupsAndDestroysCluster(t *testing.T) {
	env := newTestEnvWithCluster(t, "[{name: web, desired_size: 3}, {name: batch, desired_size: 1}]")
	assert.Contains(t, env.run(0, "delete", "shop", "--yes").stdout, "control plane", `DELETE node group "web" (3 nodes)`, `DELETE node group "batch" (1 node)`)
	stack.WaitUntil(t, func() error {
		if _, exists := env.Account.GetCluster(sandbox.Region, "shop"); exists {
			return errors.New("EKS still has the cluster")
		}
		return nil
	})
	assert.Contains(t, env.run(1, "delete", "shop", "--yes").stderr, "no-cluster")
}

func TestDelete_ImportedClusterStaysInEKS(t *testing.T) {
	env := newTestEnv(t)
	env.run(0, "apply", env.writeFile(importHeader), "--yes")
	output := env.run(0, "delete", sandbox.ImportableCluster, "--yes")
	assert.Contains(t, output.stdout, "EKS keeps it")
	assert.NotContains(t, output.stdout, "DELETE")
	assert.NoError(t, env.Rancher.WaitUntilIdle(t.Context()))
	assert.Equal(t, 0, len(env.Rancher.Clusters()))
	assert.Equal(t, 0, len(env.Account.TakeCalls()))
}

func TestDelete_StandardUserSeesGroupCreatedInEKS(t *testing.T) {
	env := newTestEnv(t)
	env.variables = append(env.variables, "RANCHER_TOKEN_KEY="+fakerancher.StandardUserToken)
	spec := env.writeSpec("[{name: web}]")
	env.run(0, "apply", spec, "--yes")
	assert.NoError(t, env.Account.CreateGroup(sandbox.Region, "shop", fakeaws.Group{Name: "added"}))
	assert.Contains(t, env.run(0, "plan", spec, "--aws").stdout, `node group "added"`)
	assert.Contains(t, env.run(0, "delete", "shop", "--yes").stdout, `DELETE node group "added"`)
}
