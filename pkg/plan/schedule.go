package plan

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/operatormodel/reconcile"
	"github.com/drover/drover/pkg/eksconfig"
)

const createSummary = "create groups"

// schedule builds the steps of a plan with replacements, or with an upgrade over several minor
// versions, in this order: intermediate versions, changes that need no deletion, then alternating
// deletions and creations. After any step, a new plan has exactly the remaining ones.
type schedule struct {
	*planner
	steps []Step
	// groups is the node_groups value of the most recently added step.
	groups []eksconfig.NodeGroup
	// unlisted has the groups that the spec omits and no step has deleted yet.
	unlisted []string
	// sizes has the number of nodes of each group after the last step.
	sizes    map[string]int32
	capacity Capacity
}

// needsSchedule reports whether the two steps of [planner.buildSteps] may not be enough.
func (p *planner) needsSchedule() bool {
	return len(p.listReplacements()) > 0 || p.allowsMultiVersionUpgrade() && p.newUpgradeSequence().hasIntermediateStep()
}

func (p *planner) buildSchedule() ([]Step, *Capacity) {
	s := schedule{planner: p, unlisted: p.deleted, sizes: map[string]int32{}}
	for _, name := range listNames(p.before.Current.Groups()) {
		if group := p.before.BaselineGroup(name); group != nil {
			s.groups, s.sizes[name] = append(s.groups, p.buildUnchangedGroup(name)), group.DesiredSize.OrZero()
		}
	}
	s.capacity = Capacity{NodeCount: s.countNodes(), PeakGroupCount: len(s.groups)}
	s.groups = slices.DeleteFunc(s.groups, func(g eksconfig.NodeGroup) bool {
		return p.isBeingDeleted(g.Name.OrZero()) && p.liveGroups[g.Name.OrZero()] == nil
	})
	if p.allowsMultiVersionUpgrade() {
		s.addUpgradeSteps()
	}
	s.addMainStep()
	for s.hasOperation(Delete) {
		s.addDeletionStep()
		s.addCreationStep()
	}
	if len(s.unlisted) > 0 {
		s.addDeletionStep()
	}
	return s.steps, &s.capacity
}

func (s *schedule) countNodes() (count int64) {
	for _, size := range s.sizes {
		count += int64(size)
	}
	return count
}

// addStep appends a step that writes s.groups, and then omits the values that only a creation needs.
func (s *schedule) addStep(step Step, clusterVersion eksconfig.Value[string]) {
	for i := range s.groups {
		if size, isSent := s.groups[i].DesiredSize.Get(); isSent {
			s.sizes[s.groups[i].Name.OrZero()] = size
		}
	}
	step.Spec, step.NodeCount = s.encodeStepAt(clusterVersion, s.groups), new(s.countNodes())
	s.steps = append(s.steps, step)
	s.capacity.PeakExtraNodes = max(s.capacity.PeakExtraNodes, *step.NodeCount-s.capacity.NodeCount)
	s.capacity.PeakGroupCount = max(s.capacity.PeakGroupCount, len(s.groups))
	for i := range s.groups {
		group := &s.groups[i]
		if group.DesiredSize.SetUnset(); !group.LaunchTemplate.IsUnset() || group.ImageID.OrZero() != "" {
			group.Version.SetUnset()
		}
	}
}

// addUpgradeSteps adds a step for each minor version but the last. Other changes of a group wait
// for that one, since a new AMI must not be ahead of the control plane.
func (s *schedule) addUpgradeSteps() {
	var clusterChanges []Change
	for _, change := range s.Changes {
		if _, _, inGroup := change.Path.Group(); !inGroup {
			clusterChanges = append(clusterChanges, change)
		}
	}
	for sequence := s.newUpgradeSequence(); sequence.hasIntermediateStep(); {
		upgradesCluster, names := sequence.advance()
		step := Step{Summary: "upgrade groups by one minor version", WaitFor: names, Changes: slices.Clone(clusterChanges)}
		if upgradesCluster {
			step.Summary = describeUpgrade(sequence.cluster, len(names) > 0)
		}
		for i := range s.groups {
			group := &s.groups[i]
			name := group.Name.OrZero()
			if _, isUpgraded := slices.BinarySearch(names, name); isUpgraded {
				group.Version = eksconfig.Known(sequence.groups[name].current)
				step.Changes = append(step.Changes, Change{Path: eksconfig.GroupAt(-1, name).Child("version"), Action: Roll, Reason: ReasonNodeVersion, To: sequence.groups[name].current})
			}
			// Null tags keep a group with unchanged tags from resetting the operator's update flag. See package reconcile.
			if !s.before.Groups[name].Pending {
				group.Tags.SetUnset()
			}
		}
		s.addStep(step, eksconfig.Known(sequence.cluster))
	}
}

func describeUpgrade(version string, hasGroups bool) string {
	if hasGroups {
		return fmt.Sprintf("upgrade the control plane to %s, and then the groups", version)
	}
	return "upgrade the control plane to " + version
}

