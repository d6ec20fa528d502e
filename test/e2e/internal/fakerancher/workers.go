package fakerancher

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/drover/drover/test/e2e/internal/operator"
)

// workQueue is a controller's work queue for one object. The cluster's mutex guards it.
type workQueue struct {
	// dirty requests an immediate run, and dueTime, unless zero, a delayed one.
	dirty   bool
	dueTime time.Time
	running bool
	// runCount counts all finished runs, and failureCount the latest consecutive failures.
	runCount, failureCount int
}

// schedule keeps the earliest of the delayed runs, as client-go's queue does.
func (q *workQueue) schedule(dueTime time.Time) {
	if !dueTime.IsZero() && (q.dueTime.IsZero() || dueTime.Before(q.dueTime)) {
		q.dueTime = dueTime
	}
}

// tryStart marks the queue as running if a run is due.
func (q *workQueue) tryStart() bool {
	isDue := !q.dueTime.IsZero() && !time.Now().Before(q.dueTime)
	if isDue {
		q.dueTime = time.Time{}
	}
	q.running, q.dirty = q.dirty || isDue, false
	return q.running
}

// finish ends a run, and schedules a retry with exponential backoff if err is not nil.
func (q *workQueue) finish(err error, maxBackoff time.Duration) {
	q.running = false
	if q.runCount++; err == nil {
		q.failureCount = 0
		return
	}
	q.schedule(time.Now().Add(min(5*time.Millisecond<<min(q.failureCount, 16), maxBackoff)))
	q.failureCount++
}

