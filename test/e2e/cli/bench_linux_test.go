package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// buildListing returns one page of count clusters with 10 groups each. The operator creates one
// cluster in the fake Rancher, and the others are renamed copies of its JSON.
func buildListing(b *testing.B, count int) []byte {
	config := workload.Cluster(10)
	config.Name, config.CloudCredentialID = eksconfig.Known("original"), eksconfig.Known(fakerancher.CredentialID)
	config.Region, config.ServiceRole = eksconfig.Known(fakeaws.Region), eksconfig.Known("eks")
	for i := range config.Groups() {
		config.Groups()[i].LaunchTemplate.SetUnset()
		config.Groups()[i].NodeRole = eksconfig.Known("arn:aws:iam::123456789012:role/nodes")
	}
	spec, diags := expand.Spec(eksconfig.Request{Config: config})
	assert.NoError(b, diags.Err())
	server := fakerancher.Start(b, stack.NewAccount(b), fakerancher.Options{})
	cluster, err := server.Add(spec)
	assert.NoError(b, err)
	assert.NoError(b, server.WaitUntilIdle(b.Context()))
	assert.NoError(b, cluster.Refresh(b.Context()))
	assert.NoError(b, server.WaitUntilIdle(b.Context()))
	text, err := json.Marshal(cluster)
	assert.NoError(b, err)

	copies := make([]string, count)
	for i := range copies {
		copies[i] = strings.NewReplacer("original", fmt.Sprint("copy-", i), cluster.ID, fmt.Sprint("c-", i)).Replace(string(text))
	}
	return []byte(`{"type": "collection", "data": [` + strings.Join(copies, ",") + `]}`)
}

// BenchmarkFleet times whole processes. The memory figure includes this process's at the fork, so it is an upper bound.
func BenchmarkFleet(b *testing.B) {
	for _, test := range []struct {
		command      string
		clusterCount int
	}{{"plan", 50}, {"status", 1000}} {
		b.Run(fmt.Sprintf("%s/%dx10", test.command, test.clusterCount), func(b *testing.B) {
			listing := buildListing(b, test.clusterCount)
			var requestCount atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requestCount.Add(1); r.URL.Path != "/v3/clusters" {
					http.NotFound(w, r)
					return
				}
				_, _ = w.Write(listing) // A failed write fails the command.
			}))
			defer server.Close()
			run := func(args ...string) *os.ProcessState {
				cmd := exec.Command(stack.BuildDrover(b), args...)
				cmd.Env = append(os.Environ(), "RANCHER_URL="+server.URL, "RANCHER_TOKEN_KEY="+fakerancher.Token, "AWS_ACCESS_KEY_ID=")
				output, err := cmd.CombinedOutput()
				assert.NoError(b, err, "%.2000s", output)
				return cmd.ProcessState
			}
			args := []string{test.command}
			if test.command == "plan" {
				directory := b.TempDir()
				run("get", "--all", "--output-dir", directory)
				args = append(args, directory, "--detailed-exitcode")
			}
			run(args...)
			requestCount.Store(0)
			var cpuSeconds, peakKiB float64
			for b.Loop() {
				state := run(args...)
				cpuSeconds += (state.UserTime() + state.SystemTime()).Seconds()
				peakKiB = max(peakKiB, float64(state.SysUsage().(*syscall.Rusage).Maxrss))
			}
			b.ReportMetric(cpuSeconds/float64(b.N), "cpu-s")
			b.ReportMetric(peakKiB/1024, "MiB")
			b.ReportMetric(float64(requestCount.Load())/float64(b.N), "requests")
		})
	}
}
