package templates_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func (env testEnv) expand(spec, flags string) *fakerancher.Spec {
	env.Helper()
	return decodeJSON[struct{ Spec *fakerancher.Spec }](env.T, env.run(0, spec, "expand - --aws -o json "+flags).stdout).Spec
}

// converge runs the operator and Rancher's write-back, and returns the group from EKS.
func (env testEnv) converge(cluster *fakerancher.Cluster) *ekstypes.Nodegroup {
	env.Helper()
	assert.NoError(env.T, cluster.Converge(env.Context()))
	assert.NoError(env.T, cluster.Refresh(env.Context()))
	assert.NoError(env.T, cluster.Converge(env.Context()))
	response, err := eks.NewFromConfig(env.account.Config(region)).DescribeNodegroup(env.Context(), &eks.DescribeNodegroupInput{ClusterName: new("shop"), NodegroupName: new("web")})
	assert.NoError(env.T, err)
	return response.Nodegroup
}

func TestCreatedVersion_ChangesOnlyWithData(t *testing.T) {
	t.Parallel()
	env, spec := testEnv{T: t, account: stack.NewMotoAccount(t)}, readExample(t)
	_, err := iam.NewFromConfig(env.account.Config(region)).CreateRole(t.Context(), &iam.CreateRoleInput{RoleName: new("eks"), AssumeRolePolicyDocument: new("{}")})
	assert.NoError(t, err)

	assert.Contains(t, env.run(0, spec, "template diff -").stdout, "needs a new template, shop-web")
	assert.Contains(t, env.run(1, spec, "expand - --aws").stderr, "[unknown-value]")
	assert.Equal(t, outcome{"created-template", 1}, env.apply(spec))
	cluster, err := fakerancher.NewCluster(env.account, "c-shop", env.expand(spec, ""))
	assert.NoError(t, err)
	group := env.converge(cluster)
	assert.Equal(t, "1", *group.LaunchTemplate.Version)
	if group.AmiType == ekstypes.AMITypesCustom {
		t.Error("the group has a custom image, and its template names none")
	}

	// Another client adds a version, and makes it the default.
	env.runTemplate(0, "InstanceType: m7i.large", "create-version shop-web --source-version latest --data - --set-default")
	env.account.TakeCalls()
	live := " --live " + writeTempJSON(t, cluster)
	assert.Equal(t, outcome{"unchanged", 1}, env.apply(spec))
	env.run(0, spec, "plan - --aws --detailed-exitcode"+live)
	assert.NoError(t, cluster.Put(env.expand(spec, live)))
	assert.Equal(t, "1", *env.converge(cluster).LaunchTemplate.Version)
	assert.Equal(t, 0, len(env.account.TakeCalls()))

	bigger := readExample(t, "VolumeSize: 40", "VolumeSize: 80")
	assert.Contains(t, env.run(3, bigger, "plan - --aws --detailed-exitcode"+live).stdout, "ROLL launch_template.version: 1 -> (not known yet)")
	assert.Equal(t, outcome{"created-version", 3}, env.apply(bigger))
	assert.NoError(t, cluster.Put(env.expand(bigger, live)))
	assert.Equal(t, "3", *env.converge(cluster).LaunchTemplate.Version)

	// Reverting needs no new version.
	assert.Equal(t, outcome{"unchanged", 1}, env.apply(spec))
	assert.NoError(t, cluster.Put(env.expand(spec, " --live "+writeTempJSON(t, cluster))))
	assert.Equal(t, "1", *env.converge(cluster).LaunchTemplate.Version)

	pruned := env.runTemplate(0, "", "prune shop-web --keep 1 --yes")
	assert.Contains(t, pruned.stdout, "keep version 1: used by node group shop/web\n  keep version 2: the default\n  nothing to delete")
}
