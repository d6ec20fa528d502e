package apply

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/rancher/client"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

const (
	region      = "eu-west-1"
	clusterName = "shop"
	// applyTimeout is below Rancher's refresh interval, so an apply that waits for that fails.
	applyTimeout = 2 * time.Minute

	identity = "cloud_credential_id: '" + fakerancher.CredentialID + "'"
	// created supplies what the operator would otherwise generate, with a sleep of 5 s each.
	created     = identity + ", kubernetes_version: '1.33', subnets: [subnet-0000000000000000a, subnet-0000000000000000b], service_role: eks"
	imported    = identity + ", imported: true"
	nodeRoleARN = "arn:aws:iam::123456789012:role/nodes"
	nodeRole    = "node_role: '" + nodeRoleARN + "'"
	web         = "name: web, min_size: 1, max_size: 9, " + nodeRole
	batch       = "name: batch, " + nodeRole
)

// user is a way to obtain AWS's current state.
type user struct {
	name   string
	token  string
	hasAWS bool
}

var (
	administrator        = user{"Administrator", fakerancher.Token, false}
	administratorWithAWS = user{"AdministratorWithAWS", fakerancher.Token, true}
	standardUserWithAWS  = user{"StandardUserWithAWS", fakerancher.StandardUserToken, true}
	standardUser         = user{"StandardUser", fakerancher.StandardUserToken, false}
)

// forEachUser runs a test for each of the three sources of AWS's current state.
func forEachUser(t *testing.T, options fakerancher.Options, test func(*testing.T, *testEnv)) {
	t.Parallel()
	for _, user := range []user{administrator, standardUserWithAWS, standardUser} {
		t.Run(user.name, func(t *testing.T) { test(t, startTest(t, user, options)) })
	}
}

type testEnv struct {
	tb      testing.TB
	user    user
	account *fakeaws.Account
	server  *fakerancher.Server
	engine  *apply.Engine
	// id is "" until an apply has created the cluster.
	id string

	mutex  sync.Mutex
	events []apply.Event
}

func startTest(t *testing.T, user user, options fakerancher.Options) *testEnv {
	t.Parallel()
	return newTestEnv(t, user, options)
}

func newTestEnv(tb testing.TB, user user, options fakerancher.Options) *testEnv {
	if user == standardUser {
		options.RefreshInterval = cmp.Or(options.RefreshInterval, 2*time.Second)
	}
	options.SkipRemovalSleeps = true
	env := &testEnv{tb: tb, user: user, account: stack.NewAccount(tb)}
	env.server = fakerancher.Start(tb, env.account, options)
	env.engine = env.newEngine(user)
	return env
}

func (e *testEnv) newEngine(user user) *apply.Engine {
	rancherClient, err := client.New(client.Config{URL: e.server.URL, Token: user.token})
	assert.NoError(e.tb, err)
	engine := &apply.Engine{Rancher: rancherClient, Progress: func(event apply.Event) {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.events = append(e.events, event)
	}}
	if user.hasAWS {
		engine.AWS = awsaccess.NewFromConfig(e.account.Config(region))
	}
	return engine
}

func (e *testEnv) buildRequest(fields string, groups ...string) apply.Request {
	if len(groups) > 0 {
		fields += ", " + fixture.Groups(groups...)
	}
	return apply.Request{ID: e.id, Request: eksconfig.Request{Config: fixture.Spec(e.tb, fields)}}
}

func (e *testEnv) computePlan(request apply.Request) plan.Plan {
	e.tb.Helper()
	planned := e.engine.Plan(e.tb.Context(), request)
	assert.NoError(e.tb, planned.Diagnostics.Err(), "planning")
	return planned.Plan
}

func (e *testEnv) applyPlan(ctx context.Context, request apply.Request, approved plan.Plan) apply.Result {
	ctx, cancel := context.WithTimeout(ctx, applyTimeout)
	defer cancel()
	result := e.engine.Apply(ctx, request, approved)
	if result.Cluster != nil {
		e.id = result.Cluster.ID
	}
	return result
}

func (e *testEnv) tryApply(fields string, groups ...string) apply.Result {
	e.tb.Helper()
	request := e.buildRequest(fields, groups...)
	return e.applyPlan(e.tb.Context(), request, e.computePlan(request))
}

