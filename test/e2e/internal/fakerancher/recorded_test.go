package fakerancher_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

type jsonObject = map[string]any

func readRecording(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	assert.NoError(t, err)
	return data
}

// userKeyedMaps have keys that depend on the request, not on the API.
var userKeyedMaps = []string{"tags", "resourceTags", "managedLaunchTemplateVersions"}

// findShapeDifferences returns the paths at which actual has a key that recorded lacks, or a value of
// another JSON type. The fake may omit keys, except in the objects that describe EKS.
func findShapeDifferences(path string, recorded, actual any) (differences []string) {
	if recorded == nil || actual == nil {
		return nil
	}
	if reflect.TypeOf(recorded) != reflect.TypeOf(actual) {
		return []string{fmt.Sprintf("%s: expected %T, got %T", path, recorded, actual)}
	}
	switch actual := actual.(type) {
	case jsonObject:
		recorded := recorded.(jsonObject)
		for key, value := range actual {
			if recordedValue, ok := recorded[key]; !ok {
				differences = append(differences, path+"."+key+": not in the recording")
			} else if key == "type" && !strings.Contains(path, "conditions") && value != recordedValue {
				differences = append(differences, fmt.Sprintf("%s.type: expected %v, got %v", path, recordedValue, value))
			} else if !slices.Contains(userKeyedMaps, key) {
				differences = append(differences, findShapeDifferences(path+"."+key, recordedValue, value)...)
			}
		}
		for key := range recorded {
			if _, ok := actual[key]; !ok && strings.Contains(path, ".eks") && !strings.HasSuffix(path, ".labels") {
				differences = append(differences, path+"."+key+": missing")
			}
		}
	case []any:
		// Each element must have the shape of some recorded element.
		for _, element := range actual {
			var elementDifferences []string
			for _, candidate := range recorded.([]any) {
				if elementDifferences = findShapeDifferences(path+"[]", candidate, element); elementDifferences == nil {
					break
				}
			}
			differences = append(differences, elementDifferences...)
		}
	}
	return differences
}

func assertSameShape(t *testing.T, recorded, actual []byte) {
	t.Helper()
	assert.Equal(t, nil, findShapeDifferences("", decode[any](t, recorded), decode[any](t, actual)))
}

func TestFindShapeDifferences_ReportsEachKind(t *testing.T) {
	recorded := decode[any](t, []byte(`{"a": 1, "omitted": 1, "type": "x", "eksConfig": {"b": [{"c": ""}], "d": null}}`))
	actual := decode[any](t, []byte(`{"a": "1", "extra": 1, "type": "y", "eksConfig": {"b": [{"c": 1}]}}`))
	assert.Equal(t, []string{
		".a: expected float64, got string", ".eksConfig.b[].c: expected string, got float64", ".eksConfig.d: missing",
		".extra: not in the recording", ".type: expected x, got y",
	}, slices.Sorted(slices.Values(findShapeDifferences("", recorded, actual))))
}

// variableText matches the ids, names and hosts that differ between the recorded run and a test.
var variableText = regexp.MustCompile(`\b[cu]-\w+|https://[^/]+|\[(shop|curl)\]|\[(shop|reject) |RequestID: [^,]*|: RBAC: .*`)

func normalizeMessage(message string) string { return variableText.ReplaceAllString(message, "") }

// clusterSignals has what a client can use to determine a cluster's state.
type clusterSignals struct {
	State, Transitioning, Message                        string
	Conditions                                           map[string]string
	HasAppliedSpec, HasManagedTemplate, HasNodeGroupList bool
	PrivateRequiresTunnel                                *bool
}

func extractSignals(r response) clusterSignals {
	signals := clusterSignals{
		State: r.State, Transitioning: r.Transitioning, Message: normalizeMessage(r.TransitioningMessage), Conditions: map[string]string{},
		HasAppliedSpec: r.AppliedSpec.EKSConfig != nil, HasManagedTemplate: r.EKSStatus.ManagedLaunchTemplateID != "",
		HasNodeGroupList: r.EKSConfig.NodeGroups != nil, PrivateRequiresTunnel: r.EKSStatus.PrivateRequiresTunnel,
	}
	for _, conditionType := range []string{"Pending", "Provisioned", "Waiting", "Updated", "Connected", "Ready", "AgentDeployed"} {
		c := r.getCondition(conditionType)
		signals.Conditions[conditionType] = c.Status + "/" + c.Reason + "/" + normalizeMessage(c.Message)
	}
	return signals
}

