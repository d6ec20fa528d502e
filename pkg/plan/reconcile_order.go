package plan

import (
	"slices"

	"github.com/drover/drover/internal/operatormodel/reconcile"
)

// reportSkippedReconcile reports the changes of another client's write that the operator drops or
// stops tracking, because a group with unchanged tags resets its update flag. See package reconcile.
// Package expand prevents that for drover's own specs.
func (p *planner) reportSkippedReconcile() {
	if !p.req.AsSent || p.live.Failure != "" || p.diags.HasErrors() {
		return
	}
	firstUpdates := map[string]reconcile.Update{}
	for _, change := range p.Changes {
		if name, update := getUpdate(change); update != reconcile.NoUpdate && (firstUpdates[name] == reconcile.NoUpdate || update < firstUpdates[name]) {
			firstUpdates[name] = update
		}
	}
	idleGroup := reconcile.FindIdleTagCheck(p.sent.Groups(), p.live, firstUpdates)
	if idleGroup == "" {
		return
	}
	reconcilesAgain := slices.ContainsFunc(p.Changes, entersUpdatingPhase) || slices.ContainsFunc(listNames(p.sent.Groups()), func(name string) bool { return p.live.Groups[name].Pending })
	var untracked []string
	for i, change := range p.Changes {
		name, update := getUpdate(change)
		index, _, _ := change.Path.Group()
		needsSecondReconcile := update > firstUpdates[name] || update == reconcile.TagUpdate && slices.Contains(p.twoStepTagIndexes, index)
		if needsSecondReconcile && !reconcilesAgain {
			p.Changes[i].Action, p.Changes[i].Reason = Unsupported, ReasonOperatorIssue
			p.diags.Errorf(CodeUnsupported, change.Path,
				"this change needs a second reconcile, which the operator skips because the tags of group %q are unchanged: make it in a later edit, or send null for those tags", idleGroup)
		} else if update == reconcile.VersionUpdate {
			untracked = append(untracked, name)
		}
	}
	if p.diags.HasErrors() {
		return
	}
	for _, name := range slices.Compact(untracked) {
		p.diags.Warnf(CodeRollUntracked, p.liveGroups[name].path,
			"the operator reports that it has finished during this roll, because the tags of group %q are unchanged, and Rancher's next refresh can then roll the group back: send null for those tags", idleGroup)
	}
}

// getUpdate returns the live group that a change updates, and how.
func getUpdate(change Change) (groupName string, update reconcile.Update) {
	_, name, inGroup := change.Path.Group()
	if !inGroup || change.Action != Update && change.Action != Roll || change.Reason == ReasonUndo {
		return name, reconcile.NoUpdate
	}
	return name, reconcile.UpdateFor(change.Path.TopField().Field())
}

// entersUpdatingPhase reports whether a change may put the operator in its updating phase before it
// updates the live groups. From that phase it always reconciles again.
func entersUpdatingPhase(change Change) bool {
	if change.Unknown || change.Action == Create || change.Action == Delete {
		return true
	}
	_, _, inGroup := change.Path.Group()
	return !inGroup && change.Path.Field() != "cloud_credential_id" && change.Path.Field() != "ebs_csi_driver"
}
