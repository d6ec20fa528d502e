package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// runInShell runs a script after sourcing envFile, with no other variable than PATH.
func runInShell(t *testing.T, envFile, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", `. "$0"; ` + script, envFile}, args...)...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH")}, &stderr
	output, err := cmd.Output()
	assert.NoError(t, err, "%s: %s", script, &stderr)
	return string(output)
}

func TestSandbox_CreatesTheExampleAndStopsOnInterrupt(t *testing.T) {
	t.Parallel()
	tempDirectory := filepath.Join(t.TempDir(), "it's $temporary")
	assert.NoError(t, os.Mkdir(tempDirectory, 0o700))
	envFile := filepath.Join(tempDirectory, "sandbox.env")
	cmd := exec.Command(stack.Build(t, "test/e2e/cmd/sandbox", "sandbox"), "--env-file", envFile, "--refresh-interval", "7s")
	cmd.Env = []string{"TMPDIR=" + tempDirectory}
	process := stack.Start(t, cmd)
	stack.WaitUntil(t, func() error {
		_, err := os.Stat(envFile)
		return err
	})
	assert.NotContains(t, strings.ToUpper(runInShell(t, envFile, "env | cut -s -d= -f1")), "_PROXY")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(runInShell(t, envFile, `echo "$RANCHER_CA_CERTS"`)))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	values := strings.Fields(runInShell(t, envFile, `echo "$RANCHER_URL $RANCHER_TOKEN_KEY $SANDBOX_STANDARD_USER_TOKEN"`))
	url, administratorToken, standardUserToken := values[0], values[1], values[2]
	send := func(token, method, path, body string) string {
		request, err := http.NewRequestWithContext(t.Context(), method, url+path, strings.NewReader(body))
		assert.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		assert.NoError(t, err)
		defer response.Body.Close()
		data, err := io.ReadAll(response.Body)
		assert.NoError(t, err)
		return string(data)
	}
	assert.Contains(t, send(standardUserToken, http.MethodGet, "/v3/settings/eks-refresh", ""), `"value":"7"`)

	example := filepath.Join(stack.FindRoot(t), "examples", "cluster.yaml")
	for name, body := range map[string]string{
		"shop": runInShell(t, envFile, `"$1" expand "$2" --as rancher -o json`, stack.BuildDrover(t), example),
		"warehouse": `{"name": "warehouse", "eksConfig": {
			"displayName": "warehouse", "region": "eu-west-1", "imported": true, "amazonCredentialSecret": "cattle-global-data:cc-abcde"}}`,
	} {
		assert.Contains(t, send(administratorToken, http.MethodPost, "/v3/clusters", body), `"name":"`+name+`"`)
	}
	for name, group := range map[string]string{"shop": "batch", "warehouse": "reports"} {
		stack.WaitUntil(t, func() error {
			body := send(administratorToken, http.MethodGet, "/v3/clusters?name="+name, "")
			if !strings.Contains(body, `"status":"True","type":"Ready"`) || !strings.Contains(body, `"state":"active"`) || !strings.Contains(body, group) {
				return errors.New("the cluster is not active: " + body)
			}
			return nil
		})
	}

	assert.Equal(t, 0, process.Interrupt(t), "exit code")
	entries, err := os.ReadDir(tempDirectory)
	assert.NoError(t, err)
	assert.Equal(t, 0, len(entries), "files left in %s", tempDirectory)
}

func TestParseRefreshInterval(t *testing.T) {
	for text, expected := range map[string]time.Duration{"300": 5 * time.Minute, "2s": 2 * time.Second, "1m": time.Minute} {
		actual, err := parseRefreshInterval(text)
		assert.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
	for _, text := range []string{"", "0", "-5s", "1500ms", "soon"} {
		_, err := parseRefreshInterval(text)
		assert.ErrorContains(t, err, "at least 1")
	}
}

func TestWriteEnvFile_ReplacesOnlyItsOwnFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	for range 2 {
		_, err := writeEnvFile(path, "export A=1\n")
		assert.NoError(t, err)
	}
	assert.NoError(t, os.WriteFile(path, []byte("export MINE=1\n"), 0o600))
	_, err := writeEnvFile(path, "export A=1\n")
	assert.ErrorContains(t, err, "was not written by the sandbox")
	_, err = writeEnvFile(filepath.Dir(path), "export A=1\n")
	assert.ErrorContains(t, err, "not a regular file")
}
