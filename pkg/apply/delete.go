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

// propagationTimeout bounds the time that Rancher takes to copy a spec to the operator. It can be
// waiting for up to 10 s on the previous spec.
const propagationTimeout = 12 * time.Second

// DeleteRequest names a cluster to delete, and what was approved to be destroyed with it.
type DeleteRequest struct {
	ID string
	// Groups names the approved groups. Any other in EKS is [CodeStalePlan], unless AnyGroup is set.
	Groups   []string
	AnyGroup bool
}

// Delete removes a cluster from Rancher, and waits until Rancher no longer has it. The operator
// then deletes it in EKS, unless it is imported. A cluster that does not exist is no error.
func (e *Engine) Delete(ctx context.Context, request DeleteRequest) Result {
	r := e.newRun(Request{})
	err := r.delete(ctx, request)
	if err == nil {
		r.cluster = nil
	}
	return r.finish(err)
}

func (r *run) delete(ctx context.Context, request DeleteRequest) error {
	if err := r.read(ctx, r.Rancher.Get, request.ID); errors.Is(err, rancher.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.startStep(1, 1, "delete the cluster")
	if !r.cluster.EKSConfig.Imported && r.cluster.EKSStatus.UpstreamSpec != nil && r.cluster.Removed == "" {
		if err := r.listAllGroups(ctx, request); err != nil {
			return err
		}
	}
	spec, templates := r.cluster.EKSConfig, listGeneratedTemplates(r.cluster.Live())
	deleteErr := r.Rancher.Delete(ctx, request.ID)
	// The client retries, so a 403 or 404 can also follow a deletion whose response was lost.
	if deleteErr != nil && !r.isGone(ctx, deleteErr) {
		return fmt.Errorf("deleting cluster %s: %w", request.ID, deleteErr)
	}
	lastResponse := time.Now()
	err := r.waitUntil(ctx, func() (string, error) {
		switch err := r.read(ctx, r.Rancher.Get, request.ID); {
		case err == nil:
			lastResponse = time.Now()
		case r.isGone(ctx, err):
			return "", nil
		case errors.Is(err, rancher.ErrForbidden) && time.Since(lastResponse) < visibilityTimeout:
		case !errors.Is(err, rancher.ErrTransient) || time.Since(lastResponse) >= outageTimeout:
			return "", err
		}
		return "Rancher to remove the cluster", nil
	})
	if err == nil {
		r.finishStep()
		if !spec.Imported {
			r.deleteTemplates(ctx, spec.Region, templates)
		}
	}
	return err
}

// isGone interprets an error after our own DELETE. A standard user gets 403 for a missing cluster.
func (r *run) isGone(ctx context.Context, err error) bool {
	if !errors.Is(err, rancher.ErrForbidden) {
		return errors.Is(err, rancher.ErrNotFound)
	}
	clusters, err := r.Rancher.List(ctx, r.cluster.Name)
	return err == nil && !slices.ContainsFunc(clusters, func(c *rancher.Cluster) bool { return c.ID == r.cluster.ID })
}

// listAllGroups puts every group of EKS in the operator's spec. The operator deletes only those,
// and then fails to delete the control plane with no visible error.
func (r *run) listAllGroups(ctx context.Context, request DeleteRequest) error {
	originalSpec := r.cluster.EKSConfig
	// A cluster that is already gone in EKS can never be refreshed, and must still be deletable.
	if err := r.waitForCurrentState(ctx); errors.Is(err, errRefreshFailed) {
		_ = r.reportf(eksconfig.Warning, CodeRefreshFailed, eksconfig.Path{}, "a group that was created since Rancher's last refresh would keep the cluster in EKS: %v", err)
	} else if err != nil {
		return err
	}
	upstream := r.buildUpstreamView().EKSStatus.UpstreamSpec
	var diags eksconfig.Diagnostics
	for _, group := range upstream.NodeGroups {
		if name := *group.NodegroupName; !request.AnyGroup && !slices.Contains(request.Groups, name) {
			diags.Errorf(CodeStalePlan, eksconfig.GroupAt(-1, name), "EKS has group %q, which the approved deletion does not name, so nothing was deleted", name)
		}
	}
	if err := r.report(diags); err != nil {
		return err
	}
	for isWritten := false; !isWritten; {
		if err := r.read(ctx, r.Rancher.GetForUpdate, request.ID); err != nil {
			return err
		}
		patch := rancher.Patch{Base: r.cluster, Spec: addMissingGroups(r.cluster.EKSConfig, upstream)}
		if patch.IsEmpty() {
			break
		}
		var err error
		if isWritten, err = r.write(ctx, patch, true); err != nil {
			return err
		}
	}
	startTime := time.Now()
	return r.pollCluster(ctx, func() (string, error) {
		propagated := r.cluster.AppliedSpec.EKSConfig
		if propagated == nil {
			propagated = originalSpec
		}
		if len(addMissingGroups(propagated, upstream).NodeGroups) == len(propagated.NodeGroups) || time.Since(startTime) >= propagationTimeout {
			return "", nil
		}
		return "Rancher to pass the complete list of groups to the operator", nil
	})
}

func addMissingGroups(spec, upstream *rancher.Spec) *rancher.Spec {
	listed := make(map[string]bool, len(spec.NodeGroups))
	for _, group := range spec.NodeGroups {
		listed[*group.NodegroupName] = true
	}
	spec = spec.DeepCopy()
	for _, group := range upstream.NodeGroups {
		if !listed[*group.NodegroupName] {
			spec.NodeGroups = append(spec.NodeGroups, group)
		}
	}
	return spec
}
