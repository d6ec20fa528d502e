package fakerancher_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestPut_MergesTrimsAndDropsKeys(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{TLS: true})
	expected := env.server.Cluster("shop").Spec()
	expected.Tags, expected.LoggingTypes = map[string]string{"b": "2"}, nil
	actual := env.putConfig(`{"tags": {"b": " 2\n"}, "loggingTypes": null, "region": "eu-west-1", "unknown": 1}`)
	assert.Equal(t, expected, actual.EKSConfig)
}

func TestPut_ValidatorSeesOnlyTheKeysSent(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	for config, expectedStatus := range map[string]int{
		`{"kubernetesVersion": " "}`:                                422,
		`{"nodeGroups": [{}]}`:                                      422,
		`{"nodeGroups": [{"nodegroupName": "web", "version": ""}]}`: 422,
		`{"amazonCredentialSecret": "cattle-global-data:cc-zzzzz"}`: 404,
	} {
		env.expectStatus(expectedStatus, http.MethodPut, clusterPath, `{"name": "shop", "eksConfig": `+config+`}`)
	}
	accepted := env.putConfig(`{"publicAccess": false}`).EKSConfig
	assert.Equal(t, []bool{false, false}, []bool{*accepted.PublicAccess, *accepted.PrivateAccess})
}

func TestPut_MetadataIsKeptUnlessSentAndCattleKeysAreProtected(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	put := func(keys string) response {
		return env.expectStatus(http.StatusOK, http.MethodPut, clusterPath, `{"name": "shop"`+keys+`}`)
	}
	put(`, "description": " text\n", "labels": {"a": "1", "x.cattle.io/y": "1"}, "annotations": {"b": "2"}`)
	kept := put("")
	assert.Equal(t, "text", kept.Description)
	assert.Equal(t, map[string]string{"a": "1", "cattle.io/creator": "norman"}, kept.Labels)
	assert.Equal(t, "2", kept.Annotations["b"])

	cleared := put(`, "labels": {}, "annotations": {}`)
	assert.Equal(t, map[string]string{"cattle.io/creator": "norman"}, cleared.Labels)
	assert.Equal(t, map[string]string{fakerancher.RefreshAnnotation: kept.Annotations[fakerancher.RefreshAnnotation]}, cleared.Annotations)
}

type collection struct {
	Data       []response
	Pagination struct{ Next string }
}

func (e testEnv) listNames(path string) (names []string, pageCount int) {
	for ; path != ""; pageCount++ {
		page := decode[collection](e.t, e.get(path).body)
		for _, cluster := range page.Data {
			names = append(names, cluster.Name)
		}
		path = page.Pagination.Next
	}
	return names, pageCount
}

func TestList_PagingAndNameFilter(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{PageSize: 3})
	env.server.StopOperator()
	for _, name := range []string{"a", "b", "c"} {
		env.createCluster(strings.ReplaceAll(importBody, "shop", name))
	}
	for query, expected := range map[string]string{"": "[a b c local] 2", "?limit=1": "[a b c local] 4", "?name=b": "[b] 1", "?name=d": "[] 1"} {
		names, pageCount := env.listNames("/v3/clusters" + query)
		assert.Equal(t, expected, fmt.Sprint(names, pageCount), query)
	}
}

func TestStandardUser_HasAccessOnlyAfterTheRoleBinding(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{Timing: fakerancher.Timing{RoleBindingDelay: time.Hour}})
	user := env.withToken("ext/" + fakerancher.StandardUserToken)
	created := user.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", createBody)
	assert.Equal(t, decode[collection](t, user.get("/v3/users?me=true").body).Data[0].ID, created.CreatorID)
	user.expectStatus(http.StatusForbidden, http.MethodGet, clusterPath, "")
	names, _ := user.listNames("/v3/clusters")
	assert.Equal(t, nil, names)

	env.server.Cluster("shop").GrantAccess()
	names, _ = user.listNames("/v3/clusters")
	assert.Equal(t, []string{"shop"}, names)
	assert.Equal(t, "", string(user.expectStatus(http.StatusForbidden, http.MethodGet, kubernetesPath, "").body))
	assert.Contains(t, string(user.get("/v3/settings/eks-refresh").body), `"value":"300"`)
}

