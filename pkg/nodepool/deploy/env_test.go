package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/nodepool/deploy"
)

const roll = `"disk_size": 30`

// testEnv is a client backed by a fake, with the events that it has reported.
type testEnv struct {
	*fakeAWS
	t      *testing.T
	client *deploy.Client
	events []string
}

func newTestEnv(t *testing.T) *testEnv {
	fake := &fakeAWS{fakeCluster: newHealthyCluster()}
	env := &testEnv{fakeAWS: fake, t: t, client: &deploy.Client{CloudFormation: fake, AutoScaling: fake, EC2: fake, EKS: fake, IAM: fake, SSM: fake}}
	env.client.OnEvent = func(event deploy.Event) { env.events = append(env.events, event.Status) }
	return env
}

// newEnvWithPool returns an environment with the pool applied, and asserts that its plan is empty.
func newEnvWithPool(t *testing.T, members string) *testEnv {
	t.Helper()
	env := newTestEnv(t)
	assertDiagnostics(t, "", env.apply(members))
	assert.Equal(t, 0, len(env.plan(members).Changes))
	env.writes, env.events = nil, nil
	return env
}

func (env *testEnv) newPool(members string) (p nodepool.Pool) {
	for _, text := range []string{`"name": "web", "cluster": "shop", "region": "eu-west-1", "min_size": 0, "max_size": 9, "node_role": "` + roleARN + `"`, members} {
		if err := json.Unmarshal([]byte("{"+text+"}"), &p); err != nil {
			env.t.Fatal(err)
		}
	}
	return p
}

func (env *testEnv) plan(members string) deploy.Proposal {
	env.t.Helper()
	proposal, diags := env.client.Plan(env.t.Context(), env.newPool(members), deploy.Options{})
	assertDiagnostics(env.t, "", diags)
	return proposal
}

// apply runs the same steps as the command.
func (env *testEnv) apply(members string) eksconfig.Diagnostics {
	ctx := env.t.Context()
	if diags := env.client.Wait(ctx, env.newPool(members)); diags.HasErrors() {
		return diags
	}
	proposal, diags := env.client.Plan(ctx, env.newPool(members), deploy.Options{})
	_, more := env.client.Apply(ctx, proposal)
	return append(diags, more...)
}

func (env *testEnv) delete() eksconfig.Diagnostics {
	proposal, diags := env.client.PlanDelete(env.t.Context(), env.newPool(`"disk_size": -1`))
	_, more := env.client.Apply(env.t.Context(), proposal)
	return append(diags, more...)
}

// interrupt stops applying a proposal at its nth event.
func (env *testEnv) interrupt(proposal deploy.Proposal, n int) {
	env.t.Helper()
	ctx, cancel := context.WithCancel(env.t.Context())
	defer cancel()
	client := *env.client
	client.OnEvent = func(deploy.Event) {
		if n--; n == 0 {
			cancel()
		}
	}
	_, diags := client.Apply(ctx, proposal)
	assertDiagnostics(env.t, "error pool-call", diags)
}

// assertDiagnostics compares severities and codes, and looks for each substring in the messages.
func assertDiagnostics(t *testing.T, expected string, diags eksconfig.Diagnostics, substrings ...string) {
	t.Helper()
	var actual []string
	for _, d := range diags {
		actual = append(actual, string(d.Severity)+" "+string(d.Code))
	}
	assert.Equal(t, expected, strings.Join(actual, ", "), "%v", diags)
	assert.Contains(t, fmt.Sprint(diags), substrings...)
}
