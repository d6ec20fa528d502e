package apply

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestCreate_ActiveBeforeAnyGroupExists(t *testing.T) {
	options := fakerancher.Options{ObserveFirstActive: true, OperatorDelay: 300 * time.Millisecond, RefreshInterval: 20 * time.Second}
	env := startTest(t, administrator, options)
	env.converge(created, web, batch)
	assert.Equal(t, []string{"batch", "web"}, env.listGroups())
	assert.True(t, !apply.IsCreationPending(env.readCluster()), "the finished cluster is still marked")
}

func TestCreate_RetriesPOST(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fakerancher.Fault{
		"Throttled":    {Status: http.StatusTooManyRequests},
		"ResponseLost": {DropResponse: true, AfterHandling: true},
	} {
		t.Run(name, func(t *testing.T) {
			env := startTest(t, standardUserWithAWS, fakerancher.Options{Timing: fakerancher.Timing{RoleBindingDelay: time.Second}})
			fault.Method, fault.Times = http.MethodPost, 1
			env.server.Inject(fault)
			env.converge(created, web)
			assert.Equal(t, 1, len(env.server.Clusters()))
		})
	}
}

func TestCreate_ResumesOnlyOwnUnfinishedCluster(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{})
	request := env.buildRequest(created, web)
	approved := env.computePlan(request)
	ctx, cancel := context.WithCancel(t.Context())
	stop := env.server.BeforeWrite(func(fakerancher.Request) { cancel() })
	interrupted := env.engine.Apply(ctx, request, approved)
	stop()
	assert.True(t, errors.Is(interrupted.Cause, context.Canceled), "expected an interruption, got %v", interrupted.Diagnostics)

	assertNotAdopted := func(result apply.Result, description string) {
		t.Helper()
		exists, _ := errors.AsType[*apply.ExistsError](result.Cause)
		assert.Equal(t, &apply.ExistsError{ID: interrupted.Cluster.ID, Name: clusterName}, exists, description)
		assert.True(t, result.Cluster == nil, "%s: the result has a cluster", description)
	}
	assertNotAdopted(env.newEngine(user{token: fakerancher.OtherUserToken}).Apply(t.Context(), request, approved), "another user")
	assertNotAdopted(env.tryApply(created, batch), "another spec")

	edited := env.buildRequest(created+", public_access_sources: [52.94.0.0/24], private_access: true", web)
	edited.ID = interrupted.Cluster.ID
	assert.Equal(t, "error stale-plan private_access; error stale-plan public_access_sources", formatErrors(env.engine.Apply(t.Context(), edited, approved)))

	resumed := env.applyPlan(t.Context(), request, approved)
	assert.NoError(t, resumed.Diagnostics.Err())
	assert.Equal(t, interrupted.Cluster.ID, resumed.Cluster.ID)
	assert.Equal(t, []string{"web"}, env.listGroups())
	assertNotAdopted(env.engine.Apply(t.Context(), request, approved), "a finished cluster")
}

func TestCreate_FailedGroupIsAnError(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.account.FailGroupCreation("web", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
		result := env.tryApply(created, web)
		assert.Equal(t, "error not-landed web", formatErrors(result))
		assert.ErrorContains(t, result.Diagnostics.Err(), "Instances failed to join")
		assert.Equal(t, "error not-landed web", formatErrors(env.tryApply(created, web)), "the repeated apply")
		env.converge(created, batch)
	})
}

func TestCreate_IPv6OnOldRancherIsRejectedBeforePOST(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{Version: "v2.13.3"})
	assert.Equal(t, "error rancher-too-old ip_family", formatErrors(env.tryApply(created+", ip_family: ipv6", web)))
	assert.Equal(t, 0, len(env.server.Clusters()))
}

func TestCreate_UnreachableEndpointEndsWithRegistrationCommand(t *testing.T) {
	forEachUser(t, fakerancher.Options{Endpoint: fakerancher.EndpointUnreachable}, func(t *testing.T, env *testEnv) {
		result := env.tryApply(created, web)
		assert.Equal(t, "warning cluster-unreachable", fixture.FormatDiagnostics(result.Diagnostics))
		assert.Contains(t, result.Diagnostics[0].Message, "failed to communicate with cluster", "kubectl apply -f", "clusterId="+env.id)
		assert.NotContains(t, result.Diagnostics[0].Message, env.user.token)

		env.waitUntilIdle()
		assert.NoError(t, env.getCluster().Refresh(t.Context()))
		env.account.TakeCalls()
		assert.Equal(t, "", formatErrors(env.tryApply(created, web+", desired_size: 4")))
		assert.Equal(t, []string{"UpdateNodegroupConfig web"}, env.takeEKSWrites())
		assert.True(t, env.getCluster().Spec().NodeGroups[0].LaunchTemplate == nil, "the managed template was written into the spec")
	})
}

func TestCreate_WaitsForDeletionOfSameName(t *testing.T) {
	forEachUser(t, fakerancher.Options{Timing: fakerancher.Timing{FinalizerDelay: time.Second}}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		before, _ := env.account.GetCluster(region, clusterName)
		// This outlasts the time for which any other failure is tolerated.
		env.account.SetDeletionLatency(7 * time.Second)
		assert.NoError(t, env.engine.Delete(t.Context(), apply.DeleteRequest{ID: env.id, Groups: []string{"web"}}).Diagnostics.Err())
		env.id = ""
		env.converge(created, batch)
		after, _ := env.account.GetCluster(region, clusterName)
		assert.True(t, before.Endpoint != after.Endpoint, "the old cluster still exists")
		assert.Equal(t, []string{"batch"}, env.listGroups())
	})
}

func TestImport_CreationPlanDoesNotApproveUpgrade(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{})
	env.createInEKS("web")
	assert.Equal(t, "error stale-plan kubernetes_version", formatErrors(env.tryApply(imported+", kubernetes_version: '1.34'")))
	assert.Equal(t, nil, env.takeEKSWrites())
	env.converge(imported + ", kubernetes_version: '1.34'")
	assert.Equal(t, []string{"UpdateClusterVersion"}, env.takeEKSWrites())
}

func TestDelete_GroupMissingFromSpec(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		assert.NoError(t, env.getCluster().Edit(func(spec *fakerancher.Spec) { spec.NodeGroups = nil }))
		env.waitUntilIdle()
		env.createGroupInEKS("manual")

		result := env.engine.Delete(t.Context(), apply.DeleteRequest{ID: env.id, Groups: []string{"web"}})
		assert.Equal(t, "error stale-plan manual", formatErrors(result))
		assert.Equal(t, nil, env.takeEKSWrites())

		result = env.engine.Delete(t.Context(), apply.DeleteRequest{ID: env.id, Groups: []string{"manual", "web"}})
		assert.NoError(t, result.Diagnostics.Err())
		stack.WaitUntil(t, func() error {
			if _, exists := env.account.GetCluster(region, clusterName); exists {
				return errors.New("the cluster is still in EKS")
			}
			return nil
		})
	})
}

func TestDelete_ForbiddenWithoutOwnDeletionIsAnError(t *testing.T) {
	env := startTest(t, administrator, fakerancher.Options{})
	env.setUp(created, web)
	result := env.newEngine(standardUser).Delete(t.Context(), apply.DeleteRequest{ID: env.id, AnyGroup: true})
	assert.ErrorContains(t, result.Diagnostics.Err(), "403")
	assert.Equal(t, 1, len(env.server.Clusters()))
}
