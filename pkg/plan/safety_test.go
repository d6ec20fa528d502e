package plan_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

const webHealthError = "[Syncing error] error for cluster [c-1]: health error for node group [web] in cluster [c-1]: no nodes"

func TestNew_CapacityLoss(t *testing.T) {
	const deleted = "warning group-deleted web"
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", max_size: 30"))
	server.Upstream.NodeGroups[0].DesiredSize = new(int32(20))
	assertPlan(t, server, fixture.Groups("name: web"), "")
	assertPlan(t, server, fixture.Groups("name: a"), "create a; delete web; error capacity-loss a.desired_size; "+deleted)
	assertPlan(t, server, "allow: [capacity-loss], "+fixture.Groups("name: a"), "create a; delete web; warning capacity-loss a.desired_size; "+deleted)
	assertPlan(t, server, fixture.Groups("name: a, desired_size: 1"), "create a; delete web; "+deleted)
	assertPlan(t, server, fixture.Groups("name: a, min_size: 20"), "create a; delete web; "+deleted)
	assertPlan(t, server, fixture.Groups("name: a, desired_size: 18", "name: b"), "create a; create b; delete web; "+deleted)
	assertPlan(t, server, fixture.Groups("name: a, desired_size: 17", "name: b"), "create a; create b; delete web; error capacity-loss b.desired_size; "+deleted)
}

func TestNew_EndpointExposure(t *testing.T) {
	const closed = "public_access: false, private_access: true, public_access_sources: [0.0.0.0/0]"
	for _, c := range []struct{ live, edit, expected string }{
		{"", "public_access_sources: []", "update public_access_sources; %s endpoint-exposure public_access_sources"},
		{closed, "public_access: true, public_access_sources: [52.94.0.0/24]", "update public_access; update public_access_sources; %s endpoint-exposure public_access"},
	} {
		assertPlan(t, fixture.Server(t, c.live), c.edit, fmt.Sprintf(c.expected, "error"))
		assertPlan(t, fixture.Server(t, c.live), "allow: [endpoint-exposure], "+c.edit, fmt.Sprintf(c.expected, "warning"))
	}
	req := eksconfig.Request{Config: fixture.Spec(t, "imported: true, public_access_sources: []")}
	assert.Equal(t, "create; error endpoint-exposure public_access_sources", summarizePlan(t, req))
}

func TestNew_TemplateVersionLoss(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(fixture.CustomGroup))
	groups := fixture.Groups("name: web", "name: new, "+fixture.Template)
	assertPlan(t, server, groups, "create new; error template-version-loss new.launch_template.version")
	assertPlan(t, server, "allow: [template-version-loss], "+groups, "create new; warning template-version-loss new.launch_template.version")
	assertPlan(t, server, fixture.Groups("name: web", "name: new, launch_template: {id: lt-1, name: hardened, version: 3}"), "create new; warning template-version-at-risk new.launch_template.version")

	for expected, opts := range map[string]plan.Options{
		"": {Templates: map[string]plan.Template{"new": {IsDefaultVersion: true}}},
		"warning template-version-at-risk new.launch_template.version": {DeferTemplates: true},
		"error template-version-loss new.launch_template.version":      {DeferTemplates: true, Templates: map[string]plan.Template{"new": {HasImageID: eksconfig.Known(true)}}},
	} {
		_, diags := plan.New(eksconfig.Request{Config: fixture.Spec(t, groups), Live: flatten.Live(server)}, opts)
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))
	}
}

func TestNew_GroupCountOfEveryStep(t *testing.T) {
	buildGroups := func(count int) (groups []string) {
		for i := range count {
			groups = append(groups, fmt.Sprintf("%s, name: g%d", fixture.ManagedGroup, i))
		}
		return groups
	}
	for count, expected := range map[int]string{29: "", 30: "warning quota node_groups; ", 100: "error out-of-range node_groups; "} {
		server := fixture.Server(t, fixture.Groups(buildGroups(count)...))
		assertPlan(t, server, fixture.Groups(buildGroups(count + 1)[1:]...), fmt.Sprintf("create g%d; delete g0; %swarning group-deleted g0", count, expected))
	}
	_, diags := plan.New(eksconfig.Request{Config: fixture.Spec(t, fixture.Groups(buildGroups(101)...))}, plan.Options{})
	assert.Equal(t, "error out-of-range node_groups", fixture.FormatDiagnostics(diags))
}

