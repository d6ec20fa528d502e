package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// replacesAnnotation lists NEW=OLD for each unfinished replaces on an imported cluster, where an
// unlisted group is otherwise kept. Restoring the spec then deletes NEW.
const replacesAnnotation = "drover/unfinished-replacements"

// readGroupDetails reads what only EKS reports, if a replacement may need it. Without that, the
// planner rejects a replacement whose source is not known.
func (r *run) readGroupDetails(ctx context.Context) {
	r.groupDetails = nil
	if r.AWS == nil || r.eksError != nil || r.cluster.APIEndpoint == "" || !plan.HasReplacements(new(r.buildRequest(r.cluster.Live()))) {
		return
	}
	if eks, err := r.AWS.ReadCluster(ctx, r.cluster); err == nil {
		r.groupDetails = eks.GroupDetails
	}
}

// formatReplaces returns the value of replacesAnnotation, or nil if no live group is being replaced.
func formatReplaces(request *eksconfig.Request) *string {
	var pairs []string
	for _, group := range request.Config.Groups() {
		if oldName := group.Replaces.OrZero(); request.Live.BaselineGroup(oldName) != nil {
			pairs = append(pairs, group.Name.OrZero()+"="+oldName)
		}
	}
	if pairs == nil {
		return nil
	}
	return new(strings.Join(pairs, ","))
}

// listAbandonedGroups returns the new groups of unfinished replacements whose old groups still
// exist. Those that the request lists are kept regardless.
func (r *run) listAbandonedGroups(request *eksconfig.Request) (names []string) {
	if r.cluster == nil {
		return nil
	}
	for pair := range strings.SplitSeq(r.cluster.Annotations[replacesAnnotation], ",") {
		name, oldName, _ := strings.Cut(pair, "=")
		isKept := request.Live.BaselineGroup(oldName) != nil && !slices.Contains(request.Delete, oldName)
		if isKept && (r.mayDelete == nil || r.mayDelete(name)) {
			names = append(names, name)
		}
	}
	return names
}

// showsDeletion reports whether the plan deletes or withdraws a group.
func (a approval) showsDeletion(name string) bool {
	return a.byPath[eksconfig.GroupAt(-1, name).String()].Action == plan.Delete || slices.Contains(a.Withdrawn, name)
}

// allowsReplacementStep covers the changes that a plan shows while a group is being replaced under
// its own name: the creation of the deleted group, a retry of that, and the temporary group's deletion.
func (a approval) allowsReplacementStep(change plan.Change) bool {
	_, name, _ := change.Path.Group()
	replaced := listGroups(a.Changes, plan.Replace)
	switch {
	case change.Reason == plan.ReasonTemporary:
		return slices.ContainsFunc(replaced, func(group string) bool { return eksconfig.TemporaryGroupName(group) == name })
	case !slices.Contains(replaced, name) || a.byPath[change.Path.String()].Action == plan.Create:
		return false
	case change.Action != plan.Create:
		return change.Reason == plan.ReasonCreateFailed
	case change.Unknown:
		return a.byPath[change.Path.String()].Unknown || a.byPath[change.Path.TopField().String()].Unknown
	}
	return change.Reason == plan.ReasonReplacement && !slices.ContainsFunc(a.Changes, func(approved plan.Change) bool {
		_, group, _ := approved.Path.Group()
		actual := lookUpField(change.To, approved.Path.Field())
		return group == name && !approved.Unknown && approved.To != nil && actual != nil && formatValue(approved.To) != formatValue(actual)
	})
}

// lookUpField returns the value at a dotted path within the fields of a creation, or nil.
func lookUpField(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := value.(map[string]any)
		value = fields[key]
	}
	return value
}

// checkInheritedTaints rejects a temporary group without the taints that the approved plan showed,
// which happens if EKS could be read then and cannot now.
func (a approval) checkInheritedTaints(planned plan.Plan) (diags eksconfig.Diagnostics) {
	for _, approved := range a.Changes {
		_, name, _ := approved.Path.Group()
		if approved.Action != plan.Replace || approved.Path.Field() != "taints" || approved.Unknown || len(planned.Steps) == 0 {
			continue
		}
		isPlanned := slices.ContainsFunc(planned.Changes, func(c plan.Change) bool { return c.Path.String() == approved.Path.String() })
		if !isPlanned && slices.Contains(planned.Steps[0].Creates, eksconfig.TemporaryGroupName(name)) {
			diags.Errorf(CodeStalePlan, approved.Path, "the approved plan shows the taints %s, which the new group would not get: check the AWS access, and plan again", formatValue(approved.To))
		}
	}
	return diags
}
