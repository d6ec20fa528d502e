package apply

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

const tagged = created + ", tags: {team: a}"

func TestUpdate_RenameDeletesAfterNewGroupIsActive(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		env.account.SetLatency(300 * time.Millisecond)
		env.server.Intercept(func(request fakerancher.Request) *fakerancher.Fault {
			if status := env.getGroup("batch").Status; isSpecWrite(request) && status != "" {
				assert.Equal(t, "ACTIVE", status, "the new group's status at the second write")
			}
			return nil
		})
		env.converge(created, batch)
		assert.Equal(t, []string{"CreateNodegroup batch", "DeleteNodegroup web"}, env.takeEKSWrites())
		var steps []string
		for _, event := range env.takeEvents() {
			if event.Kind != apply.Waiting {
				steps = append(steps, fmt.Sprintf("%s %d/%d", event.Kind, event.Step, event.StepCount))
			}
		}
		assert.Equal(t, []string{"step-started 1/2", "step-finished 1/2", "step-started 2/2", "step-finished 2/2"}, steps)
	})
}

func TestUpdate_FailedReplacementKeepsOldGroup(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		env.account.FailGroupCreation("batch", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
		assert.Equal(t, "error not-landed batch", formatErrors(env.tryApply(created, batch)))
		assert.Equal(t, "error not-landed web", formatErrors(env.tryApply(created, batch)), "the repeated apply")
		env.converge(created, web)
		assert.Equal(t, []string{"CreateNodegroup batch", "DeleteNodegroup batch"}, env.takeEKSWrites())
	})
}

func TestUpdate_GroupAddedBeforeRetryIsKept(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		env.interceptFirstSpecWrite(func() *fakerancher.Fault {
			assert.NoError(t, env.addGroupInUI("other"))
			return &fakerancher.Fault{Status: http.StatusTooManyRequests}
		})
		assert.Equal(t, "error stale-plan other", formatErrors(env.tryApply(tagged, web)))
		assert.Equal(t, []string{"CreateNodegroup other"}, env.takeEKSWrites())
	})
}

func TestUpdate_GroupAddedBetweenReadAndConditionalWriteIsKept(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{})
	env.setUp(created, web)
	env.interceptFirstSpecWrite(func() *fakerancher.Fault {
		assert.NoError(t, env.addGroupInUI("other"))
		return nil
	})
	assert.Equal(t, "error stale-plan other", formatErrors(env.tryApply(created, web+", max_size: 7")))
	assert.Equal(t, []string{"CreateNodegroup other"}, env.takeEKSWrites())
}

func TestUpdate_GroupCreatedInEKSIsStalePlan(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		request := env.buildRequest(tagged, web)
		approved := env.computePlan(request)
		env.createGroupInEKS("manual")
		assert.Equal(t, "error stale-plan manual", formatErrors(env.applyPlan(t.Context(), request, approved)))
		assert.Equal(t, 0, len(env.takeSpecWrites()))

		env.converge(tagged)
		assert.Equal(t, []string{"TagResource"}, env.takeEKSWrites(), "with node_groups unset")
	})
}

func TestUpdate_FailedRefreshIsNotCounted(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		request := env.buildRequest(tagged, web)
		approved := env.computePlan(request)
		env.getCluster().FailRefreshes()
		env.createGroupInEKS("manual")
		expected := map[bool]string{false: "error refresh-failed", true: "error stale-plan manual"}[env.user.hasAWS]
		assert.Equal(t, expected, formatErrors(env.applyPlan(t.Context(), request, approved)))
		assert.Equal(t, nil, env.takeEKSWrites())
	})
}

func TestUpdate_UnrelatedUnhealthyGroupIsNoError(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web, batch)
		assert.NoError(t, env.account.SetGroupHealth(region, clusterName, "batch", fakeaws.Issue{Code: "AsgInstanceLaunchFailures", Message: "no capacity"}))
		assert.NoError(t, env.getCluster().Refresh(t.Context()))
		env.converge(created, web+", max_size: 7", batch)
		assert.Equal(t, []string{"UpdateNodegroupConfig web"}, env.takeEKSWrites())
	})
}

func TestUpdate_FailedRollReportsEKSError(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(created, web)
	env.account.SetLatency(500 * time.Millisecond)
	env.account.FailGroupUpdates("web", fakeaws.Issue{Code: "PodEvictionFailure", Message: "Reached max retries while trying to evict pods"})
	result := env.tryApply(created, web+", instance_type: m6i.large")
	assert.Equal(t, "error eks-update-failed web", formatErrors(result))
	assert.ErrorContains(t, result.Diagnostics.Err(), "PodEvictionFailure", "evict pods")
}

