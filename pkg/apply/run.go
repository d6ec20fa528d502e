package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
)

const (
	minPollInterval, maxPollInterval = 100 * time.Millisecond, 2 * time.Second
	// outageTimeout lets a wait outlast a restart of Rancher.
	outageTimeout = 5 * time.Minute

	maxWriteAttempts                   = 8
	minRetryInterval, maxRetryInterval = 250 * time.Millisecond, 30 * time.Second
)

// errReported ends a run whose cause is already in its diagnostics.
var errReported = errors.New("the cause is in the diagnostics")

// run is one call of an [Engine].
type run struct {
	*Engine
	observer
	request Request
	result  Result

	templates templateState
	// mayDelete limits the abandoned groups that are deleted. It is nil outside an apply.
	mayDelete func(group string) bool
	// failedAttempts counts consecutive transient failures of a write.
	failedAttempts int
	// forbiddenUntil ends the period after our own POST in which a standard user gets 403.
	forbiddenUntil time.Time

	event     Event
	startTime time.Time
}

func (e *Engine) newRun(request Request) *run {
	return &run{Engine: e, request: request, startTime: time.Now()}
}

// finish returns the result, with err as its last diagnostic.
func (r *run) finish(err error) Result {
	if r.cluster != nil {
		r.result.Cluster = r.buildView()
	}
	if err != nil && !errors.Is(err, errReported) {
		code := CodeRancherFailed
		if _, exists := errors.AsType[*ExistsError](err); exists {
			code = CodeClusterExists
		} else if errors.Is(err, errRefreshFailed) {
			code = CodeRefreshFailed
		}
		r.result.Cause = err
		r.result.Diagnostics.Errorf(code, eksconfig.Path{}, "%v", err)
	}
	return r.result
}

// report adds the diagnostics that are new, and returns errReported if any is an error.
func (r *run) report(diags eksconfig.Diagnostics) error {
	earlier := r.result.Diagnostics
	for _, d := range diags {
		if !slices.ContainsFunc(earlier, func(e eksconfig.Diagnostic) bool { return e.Path == d.Path && e.Message == d.Message }) {
			r.result.Diagnostics = append(r.result.Diagnostics, d)
		}
	}
	if diags.HasErrors() {
		return errReported
	}
	return nil
}

func (r *run) reportf(severity eksconfig.Severity, code eksconfig.Code, path eksconfig.Path, format string, args ...any) error {
	var diags eksconfig.Diagnostics
	diags.Addf(severity, code, path, format, args...)
	return r.report(diags)
}

func (r *run) emit(kind EventKind, waitingFor string) {
	r.event.Kind, r.event.WaitingFor, r.event.Elapsed = kind, waitingFor, time.Since(r.startTime)
	if r.Progress != nil {
		r.Progress(r.event)
	}
}

// startStep does nothing if the step has started, as it has when a write is retried.
func (r *run) startStep(number, count int, summary string) {
	if r.event.Step != number {
		r.event, r.startTime = Event{Step: number, StepCount: count, Summary: summary}, time.Now()
		r.emit(StepStarted, "")
	}
}

func (r *run) finishStep() {
	if r.event.Step != 0 {
		r.emit(StepFinished, "")
		r.event = Event{}
	}
}

// waitUntil calls check until it returns an error, or "" for what it is waiting for.
func (r *run) waitUntil(ctx context.Context, check func() (waitingFor string, err error)) error {
	var interval time.Duration
	for previous := ""; ; interval = min(interval*5/4, maxPollInterval) {
		waitingFor, err := check()
		if err != nil && ctx.Err() != nil && previous != "" {
			return fmt.Errorf("stopped waiting for %s: %w", previous, context.Cause(ctx))
		} else if err != nil || waitingFor == "" {
			return err
		}
		if waitingFor != previous {
			previous, interval = waitingFor, minPollInterval
			r.emit(Waiting, waitingFor)
		}
		if err := sleep(ctx, interval); err != nil {
			return fmt.Errorf("stopped waiting for %s: %w", waitingFor, err)
		}
	}
}

// pollCluster is waitUntil with a new read of the cluster before each check but the first.
func (r *run) pollCluster(ctx context.Context, check func() (waitingFor string, err error)) error {
	isFirst, lastResponse := true, time.Now()
	return r.waitUntil(ctx, func() (string, error) {
		if !isFirst {
			switch err := r.read(ctx, r.Rancher.Get, r.cluster.ID); {
			case errors.Is(err, rancher.ErrForbidden) && time.Now().Before(r.forbiddenUntil):
				return "Rancher to grant access to the new cluster", nil
			case errors.Is(err, rancher.ErrTransient) && time.Since(lastResponse) < outageTimeout:
				return "Rancher to respond", nil
			case err != nil:
				return "", err
			}
		}
		isFirst, lastResponse = false, time.Now()
		return check()
	})
}

// backOff returns nil, after a delay, if the write that failed with err may be attempted again.
func (r *run) backOff(ctx context.Context, err error) error {
	if r.failedAttempts++; !errors.Is(err, rancher.ErrTransient) || r.failedAttempts >= maxWriteAttempts {
		return err
	}
	interval := minRetryInterval << (r.failedAttempts - 1)
	var throttled interface{ RetryAfter() time.Duration }
	if errors.As(err, &throttled) {
		interval = max(interval, throttled.RetryAfter())
	}
	r.emit(Waiting, fmt.Sprintf("Rancher to accept the request (%v)", err))
	return sleep(ctx, min(interval, maxRetryInterval))
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
