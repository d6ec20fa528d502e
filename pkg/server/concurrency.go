package server

import (
	"context"
	"net/http"
	"strings"
)

const (
	// admittedPerWorker sizes the queue: the requests that may be received, waiting or running for each worker.
	admittedPerWorker = 16
	retryAfterSeconds = "1"
)

// limiter bounds memory. A queued request stores only its body, while a running one can need a
// thousand times as much. A request acquires a worker after its body has arrived, so that a slow
// upload blocks no other request, and keeps it until its response is written.
type limiter struct{ admitted, workers chan struct{} }

func newLimiter(workerCount int) limiter {
	return limiter{make(chan struct{}, workerCount*admittedPerWorker), make(chan struct{}, workerCount)}
}

// hasWorkerKey is the context key of a *bool that records whether the request has a worker.
type hasWorkerKey struct{}

// withAdmission rejects an API request if the queue is full, and releases the request's worker.
func (l limiter) withAdmission(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") {
			next.ServeHTTP(w, r)
			return
		}
		select {
		case l.admitted <- struct{}{}:
		default:
			l.newBusyError().write(w)
			return
		}
		var hasWorker bool
		defer func() {
			if hasWorker {
				<-l.workers
			}
			<-l.admitted
		}()
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), hasWorkerKey{}, &hasWorker)))
	})
}

// acquireWorker waits for a worker until the request times out.
func (l limiter) acquireWorker(ctx context.Context) error {
	select {
	case l.workers <- struct{}{}: // A free worker takes precedence over an expired ctx.
	default:
		select {
		case l.workers <- struct{}{}:
		case <-ctx.Done():
			return l.newBusyError()
		}
	}
	*ctx.Value(hasWorkerKey{}).(*bool) = true
	return nil
}

func (l limiter) newBusyError() *statusError {
	err := newStatusError(http.StatusServiceUnavailable, CodeBusy, "the server is at its limit of %d concurrent requests: retry later", cap(l.workers))
	err.header = http.Header{"Retry-After": {retryAfterSeconds}}
	return err
}
