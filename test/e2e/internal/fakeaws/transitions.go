package fakeaws

import (
	"maps"
	"time"
)

// The statuses of clusters and groups.
const (
	creating     = "CREATING"
	active       = "ACTIVE"
	updating     = "UPDATING"
	deleting     = "DELETING"
	degraded     = "DEGRADED"
	createFailed = "CREATE_FAILED"
)

// state is the status of a cluster or group. A transition ends at the first call after its deadline.
type state struct {
	Status   string `json:"status"`
	deadline time.Time
	onFinish func()
}

// begin starts a transition, and ends any that is in progress. onFinish may be nil.
func (s *state) begin(r *request, status string, onFinish func()) {
	if s.onFinish != nil {
		s.onFinish()
	}
	latency := r.account.faults.latency
	if status == deleting {
		latency = max(latency, r.account.faults.deletionLatency)
	}
	s.Status, s.deadline, s.onFinish = status, time.Now().Add(latency), onFinish
}

func (s *state) isInTransition() bool {
	return s.Status == creating || s.Status == updating || s.Status == deleting
}

// finish ends a transition that is due, and reports whether it was a deletion.
func (s *state) finish(f *faults) (isDeleted bool) {
	switch {
	case !s.isInTransition() || time.Now().Before(s.deadline):
		return false
	case s.Status == deleting:
		return !f.areDeletionsPaused
	}
	onFinish := s.onFinish
	s.Status, s.onFinish = active, nil
	if onFinish != nil {
		onFinish()
	}
	return false
}

func (s *state) checkIdle(name string) error {
	if s.Status != active && s.Status != degraded {
		return newInUseError("%s currently has update in progress: it is %s", name, s.Status)
	}
	return nil
}

func (a *Account) finishTransitions(r *region) {
	if a.faults.areTransitionsPaused {
		return
	}
	maps.DeleteFunc(r.clusters, func(_ string, c *cluster) bool {
		maps.DeleteFunc(c.groups, func(_ string, g *group) bool { return g.finish(&a.faults) })
		return c.finish(&a.faults)
	})
}
