package fakerancher

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// CredentialID is the cloud credential of the account that is passed to [Start].
const CredentialID = "cattle-global-data:cc-abcde"

// Options configures a [Server]. The zero value is Rancher 2.15 over HTTP, with [QuickTiming] and
// Rancher's default refresh interval.
type Options struct {
	// TLS serves HTTPS with a self-signed certificate.
	TLS bool
	// Version is the Rancher release, such as "v2.13.3". Default "v2.15.0". "dev" behaves like the default.
	Version string
	// ProgressMessages puts progress text into Unknown conditions, as the newest patch releases do.
	ProgressMessages bool
	// RefreshInterval is the setting eks-refresh. Default 300 s.
	RefreshInterval time.Duration
	// Timing has the other durations. A zero field has its value from [QuickTiming].
	Timing Timing
	// OperatorDelay is the time between a spec change and the operator's reconcile. If it exceeds
	// Timing.HandlerTimeout, Rancher records the spec as applied before the operator has read it.
	OperatorDelay time.Duration
	// Endpoint tells whether Rancher can connect to the Kubernetes API of a new cluster.
	Endpoint EndpointState
	// ObserveFirstActive makes Rancher poll while a new cluster is "active" with no node group
	// created yet, so that it sets appliedSpec and Updated too early. By default it misses that interval.
	ObserveFirstActive bool
	// SkipRemovalSleeps deletes a cluster's AWS resources without the operator's sleeps of 10 s.
	SkipRemovalSleeps bool
	// PageSize, if set, is the maximum number of clusters in one page, whatever the request's limit.
	PageSize int
	// Credentials maps additional cloud credential ids to their accounts.
	Credentials map[string]*fakeaws.Account
	// OnOperatorPanic is called for the first panic on each cluster. With [Start], the default fails the test.
	OnOperatorPanic func(error)
}

// EndpointState tells whether Rancher can connect to a cluster before [Cluster.RegisterAgent] is called.
type EndpointState int

const (
	// EndpointReachable lets Rancher connect, to a private endpoint too.
	EndpointReachable EndpointState = iota
	// EndpointUnreachable makes Waiting False with "failed to communicate with cluster". The cause is a
	// timeout if the cluster has a public endpoint, and otherwise "cluster agent disconnected".
	EndpointUnreachable
	// EndpointAwaitingAgent makes Waiting Unknown with "waiting for cluster agent to be deployed".
	EndpointAwaitingAgent
)

// Timing has the durations that are fixed in Rancher and the operator.
type Timing struct {
	// HandlerTimeout is how long Rancher waits after a spec change for the operator to leave the phase
	// "active". It never expires during a reconcile, so that a loaded machine does not change results.
	HandlerTimeout time.Duration
	// HandlerRequeue is the interval at which Rancher polls an operator that is not "active".
	HandlerRequeue time.Duration
	// OperatorRequeue is the interval at which the operator polls a pending change in EKS.
	OperatorRequeue time.Duration
	// MaxBackoff limits the exponential backoff after a controller's error.
	MaxBackoff time.Duration
	// RoleBindingDelay is how long after a POST the standard user gets 403 for the new cluster.
	RoleBindingDelay time.Duration
	// FinalizerDelay is how long the cluster object exists after a DELETE.
	FinalizerDelay time.Duration
}

// RealTiming returns the durations of a real installation.
func RealTiming() Timing {
	return Timing{
		HandlerTimeout: 10 * time.Second, HandlerRequeue: 5 * time.Second, OperatorRequeue: 30 * time.Second,
		MaxBackoff: 30 * time.Second, RoleBindingDelay: time.Second, FinalizerDelay: 2 * time.Second,
	}
}

// QuickTiming returns the default durations, for tests.
func QuickTiming() Timing {
	return Timing{
		HandlerTimeout: 100 * time.Millisecond, HandlerRequeue: 50 * time.Millisecond, OperatorRequeue: 200 * time.Millisecond,
		MaxBackoff: 400 * time.Millisecond, RoleBindingDelay: 100 * time.Millisecond, FinalizerDelay: 50 * time.Millisecond,
	}
}

const defaultRefreshInterval = 300 * time.Second

func (o Options) applyDefaults() Options {
	quick := QuickTiming()
	o.Version = cmp.Or(o.Version, "v2.15.0")
	o.RefreshInterval = cmp.Or(o.RefreshInterval, defaultRefreshInterval)
	o.Timing = Timing{
		HandlerTimeout:   cmp.Or(o.Timing.HandlerTimeout, quick.HandlerTimeout),
		HandlerRequeue:   cmp.Or(o.Timing.HandlerRequeue, quick.HandlerRequeue),
		OperatorRequeue:  cmp.Or(o.Timing.OperatorRequeue, quick.OperatorRequeue),
		MaxBackoff:       cmp.Or(o.Timing.MaxBackoff, quick.MaxBackoff),
		RoleBindingDelay: cmp.Or(o.Timing.RoleBindingDelay, quick.RoleBindingDelay),
		FinalizerDelay:   cmp.Or(o.Timing.FinalizerDelay, quick.FinalizerDelay),
	}
	return o
}

// release has the differences between an older Rancher release and 2.15.
type release struct {
	lacksIPFamily, readsAddonByRancherName, ignoresRegionInNameCheck bool
}

func parseRelease(version string) release {
	parts := make([]int, 3)
	if _, err := fmt.Sscanf(version, "v%d.%d.%d", &parts[0], &parts[1], &parts[2]); err != nil {
		return release{}
	}
	isBefore := func(other ...int) bool { return slices.Compare(parts, other) < 0 }
	return release{
		lacksIPFamily:            isBefore(2, 14, 0),
		readsAddonByRancherName:  isBefore(2, 14, 2),
		ignoresRegionInNameCheck: isBefore(2, 15, 0),
	}
}
