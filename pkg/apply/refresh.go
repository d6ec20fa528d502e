package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/drover/drover/pkg/rancher"
)

const (
	// maxStateAge is how long a read of AWS counts as current for a write.
	maxStateAge = 30 * time.Second
	// forcedRefreshTimeout ends the wait for a forced refresh that Rancher does not perform.
	forcedRefreshTimeout = time.Minute
)

var errRefreshFailed = errors.New("cannot read the cluster's current state from AWS")

// refresher obtains AWS's current state, over several polls.
type refresher struct {
	*run
	// lastRefresh is Rancher's refresh annotation when the refresher started, or last saw a failure.
	lastRefresh string
	lastSpec    *rancher.Spec
	// forceTime is the time of the forced refresh that is outstanding, or zero.
	forceTime        time.Time
	cannotForce      bool
	firstFailureTime time.Time
}

func (r *run) newRefresher() *refresher {
	return &refresher{run: r, lastRefresh: r.cluster.Annotations[rancher.RefreshAnnotation], lastSpec: r.cluster.EKSConfig}
}

func (o *observer) hasCurrentState() bool {
	return !o.currentTime.IsZero() && time.Since(o.currentTime) < maxStateAge
}

// waitForCurrentState obtains AWS's current state, if necessary from Rancher's next refresh.
func (r *run) waitForCurrentState(ctx context.Context) error {
	refresher := r.newRefresher()
	return r.pollCluster(ctx, func() (string, error) { return refresher.advance(ctx) })
}

// tryRefresh obtains AWS's current state if that takes no wait for Rancher's next refresh.
func (r *run) tryRefresh(ctx context.Context) error {
	if r.cluster.EKSStatus.UpstreamSpec == nil {
		return nil
	}
	refresher := r.newRefresher()
	return r.pollCluster(ctx, func() (string, error) {
		waitingFor, err := refresher.advance(ctx)
		if refresher.forceTime.IsZero() || !refresher.firstFailureTime.IsZero() {
			return "", err
		}
		return waitingFor, err
	})
}

// advance returns what it is waiting for, or "" once the state is current.
func (f *refresher) advance(ctx context.Context) (string, error) {
	const waitingForForced = "Rancher to read the cluster from AWS"
	annotation, isForced := f.cluster.Annotations[rancher.RefreshAnnotation], !f.forceTime.IsZero()
	switch {
	case annotation != "" && (isForced || annotation != f.lastRefresh):
		f.lastRefresh, f.forceTime = annotation, time.Time{}
		// The annotation advances even if the read failed.
		if live := f.cluster.Live(); live.RefreshFailed {
			return f.handleFailure(ctx, live.SyncError)
		}
		// A spec that another client wrote meanwhile may have been reconciled after the refresh.
		if !reflect.DeepEqual(f.lastSpec, f.cluster.EKSConfig) && len(findPendingChanges(f.cluster)) > 0 {
			f.lastSpec = f.cluster.EKSConfig
			return waitingForForced, nil
		}
		f.eks, f.currentTime = nil, time.Now()
		return "", nil
	case isForced && time.Since(f.forceTime) < forcedRefreshTimeout:
		return waitingForForced, nil
	case isForced:
		f.forceTime, f.cannotForce = time.Time{}, true
	}

	// While the operator is not done, Rancher overwrites the error of a failed refresh.
	if !f.spec.isDone && f.readEKS(ctx) {
		return "", nil
	}
	if f.canForceRefresh() && !f.cannotForce {
		switch err := f.Rancher.ForceRefresh(ctx, f.cluster.ID); {
		case err == nil:
			f.forceTime = time.Now()
			return waitingForForced, nil
		case errors.Is(err, rancher.ErrNoKubernetesAPI):
			f.cannotForce = true
		default:
			if err := f.backOff(ctx, err); err != nil {
				return "", fmt.Errorf("forcing a refresh of cluster %s: %w", f.cluster.ID, err)
			}
			return waitingForForced, nil
		}
	}
	if f.readEKS(ctx) {
		return "", nil
	}
	reason := "the token cannot force one"
	if !f.cannotForce {
		reason = "a forced one could revert an edit that the operator has not reported on"
	}
	return fmt.Sprintf("Rancher's next refresh from AWS, up to 5 minutes by default, because %s and EKS cannot be read directly (%v)", reason, f.describeEKSError()), nil
}

func (f *refresher) handleFailure(ctx context.Context, message string) (string, error) {
	if f.readEKS(ctx) {
		return "", nil
	}
	if f.firstFailureTime.IsZero() {
		f.firstFailureTime = time.Now()
	} else if time.Since(f.firstFailureTime) >= failureTimeout {
		return "", fmt.Errorf("%w: Rancher reports %q, and EKS cannot be read directly (%w)", errRefreshFailed, message, f.describeEKSError())
	}
	return "Rancher to read the cluster from AWS", nil
}

// readEKS reads the cluster with the caller's credentials, and reports whether that succeeded.
func (r *run) readEKS(ctx context.Context) bool {
	// Without the endpoint, the cluster cannot be told from one of the same name in another account.
	if r.AWS == nil || r.eksError != nil || r.cluster.APIEndpoint == "" {
		return false
	}
	eks, err := r.AWS.ReadCluster(ctx, r.cluster)
	if r.eksError = err; err == nil {
		r.eks, r.currentTime = eks, time.Now()
	}
	return err == nil
}

func (r *run) describeEKSError() error {
	switch {
	case r.eksError != nil:
		return r.eksError
	case r.AWS == nil:
		return errors.New("no AWS access is configured")
	}
	return errors.New("the cluster's API endpoint, which identifies it, is not recorded yet")
}
