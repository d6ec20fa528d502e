package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/server"
)

type object = map[string]any

const (
	specHeader         = `"name": "shop", "cloud_credential_id": "cattle-global-data:cc-abcde", "region": "eu-west-1", "kubernetes_version": "1.33"`
	validSpec          = `{` + specHeader + `, "node_groups": [{"name": "web"}]}`
	validBody          = `{"config": ` + validSpec + `}`
	templateByNameBody = `{"config": {` + specHeader + `, "node_groups": [{"name": "web", "launch_template": {"name": "hardened"}}]}}`
	hardenedID         = "lt-0a1b2c3d4e5f60001"
)

var postPaths = []string{"/v1/validate", "/v1/plan", "/v1/expand", "/v1/flatten", "/v1/form", "/v1/parse"}

// buildLiveCluster returns the page's first example, with groups web, hardened and batch, after setting
// values at pointers.
func buildLiveCluster(tb testing.TB, edits object) any {
	tb.Helper()
	text, err := os.ReadFile("page/examples.json")
	assert.NoError(tb, err)
	cluster := getAt(decode(tb, string(text)), "/0/config")
	for pointer, value := range edits {
		last := strings.LastIndex(pointer, "/")
		getAt(cluster, pointer[:last]).(object)[pointer[last+1:]] = value
	}
	return cluster
}

func readListing(tb testing.TB) launchtemplate.Source {
	tb.Helper()
	file, err := os.Open("testdata/templates.json")
	assert.NoError(tb, err)
	defer file.Close()
	source, diags := launchtemplate.ReadListing(file, file.Name())
	if diags.HasErrors() {
		tb.Fatal(diags)
	}
	return source
}

func withSource(source launchtemplate.Source) server.Options {
	return server.Options{Templates: func(*http.Request, server.Account) (launchtemplate.Source, error) { return source, nil }}
}

func decode(tb testing.TB, text string) (value any) {
	tb.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		tb.Fatalf("%v in %.300q", err, text)
	}
	return value
}

func encode(tb testing.TB, value any) string {
	tb.Helper()
	text, err := json.Marshal(value)
	assert.NoError(tb, err)
	return string(text)
}

// getAt returns the value at a JSON Pointer, or nil.
func getAt(value any, pointer string) any {
	for _, key := range strings.Split(pointer, "/")[1:] {
		switch parent := value.(type) {
		case object:
			value = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

type testResponse struct {
	*httptest.ResponseRecorder
	tb testing.TB
}

func send(tb testing.TB, handler http.Handler, request *http.Request) testResponse {
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	return testResponse{recorder, tb}
}

func post(tb testing.TB, handler http.Handler, path, body string) testResponse {
	return send(tb, handler, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
}

func get(tb testing.TB, handler http.Handler, path string) testResponse {
	return send(tb, handler, httptest.NewRequest(http.MethodGet, path, nil))
}

func (r testResponse) get(pointer string) any { return getAt(decode(r.tb, r.Body.String()), pointer) }

// formatList returns some keys of each object in a list, as "a b; a b".
func (r testResponse) formatList(pointer string, keys ...string) string {
	items, _ := r.get(pointer).([]any)
	var lines []string
	for _, item := range items {
		var values []any
		for _, key := range keys {
			values = append(values, getAt(item, "/"+key))
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(values...)))
	}
	return strings.Join(lines, "; ")
}

// expect checks the status, and each diagnostic as "code document pointer".
func (r testResponse) expect(status int, diagnostics string) testResponse {
	r.tb.Helper()
	if actual := r.formatList("/diagnostics", "code", "document", "pointer"); r.Code != status || actual != diagnostics {
		r.tb.Errorf("got %d %q, expected %d %q, in %.600s", r.Code, actual, status, diagnostics, r.Body)
	}
	return r
}