type kubernetesCluster struct {
	Metadata struct{ ResourceVersion string }
	Spec     struct{ EKSConfig fakerancher.Spec }
}

func TestKubernetesAPI_PatchMergesMapsWithoutTrimmingOrValidation(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	patch := `{"spec": {"eksConfig": {"tags": {"b": "2\n"}, "serviceRole": "other", "kubernetesVersion": ""}}, "status": {"driver": "ignored"}}`
	patched := env.expectStatus(http.StatusOK, http.MethodPatch, kubernetesPath, patch)
	spec := decode[kubernetesCluster](t, patched.body).Spec.EKSConfig
	assert.Equal(t, map[string]string{"a": "1", "b": "2\n"}, spec.Tags)
	assert.Equal(t, []string{"other", ""}, []string{*spec.ServiceRole, *spec.KubernetesVersion})
	assert.NotContains(t, string(patched.body), "ignored")
}

func TestKubernetesAPI_StatusChangeMakesAPutConflict(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	before := env.get(kubernetesPath).body
	assert.Equal(t, string(before), string(env.expectStatus(http.StatusOK, http.MethodPut, kubernetesPath, string(before)).body), "a PUT with no change")
	version := decode[kubernetesCluster](t, before).Metadata.ResourceVersion
	env.expectStatus(http.StatusUnprocessableEntity, http.MethodPut, kubernetesPath, strings.Replace(string(before), `"resourceVersion":"`+version+`",`, "", 1))

	env.server.Cluster("shop").FailRefreshes()
	assert.ErrorContains(t, env.server.Cluster("shop").Refresh(t.Context()), "DescribeCluster")
	env.expectStatus(http.StatusConflict, http.MethodPut, kubernetesPath, string(before))
}

func TestEndpoint_RegisterAgentEndsTheWait(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{Endpoint: fakerancher.EndpointAwaitingAgent})
	env.createCluster(createBody)
	env.refresh()
	waiting := env.get(clusterPath)
	assert.Equal(t, "waiting for cluster agent to be deployed", waiting.getCondition("Waiting").Message)
	assert.Equal(t, "rancher-managed-lt-shop", *waiting.EKSStatus.UpstreamSpec.NodeGroups[0].LaunchTemplate.Name)
	assert.Contains(t, string(env.get("/v3/clusterregistrationtokens?clusterId="+clusterID).body), "kubectl apply -f "+env.server.URL)

	env.server.Cluster("shop").RegisterAgent()
	env.waitUntilIdle()
	assert.Equal(t, "active", env.get(clusterPath).State)
}

func TestRelease_IPFamily(t *testing.T) {
	t.Parallel()
	for version, expected := range map[string]bool{"v2.13.9": false, "v2.14.0": true} {
		t.Run(version, func(t *testing.T) {
			env := newTestEnv(t, fakerancher.Options{Version: version})
			env.createCluster(editCreateBody(`"region"`, `"ipFamily": "ipv4", "region"`))
			for _, path := range []string{clusterPath, "/v3/schemas/eksClusterConfigSpec"} {
				assert.Equal(t, expected, strings.Contains(string(env.get(path).body), "ipFamily"), path)
			}
		})
	}
}

func TestRelease_SameEKSNameInTwoRegions(t *testing.T) {
	t.Parallel()
	for version, isRejected := range map[string]bool{"v2.14.3": true, "v2.15.0": false} {
		t.Run(version, func(t *testing.T) {
			env := newTestEnvWithCluster(t, fakerancher.Options{Version: version})
			env.createCluster(editCreateBody(`"name": "shop"`, `"name": "shop-eu"`, "us-west-2", "eu-west-1"))
			message := env.server.Clusters()[1].FailureMessage()
			assert.Equal(t, isRejected, strings.Contains(message, "an eksclusterconfig exists with the same name"), message)
		})
	}
}

func TestRelease_EBSAddonWhenNamesDiffer(t *testing.T) {
	t.Parallel()
	for version, expected := range map[string]bool{"v2.14.1": false, "v2.14.2": true} {
		t.Run(version, func(t *testing.T) {
			env := newTestEnv(t, fakerancher.Options{Version: version})
			env.createCluster(editCreateBody(`"name": "shop"`, `"name": "other"`, `"region"`, `"ebsCSIDriver": true, "region"`))
			env.refresh()
			assert.Equal(t, expected, *env.get(clusterPath).EKSStatus.UpstreamSpec.EBSCSIDriver)
		})
	}
}

