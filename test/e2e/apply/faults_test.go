package apply

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

const (
	faultInterruption     = "interruption"
	faultRejectedRequest  = "429 or 5xx"
	faultLostResponse     = "lost response"
	faultFailedRefresh    = "failed refresh"
	faultConcurrentWriter = "concurrent writer"
	faultGroupInEKS       = "group created in EKS"

	// The races that Rancher's API cannot close.
	raceUnreadGroup   = "a group was created in EKS after the last read, or while the operator was busy"
	raceUnconditional = "a group was added between a standard user's read and write"
)

var faultKinds = []string{faultInterruption, faultRejectedRequest, faultLostResponse, faultFailedRefresh, faultConcurrentWriter, faultGroupInEKS}

// foreignGroup is a group that someone else created during an apply.
type foreignGroup struct {
	// race is "" if the engine had the means to keep the group.
	race string
	// wasReadable is set once the engine has started a read of AWS that shows the group.
	wasReadable bool
}

var foreignGroupCount atomic.Int64

// injectFaults schedules one to three faults, each at a request of the next apply.
func (t *trial) injectFaults(interrupt func()) (stop func()) {
	t.foreignGroups = map[string]*foreignGroup{}
	schedule := map[int]string{}
	for range 1 + t.random.IntN(3) {
		schedule[t.random.IntN(12)] = pick(t.random, faultKinds...)
	}
	status := pick(t.random, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway)
	if aws := t.engine.AWS; aws != nil {
		if wrapper, isWrapped := aws.(readRecorder); isWrapped {
			aws = wrapper.AWS
		}
		t.engine.AWS = readRecorder{aws, t.markGroupsReadable}
	}

	var mutex sync.Mutex
	var requestCount int
	stopRefreshFailure, isStopped := func() {}, false
	// The interceptor stays, so that it also checks the writes of the repeated apply.
	remove := t.server.Intercept(func(request fakerancher.Request) *fakerancher.Fault {
		mutex.Lock()
		defer mutex.Unlock()
		kind := schedule[requestCount]
		if requestCount++; isStopped {
			kind = ""
		}
		if request.IsWrite() || kind != "" {
			t.logf("%s %.150s: %s", request.Method, request.Body, kind)
		}
		if kind != "" {
			t.totals.add("fault: " + kind)
		}
		switch kind {
		case faultInterruption:
			interrupt()
		case faultRejectedRequest:
			return &fakerancher.Fault{Status: status}
		case faultFailedRefresh:
			stopRefreshFailure()
			stopRefreshFailure = t.getCluster().FailRefreshes()
			time.AfterFunc(time.Second, stopRefreshFailure)
		case faultConcurrentWriter:
			t.addForeignGroupInRancher(request)
		case faultGroupInEKS:
			t.addForeignGroupInEKS()
		}
		switch {
		case isSpecWrite(request):
			t.recordAvoidableDeletions()
		case request.Method == http.MethodGet:
			t.markUpstreamGroupsReadable()
		case request.Method == http.MethodPatch && t.user.token == fakerancher.Token:
			t.markGroupsReadable() // It is a forced refresh.
		}
		if kind == faultLostResponse {
			return &fakerancher.Fault{DropResponse: true, AfterHandling: true}
		}
		return nil
	})
	t.t.Cleanup(remove)
	// A group that exists before the apply starts must always be seen.
	if t.random.IntN(6) == 0 {
		t.totals.add("fault: group created in EKS before the apply")
		t.addForeignGroupInEKS()
		t.markGroupsReadable()
	}
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		isStopped = true
		stopRefreshFailure()
	}
}

func (t *trial) addForeignGroup(race string) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	name := fmt.Sprint("foreign", foreignGroupCount.Add(1))
	t.foreignGroups[name] = &foreignGroup{race: race}
	return name
}

// addForeignGroupInEKS does nothing while EKS rejects new groups, during an upgrade.
func (t *trial) addForeignGroupInEKS() {
	name := t.addForeignGroup(raceUnreadGroup)
	t.logf("creating %s in EKS: %v", name, t.account.CreateGroup(region, clusterName, newEKSGroup(name)))
}

// addForeignGroupInRancher edits atomically, so that any lost update is the engine's.
func (t *trial) addForeignGroupInRancher(pending fakerancher.Request) {
	race := ""
	if pending.Method == http.MethodPut && isSpecWrite(pending) {
		race = raceUnconditional
	}
	name := t.addForeignGroup(race)
	t.getCluster().EditWithoutValidation(func(spec *fakerancher.Spec) {
		if spec.NodeGroups != nil {
			spec.NodeGroups = append(spec.NodeGroups, newOperatorGroup(name))
		}
	})
}

func (t *trial) markGroupsReadable() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, group := range t.foreignGroups {
		group.wasReadable = true
	}
}

// markUpstreamGroupsReadable marks the groups that the pending read of Rancher will show.
func (t *trial) markUpstreamGroupsReadable() {
	upstream := t.getCluster().UpstreamSpec().NodeGroups
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, group := range upstream {
		if foreign := t.foreignGroups[*group.NodegroupName]; foreign != nil {
			foreign.wasReadable = true
		}
	}
}

// recordAvoidableDeletions withdraws the excuse for each group that exists at a write and could have been read.
func (t *trial) recordAvoidableDeletions() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for name, group := range t.foreignGroups {
		if status := t.getGroup(name).Status; group.race == raceUnreadGroup && group.wasReadable && status != "" && status != "DELETING" {
			group.race = ""
		}
	}
}

// readRecorder reports each direct read of EKS.
type readRecorder struct {
	apply.AWS
	onRead func()
}

func (r readRecorder) ReadCluster(ctx context.Context, cluster *rancher.Cluster) (*apply.EKSCluster, error) {
	r.onRead()
	return r.AWS.ReadCluster(ctx, cluster)
}