// addMainStep adds the step with every change except the deletions and what must follow one.
func (s *schedule) addMainStep() {
	var step Step
	isRecreated := func(name string) bool {
		r := s.findReplacement(name)
		return r != nil && r.source != ""
	}
	for _, change := range s.Changes {
		if _, name, _ := change.Path.Group(); change.Action != Delete && !isRecreated(name) {
			step.Changes = append(step.Changes, change)
		}
	}
	hasOtherChanges := len(step.Changes) > 0
	sent := slices.DeleteFunc(slices.Clone(s.sent.Groups()), func(g eksconfig.NodeGroup) bool { return isRecreated(g.Name.OrZero()) })
	sentNames := makeNameSet(sent)
	s.groups = slices.Concat(sent, slices.DeleteFunc(s.groups, func(g eksconfig.NodeGroup) bool { return sentNames[g.Name.OrZero()] }))
	s.createGroups(&step)
	s.setTwoStepTags(func(*eksconfig.NodeGroup) map[string]string { return map[string]string{} })
	reconcile.OmitUnchangedTags(s.groups, s.before)

	step.WaitFor = s.listUnreadyGroups(step.Changes)
	switch {
	case s.upgrades:
		step.Summary = describeUpgrade(s.getTargetVersion(), len(step.WaitFor) > len(step.Creates))
	case hasOtherChanges || s.Failure != "":
		step.Summary = "write the changes that need no deletion"
	case len(step.Creates) > 0:
		step.Summary = createSummary
	case len(step.WaitFor) > 0:
		step.Summary = "keep every group"
	default:
		return
	}
	s.addStep(step, s.sent.KubernetesVersion)
	if len(s.twoStepTagIndexes) > 0 {
		s.setTwoStepTags(func(sent *eksconfig.NodeGroup) map[string]string { return sent.Tags.OrZero() })
		s.addStep(Step{Summary: "add the tags with empty values"}, s.sent.KubernetesVersion)
	}
}

func (s *schedule) setTwoStepTags(getTags func(sent *eksconfig.NodeGroup) map[string]string) {
	for _, index := range s.twoStepTagIndexes {
		sent := &s.sent.Groups()[index]
		s.groups[slices.IndexFunc(s.groups, func(g eksconfig.NodeGroup) bool { return g.Name == sent.Name })].Tags = eksconfig.Known(getTags(sent))
	}
}

// listUnreadyGroups returns the groups that changes affect, and those that stay and may not be ready.
func (s *schedule) listUnreadyGroups(changes []Change) []string {
	changed, deleted := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		_, name, _ := change.Path.Group()
		changed[name] = true
	}
	for _, name := range s.deleted {
		deleted[name] = true
	}
	for _, r := range s.listReplacements() {
		if len(r.operations) > 0 && r.operations[0].action == Delete {
			deleted[r.operations[0].name] = true
		}
	}
	return slices.DeleteFunc(listNames(s.groups), func(name string) bool {
		return !changed[name] && (deleted[name] || !s.before.Groups[name].Pending && !s.mayBeUnready(name))
	})
}

// hasOperation reports whether any replacement's next operation has this action.
func (s *schedule) hasOperation(action Action) bool {
	return slices.ContainsFunc(s.listReplacements(), func(r *replacement) bool { return len(r.operations) > 0 && r.operations[0].action == action })
}

// popOperations removes each replacement's next operation if it has this action, and visits it.
func (s *schedule) popOperations(action Action, visit func(r *replacement, name string)) {
	for _, r := range s.listReplacements() {
		if len(r.operations) > 0 && r.operations[0].action == action {
			visit(r, r.operations[0].name)
			r.operations = r.operations[1:]
		}
	}
}

func (s *schedule) createGroups(step *Step) {
	s.popOperations(Create, func(r *replacement, name string) {
		group := s.sent.Groups()[r.index]
		group.Name = eksconfig.Known(name)
		s.groups, step.Creates = append(s.groups, group), append(step.Creates, name)
		step.Changes = append(step.Changes, Change{Path: eksconfig.GroupAt(-1, name), Action: Create, Reason: ReasonReplacement})
	})
}

func (s *schedule) addCreationStep() {
	step := Step{Summary: createSummary}
	if s.createGroups(&step); len(step.Creates) > 0 {
		step.WaitFor = step.Creates
		s.addStep(step, s.sent.KubernetesVersion)
	}
}

// addDeletionStep deletes the unlisted groups only with the last deletion, when every new group exists.
func (s *schedule) addDeletionStep() {
	step := Step{Summary: "delete groups"}
	s.popOperations(Delete, func(_ *replacement, name string) { step.Deletes = append(step.Deletes, name) })
	if !s.hasOperation(Create) {
		step.Deletes, s.unlisted = append(step.Deletes, s.unlisted...), nil
	}
	for _, name := range step.Deletes {
		delete(s.sizes, name)
		step.Changes = append(step.Changes, Change{Path: eksconfig.GroupAt(-1, name), Action: Delete})
	}
	deleted := map[string]bool{}
	for _, name := range step.Deletes {
		deleted[name] = true
	}
	s.groups = slices.DeleteFunc(s.groups, func(g eksconfig.NodeGroup) bool { return deleted[g.Name.OrZero()] })
	s.addStep(step, s.sent.KubernetesVersion)
}
