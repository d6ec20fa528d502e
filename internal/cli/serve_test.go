package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/cli"
	"github.com/drover/drover/internal/workload/requests"
)

const templateListing = "../../pkg/server/testdata/templates.json"

// testServer is a drover serve on a free port.
type testServer struct {
	url       string
	interrupt func()
	// wait returns the result after the server exits.
	wait func() commandResult
}

func startServer(t *testing.T, args ...string) testServer {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	stdout, writer := io.Pipe()
	results := make(chan commandResult, 1)
	go func() {
		var stderr bytes.Buffer
		code := cli.Run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), nil, writer, &stderr)
		writer.Close()
		results <- commandResult{code: code, stderr: stderr.String()}
	}()
	s := testServer{interrupt: interrupt, wait: sync.OnceValue(func() commandResult { return <-results })}
	t.Cleanup(func() { s.wait().requireExitCode(t, 0) })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(s.wait().stderr)
	}
	s.url = strings.TrimSpace(strings.TrimPrefix(line, "Serving on "))
	return s
}

func (s testServer) post(t *testing.T, client *http.Client, path, token string, body []byte) (status int, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+path, bytes.NewReader(body))
	assert.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	assert.NoError(t, err)
	defer response.Body.Close()
	responseBody, err := io.ReadAll(response.Body)
	assert.NoError(t, err)
	return response.StatusCode, string(responseBody)
}

func TestServe_JSONMatchesCommandLine(t *testing.T) {
	generated, err := requests.SpecAndLive(1)
	assert.NoError(t, err)
	parts := decodeJSON[map[string]json.RawMessage](t, string(generated))
	const start = "name: shop\ncloud_credential_id: cattle-global-data:cc\nkubernetes_version: 1.33\nnode_groups:\n"
	s := startServer(t, "--templates", templateListing)
	for name, test := range map[string]struct{ config, live string }{
		"a template":  {start + "- {name: a, launch_template: {name: hardened, version: $Latest}}", ""},
		"errors":      {start + "- {name: a, min_size: 5, max_size: 1, disk: 3}", ""},
		"an edit":     {string(parts["config"]), string(parts["live"])},
		"unsupported": {strings.Replace(string(parts["config"]), "eu-west-1", "us-east-1", 1), string(parts["live"])},
		"an object":   {string(parts["live"]), ""},
	} {
		for _, command := range []string{"validate", "plan", "expand", "flatten"} {
			t.Run(name+"/"+command, func(t *testing.T) {
				args, body := []string{command, "-", "-o", "json"}, map[string]string{"config": test.config}
				if command != "flatten" {
					args = append(args, "--templates", templateListing)
					if test.live != "" {
						args, body["live"] = append(args, "--live", writeTempFile(t, "live.json", test.live)), test.live
					}
				}
				expected := runDrover(t, test.config, args...)
				text, _ := json.Marshal(body)
				status, actual := s.post(t, http.DefaultClient, "v1/"+command, "", text)
				assert.Equal(t, expected.code == 0 || command == "validate", status == http.StatusOK)
				assert.Equal(t, stripLocations(t, expected.stdout), stripLocations(t, actual))
			})
		}
	}
}

// stripLocations removes the keys and hints that are specific to a file or to a request.
func stripLocations(t *testing.T, text string) map[string]any {
	responseBody := decodeJSON[map[string]any](t, text)
	delete(responseBody, "cluster")
	diags, _ := responseBody["diagnostics"].([]any)
	for _, d := range diags {
		fields := d.(map[string]any)
		fields["message"], _, _ = strings.Cut(fields["message"].(string), " (hint: ")
		for _, key := range []string{"file", "document", "pointer"} {
			delete(fields, key)
		}
	}
	return responseBody
}

func TestServe_RejectsInvalidFlags(t *testing.T) {
	// If a check were missing, the missing listing would still stop the server before it listens.
	for args, expected := range map[string]string{
		"--listen 0.0.0.0:0": "requires a token",
		"--listen :0":        "requires a token",
		"--listen=":          "requires a token",
		"--listen 8080":      "a host and a port",
		"--token-file " + writeTempFile(t, "t", "\n"): "at least 16",
		"--token-file=":                       "reading --token-file",
		"--tls-cert cert.pem":                 "set together",
		"--tls-cert= --tls-key=":              "set together",
		"--allow-origin *":                    "not an origin",
		"--allow-origin https://ui.example/a": "not an origin",
		"--allow-host drover.example:443":     "not a host name",
		"--timeout 0s":                        "must be positive",
	} {
		actual := runDrover(t, "", append([]string{"serve", "--templates", "missing.json"}, strings.Fields(args)...)...)
		actual.requireExitCode(t, 2)
		assert.Contains(t, actual.stderr, expected)
	}
	runDrover(t, "", "serve", "--listen", "127.0.0.1:0", "--templates", "missing.json").requireExitCode(t, 1)
	runDrover(t, "", "serve", "--listen", "127.0.0.1:0", "--tls-cert", "missing.pem", "--tls-key", "missing.pem").requireExitCode(t, 1)
	usedAddress, _ := url.Parse(startServer(t).url)
	runDrover(t, "", "serve", "--listen", usedAddress.Host).requireExitCode(t, 1)
}

func TestServe_TLSAndToken(t *testing.T) {
	const token = "0123456789abcdef"
	// httptest has a certificate for 127.0.0.1, and a client that trusts it.
	certificateServer := httptest.NewTLSServer(nil)
	defer certificateServer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(certificateServer.TLS.Certificates[0].PrivateKey)
	assert.NoError(t, err)
	writePEMFile := func(kind string, der []byte) string {
		return writeTempFile(t, "tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	s := startServer(t, "--tls-cert", writePEMFile("CERTIFICATE", certificateServer.Certificate().Raw), "--tls-key", writePEMFile("PRIVATE KEY", key),
		"--token-file", writeTempFile(t, "token", "\ufeff"+token+"\r\n"))
	assert.Equal(t, true, strings.HasPrefix(s.url, "https://"))
	for sentToken, expected := range map[string]int{token: http.StatusOK, "": http.StatusUnauthorized} {
		status, _ := s.post(t, certificateServer.Client(), "v1/validate", sentToken, []byte(`{"config": {}}`))
		assert.Equal(t, expected, status)
	}
	s.interrupt()
	if log := s.wait().stderr; strings.Count(log, "path=/v1/validate") != 2 || strings.Contains(log, token) {
		t.Errorf("the log: %s", log)
	}
}

func TestServe_CompletesRequestOnInterrupt(t *testing.T) {
	s := startServer(t)
	body, writer := io.Pipe()
	// The server requests the body once its handler has the request.
	trace := &httptrace.ClientTrace{Got100Continue: func() {
		go func() {
			s.interrupt()
			for address, _ := url.Parse(s.url); ; {
				conn, err := net.Dial("tcp", address.Host)
				if err != nil {
					break
				}
				conn.Close()
			}
			_, err := io.WriteString(writer, `{"config": {}}`)
			writer.CloseWithError(err)
		}()
	}}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace), http.MethodPost, s.url+"v1/validate", body)
	assert.NoError(t, err)
	request.Header.Set("Expect", "100-continue")
	response, err := http.DefaultClient.Do(request)
	assert.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
}
