package plan

import (
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/operatormodel/reconcile"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

// Step is one write. If each is written after the previous one has converged, no group is deleted
// before the others are ready. A first step may change nothing, and only wait.
type Step struct {
	Summary string `json:"summary"`
	// WaitFor names the groups that must be active in EKS before the next step is written.
	WaitFor []string `json:"wait_for,omitempty"`
	// Creates names the replacements and temporary groups that this step creates.
	Creates []string `json:"creates,omitempty"`
	// Deletes names the groups that this step deletes.
	Deletes []string `json:"deletes,omitempty"`
	// NodeCount is the number of nodes after this step. It is set if [Plan.Capacity] is.
	NodeCount *int64 `json:"node_count,omitempty"`
	// Changes is what this step does, with the names that groups have in it. It is empty for a step
	// that only waits or undoes a failing edit. Only paths and actions are reliable.
	Changes []Change `json:"-"`
	// Spec is what to write, or nil while a value is unknown. It contains user data, so JSON omits it.
	Spec *eksv1.EKSClusterConfigSpec `json:"-"`
}

func (p *planner) buildSteps() []Step {
	// Undoing a failed edit changes nothing in AWS, but must still be written.
	if len(p.Changes) == 0 && p.Failure == "" {
		return nil
	}
	awaited := p.listAwaitedGroups()
	if !p.needsTwoSteps(awaited) {
		return []Step{{Summary: "write every change", WaitFor: awaited, Deletes: p.deleted, Changes: p.Changes, Spec: p.encodeStep(p.sent.Groups())}}
	}
	first := Step{Summary: "create and change groups, and delete none", WaitFor: awaited, Spec: p.encodeStep(p.buildFirstStepGroups())}
	last := Step{Summary: "delete groups", Deletes: p.deleted, Spec: p.encodeStep(p.buildLastStepGroups())}
	for _, change := range p.Changes {
		if change.Action == Delete {
			last.Changes = append(last.Changes, change)
		} else {
			first.Changes = append(first.Changes, change)
		}
	}
	switch {
	case len(p.Changes) == len(p.deleted):
		first.Summary = "keep every group"
	case len(p.twoStepTagIndexes) > 0 && len(p.deleted) > 0:
		last.Summary = "add the tags with empty values, and delete groups"
	case len(p.twoStepTagIndexes) > 0:
		first.Summary, last.Summary = "write every change except the tags with empty values", "add the tags with empty values"
	}
	return []Step{first, last}
}

func (p *planner) needsTwoSteps(awaited []string) bool {
	return len(p.twoStepTagIndexes) > 0 || len(awaited) > 0 && len(p.deleted) > 0
}

// listAwaitedGroups returns the groups that are created or changed, by this plan or by an earlier
// write. Before a deletion it adds each kept group that may be a replacement that is not ready:
// the operator does not report which group it is updating, and counts an unhealthy one as created.
func (p *planner) listAwaitedGroups() []string {
	changed := map[string]bool{}
	for _, change := range p.Changes {
		if _, name, inGroup := change.Path.Group(); inGroup {
			changed[name] = true
		}
	}
	deletesHealthyGroup := slices.ContainsFunc(p.deleted, func(name string) bool { return p.live.Groups[name].HealthIssue == "" })
	return slices.DeleteFunc(listNames(p.sent.Groups()), func(name string) bool {
		if changed[name] || p.live == nil {
			return !changed[name]
		}
		return !p.live.Groups[name].Pending && (!deletesHealthyGroup || !p.mayBeUnready(name))
	})
}

// mayBeUnready reports whether a live group is unhealthy, or the operator may be updating it.
func (p *planner) mayBeUnready(name string) bool {
	return p.before.Groups[name].HealthIssue != "" || p.before.Updating && p.before.Failure == ""
}

func (p *planner) encodeStep(groups []eksconfig.NodeGroup) *eksv1.EKSClusterConfigSpec {
	return p.encodeStepAt(p.sent.KubernetesVersion, groups)
}

func (p *planner) encodeStepAt(clusterVersion eksconfig.Value[string], groups []eksconfig.NodeGroup) *eksv1.EKSClusterConfigSpec {
	cluster := *p.sent
	cluster.KubernetesVersion = clusterVersion
	if cluster.NodeGroups.IsKnown() {
		cluster.NodeGroups = eksconfig.Known(groups)
	}
	spec, _ := expand.Encode(&cluster) // Encode fails only for an unknown value, which the plan already reports. Spec is then nil.
	return spec
}

// buildFirstStepGroups returns the sent groups and the ones that a later step deletes.
func (p *planner) buildFirstStepGroups() []eksconfig.NodeGroup {
	groups := slices.Clone(p.sent.Groups())
	for _, index := range p.twoStepTagIndexes {
		groups[index].Tags = eksconfig.Known(map[string]string{})
	}
	for _, name := range p.deleted {
		if !p.isBeingDeleted(name) {
			groups = append(groups, p.buildUnchangedGroup(name))
		}
	}
	reconcile.OmitUnchangedTags(groups, p.live)
	return groups
}

// isBeingDeleted reports whether the operator is applying a spec that omits a live group. Listing
// the group again would make the operator create it once EKS has deleted it.
func (p *planner) isBeingDeleted(name string) bool {
	requested := &p.before.Requested
	return p.before.Updating && p.before.Failure == "" && requested.NodeGroups.IsKnown() &&
		!slices.ContainsFunc(requested.Groups(), func(g eksconfig.NodeGroup) bool { return g.Name.OrZero() == name })
}

// buildUnchangedGroup returns a live group as it is in AWS, so that a failing edit of it blocks no other change.
func (p *planner) buildUnchangedGroup(name string) eksconfig.NodeGroup {
	kept := p.before.Groups[name]
	kept.Current = p.before.BaselineGroup(name)
	return kept.Unchanged()
}

// buildLastStepGroups returns the sent groups without default sizes, which an autoscaler may own by then.
func (p *planner) buildLastStepGroups() []eksconfig.NodeGroup {
	groups := slices.Clone(p.sent.Groups())
	for i, configured := range p.req.Config.Groups() {
		groups[i].DesiredSize = configured.DesiredSize
	}
	return groups
}
