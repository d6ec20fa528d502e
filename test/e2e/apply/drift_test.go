package apply

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func formatCustomGroup(instanceType string) string {
	return "name: web, " + nodeRole + ", launch_template: {name: custom, data: {InstanceType: " + instanceType + "}}"
}

func TestDrift_UnreachableClusterIsNotRolledBack(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{Endpoint: fakerancher.EndpointUnreachable})
	env.setUp(created, formatCustomGroup("m6i.large"))
	_, diags := env.engine.AWS.EnsureTemplates(t.Context(), env.buildRequest(created, formatCustomGroup("m6i.xlarge")).Request)
	assert.NoError(t, diags.Err())
	_, err := eks.NewFromConfig(env.account.Config(region)).UpdateNodegroupVersion(t.Context(), &eks.UpdateNodegroupVersionInput{
		ClusterName: new(clusterName), NodegroupName: new("web"),
		LaunchTemplate: &ekstypes.LaunchTemplateSpecification{Id: new(env.getGroup("web").TemplateID), Version: new("2")},
	})
	assert.NoError(t, err)
	env.takeEKSWrites()

	env.engine = env.newEngine(administrator)
	assert.Equal(t, "error stale-plan web.launch_template.version", formatErrors(env.tryApply(tagged, "name: web")), "without AWS access")
	env.engine = env.newEngine(administratorWithAWS)
	env.converge(tagged, "name: web")
	assert.Equal(t, []string{"TagResource"}, env.takeEKSWrites())
}

func TestDrift_EndpointOfImportedClusterIsNotReverted(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUpImport("web")
		// Rancher's timestamps have a resolution of one second. If the update has that of the last
		// refresh, drift cannot be told from unfinished work until the next refresh.
		time.Sleep(time.Second)
		env.setUp(imported + ", private_access: true, public_access_sources: [52.94.0.0/24]")
		resume := env.getCluster().PauseRefreshes()
		_, err := eks.NewFromConfig(env.account.Config(region)).UpdateClusterConfig(t.Context(), &eks.UpdateClusterConfigInput{
			Name: new(clusterName), ResourcesVpcConfig: &ekstypes.VpcConfigRequest{PublicAccessCidrs: []string{"52.94.9.0/24"}},
		})
		assert.NoError(t, err)
		env.takeEKSWrites()
		time.AfterFunc(time.Second, resume)
		env.converge(imported + ", tags: {team: a}")
		assert.Equal(t, []string{"TagResource"}, env.takeEKSWrites())
	})
}

func TestUpdate_CredentialOfAnotherAccountDeletesNothing(t *testing.T) {
	const otherCredential = "cattle-global-data:cc-other"
	other := stack.NewAccount(t)
	env := startTest(t, administratorWithAWS, fakerancher.Options{Credentials: map[string]*fakeaws.Account{otherCredential: other}})
	env.setUpImport("web")
	assert.NoError(t, other.CreateCluster(region, clusterName, "1.33"))
	assert.NoError(t, other.CreateGroup(region, clusterName, newEKSGroup("web")))
	assert.NoError(t, other.CreateGroup(region, clusterName, newEKSGroup("database")))

	assert.Equal(t, "", formatErrors(env.tryApply("imported: true, cloud_credential_id: '"+otherCredential+"'", "name: web, max_size: 7")))
	env.account = other
	assert.Equal(t, []string{"UpdateNodegroupConfig web"}, env.takeEKSWrites())
}

func TestUpdate_OtherTemplateDataIsNotApproved(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(created, formatCustomGroup("m6i.large"))
	request := env.buildRequest(created, formatCustomGroup("m6i.xlarge"))
	approved := env.computePlan(request)
	result := env.applyPlan(t.Context(), env.buildRequest(created, formatCustomGroup("t3.micro")), approved)
	assert.Equal(t, "error stale-plan web.launch_template.version", formatErrors(result))
	assert.Equal(t, 0, len(env.account.Calls()))

	assert.Equal(t, "", formatErrors(env.applyPlan(t.Context(), request, approved)))
	assert.Equal(t, []string{"UpdateNodegroupVersion web"}, env.takeEKSWrites())
}
