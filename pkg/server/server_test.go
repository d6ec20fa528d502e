package server_test

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/internal/workload/requests"
	"github.com/drover/drover/pkg/server"
)

// sample is one request, and the path that the OpenAPI document has for it.
type sample struct{ method, route, path, body string }

func listSamples(t testing.TB) []sample {
	all := []sample{{"get", "/v1/templates/{template}/versions", "/v1/templates/hardened/versions", ""}}
	for _, path := range []string{"/healthz", "/v1/fields", "/v1/defaults", "/v1/templates"} {
		all = append(all, sample{"get", path, path, ""})
	}
	bodies := []string{
		validBody, templateByNameBody, `{"as": "rancher", "config": ` + fromUI + `}`, `{"config": {"name": []}}`, `{"config": "name: ["}`, `{}`,
		encode(t, object{"config": buildLiveCluster(t, object{"/eksConfig/nodeGroups/0/nodegroupName": "front"})}),
		encode(t, object{"config": decode(t, validSpec), "live": buildLiveCluster(t, nil), "prune": true}),
	}
	for _, path := range postPaths {
		for _, body := range bodies {
			all = append(all, sample{"post", path, path, body})
		}
	}
	return all
}

func (s sample) send(tb testing.TB, handler http.Handler) testResponse {
	return send(tb, handler, httptest.NewRequest(strings.ToUpper(s.method), s.path, strings.NewReader(s.body)))
}

func TestOpenAPI_ResponsesMatchSchemas(t *testing.T) {
	handler := server.New(withSource(readListing(t)))
	document := decode(t, strings.ReplaceAll(get(t, handler, "/openapi.json").Body.String(), "#/components/schemas/", "#/$defs/"))
	assert.Equal[any](t, "3.1.0", getAt(document, "/openapi"), "version")
	check := func(what string, content any, text string) {
		var schema jsonschema.Schema
		schemaDocument := object{"$defs": getAt(document, "/components/schemas"), "allOf": []any{getAt(content, "/content/application~1json/schema")}}
		if err := json.Unmarshal([]byte(encode(t, schemaDocument)), &schema); err != nil || content == nil {
			t.Fatalf("%s has no schema: %v", what, err)
		}
		resolved, err := schema.Resolve(nil)
		if err == nil {
			err = resolved.Validate(decode(t, text))
		}
		if err != nil {
			t.Errorf("%s: %.1000v", what, err)
		}
	}
	succeeded := map[string]bool{}
	for _, s := range listSamples(t) {
		actual, operation := s.send(t, handler), getAt(getAt(document, "/paths").(object)[s.route], "/"+s.method)
		status := strconv.Itoa(actual.Code)
		if actual.Code == http.StatusBadRequest {
			status = "default"
		}
		check(s.path+" "+status, getAt(operation, "/responses/"+status), actual.Body.String())
		if actual.Code == http.StatusOK && !succeeded[s.route] && s.body != "" {
			check(s.path+" request", getAt(operation, "/requestBody"), s.body)
		}
		succeeded[s.route] = succeeded[s.route] || actual.Code == http.StatusOK
	}
	for route := range getAt(document, "/paths").(object) {
		assert.Equal(t, true, succeeded[route], route+" returned 200")
	}
}

func TestHandler_MountsUnderPrefix(t *testing.T) {
	for _, prefix := range []string{"/a/b", "/a/b/"} {
		handler := http.StripPrefix(prefix, server.New(withSource(readListing(t))))
		// A template's name may have a slash.
		get(t, handler, "/a/b/v1/templates/team%2Fweb/versions").expect(404, "template-not-found body")
		post(t, handler, "/a/b/v1/plan", validBody).expect(200, "")
		assert.Equal(t, ".", get(t, handler, "/a/b/openapi.json").formatList("/servers", "url"), "servers")
		links := regexp.MustCompile(`(?:href|src)="([^#"]+)"`).FindAllStringSubmatch(get(t, handler, "/a/b/").Body.String(), -1)
		assert.Equal(t, true, len(links) > 0, "the page has links")
		for _, link := range links {
			assert.Equal(t, 200, get(t, handler, "/a/b/"+link[1]).Code, link[1])
		}
	}
	assert.Equal(t, "./b/", get(t, http.StripPrefix("/a/b", server.New(server.Options{})), "/a/b").Header().Get("Location"), "without the slash")
}

func TestHandler_ConcurrentResponsesMatchSequential(t *testing.T) {
	opts := withSource(readListing(t))
	opts.Logger = slog.New(slog.NewTextHandler(&bytes.Buffer{}, nil))
	all := append([]sample{{method: "get", path: "/openapi.json"}, {method: "get", path: "/"}}, listSamples(t)...)
	sequential, concurrent := server.New(opts), server.New(opts)
	expected := make([]string, len(all))
	for i, s := range all {
		expected[i] = s.send(t, sequential).Body.String()
	}
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for n := range 3 * len(all) {
				i := n * (caller + 1) % len(all)
				if actual := all[i].send(t, concurrent).Body.String(); actual != expected[i] {
					t.Errorf("%s returned %.300s, expected %.300s", all[i].path, actual, expected[i])
				}
			}
		})
	}
	callers.Wait()
}

func TestImports_NoAWSClientOrHCL(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	assert.NoError(t, err)
	assert.Equal(t, []string(nil), regexp.MustCompile(`(?m)^.*(aws-sdk-go-v2/(service/\w+|config)|hashicorp/.*)$`).FindAllString(string(imports), -1), "imports")
}

func FuzzBody(f *testing.F) {
	for _, s := range listSamples(f) {
		if s.path == postPaths[0] {
			f.Add(s.body)
		}
	}
	f.Add("config:\n  x-a: &a {name: web, launch_template: {name: hardened, data: {KeyName: ops}}}\n  node_groups: [*a]\nstep: 1")
	handler := server.New(withSource(readListing(f)))
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range postPaths {
			actual := post(t, handler, path, body)
			failed := strings.Contains(actual.formatList("/diagnostics", "severity"), "error")
			if ok := actual.Code == http.StatusOK; actual.Code >= 500 || ok == failed && path != "/v1/validate" {
				t.Errorf("%s: %d %s", path, actual.Code, actual.Body)
			}
		}
	})
}

func BenchmarkPlan(b *testing.B)         { runBenchmark(b, "/v1/plan", requests.FromUI) }
func BenchmarkPlanWithLive(b *testing.B) { runBenchmark(b, "/v1/plan", requests.SpecAndLive) }
func BenchmarkExpand(b *testing.B)       { runBenchmark(b, "/v1/expand", requests.FromUI) }
func BenchmarkForm(b *testing.B)         { runBenchmark(b, "/v1/form", requests.FromUI) }

func runBenchmark(b *testing.B, path string, generate func(groups int) ([]byte, error)) {
	handler := server.New(server.Options{MaxBodyBytes: 64 << 20})
	workload.RunUpTo(b, operatormodel.MaxVisibleGroups, func(b *testing.B, groups int) {
		body, err := generate(groups)
		assert.NoError(b, err)
		b.SetBytes(int64(len(body)))
		for b.Loop() {
			if actual := send(b, handler, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body))); actual.Code != http.StatusOK {
				b.Fatalf("%d %.500s", actual.Code, actual.Body)
			}
		}
	})
}
