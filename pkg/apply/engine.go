// Package apply is the one loop that writes to Rancher: read, plan, check against the approved
// plan, write the first step, wait until it has converged, repeat.
//
// An apply creates, changes and deletes only what the approved plan showed. It keeps no state:
// after an interruption, the same call resumes it. A write contains only the changed keys, from a
// read made directly before, and is never resent.
//
// The operator reverts whatever its spec lacks, so an apply needs AWS's current state before it
// writes a spec, and again to confirm convergence. In order of preference it forces
// Rancher's refresh, which takes an administrator's token; reads EKS through [AWS]; or waits for
// Rancher's next refresh.
package apply

import (
	"context"
	"time"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
)

// Engine applies changes to the clusters of one Rancher server. It is safe for concurrent use.
// Its methods end when their context does, so set a deadline.
type Engine struct {
	Rancher Rancher
	// AWS may be nil. Launch template references must then be complete.
	AWS AWS
	// Progress, if set, receives the events of each call, on the calling goroutine.
	Progress func(Event)
}

// Rancher is the server. *client.Client implements it, and documents each method.
type Rancher interface {
	URL() string
	Get(ctx context.Context, id string) (*rancher.Cluster, error)
	GetForUpdate(ctx context.Context, id string) (*rancher.Cluster, error)
	List(ctx context.Context, name string) ([]*rancher.Cluster, error)
	Create(ctx context.Context, body rancher.CreateBody) (*rancher.Cluster, error)
	Update(ctx context.Context, patch rancher.Patch) (*rancher.Cluster, error)
	Delete(ctx context.Context, id string) error
	ForceRefresh(ctx context.Context, id string) error
	GetVersion(ctx context.Context) (string, error)
	SupportsField(ctx context.Context, key string) (bool, error)
	GetUserID(ctx context.Context) (string, error)
}

// AWS is the caller's own access to the clusters' account. *awsaccess.Access implements it.
type AWS interface {
	// OpenTemplates returns the launch templates of a region.
	OpenTemplates(ctx context.Context, region string) (launchtemplate.Source, error)
	// EnsureTemplates creates the versions that launch_template.data needs, and returns the
	// request's spec with every reference pinned to a number.
	EnsureTemplates(ctx context.Context, request eksconfig.Request) (eksconfig.Cluster, eksconfig.Diagnostics)
	// ReadCluster reads a cluster from EKS. It fails unless the credentials show this same cluster.
	ReadCluster(ctx context.Context, cluster *rancher.Cluster) (*EKSCluster, error)
	// WatchUpdates starts to watch the EKS updates of a cluster and of the named groups.
	WatchUpdates(ctx context.Context, cluster *rancher.Cluster, groups []string) (UpdateWatcher, error)
}

// EKSCluster is a cluster as read directly from EKS.
type EKSCluster struct {
	// Spec is what Rancher would store as upstreamSpec.
	Spec              *rancher.Spec
	ManagedTemplateID string
	// HealthIssues contains EKS's messages by group name.
	HealthIssues map[string]string
	// GroupDetails has each group of Spec, by name.
	GroupDetails map[string]eksconfig.GroupDetails
	// IsBusy is set while the cluster or a group is being created, updated or deleted.
	IsBusy bool
}

// UpdateWatcher returns the first update that EKS has failed since the watch started, or nil.
type UpdateWatcher func(ctx context.Context) (*FailedUpdate, error)

// FailedUpdate is an update that EKS accepted and then failed.
type FailedUpdate struct {
	// Group is "" for an update of the control plane.
	Group   string
	Message string
}

// Request is the desired state of one cluster.
type Request struct {
	// Request.Live is ignored: the engine reads the live cluster itself.
	eksconfig.Request
	// ID is the cluster's id in Rancher. If it is "", the cluster is created or imported.
	ID string
	rancher.Metadata
	// Adjust, if set, may modify a copy of the request before each plan. Live is set by then, and
	// is nil for a cluster that Rancher does not have.
	Adjust func(*eksconfig.Request)
}

// Registration returns the part of an import that only registers the cluster with Rancher.
func (r Request) Registration() Request {
	r.Config, r.Adjust = selectIdentity(&r.Config), nil
	return r
}

func selectIdentity(c *eksconfig.Cluster) eksconfig.Cluster {
	// Rancher does not allow ip_family to be set later.
	return eksconfig.Cluster{Name: c.Name, CloudCredentialID: c.CloudCredentialID, Region: c.Region, Imported: c.Imported, IPFamily: c.IPFamily}
}

// Result is the outcome of a call. It failed if Diagnostics has an error.
type Result struct {
	// Cluster is the last read, or nil if Rancher does not have the cluster. It is also set after
	// an error, so that a caller can record the id of a cluster that was created.
	Cluster *rancher.Cluster
	// Plan is set by [Engine.Plan].
	Plan plan.Plan
	// IsRegistration is set by [Engine.Plan] for an import that Rancher has not read yet. Plan then
	// covers [Request.Registration] only: apply that, and plan again.
	IsRegistration bool
	// CreatedGroups names the groups that [Engine.Apply] asked Rancher to add to a live cluster.
	CreatedGroups []string
	Diagnostics   eksconfig.Diagnostics
	// Cause is the error behind the last diagnostic, if a request failed or the context ended.
	Cause error
}

// EventKind is the type of an [Event].
type EventKind string

// A step starts, waits any number of times, and finishes. A wait can also precede the first step.
const (
	StepStarted  EventKind = "step-started"
	Waiting      EventKind = "waiting"
	StepFinished EventKind = "step-finished"
)

// Event reports progress. Its text can contain Rancher's messages, so escape it for a terminal.
type Event struct {
	Kind EventKind `json:"kind"`
	// Step counts from 1. It is 0 outside a step.
	Step      int    `json:"step"`
	StepCount int    `json:"step_count"`
	Summary   string `json:"summary,omitempty"`
	// WaitingFor completes the sentence "waiting for ...". Waiting is sent when it changes.
	WaitingFor string `json:"waiting_for,omitempty"`
	// Elapsed is the time since the step, or outside a step the call, started.
	Elapsed time.Duration `json:"-"`
}
