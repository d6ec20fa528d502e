package pools

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// withEvents returns an environment in which every stack has these events, oldest first, each as
// "resource|status|reason". Moto ends each operation at once, and never rolls one back.
func (env *testEnv) withEvents(events ...string) []string {
	var members strings.Builder
	for id, event := range slices.Backward(events) {
		fields := strings.Split(event, "|")
		fmt.Fprintf(&members, "<member><EventId>%d</EventId><LogicalResourceId>%[2]s</LogicalResourceId><ResourceType>AWS::CloudFormation::%[2]s</ResourceType>"+
			"<ResourceStatus>%s</ResourceStatus><ResourceStatusReason>%s</ResourceStatusReason></member>", id, fields[0], fields[1], fields[2])
	}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(*env.cfg.BaseEndpoint))(env.t))
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !bytes.Contains(body, []byte("Action=DescribeStackEvents")) {
			proxy.ServeHTTP(response, r)
			return
		}
		fmt.Fprintf(response, "<DescribeStackEventsResponse><DescribeStackEventsResult><StackEvents>%s</StackEvents></DescribeStackEventsResult></DescribeStackEventsResponse>", &members)
	}))
	env.t.Cleanup(server.Close)
	return append(slices.Clone(env.variables), "AWS_ENDPOINT_URL_CLOUDFORMATION="+server.URL)
}

func TestApply_RollbackReportsFirstFailure(t *testing.T) {
	env := newTestEnv(t)
	variables := env.withEvents("Stack|CREATE_IN_PROGRESS|", "Group|CREATE_FAILED|Received 1 FAILURE signal(s)", "Stack|ROLLBACK_IN_PROGRESS|Failed to create", "Stack|ROLLBACK_COMPLETE|")
	result := runDrover(t, variables, "", 1, "apply", env.pool.writeTempFile(t), "--yes")
	assert.Contains(t, result.stderr, "ROLLBACK_IN_PROGRESS", "first failure was Group: Received 1 FAILURE signal(s) [stack-failed]")
	assert.Equal(t, false, strings.Contains(result.stdout, "Done"))
}

func TestApply_ResumesAfterInterrupt(t *testing.T) {
	env := newTestEnv(t)
	cmd := exec.CommandContext(t.Context(), stack.BuildDrover(t), "pool", "apply", env.pool.writeTempFile(t), "--yes")
	cmd.Env = env.withEvents("Stack|CREATE_IN_PROGRESS|")
	lines := bufio.NewScanner(must(cmd.StderrPipe())(t))
	assert.NoError(t, cmd.Start())
	var last string
	for lines.Scan() {
		if last = lines.Text(); strings.Contains(last, "CREATE_IN_PROGRESS") {
			assert.NoError(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	assert.Equal(t, "exit status 1", fmt.Sprint(cmd.Wait()))
	assert.Contains(t, last, "CloudFormation continues")

	assert.Equal(t, "No changes.\n", env.run("", 0, "apply", "--yes").stdout)
	assert.Equal(t, 1, len(env.Calls()))
}
