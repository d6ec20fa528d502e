package fakerancher_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

const (
	clusterID      = "c-00001"
	clusterPath    = "/v3/clusters/" + clusterID
	kubernetesPath = fakerancher.KubernetesClustersPath + "/" + clusterID

	createBody = `{"name": "shop", "eksConfig": {
		"displayName": "shop", "region": "us-west-2", "amazonCredentialSecret": "cattle-global-data:cc-abcde", "kubernetesVersion": "1.33",
		"publicAccess": true, "privateAccess": false, "secretsEncryption": false, "tags": {"a": "1"}, "loggingTypes": [], "publicAccessSources": [],
		"subnets": ["subnet-a", "subnet-b"], "securityGroups": [], "serviceRole": "eks",
		"nodeGroups": [{
			"nodegroupName": "web", "version": "1.33", "minSize": 1, "desiredSize": 2, "maxSize": 9, "instanceType": "t3.medium", "diskSize": 20,
			"gpu": false, "requestSpotInstances": false, "ec2SshKey": "", "subnets": [], "labels": {}, "tags": {}, "resourceTags": {},
			"nodeRole": "arn:aws:iam::123456789012:role/nodes"}]}}`
	importBody = `{"name": "shop", "eksConfig": {
		"displayName": "shop", "region": "us-west-2", "amazonCredentialSecret": "cattle-global-data:cc-abcde", "imported": true}}`
	forceRefreshPatch = `{"metadata": {"annotations": {"` + fakerancher.RefreshAnnotation + `": null}}}`
)

// editCreateBody returns createBody with pairs of old and new text replaced.
func editCreateBody(replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(createBody)
}

// testEnv is a client of a server that has its own AWS account.
type testEnv struct {
	t       *testing.T
	account *fakeaws.Account
	server  *fakerancher.Server
	token   string
}

func newTestEnv(t *testing.T, options fakerancher.Options) testEnv {
	t.Parallel()
	account := stack.NewAccount(t)
	return testEnv{t, account, fakerancher.Start(t, account, options), fakerancher.Token}
}

// newTestEnvWithCluster returns an environment whose cluster is active and has been refreshed.
func newTestEnvWithCluster(t *testing.T, options fakerancher.Options) testEnv {
	env := newTestEnv(t, options)
	env.createCluster(createBody)
	env.refresh()
	env.account.TakeCalls()
	return env
}

func (e testEnv) withToken(token string) testEnv {
	e.token = token
	return e
}

func (e testEnv) createCluster(body string) {
	e.t.Helper()
	e.expectStatus(http.StatusCreated, http.MethodPost, "/v3/clusters", body)
	e.waitUntilIdle()
}

func (e testEnv) waitUntilIdle() {
	e.t.Helper()
	assert.NoError(e.t, e.server.WaitUntilIdle(e.t.Context()))
}

func (e testEnv) refresh() {
	e.t.Helper()
	assert.NoError(e.t, e.server.Cluster(clusterID).Refresh(e.t.Context()))
	e.waitUntilIdle()
}

// response is a status code and a body, with the keys of a /v3 cluster that tests read.
type response struct {
	status int
	body   []byte

	ID, Name, Description, CreatorID, APIEndpoint, CACert string
	State, Transitioning, TransitioningMessage            string
	Labels, Annotations                                   map[string]string
	Conditions                                            []condition
	EKSConfig                                             *fakerancher.Spec
	AppliedSpec                                           struct{ EKSConfig *fakerancher.Spec }
	EKSStatus                                             struct {
		UpstreamSpec            *fakerancher.Spec
		ManagedLaunchTemplateID string
		PrivateRequiresTunnel   *bool
	}
}

type condition struct{ Type, Status, Reason, Message, LastUpdateTime string }

func (r response) getCondition(conditionType string) condition {
	for _, c := range r.Conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return condition{}
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	assert.NoError(t, json.Unmarshal(data, &value), "decoding %s", data)
	return value
}

func (e testEnv) trySend(method, path, body string) (response, error) {
	request, err := http.NewRequestWithContext(e.t.Context(), method, e.server.URL+strings.TrimPrefix(path, e.server.URL), strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	if e.token != "" {
		request.Header.Set("Authorization", "Bearer "+e.token)
	}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	httpResponse, err := e.server.Client().Do(request)
	if err != nil {
		return response{}, err
	}
	defer httpResponse.Body.Close()
	result := response{status: httpResponse.StatusCode}
	if result.body, err = io.ReadAll(httpResponse.Body); err == nil && httpResponse.Header.Get("Content-Type") == "application/json" {
		err = json.Unmarshal(result.body, &result)
	}
	return result, err
}

func (e testEnv) send(method, path, body string) response {
	e.t.Helper()
	result, err := e.trySend(method, path, body)
	assert.NoError(e.t, err, "%s %s", method, path)
	return result
}

func (e testEnv) expectStatus(expected int, method, path, body string) response {
	e.t.Helper()
	result := e.send(method, path, body)
	if result.status != expected {
		e.t.Fatalf("%s %s: expected status %d, got %d: %s", method, path, expected, result.status, result.body)
	}
	return result
}

func (e testEnv) get(path string) response {
	e.t.Helper()
	return e.expectStatus(http.StatusOK, http.MethodGet, path, "")
}

// putConfig sends some keys of eksConfig to /v3.
func (e testEnv) putConfig(config string) response {
	e.t.Helper()
	return e.expectStatus(http.StatusOK, http.MethodPut, clusterPath, `{"name": "shop", "eksConfig": `+config+`}`)
}

func (e testEnv) waitForCluster(isDone func(response) bool) response {
	e.t.Helper()
	return e.waitForPath(clusterPath, isDone)
}

func (e testEnv) waitForPath(path string, isDone func(response) bool) (last response) {
	e.t.Helper()
	stack.WaitUntil(e.t, func() error {
		if last = e.send(http.MethodGet, path, ""); !isDone(last) {
			return fmt.Errorf("unexpected cluster: %s", last.body)
		}
		return nil
	})
	return last
}

func (e testEnv) waitForCondition(conditionType, status string) response {
	e.t.Helper()
	return e.waitForCluster(func(r response) bool { return r.getCondition(conditionType).Status == status })
}

// takeEKSOperations returns the writes to EKS since the last call.
func (e testEnv) takeEKSOperations() (operations []string) {
	for _, call := range e.account.TakeCalls() {
		if call.Service == "eks" {
			operations = append(operations, strings.TrimSpace(call.Operation+" "+call.Group))
		}
	}
	return operations
}
