package server_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/server"
)

type headers = map[string]string

// newLoopbackRequest returns a request as a server on loopback would receive it.
func newLoopbackRequest(t *testing.T, method, path string, with headers) *http.Request {
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 8080})
	request := httptest.NewRequestWithContext(ctx, method, "http://localhost:8080"+path, strings.NewReader(validBody))
	for name, value := range with {
		request.Header.Set(name, value)
	}
	if host, ok := with["Host"]; ok {
		request.Host = host
	}
	return request
}

func TestAccessControl_HostOriginAndToken(t *testing.T) {
	const ui = "https://rancher.example"
	defaults, withToken := server.Options{}, server.Options{Token: "right"}
	withAllowLists := server.Options{Hosts: []string{"proxy.example"}, Origins: []string{ui}, Token: "right"}
	for name, test := range map[string]struct {
		opts          server.Options
		route         string
		headers       headers
		status        int
		allowedOrigin string
	}{
		"localhost":                      {defaults, "POST /v1/plan", nil, 200, ""},
		"IPv6 loopback":                  {defaults, "POST /v1/plan", headers{"Host": "[::1]:8080"}, 200, ""},
		"a foreign host":                 {defaults, "POST /v1/plan", headers{"Host": "other.example"}, 403, ""},
		"a host with a localhost prefix": {defaults, "GET /", headers{"Host": "localhost.other.example"}, 403, ""},
		"an allowed host":                {withAllowLists, "GET /", headers{"Host": "Proxy.example:443"}, 200, ""},
		"its own origin":                 {defaults, "POST /v1/plan", headers{"Origin": "http://localhost:8080"}, 200, ""},
		"a foreign origin":               {defaults, "POST /v1/plan", headers{"Origin": ui}, 403, ""},
		"another port":                   {defaults, "POST /v1/plan", headers{"Origin": "http://localhost:3000"}, 403, ""},
		"a null origin":                  {defaults, "POST /v1/plan", headers{"Origin": "null"}, 403, ""},
		"a foreign page's GET":           {defaults, "GET /v1/templates", headers{"Sec-Fetch-Site": "cross-site"}, 403, ""},
		"a link to the page":             {defaults, "GET /", headers{"Sec-Fetch-Site": "cross-site"}, 200, ""},
		"a preflight":                    {defaults, "OPTIONS /v1/plan", headers{"Origin": ui}, 403, ""},
		"an allowed preflight":           {withAllowLists, "OPTIONS /v1/plan", headers{"Origin": ui}, 204, ui},
		"an allowed origin":              {withAllowLists, "POST /v1/plan", headers{"Origin": ui, "Authorization": "bearer right"}, 200, ui},
		"allowed origin, no token":       {withAllowLists, "POST /v1/plan", headers{"Origin": ui}, 401, ui},
		"no token":                       {withToken, "GET /v1/fields", nil, 401, ""},
		"a wrong token":                  {withToken, "POST /v1/plan", headers{"Authorization": "Bearer righ"}, 401, ""},
		"another scheme":                 {withToken, "POST /v1/plan", headers{"Authorization": "Basic right"}, 401, ""},
		"health needs no token":          {withToken, "GET /healthz", nil, 200, ""},
		"the page needs no token":        {withToken, "GET /page/app.js", nil, 200, ""},
		"a path that leaves the page":    {withToken, "GET /page/../v1/fields", nil, 401, ""},
	} {
		t.Run(name, func(t *testing.T) {
			method, path, _ := strings.Cut(test.route, " ")
			actual := send(t, server.New(test.opts), newLoopbackRequest(t, method, path, test.headers))
			assert.Equal(t, test.status, actual.Code, "status")
			assert.Equal(t, test.allowedOrigin, actual.Header().Get("Access-Control-Allow-Origin"), "allowed origin")
		})
	}
}

func TestLog_OmitsQueryHeadersAndBody(t *testing.T) {
	var log bytes.Buffer
	handler := server.New(server.Options{Token: "t0ken", Logger: slog.New(slog.NewJSONHandler(&log, nil))})
	send(t, handler, newLoopbackRequest(t, "POST", "/v1/flatten?private=query", headers{"Authorization": "Bearer t0ken"}))
	line := decode(t, log.String()).(object)
	delete(line, "time")
	delete(line, "duration")
	delete(line, "remote")
	assert.Equal(t, object{"level": "INFO", "msg": "request", "method": "POST", "path": "/v1/flatten", "status": 422.0}, line, "line")
}

func TestRequest_StalledBodyTimesOut(t *testing.T) {
	// The log wraps the writer, which must still expose the connection's deadline.
	listening := httptest.NewServer(server.New(server.Options{Timeout: 50 * time.Millisecond, Logger: slog.New(slog.DiscardHandler)}))
	defer listening.Close()
	body, writer := io.Pipe()
	defer writer.Close()
	response, err := listening.Client().Post(listening.URL+"/v1/plan", "application/json", body)
	assert.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusRequestTimeout, response.StatusCode, "status")
}
