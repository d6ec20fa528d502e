package translate

import (
	"cmp"
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// Result is the output of the pipeline.
type Result struct {
	// Config is the request's spec with its launch templates resolved.
	Config eksconfig.Cluster
	// Spec is the operator's spec with every change. It is nil if there is an error or a missing value.
	// If the plan has several steps it is their end state, which is not safe to write: see [Result.SelectStep].
	Spec *eksv1.EKSClusterConfigSpec
	Plan plan.Plan
	// Unresolved is the launch template ids, names and versions that could not be computed.
	Unresolved  []eksconfig.Path
	Diagnostics eksconfig.Diagnostics

	request *eksconfig.Request
	// capacityGap is the warning about writing Spec, if there is one.
	capacityGap eksconfig.Diagnostic
}

// Request returns what was validated and resolved: each replacement has its inherited values, and
// is a new group. Create template versions for this request. It shares memory with the caller's.
func (r Result) Request() eksconfig.Request { return *cmp.Or(r.request, &eksconfig.Request{}) }

var groupsPath = eksconfig.At("node_groups")

func (r *Result) warnOfCapacityGap() {
	if steps := r.Plan.Steps; len(steps) > 1 && slices.ContainsFunc(steps, func(s plan.Step) bool { return len(s.Deletes) > 0 }) {
		r.Diagnostics.Warnf(plan.CodeCapacityGap, groupsPath, "in a single write, the operator deletes groups without waiting for the others: write the plan's %d steps one at a time", len(steps))
		r.capacityGap = r.Diagnostics[len(r.Diagnostics)-1]
	}
}

// SelectStep returns the result with the Spec and the diagnostics of one step, counted from 1.
// Number 0 selects the whole change, and is an error if the plan has several steps.
func (r Result) SelectStep(number int) Result {
	steps := r.Plan.Steps
	if r.Diagnostics.HasErrors() || number == 0 && len(steps) <= 1 {
		return r
	}
	deletedLater := map[eksconfig.Path]bool{}
	for i, step := range steps {
		for _, name := range step.Deletes {
			deletedLater[eksconfig.GroupAt(-1, name)] = number > 0 && i >= number
		}
	}
	r.Diagnostics = slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d eksconfig.Diagnostic) bool {
		return deletedLater[d.Path] || d.Message == r.capacityGap.Message
	})
	r.Spec = nil
	switch {
	case number == 0:
		r.Diagnostics.Errorf(plan.CodeSeveralSteps, groupsPath, "the plan has %d steps, which are not safe as a single write: write one step at a time", len(steps))
	case number < 0 || number > len(steps):
		r.Diagnostics.Errorf(eksconfig.CodeOutOfRange, eksconfig.Path{}, "there is no step %d: the plan has %d, and after a new read of the live cluster the next step is 1", number, len(steps))
	default:
		r.Spec = steps[number-1].Spec
	}
	return r
}