func TestRecorded_ClusterStates(t *testing.T) {
	t.Parallel()
	// This makes Rancher observe the phase "updating" while the groups are created, as it did in the recorded run.
	createWithSlowGroups := func(e testEnv, body string) {
		stop := e.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "InvalidRequestException", Message: "injected"})
		e.createCluster(body)
		release := e.account.Hold()
		stop()
		e.waitForCondition("Updated", "Unknown")
		release()
		e.waitUntilIdle()
	}
	tests := map[string]struct {
		endpoint fakerancher.EndpointState
		prepare  func(testEnv)
	}{
		"created-active": {prepare: func(e testEnv) { e.createCluster(createBody) }},
		"created-null-node-groups": {prepare: func(e testEnv) {
			e.createCluster(createBody)
			e.putConfig(`{"nodeGroups": null}`)
			e.waitUntilIdle()
			e.refresh()
		}},
		"imported-active": {prepare: func(e testEnv) {
			assert.NoError(e.t, e.account.CreateCluster(fakeaws.Region, "shop", "1.33"))
			assert.NoError(e.t, e.account.CreateGroup(fakeaws.Region, "shop", fakeaws.Group{Name: "web"}))
			e.createCluster(importBody)
			cluster := e.server.Cluster("shop")
			assert.NoError(e.t, cluster.Edit(func(spec *fakerancher.Spec) { spec.NodeGroups = cluster.UpstreamSpec().NodeGroups }))
			e.waitUntilIdle()
		}},
		"updating": {prepare: func(e testEnv) {
			e.createCluster(createBody)
			e.account.Hold()
			e.putConfig(`{"kubernetesVersion": "1.34"}`)
			e.waitForCondition("Updated", "Unknown")
		}},
		"update-failing": {prepare: func(e testEnv) {
			e.createCluster(createBody)
			e.account.Fail("UpdateClusterVersion", fakeaws.APIError{Code: "InvalidParameterException", Message: "Unsupported Kubernetes version"})
			e.putConfig(`{"kubernetesVersion": "1.34"}`)
			e.waitUntilIdle()
		}},
		"unhealthy-group": {prepare: func(e testEnv) {
			e.createCluster(createBody)
			issue := fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join the kubernetes cluster"}
			assert.NoError(e.t, e.account.SetGroupHealth(fakeaws.Region, "shop", "web", issue))
			e.refresh()
		}},
		"endpoint-unreachable": {fakerancher.EndpointUnreachable, func(e testEnv) { createWithSlowGroups(e, createBody) }},
		"waiting-for-agent": {fakerancher.EndpointUnreachable, func(e testEnv) {
			createWithSlowGroups(e, editCreateBody(`"publicAccess": true, "privateAccess": false`, `"publicAccess": false, "privateAccess": true`))
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t, fakerancher.Options{Endpoint: test.endpoint})
			test.prepare(env)
			recorded, actual := readRecording(t, "cluster-"+name), env.get(clusterPath)
			assertSameShape(t, recorded, actual.body)
			assert.Equal(t, extractSignals(decode[response](t, recorded)), extractSignals(actual))
		})
	}
}

func TestRecorded_PostResponse(t *testing.T) {
	env := newTestEnv(t, fakerancher.Options{})
	data := readRecording(t, "cluster-post-response")
	recorded := decode[jsonObject](t, data)
	body := strings.ReplaceAll(string(data), "cattle-global-data:cc-d4chs", fakerancher.CredentialID)
	created := env.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", body)
	assertSameShape(t, data, created.body)
	assert.Equal(t, extractSignals(decode[response](t, data)), extractSignals(created))
	assert.Equal(t, decode[jsonObject](t, []byte(body))["eksConfig"], decode[jsonObject](t, created.body)["eksConfig"])
	for _, key := range []string{"name", "labels", "annotations", "dockerRootDir", "enableNetworkPolicy"} {
		assert.Equal(t, recorded[key], decode[jsonObject](t, created.body)[key], key)
	}
}

