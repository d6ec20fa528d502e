package client

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

const (
	secret         = "0123456789abcdefghij"
	token          = "token-abcde:" + secret
	v3Cluster      = `{"id": "c-1", "name": "shop", "eksConfig": {}}`
	managedCluster = `{"metadata": {"name": "c-1", "resourceVersion": "7"}, "spec": {"displayName": "shop", "eksConfig": {}}}`
	connectionLost = 0
)

// fakeTransport responds in process, so that synctest's clock runs the retries.
type fakeTransport struct {
	respond  func(number int, r *http.Request) (status int, body string)
	requests []string
}

func (f *fakeTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	f.requests = append(f.requests, r.Method+" "+r.URL.String())
	status, body := f.respond(len(f.requests), r)
	if status == connectionLost {
		return nil, io.ErrUnexpectedEOF
	}
	header := http.Header{"Retry-After": {"86400"}, "Location": {"https://elsewhere.test"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

func newFakeClient(t *testing.T, respond func(int, *http.Request) (int, string)) (*Client, *fakeTransport) {
	transport := &fakeTransport{respond: respond}
	client, err := newWithTransport(Config{URL: "https://rancher.test/v3/", Token: token + "\n"}, transport)
	assert.NoError(t, err)
	return client, transport
}

func formatError(code, message string) string {
	return fmt.Sprintf(`{"type": "error", "code": %q, "message": %q}`, code, message)
}

func TestGet_Responses(t *testing.T) {
	for name, c := range map[string]struct {
		status, failureCount int
		body                 string
		expectedError        error
		expectedRequests     int
	}{
		"Throttled":      {429, 2, "", nil, 3},
		"ConnectionLost": {connectionLost, 1, "", nil, 2},
		"Unavailable":    {503, 99, "", rancher.ErrTransient, 1 + maxRetries},
		"Unauthorized":   {401, 99, formatError("", "bad "+token), rancher.ErrUnauthorized, 1},
		"Forbidden":      {403, 99, formatError("Forbidden", "bad "+secret), rancher.ErrForbidden, 1},
		"NotFound":       {404, 99, formatError("NotFound", ""), rancher.ErrNotFound, 1},
		"ProxyNotFound":  {404, 99, "default backend - 404", rancher.ErrNotRancher, 1},
		"Redirect":       {302, 99, "", rancher.ErrNotRancher, 1},
		"LoginPage":      {200, 99, "<html>", rancher.ErrNotRancher, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, transport := newFakeClient(t, func(number int, r *http.Request) (int, string) {
					assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
					if number <= c.failureCount {
						return c.status, c.body
					}
					return 200, v3Cluster
				})
				_, err := client.Get(t.Context(), "../users?x")
				assert.True(t, errors.Is(err, c.expectedError), "expected %v, got %v", c.expectedError, err)
				assert.Equal(t, errors.Is(c.expectedError, rancher.ErrNotFound), errors.Is(err, rancher.ErrNotFound))
				assert.NotContains(t, fmt.Sprint(err), secret)
				assert.Equal(t, c.expectedRequests, len(transport.requests))
				assert.Equal(t, "GET https://rancher.test/v3/clusters/..%2Fusers%3Fx", transport.requests[0])
			})
		})
	}
}

func TestWrites_BodyIsSentOnce(t *testing.T) {
	for _, status := range []int{connectionLost, 409, 429, 502} {
		client, transport := newFakeClient(t, func(int, *http.Request) (int, string) { return status, "" })
		_, createErr := client.Create(t.Context(), rancher.CreateBody{})
		_, updateErr := client.Update(t.Context(), rancher.Patch{Base: &rancher.Cluster{ID: "c-1"}})
		assert.True(t, errors.Is(createErr, rancher.ErrTransient) && errors.Is(updateErr, rancher.ErrTransient), "status %d: got %v and %v", status, createErr, updateErr)
		assert.Equal(t, 2, len(transport.requests), "status %d", status)
	}
}

func TestUpdate_ChoosesAPI(t *testing.T) {
	const kubernetesURL, v3URL = " https://rancher.test" + kubernetesClustersPath + "/c-1", " https://rancher.test/v3/clusters/c-1"
	for name, c := range map[string]struct {
		kubernetesStatus int
		spec             rancher.Spec
		expected         []string
	}{
		"Administrator": {200, rancher.Spec{Tags: map[string]string{}}, []string{"GET" + kubernetesURL, "PATCH" + kubernetesURL}},
		"Credential":    {200, rancher.Spec{AmazonCredentialSecret: "other"}, []string{"GET" + kubernetesURL, "PUT" + v3URL}},
		"StandardUser":  {403, rancher.Spec{Tags: map[string]string{}}, []string{"GET" + kubernetesURL, "GET" + v3URL, "PUT" + v3URL}},
	} {
		client, transport := newFakeClient(t, func(_ int, r *http.Request) (int, string) {
			if strings.HasPrefix(r.URL.Path, "/k8s") {
				return c.kubernetesStatus, managedCluster
			}
			return 200, v3Cluster
		})
		base, err := client.GetForUpdate(t.Context(), "c-1")
		assert.NoError(t, err, name)
		_, err = client.Update(t.Context(), rancher.Patch{Base: base, Spec: &c.spec})
		assert.NoError(t, err, name)
		assert.Equal(t, c.expected, transport.requests, name)
	}
}

func TestList_FollowsPagesOnConfiguredHostOnly(t *testing.T) {
	client, transport := newFakeClient(t, func(number int, _ *http.Request) (int, string) {
		next := map[int]string{1: "https://elsewhere.test/v3/clusters?marker=m"}[number]
		return 200, fmt.Sprintf(`{"type": "collection", "data": [%s, {"id": "local"}], "pagination": {"next": %q}}`, v3Cluster, next)
	})
	clusters, err := client.List(t.Context(), "")
	assert.NoError(t, err)
	assert.Equal(t, 2, len(clusters))
	assert.Equal(t, []string{"GET https://rancher.test/v3/clusters", "GET https://rancher.test/v3/clusters?marker=m"}, transport.requests)
}

func TestNew_InvalidConfig(t *testing.T) {
	for config, expected := range map[Config]error{
		{URL: "rancher.test", Token: token}:                             ErrInvalidURL,
		{URL: "https://a:" + secret + "@rancher.test", Token: token}:    ErrInvalidURL,
		{URL: "http://rancher.test", Token: token}:                      ErrPlainHTTP,
		{URL: "http://127.0.0.1:1", AccessKey: "a", SecretKey: secret}:  nil,
		{URL: "https://rancher.test"}:                                   ErrInvalidToken,
		{URL: "https://rancher.test", Token: token + "\nb"}:             ErrInvalidToken,
		{URL: "https://rancher.test", Token: token, CACerts: "/ca.pem"}: ErrInvalidCACerts,
	} {
		_, err := New(config)
		assert.True(t, errors.Is(err, expected), "%s: expected %v, got %v", config.URL, expected, err)
		assert.NotContains(t, fmt.Sprint(err), secret)
	}
}

func TestGet_VerifiesCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, v3Cluster) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for caCerts, expected := range map[string]error{"": ErrUntrustedCertificate, "\ufeff" + authority: nil} {
		client, err := New(Config{URL: server.URL, Token: token, CACerts: caCerts})
		assert.NoError(t, err)
		_, err = client.Get(t.Context(), "c-1")
		assert.True(t, errors.Is(err, expected) && !errors.Is(err, rancher.ErrTransient), "expected %v, got %v", expected, err)
	}
}
