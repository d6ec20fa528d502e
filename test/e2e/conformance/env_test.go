package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/operator"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// testEnv is one AWS account with one cluster in Rancher.
type testEnv struct {
	t       *testing.T
	random  *rand.Rand
	counts  *counters
	account *fakeaws.Account
	region  string
	cluster *fakerancher.Cluster
	// live caches [testEnv.getLive] until the cluster object changes.
	live *eksconfig.Live
	// templates has the id of each custom launch template by name.
	templates map[string]string
	// vpcSubnets are the subnets that a new group can use.
	vpcSubnets   []string
	groupCount   int
	rollBehavior fakeaws.RollBehavior
	// refreshesDuringUpdates makes Rancher refresh whenever EKS is still updating after a reconcile.
	refreshesDuringUpdates bool
	// hasAWSAccess gives drover EKS's details of each group, and the contents of the custom templates.
	hasAWSAccess bool
	// trace is printed on a failure.
	trace []string
	// onFailure replaces failing the test, where a check is expected to fail. It must not return.
	onFailure func(message string)
	// afterReconcile runs after each reconcile of [testEnv.runOperator].
	afterReconcile func()
}

func newTestEnv(t *testing.T, stream uint64) *testEnv {
	return &testEnv{
		t: t, random: rand.New(rand.NewPCG(*seed, stream)), counts: &counters{}, account: stack.NewAccount(t),
		region: eksconfig.DefaultRegion, templates: map[string]string{}, vpcSubnets: subnets,
	}
}

func (e *testEnv) setRollBehavior(behavior fakeaws.RollBehavior) {
	e.record("roll behavior", behavior)
	e.rollBehavior = behavior
	e.account.SetRollBehavior(behavior)
}

func (e *testEnv) record(label string, value any) {
	text, err := json.Marshal(value)
	e.requireNoError(err)
	e.trace = append(e.trace, label+": "+string(text))
}

func (e *testEnv) fail(format string, args ...any) {
	e.t.Helper()
	if e.onFailure != nil {
		e.onFailure(fmt.Sprintf(format, args...))
	}
	if e.cluster != nil {
		e.record("final cluster object", e.cluster)
	}
	e.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), strings.Join(e.trace, "\n"))
}

// requireNoError is assert.NoError with the trace.
func (e *testEnv) requireNoError(err error) {
	e.t.Helper()
	if err != nil {
		e.fail("unexpected error: %v", err)
	}
}

func (e *testEnv) newEKSClient() *eks.Client { return eks.NewFromConfig(e.account.Config(e.region)) }
func (e *testEnv) newEC2Client() *ec2.Client { return ec2.NewFromConfig(e.account.Config(e.region)) }

// getLive reads the cluster's /v3 JSON with the production decoder. It returns nil before registration.
func (e *testEnv) getLive() *eksconfig.Live {
	if e.live == nil && e.cluster != nil {
		data, err := e.cluster.MarshalJSON()
		e.requireNoError(err)
		decoded, err := rancher.Decode(data)
		e.requireNoError(err)
		if e.hasAWSAccess {
			decoded.GroupDetails = e.readGroupDetails()
		}
		e.live = decoded.Live()
	}
	return e.live
}

func (e *testEnv) readGroupDetails() map[string]eksconfig.GroupDetails {
	details := map[string]eksconfig.GroupDetails{}
	for _, g := range e.listGroups() {
		details[g.Name] = eksconfig.GroupDetails{AMIType: g.AMIType, Release: g.ReleaseVersion, InstanceTypes: g.InstanceTypes, Status: g.Status}
	}
	return details
}

// listGroups returns the emulator's own state, which includes what the operator does not report.
func (e *testEnv) listGroups() []fakeaws.Group {
	cluster, _ := e.account.GetCluster(e.region, e.cluster.Spec().DisplayName)
	return cluster.Groups
}

func (e *testEnv) translate(req eksconfig.Request) translate.Result {
	req.Live = e.getLive()
	return translate.Expand(e.t.Context(), req, e.buildSource(req.Config))
}

// translateWithAllow adds to req each value of allow that an error names, as a user who accepts the risk
// would. It adds neither replace nor multi-version-upgrade, without which a change stays unsupported.
func (e *testEnv) translateWithAllow(req eksconfig.Request) (eksconfig.Request, translate.Result) {
	for {
		result := e.translate(req)
		index := slices.IndexFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool {
			return d.Severity == eksconfig.Error && !slices.Contains([]string{"", eksconfig.AllowReplace, eksconfig.AllowMultiVersionUpgrade}, d.Allow)
		})
		if index < 0 {
			return req, result
		}
		if d := result.Diagnostics[index]; req.Config.Allows(d.Allow) {
			e.fail("allow contains %s, and the error remains: %v", d.Allow, d)
		}
		req.Config.AddAllow(result.Diagnostics[index].Allow)
	}
}

