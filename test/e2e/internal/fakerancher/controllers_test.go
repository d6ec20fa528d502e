package fakerancher_test

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

func isApplied(r response) bool { return reflect.DeepEqual(r.EKSConfig, r.AppliedSpec.EKSConfig) }

func TestCreate_ConditionSequence(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{})
	release := env.account.Hold()
	env.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", createBody)
	creating := env.waitForCondition("Provisioned", "Unknown")
	assert.Equal(t, "Waiting for API to be available", creating.getCondition("Waiting").Message)
	assert.Equal(t, "yes", creating.Transitioning)

	release()
	env.waitUntilIdle()
	active := env.get(clusterPath)
	assert.Equal(t, "active", active.State)
	assert.Equal(t, active.EKSConfig, active.AppliedSpec.EKSConfig)
	assert.Equal(t, []string{"CreateCluster", "CreateNodegroup web"}, env.takeEKSOperations())
	assert.Contains(t, active.APIEndpoint, "https://", fakeaws.Region)
	assert.True(t, active.CACert != "" && active.EKSStatus.ManagedLaunchTemplateID != "", "expected caCert and managedLaunchTemplateID: %s", active.body)
}

func TestCreate_UpstreamSpecIsSetBeforeGroupsAreCreated(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{Timing: fakerancher.Timing{HandlerRequeue: time.Second}})
	env.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "InvalidRequestException", Message: "injected"})
	env.createCluster(createBody)
	failing := env.get(clusterPath)
	assert.True(t, failing.EKSStatus.UpstreamSpec != nil && failing.Annotations[fakerancher.RefreshAnnotation] != "", "expected a first refresh: %s", failing.body)
}

func TestCreate_ObserveFirstActiveAppliesBeforeGroupsExist(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{ObserveFirstActive: true})
	stop := env.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "InvalidRequestException", Message: "injected"})
	env.createCluster(createBody)
	failing := env.get(clusterPath)
	assert.True(t, isApplied(failing), "expected an early appliedSpec: %s", failing.body)
	assert.Contains(t, failing.getCondition("Updated").Message, "injected")
	stop()
	env.waitUntilIdle()
	assert.Equal(t, "active", env.get(clusterPath).State)
}

func TestUpdate_ConditionSequence(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	release := env.account.Hold()
	written := env.putConfig(`{"kubernetesVersion": "1.34"}`)
	assert.Equal(t, "True", written.getCondition("Updated").Status, "in the response to the PUT")
	updating := env.waitForCondition("Updated", "Unknown")
	assert.Equal(t, "1.33", *updating.AppliedSpec.EKSConfig.KubernetesVersion)

	release()
	done := env.waitForCondition("Updated", "True")
	assert.Equal(t, "1.34", *done.AppliedSpec.EKSConfig.KubernetesVersion)
	assert.Equal(t, "1.33", *done.EKSStatus.UpstreamSpec.KubernetesVersion, "upstreamSpec before the next refresh")
	updateTime, err := time.Parse(time.RFC3339, done.getCondition("Updated").LastUpdateTime)
	assert.NoError(t, err)
	assert.Equal(t, 0, updateTime.Nanosecond())
}

func TestUpdate_StoppedOperatorIsAppliedAndThenReverted(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	resume := env.server.StopOperator()
	env.putConfig(`{"tags": {"a": "2"}}`)
	assert.Equal(t, "True", env.waitForCluster(isApplied).getCondition("Updated").Status)
	env.refresh()
	assert.Equal(t, map[string]string{"a": "1"}, env.get(clusterPath).EKSConfig.Tags)
	resume()
	env.waitUntilIdle()
	assert.Equal(t, nil, env.takeEKSOperations())
}

func TestUpdate_DelayedOperatorRunsAfterTheDelay(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{OperatorDelay: 500 * time.Millisecond})
	start := time.Now()
	env.putConfig(`{"tags": {"a": "2"}}`)
	env.waitUntilIdle()
	assert.True(t, time.Since(start) >= 500*time.Millisecond, "the operator ran before its delay")
	assert.Equal(t, []string{"TagResource"}, env.takeEKSOperations())
}

func TestUpdate_SyncErrorHidesTheResultUntilTheNextRefresh(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	assert.NoError(t, env.account.SetGroupHealth(fakeaws.Region, "shop", "web", fakeaws.Issue{Code: "InstanceLimitExceeded", Message: "limit"}))
	env.refresh()
	assert.NoError(t, env.account.SetGroupHealth(fakeaws.Region, "shop", "web"))
	env.putConfig(`{"loggingTypes": null}`)
	env.waitUntilIdle()
	expected := "[Syncing error] error for cluster [c-00001]: health error for node group [web] in cluster [c-00001]: limit"
	assert.Equal(t, expected, env.server.Cluster("shop").FailureMessage())
	env.refresh()
	assert.NoError(t, env.server.Cluster("shop").CheckApplied())
}

func TestUpdate_FailureIsReportedAndCleared(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	stop := env.account.Fail("UpdateClusterVersion", fakeaws.APIError{Code: "InvalidRequestException", Message: "injected"})
	env.putConfig(`{"kubernetesVersion": "1.34"}`)
	env.waitUntilIdle()
	assert.Contains(t, env.server.Cluster("shop").FailureMessage(), "injected")
	env.refresh()
	stop()
	env.waitUntilIdle()
	done := env.get(clusterPath)
	assert.Equal(t, "active", done.State)
	assert.Equal(t, "1.34", *done.EKSConfig.KubernetesVersion, "a spec that was not applied at the refresh")
}

