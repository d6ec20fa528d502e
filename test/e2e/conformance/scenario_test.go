package conformance

import (
	"testing"

	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

// nodeRole avoids the 5 s that the operator sleeps for a role stack.
const nodeRole = "node_role: '" + fixture.Role + "'"

const (
	fixtureRegion    = "eu-west-1"
	newClusterFields = "kubernetes_version: 1.33, service_role: eks-service, subnets: [subnet-0a1b2c3d, subnet-1a1b2c3d], "
)

func newEmptyEnv(t *testing.T) *testEnv {
	e := newTestEnv(t, 0)
	e.region = fixtureRegion
	return e
}

func newShopEnv(t *testing.T, groups ...string) *testEnv {
	e := newEmptyEnv(t)
	e.createShop(groups...)
	return e
}

// createShop creates the cluster "shop", with groups that are written as [fixture.Groups] accepts them.
func (e *testEnv) createShop(groups ...string) {
	const endpoint = "private_access: true, public_access_sources: [52.94.0.0/24], "
	withRoles := make([]string, len(groups))
	for i, group := range groups {
		withRoles[i] = nodeRole + ", " + group
	}
	e.create(e.parseRequest(newClusterFields + endpoint + fixture.Groups(withRoles...)).Config)
}

// reimport removes the cluster from Rancher only, and imports it.
func (e *testEnv) reimport() {
	e.cluster, e.live = nil, nil
	e.register(e.parseRequest("imported: true").Config)
}

// parseRequest returns a drover spec, written as [fixture.Spec] accepts it.
func (e *testEnv) parseRequest(fields string) eksconfig.Request {
	return eksconfig.Request{Config: fixture.Spec(e.t, "cloud_credential_id: '"+credential+"', "+fields)}
}

// apply expands and writes a spec, and returns the calls that EKS accepted.
func (e *testEnv) apply(fields string) []string {
	e.t.Helper()
	e.account.TakeCalls()
	e.write(e.translateValid(e.parseRequest(fields)).Spec)
	e.writeBack()
	return summarizeCalls(e.takeSuccessfulCalls())
}

// directEditResult is the result of an edit by another client.
type directEditResult struct {
	// diagnostics are drover's for that edit, formatted by [fixture.FormatDiagnostics].
	diagnostics string
	calls       []string
	err         error
}

// editDirectly edits Rancher's spec directly, and runs the operator on it.
func (e *testEnv) editDirectly(edit func(*fakerancher.Spec)) directEditResult {
	e.t.Helper()
	spec := e.cluster.Spec()
	edit(spec)
	result := translate.Plan(e.t.Context(), eksconfig.Request{Config: flatten.Spec(spec), Live: e.getLive(), AsSent: true}, nil)
	e.account.TakeCalls()
	e.requireNoError(e.put(spec))
	err := e.runOperator()
	return directEditResult{fixture.FormatDiagnostics(result.Diagnostics), summarizeCalls(e.account.TakeCalls()), err}
}

// diagnose returns the diagnostics of a drover spec, formatted by [fixture.FormatDiagnostics].
func (e *testEnv) diagnose(fields string) string {
	return fixture.FormatDiagnostics(e.translate(e.parseRequest(fields)).Diagnostics)
}
