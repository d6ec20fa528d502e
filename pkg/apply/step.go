package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/translate"
)

// advanceStep writes the plan's first step, unless something must happen before that.
func (a *applier) advanceStep(ctx context.Context, request eksconfig.Request, planned translate.Result) error {
	step := planned.Plan.Steps[0]
	changes := step.Changes
	if a.mustWaitForEarlierWrite(step) {
		return a.waitUntilConverged(ctx)
	}
	if step.Spec == nil {
		return a.ensureTemplates(ctx, planned.Request())
	}
	// Withdrawing an unfinished roll would make the operator delete the template version in use.
	if spec := a.cluster.EKSConfig; spec.Imported && spec.AmazonCredentialSecret != step.Spec.AmazonCredentialSecret && len(listBusyGroups(a.cluster)) == 0 {
		return a.changeCredential(ctx, step.Spec.AmazonCredentialSecret)
	}
	patch := a.buildPatch(changes, step)
	if replaces := formatReplaces(&request); replaces != nil && a.cluster.EKSConfig.Imported && len(step.Creates) > 0 {
		patch.Annotations[replacesAnnotation] = replaces
	}
	// After any write, the operator enforces every key that is not null, not only the changed ones.
	if a.cluster.EKSStatus.UpstreamSpec != nil && !a.hasCurrentState() && !patch.IsEmpty() {
		return a.waitForCurrentState(ctx)
	}
	if err := a.checkDrift(changes, patch.Spec); err != nil {
		return err
	}
	if err := a.checkDeletions(request.Live, step); err != nil {
		return err
	}
	if err := a.protectGeneratedVersions(ctx, request.Live, step.Spec); err != nil {
		return err
	}
	maps.Copy(a.seenTemplates, listGeneratedTemplates(request.Live))

	a.startStep(a.completedSteps+1, a.completedSteps+len(planned.Plan.Steps), step.Summary)
	a.changedGroups = mergeNames(a.changedGroups, listGroups(changes, plan.Create, plan.Roll, plan.Update))
	a.result.CreatedGroups = mergeNames(a.result.CreatedGroups, slices.DeleteFunc(listGroups(changes, plan.Create), eksconfig.IsTemporaryGroupName))
	convergence := a.newConvergence(a.changedGroups)
	if !patch.IsEmpty() {
		if isWritten, err := a.write(ctx, patch, true); !isWritten {
			return err
		}
	}
	if slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Action == plan.Roll || isUpgrade(c) }) {
		convergence.startWatcher(ctx, listGroups(changes, plan.Roll, plan.Update))
	}
	if err := convergence.wait(ctx); err != nil {
		return err
	}
	a.completeStep(step.Spec, len(planned.Plan.Steps))
	return nil
}

// mustWaitForEarlierWrite reports whether the operator is still busy with another spec. A step
// that changes a group which it is busy with does not wait, because that work may never end.
func (a *applier) mustWaitForEarlierWrite(step plan.Step) bool {
	// Each step of a replacement or a multi-version upgrade builds on the previous one.
	changes, mustFollow := step.Changes, len(step.Deletes) > 0 || step.NodeCount != nil
	switch {
	case a.spec.isDone || a.cluster.Live().Failure != "":
		return false
	case a.cluster.UnreachableMessage() != "":
		return mustFollow && !a.hasSeenConverged
	case mustFollow || slices.ContainsFunc(changes, isUpgrade) || !a.cluster.IsUpdating():
		return true
	}
	busyGroups := listBusyGroups(a.cluster)
	return !slices.ContainsFunc(listGroups(changes, plan.Roll, plan.Update), func(name string) bool { return slices.Contains(busyGroups, name) })
}