func TestUpdate_RollReplacesNodesOnce(t *testing.T) {
	t.Parallel()
	for _, reportsOldVersion := range []bool{false, true} {
		t.Run(fmt.Sprint("ReportsOldVersion=", reportsOldVersion), func(t *testing.T) {
			env := startTest(t, administrator, fakerancher.Options{RefreshInterval: time.Second})
			env.setUp(created, batch, web)
			env.account.SetRollBehavior(fakeaws.RollBehavior{ReportsOldVersion: reportsOldVersion})
			env.account.SetLatency(2500 * time.Millisecond)
			env.converge(created, batch+", instance_type: m6i.large", web)
			assert.Equal(t, []string{"UpdateNodegroupVersion batch"}, env.takeEKSWrites())
		})
	}
}

func TestUpdate_RejectedEditIsReportedAndUndone(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{})
	env.setUp(created, web)
	env.account.Fail("UpdateNodegroupConfig", fakeaws.APIError{Status: http.StatusBadRequest, Code: "InvalidParameterException", Message: "quota exceeded"})
	assert.ErrorContains(t, env.tryApply(created, web+", max_size: 400").Diagnostics.Err(), "quota exceeded")
	env.converge(created, web)
	assert.Equal(t, "", env.getCluster().FailureMessage())
}

func TestUpdate_DesiredSizeOfAutoscalerIsKept(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		assert.NoError(t, env.account.SetDesiredSize(region, clusterName, "web", 8))
		env.converge(tagged, web)
		assert.Equal(t, 8, env.getGroup("web").DesiredSize)
	})
}

func TestUpdate_MetadataWaitsForNothing(t *testing.T) {
	env := startTest(t, standardUserWithAWS, fakerancher.Options{})
	env.setUp(created, web)
	env.server.StopOperator()
	request := env.buildRequest(created, web)
	request.Description = new("the shop\n")
	assert.NoError(t, env.applyPlan(t.Context(), request, env.computePlan(request)).Diagnostics.Err())
	assert.Equal(t, "the shop", env.readCluster().Description)
	assert.Equal(t, 0, len(env.takeEvents())+len(env.takeSpecWrites()))
}

func TestUpdate_ImportedNodeGroupsAreNullAfterwards(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUpImport("web", "unlisted")
		env.converge(imported+", tags: {team: a}", "name: web")
		assert.NotContains(t, string(env.takeSpecWrites()[0].Body), "nodeGroups")

		env.converge(imported, "name: web, desired_size: 5")
		assert.True(t, env.getCluster().Spec().NodeGroups == nil, "nodeGroups is not null after the apply")
		assert.Equal(t, []string{"TagResource", "UpdateNodegroupConfig web"}, env.takeEKSWrites())
	})
}

func TestUpdate_EBSAddonWithDifferentNamesOnOldRancher(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{Version: "v2.14.1"})
	request := env.buildRequest(created+", ebs_csi_driver: true", web)
	request.Name = new("shop-eu")
	result := env.applyPlan(t.Context(), request, env.computePlan(request))
	assert.NoError(t, result.Diagnostics.Err())
	assert.True(t, result.Cluster.EKSStatus.UpstreamSpec.EBSCSIDriver == nil, "the unreadable add-on is reported as absent")
}

func TestReadCluster_MatchesRancherRefresh(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(tagged+", logging_types: [audit], private_access: true, public_access_sources: [52.94.0.0/24]",
		web+", labels: {a: b}, tags: {c: d}, resource_tags: {e: f}, ec2_ssh_key: key, disk_size: 40, user_data: "+fixture.UserData,
		batch+", request_spot_instances: true, spot_instance_types: [m6i.large, m5.large]",
		"name: arm, arm: true, "+nodeRole,
		"name: gpu, gpu: true, instance_type: g5.xlarge, "+nodeRole,
		"name: custom, image_id: ami-0123456789abcdef0, launch_template: {name: custom, data: {InstanceType: m6i.large}}, "+nodeRole)
	env.createGroupInEKS("manual")
	assert.NoError(t, env.getCluster().Refresh(t.Context()))

	state, err := env.engine.AWS.ReadCluster(t.Context(), env.readCluster())
	assert.NoError(t, err)
	assert.Equal(t, env.getCluster().UpstreamSpec(), state.Spec)

	otherAccount := stack.NewAccount(t)
	assert.NoError(t, otherAccount.CreateCluster(region, clusterName, "1.33"))
	_, err = awsaccess.NewFromConfig(otherAccount.Config(region)).ReadCluster(t.Context(), env.readCluster())
	assert.ErrorContains(t, err, "another cluster")
}