func TestNew_ReplacingAllTagsWithEmptyValuesTakesTwoSteps(t *testing.T) {
	planned, diags := computePlan(t, fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", tags: {team: b}")), fixture.Groups("name: web, tags: {flag: ''}"))
	assert.NoError(t, diags.Err())
	assert.Equal(t, 2, len(planned.Steps))
	assert.Equal(t, map[string]*string{}, planned.Steps[0].Spec.NodeGroups[0].Tags)
	assert.Equal(t, map[string]*string{"flag": new("")}, planned.Steps[1].Spec.NodeGroups[0].Tags)
}

func TestNew_DeletionWaitsForUnreadyGroups(t *testing.T) {
	for _, c := range []struct {
		phase, failure, kept string
		stepCount            int
	}{
		{"active", "", "web", 1},
		{"updating", "", "web", 2},
		{"active", webHealthError, "web", 2},
		{"active", webHealthError, "other", 1},
	} {
		server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: other"))
		server.Phase, server.Failure = c.phase, c.failure
		planned, _ := computePlan(t, server, fixture.Groups("name: "+c.kept))
		assert.Equal(t, c.stepCount, len(planned.Steps), "%+v", c)
		if c.stepCount == 2 {
			assert.Equal(t, []string{"web"}, planned.Steps[0].WaitFor)
			assert.Equal(t, 2, len(planned.Steps[0].Spec.NodeGroups))
		}
	}
}

func TestNew_SyncErrorIsNotUndone(t *testing.T) {
	server := fixture.Server(t, "")
	planned, _ := computePlan(t, server, "")
	assert.True(t, planned.IsClean(), "the baseline is not clean: %+v", planned)

	server.Failure = webHealthError
	planned, diags := computePlan(t, server, "")
	assert.Equal(t, plan.Plan{Changes: []plan.Change{}, SyncError: webHealthError}, planned)
	assert.True(t, !planned.IsClean(), "a plan with a sync error is clean")
	assert.Equal(t, "warning sync-error", fixture.FormatDiagnostics(diags))
	assert.Contains(t, diags[0].Message, "no nodes")
}

func TestNew_Whitespace(t *testing.T) {
	trimmed := fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", user_data: text"))
	assertPlan(t, trimmed, fixture.Groups(`name: web, user_data: "text\n", max_size: 9`), "update web.max_size")

	untrimmed := fixture.Server(t, fixture.Groups(fixture.ManagedGroup+`, user_data: "text\n", tags: {a: "b "}`))
	assertPlan(t, untrimmed, "", "")
	assertPlan(t, untrimmed, fixture.Groups("name: web, user_data: text"), "")
	assertPlan(t, untrimmed, "tags: {a: b}", "update tags; roll web.user_data; update web.tags")
	planned, _ := computePlan(t, untrimmed, "tags: {a: b}")
	assert.Equal(t, plan.ReasonTrimmed, planned.Changes[1].Reason)

	// No group is sent while Rancher's list is null.
	assertPlan(t, fixture.Imported(t, fixture.Groups(fixture.ManagedGroup+`, user_data: "text\n"`)), "tags: {a: b}", "update tags")
}

func TestNew_TemplateWithoutImageID(t *testing.T) {
	const rolled = "name: web, launch_template: {id: lt-1, name: hardened, version: 3}"
	live := flatten.Live(fixture.Server(t, fixture.Groups(fixture.CustomGroup)))
	for _, c := range []struct {
		hasImage       bool
		group          string
		expected, hint string
	}{
		{true, "name: web", "warning version-held web.version", "newer ImageId"},
		{false, "name: web", "warning version-held web.version", "so upgrade it in EKS"},
		{true, rolled, "", ""},
		{false, rolled, "warning version-held web.version; warning version-risk web.version", "EKS may upgrade this group"},
	} {
		req := eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: 1.34, "+fixture.Groups(c.group)), Live: live}
		_, diags := plan.New(req, plan.Options{Templates: map[string]plan.Template{"web": {HasImageID: eksconfig.Known(c.hasImage)}}})
		assert.Equal(t, c.expected, fixture.FormatDiagnostics(diags), "%+v", c)
		assert.Contains(t, fmt.Sprint(diags), c.hint)
	}
}