// waitUntil calls check with the mutex locked: now, after each change, and at the wakeTime that it
// last returned. It returns when check reports done or ctx ends.
func (c *Cluster) waitUntil(ctx context.Context, check func() (done bool, wakeTime time.Time)) error {
	for ctx.Err() == nil {
		checkTime := time.Now()
		c.mutex.Lock()
		done, wakeTime := check()
		changed := c.changed
		c.mutex.Unlock()
		if done {
			return nil
		}
		var timer <-chan time.Time
		if wakeTime.After(checkTime) {
			timer = time.After(time.Until(wakeTime))
		}
		select {
		case <-changed:
		case <-timer:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// runControllers runs Rancher's handler and refresher after each change, until the object is deleted.
func (c *Cluster) runControllers(ctx context.Context) {
	queue, timing := &c.controllerQueue, c.installation.options.Timing
	for c.waitUntil(ctx, func() (bool, time.Time) { return queue.tryStart(), queue.dueTime }) == nil {
		if c.loadObject().Metadata.DeletionTimestamp != nil {
			select {
			case <-time.After(timing.FinalizerDelay):
				c.mutate(func() { c.objectDeleted, c.operatorQueue.dirty = true, true })
			case <-ctx.Done():
			}
			return
		}
		c.controllerMutex.Lock()
		run := c.runHandler(ctx, c.loadObject())
		nextRefreshTime, refreshErr := c.runRefresher(ctx, run.object)
		c.updateAgentConditions()
		c.controllerMutex.Unlock()
		c.mutate(func() {
			c.polling, c.observedVersion = run.requeue || run.err != nil, run.observedVersion
			if run.observedPhase == phaseCreating && !apierrors.IsConflict(run.err) {
				c.creatingObserved = true
			}
			if run.requeue {
				queue.schedule(time.Now().Add(timing.HandlerRequeue))
			}
			queue.schedule(nextRefreshTime)
			queue.finish(errors.Join(run.err, refreshErr), timing.MaxBackoff)
		})
	}
}

// runOperator reconciles the EKSClusterConfig, and removes it after Rancher's object is deleted. Like
// the real operator, it ignores changes in AWS while it is idle.
func (c *Cluster) runOperator(ctx context.Context) {
	queue, options := &c.operatorQueue, &c.installation.options
	var isRemoval, isPanicReported bool
	tryStart := func() (bool, time.Time) {
		if isRemoval = c.objectDeleted; c.isOperatorBlocked() {
			return false, c.operatorStartTime
		}
		return queue.tryStart(), queue.dueTime
	}
	for c.waitUntil(ctx, tryStart) == nil {
		outcome, err := c.callOperator(ctx, isRemoval)
		if errors.Is(err, operator.ErrPanic) && !isPanicReported && options.OnOperatorPanic != nil {
			isPanicReported = true
			options.OnOperatorPanic(fmt.Errorf("cluster %s: %w", c.ID, err))
		}
		c.mutate(func() {
			queue.dueTime, queue.dirty = time.Time{}, queue.dirty || outcome == operator.Again
			if outcome == operator.Waiting {
				queue.schedule(time.Now().Add(options.Timing.OperatorRequeue))
			}
			queue.finish(err, options.Timing.MaxBackoff)
			c.configDeleted = isRemoval && err == nil
			// Until the agent runs, other controllers keep updating the cluster, which queues the handler.
			if c.object.Status.APIEndpoint != "" && c.object.getCondition(conditionAgentDeployed).Status != statusTrue {
				c.controllerQueue.dirty = true
			}
		})
		if isRemoval && err == nil {
			return
		}
	}
}

// callOperator returns when ctx ends, because the operator's sleeps cannot be cancelled.
func (c *Cluster) callOperator(ctx context.Context, isRemoval bool) (operator.Outcome, error) {
	var outcome operator.Outcome
	done := make(chan error, 1)
	go func() {
		var err error
		switch {
		case !isRemoval:
			outcome, err = c.operator.Reconcile()
		case c.installation.options.SkipRemovalSleeps:
			err = c.operator.RemoveWithoutSleeps(ctx, c.installation.options.Timing.OperatorRequeue)
		default:
			err = c.operator.Remove()
		}
		done <- err
	}()
	select {
	case err := <-done:
		return outcome, err
	case <-ctx.Done():
		return operator.Failed, ctx.Err()
	}
}

func (c *Cluster) recordOperatorPhase(phase string) {
	if phase != phaseActive {
		c.mutate(func() { c.inactiveEventCount++ })
	}
}

// isOperatorBlocked reports whether the next reconcile has to wait. The mutex must be locked.
func (c *Cluster) isOperatorBlocked() bool {
	return c.isHandlerPollRequired() || c.installation.operatorStopCount.Load() > 0 || time.Now().Before(c.operatorStartTime)
}

// isHandlerPollRequired reports whether Rancher's handler must process the operator's current phase
// before the operator continues. The mutex must be locked.
func (c *Cluster) isHandlerPollRequired() bool {
	switch options := &c.installation.options; {
	case c.objectDeleted:
		return false
	case c.operator.Phase() == phaseCreating:
		// A real control plane takes minutes, so Rancher always sets the initial upstreamSpec in this phase.
		return !c.creatingObserved
	default:
		return options.ObserveFirstActive && options.Endpoint == EndpointReachable &&
			c.operator.Phase() == phaseActive && c.object.getCondition(conditionUpdated).Status == ""
	}
}

// isOperatorBusy reports whether a reconcile is running or about to start. The mutex must be locked.
func (c *Cluster) isOperatorBusy() bool {
	return c.operatorQueue.running || (c.operatorQueue.dirty && !c.isOperatorBlocked())
}

// waitUntilIdle implements [Server.WaitUntilIdle] for one cluster.
func (c *Cluster) waitUntilIdle(ctx context.Context) error {
	queue := &c.operatorQueue
	initialRunCount := readState(c, func() int { return queue.runCount })
	err := c.waitUntil(ctx, func() (bool, time.Time) {
		isFailing := min(queue.failureCount, queue.runCount-initialRunCount) >= maxFailureCount && !queue.dirty
		isStopped := c.installation.operatorStopCount.Load() > 0
		isOperatorIdle := !queue.running && (isFailing || isStopped || (!queue.dirty && queue.dueTime.IsZero()))
		if c.object.Metadata.DeletionTimestamp != nil {
			return c.configDeleted || (c.objectDeleted && isOperatorIdle), time.Time{}
		}
		hasUnobservedStatus := c.polling && c.observedVersion != c.operator.ResourceVersion()
		return isOperatorIdle && !c.controllerQueue.dirty && !c.controllerQueue.running && !hasUnobservedStatus, time.Time{}
	})
	if err != nil {
		return fmt.Errorf("cluster %s is not idle: %w; operator status: %+v", c.ID, err, c.OperatorStatus())
	}
	return nil
}