func TestRecorded_OtherResponses(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{Version: "dev"})
	assertSameShape(t, readRecording(t, "cluster-collection"), env.get("/v3/clusters").body)
	assertSameShape(t, readRecording(t, "management-cattle-io-v3-cluster"), env.get(kubernetesPath).body)
	assert.Equal(t, decode[any](t, readRecording(t, "rancherversion")), decode[any](t, env.withToken("").get("/rancherversion").body))
	for _, id := range []string{"eksClusterConfigSpec", "nodeGroup"} {
		recorded, actual := decode[jsonObject](t, readRecording(t, "schema-"+id)), decode[jsonObject](t, env.get("/v3/schemas/"+id).body)
		recorded["links"] = actual["links"]
		assert.Equal(t, recorded, actual, id)
	}
}

func TestRecorded_ErrorResponses(t *testing.T) {
	env := newTestEnvWithCluster(t, fakerancher.Options{SkipRemovalSleeps: true})
	user := env.withToken(fakerancher.StandardUserToken)
	ownPath := "/v3/clusters/" + user.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", editCreateBody(`"shop"`, `"own"`)).ID
	user.waitForPath(ownPath, func(r response) bool { return r.State == "active" })
	user.expectStatus(http.StatusOK, http.MethodDelete, ownPath, "")
	env.waitUntilIdle()

	actual := map[string]response{
		"401-invalid-token":                         env.withToken("token-abcde:wrong").send(http.MethodGet, clusterPath, ""),
		"401-no-token":                              env.withToken("").send(http.MethodGet, clusterPath, ""),
		"403-standard-user-after-own-delete":        user.send(http.MethodGet, ownPath, ""),
		"403-standard-user-no-such-cluster":         user.send(http.MethodGet, "/v3/clusters/c-zzzzz", ""),
		"403-standard-user-other-cluster":           user.send(http.MethodGet, clusterPath, ""),
		"404-no-such-cluster":                       env.send(http.MethodGet, "/v3/clusters/c-zzzzz", ""),
		"404-no-such-credential":                    env.send(http.MethodPost, "/v3/clusters", editCreateBody("cc-abcde", "cc-zzzzz")),
		"409-kubernetes-api-stale-resource-version": env.send(http.MethodPatch, kubernetesPath, `{"metadata": {"resourceVersion": "1"}}`),
		"422-invalid-name":                          env.send(http.MethodPost, "/v3/clusters", editCreateBody(`"name": "shop"`, `"name": "Bad_Name"`)),
		"422-name-not-unique":                       env.send(http.MethodPost, "/v3/clusters", editCreateBody(`"displayName": "shop"`, `"displayName": "other"`)),
		"422-no-endpoint-access":                    env.send(http.MethodPut, clusterPath, editCreateBody(`"publicAccess": true`, `"publicAccess": false`)),
		"422-put-without-name":                      env.send(http.MethodPut, clusterPath, `{"description": "text"}`),
		"422-same-eks-cluster":                      env.send(http.MethodPost, "/v3/clusters", editCreateBody(`"name": "shop"`, `"name": "other"`)),
	}
	recorded := decode[map[string]json.RawMessage](t, readRecording(t, "error-responses"))
	assert.Equal(t, slices.Sorted(maps.Keys(recorded)), slices.Sorted(maps.Keys(actual)))
	normalizeBody := func(data []byte) jsonObject {
		body := decode[jsonObject](t, data)
		body["message"] = normalizeMessage(body["message"].(string))
		if details, ok := body["details"].(jsonObject); ok {
			details["name"] = ""
		}
		return body
	}
	for name, response := range actual {
		assert.Equal(t, name[:3], strconv.Itoa(response.status), name)
		assert.Equal(t, normalizeBody(recorded[name]), normalizeBody(response.body), name)
	}
}
