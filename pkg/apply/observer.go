package apply

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
)

const (
	// appliedTimeout is how long Rancher waits for the operator to start, before it records a spec
	// as applied regardless. It is 10 s, less a margin.
	appliedTimeout = 9 * time.Second
	// syncErrorTimeout is the time after which a sync error proves that the operator is active:
	// while it is updating, Rancher overwrites the error every 5 s.
	syncErrorTimeout = 12 * time.Second
)

// observer infers what the operator has done from successive reads. Rancher has no observed
// generation, and records a spec as applied whether or not the operator has seen it.
type observer struct {
	// cluster is Rancher's last response, read at readTime.
	cluster  *rancher.Cluster
	readTime time.Time
	// eks is a direct read of EKS that is newer than the cluster's upstreamSpec, or nil.
	eks *EKSCluster
	// groupDetails is from a direct read before the last plan, for use while eks is nil.
	groupDetails map[string]eksconfig.GroupDetails
	// eksError disables further direct reads.
	eksError error
	// currentTime is when AWS's state was last obtained, or zero if the spec has changed since.
	currentTime time.Time
	// isEBSUnreadable is set if this Rancher release always reports the EBS add-on as absent.
	isEBSUnreadable bool
	// hasReconciledWrite is set once the operator is known to have acted on our last write.
	hasReconciledWrite bool

	spec specProgress
}

// specProgress is what is known of the operator's work on the current spec.
type specProgress struct {
	// absentTime is the time of the last read that had another spec, and updateTime is that read's
	// Updated timestamp. Both are zero for the spec of the first read.
	absentTime, updateTime time.Time
	// isUpdateTimeRecent is set if Rancher's clock may still have been in the second of updateTime.
	isUpdateTimeRecent bool
	syncErrorTime      time.Time
	isOwnWrite         bool
	sawUpdating        bool
	// hasReconciled is set once the operator has been through its updating phase for this spec.
	hasReconciled bool
	// isDone is set while the operator has nothing left to do. Only then is a write-back harmless.
	isDone bool
}

func (r *run) read(ctx context.Context, get func(context.Context, string) (*rancher.Cluster, error), id string) error {
	cluster, err := get(ctx, id)
	if err != nil {
		return fmt.Errorf("reading cluster %s: %w", id, err)
	}
	r.record(ctx, cluster, false)
	return nil
}

// record stores a response. isOwnWrite marks the response to a write that the operator must act on.
func (r *run) record(ctx context.Context, cluster *rancher.Cluster, isOwnWrite bool) {
	if upstream := cluster.EKSStatus.UpstreamSpec; upstream != nil && cluster.Name != cluster.EKSConfig.DisplayName && reflect.DeepEqual(upstream.EBSCSIDriver, new(false)) {
		version, err := r.Rancher.GetVersion(ctx)
		release, _ := operatormodel.LookUpRelease(version)
		if r.isEBSUnreadable = err == nil && release.ReadsEBSAddonByRancherName; r.isEBSUnreadable {
			upstream.EBSCSIDriver = nil
		}
	}
	r.observe(cluster, isOwnWrite)
}

func (o *observer) observe(cluster *rancher.Cluster, isOwnWrite bool) {
	previous := o.cluster
	// Either read of AWS may be the newer one.
	if o.eks != nil && !reflect.DeepEqual(previous.EKSStatus.UpstreamSpec, cluster.EKSStatus.UpstreamSpec) {
		o.eks, o.currentTime = nil, time.Time{}
	}
	if previous != nil && previous.IsUpdating() && !cluster.IsUpdating() {
		o.eks, o.currentTime = nil, time.Time{}
	}
	if isOwnWrite || previous != nil && !reflect.DeepEqual(previous.EKSConfig, cluster.EKSConfig) {
		o.spec = specProgress{absentTime: o.readTime, isOwnWrite: isOwnWrite}
		if previous != nil {
			o.spec.updateTime = previous.UpdateTime()
			o.spec.isUpdateTimeRecent = !previous.RefreshTime().After(previous.UpdateTime())
		}
		o.eks, o.currentTime = nil, time.Time{}
		o.hasReconciledWrite = o.hasReconciledWrite && !isOwnWrite
	}
	o.cluster, o.readTime = cluster, time.Now()
	o.updateProgress()
}

func (o *observer) updateProgress() {
	cluster, progress := o.cluster, &o.spec
	if o.isOperatorUnfinished() {
		progress.sawUpdating = progress.sawUpdating || cluster.IsUpdating()
		progress.isDone, progress.syncErrorTime = false, time.Time{}
		return
	}
	if progress.isDone {
		return
	}
	isApplied := cluster.IsSpecApplied()
	// Rancher records no applied spec while it reports a sync error.
	if !isApplied && cluster.Live().SyncError != "" {
		if progress.syncErrorTime.IsZero() {
			progress.syncErrorTime = o.readTime
		}
		isApplied = o.readTime.Sub(progress.syncErrorTime) >= syncErrorTimeout
	}
	progress.hasReconciled = isApplied && (progress.sawUpdating || o.hasMissedUpdatingPhase())
	if progress.hasReconciled {
		o.eks, o.currentTime, o.hasReconciledWrite = nil, time.Time{}, true
	}
	// A write-back changes the spec too, and Rancher takes 10 s to record that one as applied.
	isEarlierSpec := !progress.isOwnWrite && cluster.AppliedSpec.EKSConfig != nil
	progress.isDone = progress.hasReconciled || (isApplied || isEarlierSpec) && len(findPendingChanges(cluster)) == 0
}