// translateValid returns the result for a request that must have no error.
func (e *testEnv) translateValid(req eksconfig.Request) translate.Result {
	e.t.Helper()
	result := e.translate(req)
	if result.Diagnostics.HasErrors() {
		e.record("rejected", req.Config)
	}
	e.requireNoError(result.Diagnostics.Err())
	return result
}

// register adds a new or imported cluster to Rancher. It must become active with no failed call.
func (e *testEnv) register(config eksconfig.Cluster) []fakeaws.Call {
	e.t.Helper()
	e.record("registered", config)
	e.checkConverged(e.registerSpec(e.translateValid(eksconfig.Request{Config: config}).Spec))
	e.writeBack()
	return e.takeSuccessfulCalls()
}

// registerSpec returns the error with which Rancher or the operator rejects a cluster, or nil.
func (e *testEnv) registerSpec(spec *fakerancher.Spec) error {
	cluster, err := fakerancher.NewCluster(e.account, "c-test", spec)
	if err != nil {
		return err
	}
	e.cluster = cluster
	return e.converge()
}

func (e *testEnv) put(spec *fakerancher.Spec) error {
	e.live = nil
	return e.cluster.Put(spec)
}

func (e *testEnv) reconcile() (operator.Outcome, error) {
	e.live = nil
	return e.cluster.Reconcile(e.t.Context())
}

func (e *testEnv) converge() error {
	e.live = nil
	return e.cluster.Converge(e.t.Context())
}

// refresh makes Rancher read AWS and, if the spec is applied, write the result back to it.
func (e *testEnv) refresh() {
	e.t.Helper()
	e.live = nil
	e.requireNoError(e.cluster.Refresh(e.t.Context()))
}

const (
	maxReconciles        = 60
	maxReconcileFailures = 3
)

// runOperator reconciles until the operator is idle. As on real AWS, a creation, update or deletion
// lasts until the operator waits for it.
func (e *testEnv) runOperator() error {
	release := e.account.Hold()
	defer release()
	failureCount := 0
	for range maxReconciles {
		outcome, err := e.reconcile()
		if e.afterReconcile != nil {
			e.afterReconcile()
		}
		switch {
		case outcome == operator.Failed:
			if failureCount++; failureCount == maxReconcileFailures || errors.Is(err, operator.ErrPanic) {
				return err
			}
		case outcome == operator.Again:
		case outcome == operator.Idle && (!e.refreshesDuringUpdates || !e.isAnyGroupUpdating()):
			return nil
		default:
			if e.refreshesDuringUpdates {
				e.refresh()
			}
			release()
			e.account.Hold()
		}
	}
	return fakerancher.ErrNeverConverges
}

func (e *testEnv) isAnyGroupUpdating() bool {
	return slices.ContainsFunc(e.listGroups(), func(g fakeaws.Group) bool { return g.Status == "UPDATING" })
}

// write sends Rancher a spec that the operator must apply.
func (e *testEnv) write(spec *fakerancher.Spec) {
	e.t.Helper()
	e.record("wrote", spec)
	e.requireNoError(e.put(spec))
	e.checkConverged(e.runOperator())
}

func (e *testEnv) checkConverged(err error) {
	e.t.Helper()
	if err != nil {
		e.fail("the operator failed with %v, after %v", err, e.account.Calls())
	}
	if status := e.cluster.OperatorStatus(); status.Phase != "active" || status.FailureMessage != "" {
		e.fail("expected an active cluster, got the status %+v", status)
	}
	e.requireNoError(e.findLateFailure())
}

// findLateFailure returns an error if EKS failed a group or an update after accepting it.
func (e *testEnv) findLateFailure() error {
	for _, g := range e.listGroups() {
		if g.Status == "CREATE_FAILED" || g.FailedUpdateCount > 0 {
			return fmt.Errorf("group %s is %s and has %d failed updates", g.Name, g.Status, g.FailedUpdateCount)
		}
	}
	return nil
}

// writeBack refreshes, and runs the operator on the resulting spec.
func (e *testEnv) writeBack() {
	e.t.Helper()
	e.refresh()
	e.checkConverged(e.converge())
}

func (e *testEnv) takeSuccessfulCalls() []fakeaws.Call {
	e.t.Helper()
	calls := e.account.TakeCalls()
	for _, call := range calls {
		if call.APIError != "" {
			e.fail("AWS rejected a call: %v", call)
		}
	}
	return calls
}

// autoscale changes a group's desired size outside Rancher.
func (e *testEnv) autoscale(group string, size int32) {
	e.record("autoscaled "+group, size)
	e.requireNoError(e.account.SetDesiredSize(e.region, e.cluster.Spec().DisplayName, group, int(size)))
}
