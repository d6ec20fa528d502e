package templates_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// twoAttempts keeps retries short, and still tolerates one dropped connection.
const twoAttempts = "AWS_MAX_ATTEMPTS=2"

// interceptor handles one call instead of the emulator, whose handler it receives.
type interceptor func(w http.ResponseWriter, r *http.Request, aws http.Handler)

// intercept returns an environment in which handle serves the calls of operation.
func (env testEnv) intercept(operation string, handle interceptor) testEnv {
	target, err := url.Parse(*env.account.Config(region).BaseEndpoint)
	assert.NoError(env.T, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var called atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("Action="+operation+"&")) {
			called.Store(true)
			handle(w, r, proxy)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	env.Cleanup(func() {
		server.Close()
		if !called.Load() {
			env.Errorf("%s was never called", operation)
		}
	})
	env.extraEnv = append(env.extraEnv, "AWS_ENDPOINT_URL="+server.URL)
	return env
}

func (env testEnv) interceptFirstCall(operation string, handle interceptor) testEnv {
	var isIntercepted atomic.Bool
	return env.intercept(operation, func(w http.ResponseWriter, r *http.Request, aws http.Handler) {
		if isIntercepted.Swap(true) {
			aws.ServeHTTP(w, r)
		} else {
			handle(w, r, aws)
		}
	})
}

func dropResponse(_ http.ResponseWriter, r *http.Request, aws http.Handler) {
	aws.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func throttle(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusServiceUnavailable)
	fmt.Fprint(w, "<Response><Errors><Error><Code>RequestLimitExceeded</Code></Error></Errors></Response>")
}

func TestApply_RetryCreatesNoDuplicateVersion(t *testing.T) {
	t.Parallel()
	env := testEnv{T: t, account: stack.NewAccount(t)}
	withVolumeSize := func(size string) string { return readExample(t, "VolumeSize: 40", "VolumeSize: "+size) }
	assert.Equal(t, outcome{"created-template", 1}, env.interceptFirstCall("CreateLaunchTemplate", dropResponse).apply(withVolumeSize("50")))
	assert.Equal(t, outcome{"created-version", 2}, env.interceptFirstCall("CreateLaunchTemplateVersion", dropResponse).apply(withVolumeSize("60")))
	assert.Equal(t, outcome{"created-version", 3}, env.interceptFirstCall("CreateLaunchTemplateVersion", throttle).apply(withVolumeSize("70")))

	env.extraEnv = []string{twoAttempts}
	lost := env.intercept("CreateLaunchTemplateVersion", dropResponse).run(1, withVolumeSize("80"), "template apply -")
	assert.Contains(t, lost.stderr, "ec2:CreateLaunchTemplateVersion got no response")
	assert.Equal(t, outcome{"unchanged", 4}, env.apply(withVolumeSize("80")))
	assert.Equal(t, []int{1, 2, 3, 4}, env.listVersions())
}

func TestApply_APIErrorNamesCall(t *testing.T) {
	t.Parallel()
	env := testEnv{T: t, account: stack.NewAccount(t), extraEnv: []string{twoAttempts}}
	for _, c := range []struct{ operation, code, expected string }{
		{"DescribeLaunchTemplateVersions", "RequestExpired", "ec2:DescribeLaunchTemplateVersions was rejected, because the credentials have expired"},
		{"DescribeLaunchTemplateVersions", "RequestLimitExceeded", "ec2:DescribeLaunchTemplateVersions was throttled"},
		{"CreateLaunchTemplate", "UnauthorizedOperation", "ec2:CreateLaunchTemplate was denied"},
	} {
		stop := env.account.Fail(c.operation, fakeaws.APIError{Code: c.code})
		assert.Contains(t, env.run(1, readExample(t), "template apply - -o json").stdout, c.expected)
		stop()
	}
	assert.Equal(t, "{\n  \"templates\": []\n}\n", env.runTemplate(0, "", "list -o json").stdout)
}