// isOperatorUnfinished reports whether the operator is busy, or Rancher cannot show that it is not.
func (o *observer) isOperatorUnfinished() bool {
	return o.cluster.IsUpdating() || !o.cluster.IsProvisioned() || o.cluster.UnreachableMessage() != ""
}

// hasMissedUpdatingPhase detects an updating phase that no read saw.
func (o *observer) hasMissedUpdatingPhase() bool {
	cluster, hasNewGroup := o.cluster, false
	for name, group := range cluster.Live().Groups {
		// Rancher can see a new cluster as active before the operator has created any group.
		if _, isCreated := cluster.EKSStatus.ManagedLaunchTemplateVersions[name]; group.Pending && !isCreated {
			return false
		}
		hasNewGroup = hasNewGroup || group.Pending
	}
	if o.spec.absentTime.IsZero() {
		return cluster.UpdateTime().After(cluster.RefreshTime()) || hasNewGroup && cluster.UpdateTime().Equal(cluster.RefreshTime())
	}
	// The timestamp has a resolution of one second, so it can miss a short phase.
	return !cluster.UpdateTime().Equal(o.spec.updateTime) || o.spec.isUpdateTimeRecent && o.readTime.Sub(o.spec.absentTime) < appliedTimeout
}

// isUpstreamStale reports whether the operator has changed AWS since Rancher last read it.
func (o *observer) isUpstreamStale() bool {
	updateTime, refreshTime := o.cluster.UpdateTime(), o.cluster.RefreshTime()
	isSameSecond := updateTime.Equal(refreshTime) && o.spec.hasReconciled
	return updateTime.After(refreshTime) || isSameSecond || o.cluster.Live().RefreshFailed || len(findPendingChanges(o.cluster)) > 0
}

// canForceRefresh reports whether a refresh is harmless. Its write-back replaces an applied spec
// with AWS's values, which reverts an edit that the operator has not finished.
func (o *observer) canForceRefresh() bool {
	return o.spec.isDone || o.cluster.Live().Failure != "" || o.isOperatorUnfinished() && !o.cluster.IsSpecApplied()
}

// buildUpstreamView returns the cluster with the newest known state of AWS as its upstreamSpec.
func (o *observer) buildUpstreamView() *rancher.Cluster {
	view := *o.cluster
	if view.GroupDetails = o.groupDetails; o.eks == nil {
		return &view
	}
	view.GroupDetails = o.eks.GroupDetails
	return view.WithUpstream(o.eks.Spec, o.eks.ManagedTemplateID, o.eks.HealthIssues)
}

// canSimulateWriteBack reports whether each difference between the spec and AWS is drift, rather
// than work that the operator has left to do.
func (o *observer) canSimulateWriteBack() bool {
	if o.cluster.UnreachableMessage() != "" {
		return o.eks != nil && !o.eks.IsBusy && !o.spec.isOwnWrite && o.cluster.Live().Failure == ""
	}
	return o.spec.isDone && !o.currentTime.IsZero()
}

// buildView returns the cluster to plan against. A plan prefers the spec to upstreamSpec, so a spec
// that Rancher has not written back yet would hide drift, which our write would then revert.
func (o *observer) buildView() *rancher.Cluster {
	view := o.buildUpstreamView()
	if o.canSimulateWriteBack() {
		view = view.WithWriteBack()
	}
	if o.isEBSUnreadable && o.eks == nil && reflect.DeepEqual(view.EKSConfig.EBSCSIDriver, new(false)) {
		view = new(*view)
		view.EKSConfig = new(*view.EKSConfig)
		view.EKSConfig.EBSCSIDriver = nil
	}
	return view
}

// findPendingChanges returns what Rancher's spec asks for and its upstreamSpec lacks.
func findPendingChanges(cluster *rancher.Cluster) []plan.Difference {
	if cluster.EKSStatus.UpstreamSpec == nil {
		return nil
	}
	return slices.DeleteFunc(plan.DiffUpstream(cluster.Live()), func(d plan.Difference) bool {
		return d.Kind == plan.ValueIncomparable || d.Path.Field() == "cloud_credential_id"
	})
}

// listBusyGroups returns the live groups that have a pending change.
func listBusyGroups(cluster *rancher.Cluster) []string {
	var names []string
	for _, difference := range findPendingChanges(cluster) {
		if _, name, inGroup := difference.Path.Group(); inGroup && difference.Kind == plan.ValueChanged {
			names = append(names, name)
		}
	}
	return mergeNames(names)
}