func TestRelease_ProgressMessages(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{ProgressMessages: true})
	env.account.Hold()
	env.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", createBody)
	creating := env.waitForCluster(func(r response) bool { return strings.Contains(r.getCondition("Waiting").Message, "creation") })
	assert.Equal(t, "Unknown", creating.getCondition("Waiting").Status)
}

func TestInject_SelectsRequestsAndLogsThem(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{})
	env.server.Inject(fakerancher.Fault{PathPrefix: "/v3/clusters", Status: http.StatusTooManyRequests, SkipCount: 1, Times: 2})
	env.server.Inject(fakerancher.Fault{WritesOnly: true, Status: http.StatusBadGateway})
	var statuses []int
	for _, path := range []string{"/v3/clusters", "/ping", "/v3/clusters", "/v3/clusters", "/v3/clusters"} {
		statuses = append(statuses, env.send(http.MethodGet, path, "").status)
	}
	assert.Equal(t, []int{200, 200, 429, 429, 200}, statuses)
	assert.Equal(t, 5, len(env.server.TakeRequests()))

	env.expectStatus(http.StatusBadGateway, http.MethodPost, "/v3/clusters", createBody)
	assert.Equal(t, 0, len(env.server.Clusters()))
	assert.Equal(t, createBody, string(env.server.TakeRequests()[0].Body))
}

func TestInject_DroppedResponseAfterHandling(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{})
	env.server.Inject(fakerancher.Fault{Method: http.MethodPost, DropResponse: true, AfterHandling: true})
	_, err := env.trySend(http.MethodPost, "/v3/clusters", createBody)
	assert.ErrorContains(t, err, "EOF")
	assert.Equal(t, "shop", env.get(clusterPath).Name)
}

func TestBeforeWrite_ConcurrentWriteIsLostInV3AndConflictsInKubernetes(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{})
	version := decode[kubernetesCluster](t, env.get(kubernetesPath).body).Metadata.ResourceVersion
	env.server.BeforeWrite(func(request fakerancher.Request) {
		env.server.Cluster("shop").EditWithoutValidation(func(spec *fakerancher.Spec) { spec.Tags["writer"] = request.Method })
	})
	env.expectStatus(http.StatusConflict, http.MethodPatch, kubernetesPath, `{"metadata": {"resourceVersion": "`+version+`"}, "spec": {"description": "text"}}`)
	assert.Equal(t, map[string]string{"a": "2"}, env.putConfig(`{"tags": {"a": "2"}}`).EKSConfig.Tags)
}

func TestOperatorPanic_IsReportedOnce(t *testing.T) {
	panics := make(chan error, 10)
	env := newTestEnvWithCluster(t, fakerancher.Options{OnOperatorPanic: func(err error) { panics <- err }})
	assert.NoError(t, env.server.Cluster("shop").Edit(func(spec *fakerancher.Spec) { spec.NodeGroups[0].DiskSize = nil }))
	env.waitUntilIdle()
	assert.Equal(t, 1, len(panics))
}

func TestNewCluster_TrimsAndConvergesSynchronously(t *testing.T) {
	t.Parallel()
	account, spec := stack.NewAccount(t), decode[response](t, []byte(editCreateBody(`"shop"`, `"Shop_EU"`, `"a": "1"`, `"a": "1 "`))).EKSConfig
	cluster, err := fakerancher.NewCluster(account, "c-test", spec)
	assert.NoError(t, err)
	assert.NoError(t, cluster.Converge(t.Context()))
	assert.NoError(t, cluster.CheckApplied())
	inEKS, _ := account.GetCluster(fakeaws.Region, "Shop_EU")
	assert.Equal(t, map[string]string{"a": "1"}, inEKS.Tags)

	assert.NoError(t, cluster.Refresh(t.Context()))
	assert.ErrorContains(t, cluster.CheckApplied(), "not applied")
	assert.NoError(t, cluster.Converge(t.Context()))
	data, err := json.Marshal(cluster)
	assert.NoError(t, err)
	assert.Equal(t, extractSignals(decode[response](t, readRecording(t, "cluster-created-active"))), extractSignals(decode[response](t, data)))
}
