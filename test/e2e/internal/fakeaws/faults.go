package fakeaws

import "time"

// faults is an account's injected failures, delays and choices of unverified behavior.
type faults struct {
	operationErrors              map[string]*APIError
	creationIssues, updateIssues issuesByGroup
	latency, deletionLatency     time.Duration
	areTransitionsPaused         bool
	areDeletionsPaused           bool
	rollBehavior                 RollBehavior
}

// Issue is a health issue of a group, or an error of an update.
type Issue struct {
	// Code is one of EKS's, such as AsgInstanceLaunchFailures, NodeCreationFailure or PodEvictionFailure.
	Code    string `json:"code"`
	Message string `json:"message"`
}

// issuesByGroup is keyed by group name. The key "" matches every group.
type issuesByGroup map[string]Issue

func (m issuesByGroup) find(group string) []Issue {
	for _, key := range []string{group, ""} {
		if issue, ok := m[key]; ok {
			return []Issue{issue}
		}
	}
	return nil
}

// RollBehavior selects between outcomes of UpdateNodegroupVersion that are not verified against AWS.
type RollBehavior struct {
	// ReportsOldVersion makes DescribeNodegroup report the old template version and Kubernetes
	// version until the roll ends. Otherwise it reports the new ones from the start.
	ReportsOldVersion bool
	// UpgradesToClusterVersion makes a roll without the parameter version upgrade the group to the
	// cluster's Kubernetes version, unless its template has an ImageId. Otherwise the version is unchanged.
	UpgradesToClusterVersion bool
}

// SetRollBehavior sets the behavior of rolls that start after this call.
func (a *Account) SetRollBehavior(behavior RollBehavior) {
	a.withLock(func() { a.faults.rollBehavior = behavior })
}

// Fail rejects every call of an operation, such as CreateNodegroup, until stop is called.
func (a *Account) Fail(operation string, err APIError) (stop func()) {
	return setUntilStopped(a, &a.faults.operationErrors, operation, &err)
}

// FailGroupCreation makes a group that EKS accepts before stop is called end in CREATE_FAILED, with
// issue as its health issue. The name "" matches every group.
func (a *Account) FailGroupCreation(group string, issue Issue) (stop func()) {
	return setUntilStopped(a, &a.faults.creationIssues, group, issue)
}

// FailGroupUpdates makes each update of a group that EKS accepts before stop is called end as Failed,
// with issue as its error and the group as it was before. The name "" matches every group.
func (a *Account) FailGroupUpdates(group string, issue Issue) (stop func()) {
	return setUntilStopped(a, &a.faults.updateIssues, group, issue)
}

func setUntilStopped[M ~map[string]V, V any](a *Account, entries *M, key string, value V) (stop func()) {
	a.withLock(func() {
		if *entries == nil {
			*entries = M{}
		}
		(*entries)[key] = value
	})
	return func() { a.withLock(func() { delete(*entries, key) }) }
}

// SetLatency sets how long clusters and groups stay CREATING, UPDATING or DELETING. The default is 0.
func (a *Account) SetLatency(latency time.Duration) {
	a.withLock(func() { a.faults.latency = latency })
}

// SetDeletionLatency sets the minimum time that clusters and groups stay DELETING.
func (a *Account) SetDeletionLatency(latency time.Duration) {
	a.withLock(func() { a.faults.deletionLatency = latency })
}

// Hold pauses every CREATING, UPDATING or DELETING transition until release is called.
func (a *Account) Hold() (release func()) { return a.pause(&a.faults.areTransitionsPaused) }

// HoldDeletions is [Account.Hold] for DELETING only.
func (a *Account) HoldDeletions() (release func()) { return a.pause(&a.faults.areDeletionsPaused) }

func (a *Account) pause(isPaused *bool) (resume func()) {
	a.withLock(func() {
		for _, r := range a.regions {
			a.finishTransitions(r)
		}
		*isPaused = true
	})
	return func() { a.withLock(func() { *isPaused = false }) }
}