// converge applies a spec, and checks that it then plans no change.
func (e *testEnv) converge(fields string, groups ...string) {
	e.tb.Helper()
	assert.NoError(e.tb, e.tryApply(fields, groups...).Diagnostics.Err(), "applying")
	assert.Equal(e.tb, []plan.Change{}, e.computePlan(e.buildRequest(fields, groups...)).Changes, "the next plan")
}

// setUp is converge, after which the servers are idle and their logs are empty.
func (e *testEnv) setUp(fields string, groups ...string) {
	e.tb.Helper()
	e.converge(fields, groups...)
	e.waitUntilIdle()
	e.account.TakeCalls()
	e.server.TakeRequests()
	e.takeEvents()
}

// setUpImport creates a cluster with these groups in EKS, and registers it.
func (e *testEnv) setUpImport(groupNames ...string) {
	e.createInEKS(groupNames...)
	e.setUp(imported)
}

func (e *testEnv) createInEKS(groupNames ...string) {
	assert.NoError(e.tb, e.account.CreateCluster(region, clusterName, "1.33"))
	for _, name := range groupNames {
		e.createGroupInEKS(name)
	}
}

func (e *testEnv) createGroupInEKS(name string) {
	assert.NoError(e.tb, e.account.CreateGroup(region, clusterName, newEKSGroup(name)))
}

func (e *testEnv) waitUntilIdle() {
	e.tb.Helper()
	assert.NoError(e.tb, e.server.WaitUntilIdle(e.tb.Context()))
}

func (e *testEnv) getCluster() *fakerancher.Cluster { return e.server.Cluster(clusterName) }

func (e *testEnv) readCluster() *rancher.Cluster {
	data, err := e.getCluster().MarshalJSON()
	assert.NoError(e.tb, err)
	cluster, err := rancher.Decode(data)
	assert.NoError(e.tb, err)
	return cluster
}

func (e *testEnv) getGroup(name string) fakeaws.Group {
	group, _ := e.account.GetGroup(region, clusterName, name)
	return group
}

func (e *testEnv) listGroups() []string {
	cluster, _ := e.account.GetCluster(region, clusterName)
	var names []string
	for _, group := range cluster.Groups {
		names = append(names, group.Name)
	}
	return names
}

// takeEKSWrites waits until the operator is idle, and returns its calls since the last take.
func (e *testEnv) takeEKSWrites() (writes []string) {
	e.waitUntilIdle()
	for _, call := range e.account.TakeCalls() {
		if call.Service == "eks" {
			writes = append(writes, strings.TrimSpace(call.Operation+" "+call.Group))
		}
	}
	return writes
}

func (e *testEnv) takeEvents() []apply.Event {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	events := e.events
	e.events = nil
	return events
}

func isSpecWrite(request fakerancher.Request) bool {
	return request.IsWrite() && bytes.Contains(request.Body, []byte(`"eksConfig":{"`))
}

func (e *testEnv) takeSpecWrites() []fakerancher.Request {
	return slices.DeleteFunc(e.server.TakeRequests(), func(r fakerancher.Request) bool { return !isSpecWrite(r) })
}

// interceptFirstSpecWrite calls intercept before the next write of a spec is handled.
func (e *testEnv) interceptFirstSpecWrite(intercept func() *fakerancher.Fault) {
	var once sync.Once
	e.server.Intercept(func(request fakerancher.Request) (fault *fakerancher.Fault) {
		if isSpecWrite(request) {
			once.Do(func() { fault = intercept() })
		}
		return fault
	})
}

// addGroupInUI adds a group as another user of Rancher's UI would.
func (e *testEnv) addGroupInUI(name string) error {
	return e.getCluster().Edit(func(spec *fakerancher.Spec) { spec.NodeGroups = append(spec.NodeGroups, newOperatorGroup(name)) })
}

func newOperatorGroup(name string) eksv1.NodeGroup {
	return eksv1.NodeGroup{
		NodegroupName: &name, MinSize: new(int32(1)), DesiredSize: new(int32(2)), MaxSize: new(int32(3)),
		InstanceType: "t3.medium", DiskSize: new(int32(20)), NodeRole: new(nodeRoleARN),
	}
}

func newEKSGroup(name string) fakeaws.Group {
	return fakeaws.Group{Name: name, MinSize: 1, DesiredSize: 3, MaxSize: 9}
}

func formatErrors(result apply.Result) string {
	return fixture.FormatDiagnostics(slices.DeleteFunc(slices.Clone(result.Diagnostics), func(d eksconfig.Diagnostic) bool { return d.Severity != eksconfig.Error }))
}
