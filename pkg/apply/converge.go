package apply

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
)

const (
	// The operator reports every error, also one that its next reconcile recovers from. Rancher
	// copies it every 5 s, so even the briefest shows for that long.
	failureTimeout = 12 * time.Second
	// A failure from before a write shows until the operator has reconciled the new spec.
	oldFailureTimeout = 30 * time.Second
	// EKS takes about 10 minutes to delete a control plane, and keeps its name until then.
	eksDeletionTimeout = 20 * time.Minute

	updateCheckInterval = 5 * time.Second
)

// convergence is one wait for the operator to finish, and for AWS's state after that.
type convergence struct {
	*run
	// groups are those that this apply has created or changed.
	groups    []string
	refresher *refresher

	oldFailure  string
	failureTime time.Time

	watcher         UpdateWatcher
	hasTriedWatcher bool
	updateCheckTime time.Time
}

func (r *run) newConvergence(groups []string) *convergence {
	c := &convergence{run: r, groups: groups}
	if r.cluster != nil {
		c.oldFailure = r.cluster.Live().Failure
	}
	return c
}

// wait returns once the operator has finished, or as far as can be told if Rancher cannot reach
// the cluster. It fails if Rancher keeps reporting a failure, or one of the groups is unhealthy.
func (c *convergence) wait(ctx context.Context) error {
	c.groupDetails = nil
	if err := c.pollCluster(ctx, func() (string, error) { return c.check(ctx) }); err != nil {
		return err
	}
	return c.reportUnhealthy(c.groups)
}

func (r *run) reportUnhealthy(groups []string) error {
	var diags eksconfig.Diagnostics
	live := r.buildView().Live()
	for _, name := range groups {
		if issue := live.Groups[name].HealthIssue; issue != "" {
			diags.Errorf(CodeNotConverged, eksconfig.GroupAt(-1, name), "the group is unhealthy after this change: %s", issue)
		}
	}
	return r.report(diags)
}

func (c *convergence) check(ctx context.Context) (string, error) {
	if waitingFor, err := c.checkOperator(ctx); waitingFor != "" || err != nil {
		c.refresher = nil // A refresh counts only if it starts after the operator has finished.
		return waitingFor, err
	}
	isDone, isUnreachable := c.spec.isDone, c.cluster.UnreachableMessage() != ""
	switch {
	case c.refresher != nil:
	case isDone && !c.isUpstreamStale() && !isUnreachable:
		return "", nil
	case !isDone && !isUnreachable && !c.cluster.IsSpecApplied():
		return "the operator to start", nil
	default:
		c.refresher = c.newRefresher()
	}
	waitingFor, err := c.refresher.advance(ctx)
	if isDone && !isUnreachable || err != nil {
		return waitingFor, err
	}

	// The operator has not reported on this spec, so only AWS can show that it has acted.
	const waitingForEKS = "the operator to make the changes in EKS"
	switch {
	case isUnreachable && c.refresher.cannotForce && c.eks == nil:
		return "", nil // The next refresh could not confirm that the operator has finished either.
	case !c.refresher.forceTime.IsZero():
		return waitingForEKS, nil
	case waitingFor != "":
		return waitingFor, nil
	}
	// With no write-back, drift on an unreachable cluster stays pending while the operator is idle.
	expectsWork := !isUnreachable || c.spec.isOwnWrite || IsCreationPending(c.cluster)
	if expectsWork && len(findPendingChanges(c.buildUpstreamView())) > 0 || c.eks != nil && c.eks.IsBusy {
		return waitingForEKS, c.checkUpdates(ctx)
	}
	c.spec.isDone = !isUnreachable
	return "", nil
}

// checkOperator returns what Rancher shows the operator to be doing, or "" if it shows nothing.
func (c *convergence) checkOperator(ctx context.Context) (string, error) {
	cluster := c.cluster
	if cluster.Removed != "" {
		return "", newRemovedError(cluster)
	}
	if failure := cluster.Live().Failure; failure != "" {
		return c.checkFailure(failure)
	}
	c.failureTime = time.Time{}
	switch {
	case !cluster.IsProvisioned() && cluster.EKSConfig.Imported:
		return "Rancher to import the cluster, which it does only while every node group is healthy", nil
	case !cluster.IsProvisioned():
		return "EKS to create the control plane", nil
	case cluster.UnreachableMessage() != "":
		return "", nil
	case cluster.IsUpdating() && len(c.groups) > 0:
		return "the operator to finish with " + formatGroups(c.groups), c.checkUpdates(ctx)
	case cluster.IsUpdating():
		return "the operator to finish", c.checkUpdates(ctx)
	}
	return "", nil
}

