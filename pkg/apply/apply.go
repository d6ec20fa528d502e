package apply

import (
	"context"
	"maps"
	"slices"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/translate"
)

// restoreAnnotation marks an imported cluster whose nodeGroups was null before an apply, so that
// whichever apply finishes the change sets it to null again.
const restoreAnnotation = "drover/restore-null-node-groups"

// Apply makes the cluster match the request. It fails with [CodeStalePlan], before the write in
// question, if that takes a change that approved does not show.
//
// An unknown change in approved matches any value. A plan that imports the cluster also approves
// in-place updates while that import is unfinished, but no roll, upgrade or deletion.
func (e *Engine) Apply(ctx context.Context, request Request, approved plan.Plan) Result {
	a := &applier{run: e.newRun(request), approval: newApproval(approved), writtenSizes: map[string]int32{}, seenTemplates: map[string]string{}}
	a.mayDelete = a.approval.showsDeletion
	return a.finish(a.apply(ctx, approved))
}

type applier struct {
	*run
	approval approval

	completedSteps int
	// remainingSteps is the number of steps in the plan of the last write, that one included.
	remainingSteps int
	// changedGroups are those that a write has created or changed. Only they can fail the apply.
	changedGroups []string
	// writtenSizes are the desired sizes that the operator has set. An autoscaler owns them afterwards.
	writtenSizes     map[string]int32
	hasWrittenEBS    bool
	hasOnlyMetadata  bool
	hasSeenConverged bool
	// seenTemplates contains the names of the generated templates in use before each write, by ID.
	seenTemplates map[string]string
}

func (a *applier) apply(ctx context.Context, approved plan.Plan) error {
	if a.request.ID == "" {
		if err := a.create(ctx); err != nil {
			return err
		}
	} else if err := a.read(ctx, a.Rancher.Get, a.request.ID); err != nil {
		return err
	} else if len(approved.Changes)+len(approved.Steps) > 0 {
		// The approved plan may come from a newer state of AWS than Rancher has.
		if err := a.tryRefresh(ctx); err != nil {
			return err
		}
	}
	for {
		a.readGroupDetails(ctx)
		if err := a.read(ctx, a.Rancher.GetForUpdate, a.cluster.ID); err != nil {
			return err
		}
		if isFinished, err := a.advance(ctx); isFinished || err != nil {
			return err
		}
	}
}

// advance plans against the last read, and then does one thing: a wait or a write. So each write
// follows its read directly.
func (a *applier) advance(ctx context.Context) (isFinished bool, err error) {
	switch {
	case a.cluster.Removed != "":
		return false, newRemovedError(a.cluster)
	case isRegistering(a.cluster) && a.cluster.Live().Failure == "":
		return false, a.waitUntilConverged(ctx)
	}
	request := a.buildRequest(a.buildView().Live())
	a.omitWrittenValues(&request)
	planned := a.computePlan(ctx, request)
	planned.Plan.Steps = dropWaitingStep(planned.Plan, request.Live)
	changes, steps := planned.Plan.Changes, planned.Plan.Steps
	scope := approvalScope{&request.Config, IsCreationPending(a.cluster), a.templates.pinned != nil}

	if a.remainingSteps == 1 || a.remainingSteps > 1 && len(steps) >= a.remainingSteps {
		// Another writer's change can add a step.
		if a.remainingSteps > 1 {
			if err := a.checkPlan(planned, scope); err != nil {
				return false, err
			}
		}
		if err := a.reportNotConverged(changes, scope); err != nil {
			return false, err
		}
		if a.remainingSteps == 1 {
			return a.finalize(ctx)
		}
	}
	if err := a.checkPlan(planned, scope); err != nil {
		return false, err
	}
	if metadata := (rancher.Patch{Base: a.cluster, Metadata: a.request.Metadata}); !metadata.IsEmpty() {
		isWritten, err := a.write(ctx, metadata, false)
		if isWritten {
			a.request.Metadata = rancher.Metadata{}
		}
		a.hasOnlyMetadata = len(steps) == 0 && !scope.isNew
		return false, err
	}
	if len(steps) > 0 {
		return false, a.advanceStep(ctx, request, planned)
	}
	if !a.hasSeenConverged && !a.hasOnlyMetadata {
		return false, a.waitUntilConverged(ctx)
	}
	return a.finalize(ctx)
}

// dropWaitingStep removes a first step that writes nothing. The engine does that wait itself, and
// also where Rancher never reports the end of an update.
func dropWaitingStep(planned plan.Plan, live *eksconfig.Live) []plan.Step {
	if len(planned.Steps) > 1 && live.Failure == "" && len(planned.Steps[0].Changes) == 0 {
		return planned.Steps[1:]
	}
	return planned.Steps
}