func TestRefresh_ForcedByRemovingTheAnnotation(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	assert.NoError(t, env.account.SetDesiredSize(fakeaws.Region, "shop", "web", 8))
	env.waitUntilIdle()
	assert.Equal(t, 2, *env.get(clusterPath).EKSConfig.NodeGroups[0].DesiredSize, "before the refresh")

	env.expectStatus(http.StatusOK, http.MethodPatch, kubernetesPath, forceRefreshPatch)
	refreshed := env.waitForCluster(func(r response) bool { return r.Annotations[fakerancher.RefreshAnnotation] != "" })
	assert.Equal(t, 8, *refreshed.EKSConfig.NodeGroups[0].DesiredSize)
	assert.Equal(t, []string{"0.0.0.0/0"}, refreshed.EKSConfig.PublicAccessSources)
	assert.Equal(t, nil, refreshed.EKSConfig.KmsKey, "a null key")
}

func TestRefresh_Periodic(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{RefreshInterval: time.Second})
	env.putConfig(`{"nodeGroups": null}`)
	env.waitUntilIdle()
	assert.NoError(t, env.account.CreateGroup(fakeaws.Region, "shop", fakeaws.Group{Name: "external"}))
	refreshed := env.waitForCluster(func(r response) bool { return len(r.EKSStatus.UpstreamSpec.NodeGroups) == 2 })
	assert.Equal(t, nil, refreshed.EKSConfig.NodeGroups)
}

func TestRefresh_WhileUpdatingLeavesTheSpec(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	defer env.account.Hold()()
	env.putConfig(`{"kubernetesVersion": "1.34", "tags": {"a": "2"}}`)
	env.waitForCondition("Updated", "Unknown")
	env.expectStatus(http.StatusOK, http.MethodPatch, kubernetesPath, forceRefreshPatch)
	refreshed := env.waitForCluster(func(r response) bool { return r.Annotations[fakerancher.RefreshAnnotation] != "" })
	assert.Equal(t, []string{"2", "1"}, []string{refreshed.EKSConfig.Tags["a"], refreshed.EKSStatus.UpstreamSpec.Tags["a"]})
}

func TestRefresh_FailedReadAdvancesTheAnnotation(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	stop := env.server.Cluster("shop").FailRefreshes()
	assert.NoError(t, env.account.CreateGroup(fakeaws.Region, "shop", fakeaws.Group{Name: "external"}))
	env.expectStatus(http.StatusOK, http.MethodPatch, kubernetesPath, forceRefreshPatch)
	failed := env.waitForCluster(func(r response) bool { return r.Annotations[fakerancher.RefreshAnnotation] != "" })
	assert.Contains(t, failed.getCondition("Updated").Message, "[Syncing error: syncing failed] ")
	assert.Equal(t, 1, len(failed.EKSStatus.UpstreamSpec.NodeGroups))

	stop()
	env.waitUntilIdle()
	assert.Equal(t, "False", env.get(clusterPath).getCondition("Updated").Status, "the handler must not clear a sync error")
	env.refresh()
	assert.Equal(t, "True", env.get(clusterPath).getCondition("Updated").Status)
	assert.Equal(t, nil, env.takeEKSOperations())
}

func TestRefresh_PausedUntilResumed(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	resume := env.server.Cluster("shop").PauseRefreshes()
	env.expectStatus(http.StatusOK, http.MethodPatch, kubernetesPath, forceRefreshPatch)
	env.waitUntilIdle()
	assert.Equal(t, "", env.get(clusterPath).Annotations[fakerancher.RefreshAnnotation])
	resume()
	env.waitForCluster(func(r response) bool { return r.Annotations[fakerancher.RefreshAnnotation] != "" })
}

func TestDelete_NameIsRejectedUntilTheOperatorHasFinished(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{SkipRemovalSleeps: true})
	release := env.account.HoldDeletions()
	assert.Equal(t, "removing", env.expectStatus(http.StatusOK, http.MethodDelete, clusterPath, "").State)
	env.waitForCluster(func(r response) bool { return r.status == http.StatusNotFound })
	_, exists := env.account.GetCluster(fakeaws.Region, "shop")
	assert.True(t, exists, "expected EKS to have the cluster after Rancher's object is gone")

	path := "/v3/clusters/" + env.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", createBody).ID
	failing := env.waitForPath(path, func(r response) bool { return r.Transitioning == "error" })
	assert.Contains(t, failing.getCondition("Provisioned").Message, "an eksclusterconfig exists with the same name")
	release()
	env.waitForPath(path, func(r response) bool { return r.State == "active" })
}

func TestDelete_BothRemovalModesSendTheSameRequests(t *testing.T) {
	t.Parallel()
	for name, skipSleeps := range map[string]bool{"operator": false, "without sleeps": true} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnvWithCluster(t, fakerancher.Options{SkipRemovalSleeps: skipSleeps})
			env.server.Cluster("shop").Remove()
			env.waitUntilIdle()
			var operations []string
			for _, call := range env.account.Calls() {
				if call.Service != "cloudformation" {
					operations = append(operations, call.Operation+call.APIError)
				}
			}
			assert.Equal(t, []string{"DeleteNodegroup", "DeleteLaunchTemplate", "DeleteCluster"}, operations)
		})
	}
}