// buildPatch keeps the nodeGroups of an imported cluster null unless the step needs the list.
// With a list, the operator deletes groups that are created in EKS, and resets desired sizes.
func (a *applier) buildPatch(changes []plan.Change, step plan.Step) rancher.Patch {
	patch := rancher.Patch{Base: a.cluster, Spec: new(*step.Spec), Annotations: map[string]*string{}}
	if spec := a.cluster.EKSConfig; !spec.Imported || spec.NodeGroups != nil {
		return patch
	}
	needsList := slices.ContainsFunc(changes, func(c plan.Change) bool {
		_, _, inGroup := c.Path.Group()
		return inGroup || c.Path.Field() == "ebs_csi_driver"
	})
	if needsList {
		patch.Annotations[restoreAnnotation] = new("true")
	} else {
		patch.Spec.NodeGroups = nil
	}
	return patch
}

// checkDeletions rejects the deletion of a healthy group unless the remaining ones are known to be
// healthy. The operator treats a group whose nodes never joined as created, and after an
// interruption nothing shows which group is the replacement.
func (a *applier) checkDeletions(live *eksconfig.Live, step plan.Step) error {
	if len(step.Deletes) > 0 && a.cluster.UnreachableMessage() != "" && a.eks == nil {
		return a.reportUnreachable(eksconfig.Error, fmt.Sprintf("without AWS access the remaining groups cannot be confirmed as active, and %s are not deleted", formatGroups(step.Deletes)))
	}
	healthy := slices.DeleteFunc(slices.Clone(step.Deletes), func(name string) bool { return live.Groups[name].HealthIssue != "" })
	for _, group := range step.Spec.NodeGroups {
		if issue := live.Groups[*group.NodegroupName].HealthIssue; issue != "" && len(healthy) > 0 {
			return a.reportf(eksconfig.Error, CodeNotConverged, eksconfig.GroupAt(-1, healthy[0]),
				"%s are not deleted while group %q is unhealthy; fix or remove that group first: %s", formatGroups(healthy), *group.NodegroupName, issue)
		}
	}
	return nil
}

// write sends a patch once. If it is not written and err is nil, the caller starts again from a new read.
func (r *run) write(ctx context.Context, patch rancher.Patch, changesAWS bool) (isWritten bool, err error) {
	cluster, err := r.Rancher.Update(ctx, patch)
	if err == nil {
		r.failedAttempts = 0
		r.record(ctx, cluster, changesAWS)
		return true, nil
	}
	if err := r.backOff(ctx, err); err != nil {
		return false, fmt.Errorf("updating cluster %s: %w", patch.Base.ID, err)
	}
	return false, nil
}

// changeCredential writes a new cloud credential of an imported cluster alone, with every other key
// null. The credential may be for another account that has a cluster of the same name, to which
// the operator would apply the old cluster's values and list of groups.
func (a *applier) changeCredential(ctx context.Context, credential string) error {
	patch := rancher.Patch{Base: a.cluster, Spec: &rancher.Spec{AmazonCredentialSecret: credential}, Annotations: map[string]*string{restoreAnnotation: nil}}
	if isWritten, err := a.write(ctx, patch, true); !isWritten {
		return err
	}
	a.eksError = errors.New("only Rancher's own read shows which cluster the new cloud credential reaches")
	return a.waitUntilConverged(ctx)
}

// checkDrift rejects a write that would revert a change made in EKS. Rancher never copies such a
// change into the spec of a cluster that it cannot reach, so the plan does not show it.
func (a *applier) checkDrift(changes []plan.Change, spec *rancher.Spec) error {
	if a.cluster.UnreachableMessage() == "" || a.cluster.Live().Failure != "" {
		return nil
	}
	written := *a.buildUpstreamView()
	written.EKSConfig = spec
	var diags eksconfig.Diagnostics
	for _, difference := range findPendingChanges(&written) {
		isPlanned := slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Path.String() == difference.Path.String() })
		if difference.Kind == plan.ValueChanged && !isPlanned {
			diags.Errorf(CodeStalePlan, difference.Path, "AWS does not have the value in Rancher's spec, and this write would make the operator set it: "+
				"wait for the earlier change to finish, set the field to the value in AWS, or provide AWS credentials")
		}
	}
	return a.report(diags)
}