func (c *convergence) checkFailure(failure string) (string, error) {
	if c.failureTime.IsZero() {
		c.failureTime = time.Now()
	}
	timeout, waitingFor := failureTimeout, "the operator to recover from: "+failure
	switch {
	case strings.Contains(failure, "an eksclusterconfig exists with the same name"):
		return "the deletion of an earlier cluster with the same name: " + failure, nil
	case strings.Contains(failure, "a cluster in EKS exists with the same name"):
		timeout, waitingFor = eksDeletionTimeout, "EKS to delete an earlier cluster with the same name; to manage that cluster instead, set imported: "+failure
	case failure == c.oldFailure:
		timeout = oldFailureTimeout
	}
	if time.Since(c.failureTime) >= timeout {
		return "", fmt.Errorf("the operator is failing on cluster %s: %s", c.cluster.ID, failure)
	}
	return waitingFor, nil
}

// startWatcher records which EKS updates have ended. Without AWS access there is no watcher.
func (c *convergence) startWatcher(ctx context.Context, groups []string) {
	c.hasTriedWatcher = true
	if c.AWS != nil && c.eksError == nil && c.cluster.APIEndpoint != "" {
		c.watcher, _ = c.AWS.WatchUpdates(ctx, c.cluster, groups)
	}
}

// checkUpdates reports an update that EKS has failed. The operator resends it indefinitely, and
// reports nothing.
func (c *convergence) checkUpdates(ctx context.Context) error {
	if c.updateCheckTime.IsZero() {
		c.updateCheckTime = time.Now()
	}
	if time.Since(c.updateCheckTime) < updateCheckInterval {
		return nil
	}
	c.updateCheckTime = time.Now()
	if !c.hasTriedWatcher {
		c.startWatcher(ctx, listBusyGroups(c.cluster))
	}
	if c.watcher == nil {
		return nil
	}
	// An error here does not end the wait: Rancher remains the source of the result.
	if failed, _ := c.watcher(ctx); failed != nil {
		var path eksconfig.Path
		if failed.Group != "" {
			path = eksconfig.GroupAt(-1, failed.Group)
		}
		return c.reportf(eksconfig.Error, CodeUpdateFailed, path, "EKS failed the update, and the operator retries it until the spec changes: %s", failed.Message)
	}
	return nil
}

// reportUnreachable includes a registration command that fetches the manifest's URL when it is
// run, because that URL contains a token.
func (r *run) reportUnreachable(severity eksconfig.Severity, consequence string) error {
	tokensURL := r.Rancher.URL() + "/v3/clusterregistrationtokens?clusterId=" + url.QueryEscape(r.cluster.ID)
	return r.reportf(severity, CodeClusterUnreachable, eksconfig.Path{},
		"Rancher cannot reach cluster %s, so %s. Rancher reports: %s. From a host that can reach the cluster, run the registration command: "+
			`kubectl apply -f "$(curl -sS -H "Authorization: Bearer $RANCHER_TOKEN_KEY" '%s' | jq -r '.data[0].manifestUrl')"`,
		r.cluster.ID, consequence, r.cluster.UnreachableMessage(), tokensURL)
}

func newRemovedError(cluster *rancher.Cluster) error {
	return fmt.Errorf("cluster %s is being deleted in Rancher", cluster.ID)
}

// listGroups returns the sorted names of the groups that have a change with one of the actions.
func listGroups(changes []plan.Change, actions ...plan.Action) []string {
	var names []string
	for _, change := range changes {
		if _, name, inGroup := change.Path.Group(); inGroup && slices.Contains(actions, change.Action) {
			names = append(names, name)
		}
	}
	return mergeNames(names)
}

func mergeNames(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func formatGroups(names []string) string {
	const maxNames = 5
	if len(names) > maxNames {
		return fmt.Sprintf("%d node groups", len(names))
	}
	return fmt.Sprintf("node groups %q", names)
}