// checkPlan reports the plan's errors, and the changes that were not approved.
func (a *applier) checkPlan(planned translate.Result, scope approvalScope) error {
	diags := slices.Concat(a.approval.check(planned.Plan.Changes, scope, eksconfig.Error), a.approval.checkUndo(planned.Plan), a.approval.checkInheritedTaints(planned.Plan))
	if planned.Diagnostics.HasErrors() {
		diags = append(diags, selectErrors(planned.Diagnostics)...)
	}
	return a.report(diags)
}

func (a *applier) waitUntilConverged(ctx context.Context) error {
	err := a.newConvergence(a.changedGroups).wait(ctx)
	a.hasSeenConverged = err == nil
	return err
}

func (a *applier) completeStep(spec *rancher.Spec, remainingSteps int) {
	for _, group := range spec.NodeGroups {
		if group.DesiredSize != nil && (a.hasReconciledWrite || a.cluster.UnreachableMessage() != "") {
			a.writtenSizes[*group.NodegroupName] = *group.DesiredSize
		}
	}
	a.hasWrittenEBS = spec.EBSCSIDriver != nil && *spec.EBSCSIDriver
	a.completedSteps, a.remainingSteps, a.hasSeenConverged = a.completedSteps+1, remainingSteps, true
	a.finishStep()
}

// omitWrittenValues unsets the written values that a later read cannot confirm.
func (a *applier) omitWrittenValues(request *eksconfig.Request) {
	groups := request.Config.Groups()
	for i := range groups {
		name := groups[i].Name.OrZero()
		if size, isWritten := a.writtenSizes[name]; isWritten && groups[i].DesiredSize == eksconfig.Known(size) && request.Live.BaselineGroup(name) != nil {
			groups[i].DesiredSize.SetUnset()
		}
	}
	if a.hasWrittenEBS && a.isEBSUnreadable {
		request.Config.EBSCSIDriver.SetUnset()
	}
}

// reportNotConverged reports the changes that remain after the step that should have made them.
// After the last step, a change that was never approved is another writer's, and only a warning.
func (a *applier) reportNotConverged(changes []plan.Change, scope approvalScope) error {
	var diags eksconfig.Diagnostics
	for _, change := range changes {
		if a.approval.allows(change, scope) && (a.remainingSteps == 1 || change.Action != plan.Delete) {
			diags.Errorf(CodeNotConverged, change.Path, "%s did not converge: the operator did not make the change, or another client reverted it", describeChange(change))
		}
	}
	if a.remainingSteps == 1 {
		diags = append(diags, a.approval.check(changes, scope, eksconfig.Warning)...)
	}
	return a.report(diags)
}

// finalize removes the marks of an unfinished apply.
func (a *applier) finalize(ctx context.Context) (isFinished bool, err error) {
	// A resumed apply writes nothing, and must fail as the interrupted one would have.
	groups := listGroups(a.approval.Changes, plan.Create, plan.Roll, plan.Replace)
	if IsCreationPending(a.cluster) && !a.cluster.EKSConfig.Imported {
		groups = slices.Sorted(maps.Keys(a.cluster.Live().Groups))
	}
	if err := a.reportUnhealthy(groups); err != nil {
		return false, err
	}
	a.finishStep()
	a.tagTaints(ctx)
	a.deleteOrphanedTemplates(ctx)
	patch := rancher.Patch{Base: a.cluster, Annotations: map[string]*string{creationAnnotation: nil, replacesAnnotation: nil}}
	// Rancher cannot show whether the operator still needs the list of a cluster that it cannot reach.
	isIdle := a.spec.isDone || a.cluster.UnreachableMessage() != "" && a.eks != nil && !a.eks.IsBusy
	_, isMarked := a.cluster.Annotations[restoreAnnotation]
	if isMarked && !isIdle && a.cluster.UnreachableMessage() == "" && !a.hasOnlyMetadata {
		return false, a.waitUntilConverged(ctx) // Another client has written since the last step.
	}
	if isMarked && isIdle && a.cluster.EKSConfig.Imported {
		patch.Spec = new(*a.cluster.EKSConfig)
		patch.Spec.NodeGroups, patch.Annotations[restoreAnnotation] = nil, nil
	}
	if !patch.IsEmpty() {
		eks, currentTime := a.eks, a.currentTime
		if isWritten, err := a.write(ctx, patch, false); !isWritten {
			return false, err
		}
		a.eks, a.currentTime, a.spec.isDone = eks, currentTime, isIdle // The write changes nothing in AWS.
	}
	if a.cluster.UnreachableMessage() != "" {
		return true, a.reportUnreachable(eksconfig.Warning, "it cannot confirm that the operator has finished, or manage workloads")
	}
	return true, nil
}

func selectErrors(diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	return slices.DeleteFunc(slices.Clone(diags), func(d eksconfig.Diagnostic) bool { return d.Severity != eksconfig.Error })
}
