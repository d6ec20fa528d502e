package translate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

const (
	allowBoth = "allow: [replace, multi-version-upgrade], "
	graviton  = ", arm: true, instance_type: m7g.large"
	armGroup  = fixture.ManagedGroup + graviton + ", gpu: null"
	// temporaryName is a literal, because an interrupted replacement must resume in a later release.
	temporaryName  = "web-drover-tmp-4b5e57"
	temporaryGroup = armGroup + ", name: " + temporaryName
)

func planAgainst(tb testing.TB, server *flatten.Server, fields string) translate.Result {
	tb.Helper()
	request := eksconfig.Request{Config: fixture.Spec(tb, fields), Live: flatten.Live(server)}
	return translate.Run(tb.Context(), request, nil, translate.Options{AllowUnknown: true, WritesSteps: true})
}

// formatChanges returns each change as "action path", followed by the errors.
func formatChanges(result translate.Result) string {
	var lines []string
	for _, change := range result.Plan.Changes {
		lines = append(lines, fmt.Sprintf("%s %s", change.Action, fixture.ShortPath(change.Path)))
	}
	if result.Diagnostics.HasErrors() {
		return fixture.FormatDiagnostics(slices.DeleteFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool { return d.Severity != eksconfig.Error }))
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), temporaryName, "TMP")
}

// formatSteps returns the groups that each step sends, with their instance types and any desired size.
func formatSteps(result translate.Result) string {
	var steps []string
	for _, step := range result.Plan.Steps {
		var groups []string
		for _, group := range step.Spec.NodeGroups {
			text := *group.NodegroupName + ":" + group.InstanceType
			if group.DesiredSize != nil {
				text += fmt.Sprint("*", *group.DesiredSize)
			}
			groups = append(groups, text)
		}
		steps = append(steps, strings.Join(groups, " "))
	}
	return strings.ReplaceAll(strings.Join(steps, " | "), temporaryName, "TMP")
}

func TestTemporaryGroupName_IsStableValidAndDistinct(t *testing.T) {
	assert.Equal(t, temporaryName, eksconfig.TemporaryGroupName("web"))
	first, second := eksconfig.TemporaryGroupName(strings.Repeat("a", 62)+"1"), eksconfig.TemporaryGroupName(strings.Repeat("a", 62)+"2")
	assert.True(t, len(first) == 63 && first != second && eksconfig.IsTemporaryGroupName(first) && !eksconfig.IsTemporaryGroupName("web"), "got %s and %s", first, second)
}

func TestRun_ReplacementFromEachIntermediateState(t *testing.T) {
	const (
		replaced = "replace web.instance_type; replace web.arm"
		lastTwo  = "TMP:m7g.large web:m7g.large*3 | web:m7g.large"
	)
	for name, c := range map[string]struct {
		live           []string
		changes, steps string
	}{
		"start":                       {[]string{fixture.ManagedGroup}, replaced, "web:t3.medium TMP:m7g.large*3 | TMP:m7g.large | " + lastTwo},
		"temporary group exists":      {[]string{fixture.ManagedGroup, temporaryGroup}, replaced, "TMP:m7g.large | " + lastTwo},
		"old group is deleted":        {[]string{temporaryGroup + ", desired_size: 5"}, "create web; delete TMP", "TMP:m7g.large web:m7g.large*5 | web:m7g.large"},
		"new group exists":            {[]string{temporaryGroup, armGroup}, "delete TMP", "web:m7g.large"},
		"end":                         {[]string{armGroup}, "", ""},
		"temporary group is outdated": {[]string{fixture.ManagedGroup, temporaryGroup + ", disk_size: 99"}, replaced, "web:t3.medium | web:t3.medium TMP:m7g.large*3 | TMP:m7g.large | " + lastTwo},
	} {
		result := planAgainst(t, fixture.Server(t, fixture.Groups(c.live...)), allowBoth+fixture.Groups("name: web"+graviton))
		assert.Equal(t, c.changes, formatChanges(result), "%s", name)
		assert.Equal(t, c.steps, formatSteps(result), "%s", name)
	}
}

func TestRun_GroupBeingDeletedIsNotListedAgain(t *testing.T) {
	for _, c := range []struct{ remaining, edit string }{
		{armGroup + ", name: arm", "name: arm, replaces: web"},
		{temporaryGroup, "name: web, disk_size: 50" + graviton},
	} {
		server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup, c.remaining))
		server.Spec, server.Phase = *fixture.LiveSpec(t, fixture.Groups(c.remaining)), "updating"
		steps := formatSteps(planAgainst(t, server, allowBoth+fixture.Groups(c.edit)))
		assert.True(t, steps != "" && !strings.Contains(steps, "web:t3.medium") && !strings.Contains(steps, "TMP:m7g.large*"), "%s: got %s", c.edit, steps)
	}
}

func TestRun_ReplacementInheritsFieldsThatDoNotConflict(t *testing.T) {
	const (
		spotGroup  = fixture.ManagedGroup + ", request_spot_instances: true, spot_instance_types: [m5.large, m6i.large], instance_type: null"
		imageGroup = fixture.ManagedGroup + ", gpu: null, image_id: ami-0123456789abcdef0, user_data: " + fixture.UserData
	)
	for _, c := range []struct{ live, edit, field, expected string }{
		{fixture.ManagedGroup + ", labels: {a: b}", "", "labels", "map[a:b]"},
		{fixture.ManagedGroup + ", tags: {a: b, 'aws:c': d}", "", "tags", "map[a:b]"},
		{fixture.ManagedGroup + ", user_data: '', taints: [{key: a, effect: NoSchedule}]", "", "taints", "[a=:NoSchedule]"},
		{fixture.ManagedGroup, "arm: true", "instance_type", "t4g.medium"},
		{fixture.ManagedGroup + ", gpu: true, instance_type: g5.xlarge", "arm: true, instance_type: m7g.large", "gpu", "false"},
		{armGroup, "instance_type: m6i.large", "arm", "<nil>"},
		{armGroup, "instance_type: c7g.large", "arm", "true"},
		{fixture.ManagedGroup, "request_spot_instances: true", "spot_instance_types", "[t3.medium]"},
		{spotGroup, "instance_type: c5.large", "request_spot_instances", "false"},
		{fixture.ManagedGroup, "min_size: 8", "max_size", "8"},
		{fixture.ManagedGroup, "desired_size: 1", "min_size", "1"},
		{fixture.ManagedGroup, fixture.Template, "disk_size", "<nil>"},
		{imageGroup, "", "image_id", "ami-0123456789abcdef0"},
		{imageGroup, "image_id: ''", "user_data", "<nil>"},
	} {
		result := planAgainst(t, fixture.Server(t, fixture.Groups(c.live)), fixture.Groups("name: new, replaces: web, "+c.edit))
		assert.NoError(t, result.Diagnostics.Err(), "%s", c.edit)
		assert.Equal(t, c.expected, fmt.Sprint(result.Plan.Changes[0].To.(map[string]any)[c.field]), "%s of %q", c.field, c.edit)
		assert.True(t, result.Config.Groups()[0].Subnets.IsUnset(), "Config has an inherited value")
	}
}

func TestRun_ReplacementSourceChecks(t *testing.T) {
	const (
		toSubnet    = "name: web, subnets: [subnet-a]"
		eksctlGroup = fixture.CustomGroup + ", gpu: false"
		replaced    = "replace web.subnets"
	)
	standard := &eksconfig.GroupDetails{AMIType: "AL2023_x86_64_STANDARD", InstanceTypes: []string{"t3.medium"}}
	tainted := &eksconfig.GroupDetails{Taints: []eksconfig.Taint{{Key: "a", Effect: "NoSchedule"}}}
	for _, c := range []struct {
		live           string
		details        *eksconfig.GroupDetails
		edit, expected string
	}{
		{fixture.BareGroup, nil, toSubnet, "error replacement-source web.instance_type; error replacement-source web.taints"},
		{fixture.BareGroup, nil, toSubnet + ", instance_type: t3.medium, taints: []", replaced},
		{fixture.BareGroup, standard, toSubnet, replaced},
		{fixture.BareGroup, &eksconfig.GroupDetails{InstanceTypes: []string{"m5.large", "m6i.large"}}, toSubnet, "error replacement-source web.instance_type"},
		{fixture.ManagedGroup, tainted, toSubnet, "replace web.taints; " + replaced},
		{fixture.ManagedGroup, tainted, toSubnet + ", taints: []", "error replacement-source web.taints"},
		{fixture.ManagedGroup, tainted, "name: web, " + fixture.Template, "error template-version-loss web.launch_template.version; error replacement-source web.taints"},
		{fixture.ManagedGroup + ", gpu: null", nil, toSubnet, "error replacement-source web.arm"},
		{fixture.ManagedGroup + ", gpu: null", nil, "name: web, arm: false", "replace web.ami_type"},
		{fixture.ManagedGroup + ", gpu: null, version: 1.32", &eksconfig.GroupDetails{AMIType: "AL2_x86_64"}, "name: web, version: 1.33", "error replacement-source web.arm"},
		{fixture.CustomGroup, nil, "name: web, launch_template: {}", "error replacement-source web.arm; error replacement-source web.disk_size; error replacement-source web.instance_type; error replacement-source web.taints"},
		{eksctlGroup, standard, "name: web, disk_size: 80", "replace web.instance_type; replace web.disk_size; replace web.launch_template"},
		{eksctlGroup, &eksconfig.GroupDetails{InstanceTypes: []string{"m6i.large"}}, toSubnet, "error replacement-source web.image_id; error replacement-source web.launch_template; error template-version-loss web.launch_template.version"},
		{fixture.CustomGroup, &eksconfig.GroupDetails{AMIType: "CUSTOM"}, "name: web, launch_template: {id: lt-2, name: other, version: 1}", "error template-version-loss web.launch_template.version"},
		{fixture.CustomGroup, &eksconfig.GroupDetails{AMIType: "CUSTOM"}, "name: new, replaces: web, launch_template: {id: lt-2, name: other, version: 1}", "create new; delete web"},
		{fixture.ManagedGroup, &eksconfig.GroupDetails{Status: "CREATE_FAILED", HealthIssue: "no nodes"}, "name: web", "replace web"},
		{fixture.ManagedGroup, nil, "name: web, node_role: UNKNOWN", "replace web.node_role"},
		{fixture.ManagedGroup, nil, "name: web, labels: {a: b}", "update web.labels"},
		{fixture.ManagedGroup, nil, "name: new, replaces: web, max_size: 2", "error capacity-loss new.desired_size"},
		{fixture.ManagedGroup, nil, "name: new, replaces: UNKNOWN", "error unknown-value new.replaces"},
		{fixture.ManagedGroup, nil, "name: web, replaces: web", "error conflict web.replaces"},
	} {
		server := fixture.Imported(t, fixture.Groups(c.live))
		if c.details != nil {
			server.GroupDetails = map[string]eksconfig.GroupDetails{"web": *c.details}
		}
		assert.Equal(t, c.expected, formatChanges(planAgainst(t, server, allowBoth+fixture.Groups(c.edit))), "%s", c.edit)
	}
}

func TestRun_UnhealthyReplacementKeepsOldGroup(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup, armGroup+", name: arm"))
	server.Failure = "[Syncing error] health error for node group [arm] in cluster [shop]: Instances failed to join"
	edit := fixture.Groups("name: arm, replaces: web" + graviton)
	assert.Equal(t, "error replacement-failed arm", formatChanges(planAgainst(t, server, edit)))
	assert.Equal(t, "web:t3.medium | web:t3.medium arm:m7g.large*3 | arm:m7g.large", formatSteps(planAgainst(t, server, allowBoth+edit)))
}

func TestRun_UnsupportedChangeNamesItsAllowValue(t *testing.T) {
	for edit, expected := range map[string]string{
		fixture.Groups("name: web" + graviton): eksconfig.AllowReplace,
		"kubernetes_version: 1.35":             eksconfig.AllowMultiVersionUpgrade,
	} {
		diags := planAgainst(t, fixture.Server(t, ""), edit).Diagnostics
		assert.True(t, slices.ContainsFunc(diags, func(d eksconfig.Diagnostic) bool { return d.Allow == expected && strings.Contains(d.Message, expected) }), "got %v", diags)
	}
}

func TestRun_MultiVersionUpgradeMovesLaggingGroupFirst(t *testing.T) {
	server := fixture.Server(t, "kubernetes_version: 1.31, "+fixture.Groups(fixture.ManagedGroup+", version: 1.29", fixture.ManagedGroup+", name: pinned, version: 1.31"))
	result := planAgainst(t, server, allowBoth+"kubernetes_version: 1.34, "+fixture.Groups("name: web", "name: pinned, version: 1.32"))
	var versions []string
	for _, step := range result.Plan.Steps {
		versions = append(versions, fmt.Sprint(*step.Spec.KubernetesVersion, " ", *step.Spec.NodeGroups[0].Version, " ", *step.Spec.NodeGroups[1].Version))
	}
	assert.Equal(t, []string{"1.31 1.30 1.31", "1.31 1.31 1.31", "1.32 1.32 1.32", "1.33 1.33 1.32", "1.34 1.34 1.32"}, versions)
}

func buildManyGroups(count int, fields string) string {
	groups := make([]string, count)
	for i := range groups {
		groups[i] = fmt.Sprintf("%s, name: group%d", fields, i)
	}
	return fixture.Groups(groups...)
}

func TestRun_GroupQuotaIsCheckedAtPeak(t *testing.T) {
	result := planAgainst(t, fixture.Server(t, buildManyGroups(16, fixture.ManagedGroup)), allowBoth+buildManyGroups(16, "taints: []"+graviton))
	assert.Equal(t, "warning quota node_groups", fixture.FormatDiagnostics(result.Diagnostics))
	assert.Equal(t, &plan.Capacity{NodeCount: 48, PeakExtraNodes: 48, PeakGroupCount: 32}, result.Plan.Capacity)
	result = planAgainst(t, fixture.Server(t, buildManyGroups(51, fixture.ManagedGroup)), allowBoth+buildManyGroups(51, "taints: []"+graviton))
	assert.Equal(t, "error out-of-range node_groups", formatChanges(result))
}

func TestRun_DeferredTemplateOfNewGroupIsUnknown(t *testing.T) {
	request := eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web", "name: new, launch_template: {name: hardened}")), Live: flatten.Live(fixture.Server(t, ""))}
	result := translate.Run(t.Context(), request, nil, translate.Options{AllowUnknown: true, DeferTemplates: true})
	assert.Equal(t, "create new; create new.launch_template.id; create new.launch_template.version", formatChanges(result))
	assert.True(t, result.Plan.Changes[1].Unknown && result.Plan.Changes[2].Unknown, "got %v", result.Plan.Changes)
}

func BenchmarkRun_Steps(b *testing.B) {
	const groupCount = 30
	for _, c := range []struct{ name, edit string }{
		{"replace", buildManyGroups(groupCount, graviton[2:])},
		{"upgrade", "kubernetes_version: 1.36, " + buildManyGroups(groupCount, "max_size: 6")},
	} {
		b.Run(c.name, func(b *testing.B) {
			request := eksconfig.Request{Config: fixture.Spec(b, allowBoth+c.edit), Live: flatten.Live(fixture.Server(b, buildManyGroups(groupCount, fixture.ManagedGroup)))}
			var stepCount int
			for b.Loop() {
				stepCount += len(translate.Plan(b.Context(), request, nil).Plan.Steps)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(stepCount*groupCount), "µs/group/step")
		})
	}
}

func TestText_ReplacementShowsStepsAndPeak(t *testing.T) {
	result := planAgainst(t, fixture.Server(t, ""), allowBoth+fixture.Groups("name: web, subnets: [subnet-a]"))
	assert.Equal(t, `node group "web"
  ! REPLACE subnets: ["subnet-a","subnet-b"] -> ["subnet-a"]  (replaces the group and every node)

Steps, each written after the previous one has converged:
  1. create groups ["TMP"]; wait until ["TMP"] are active (6 nodes)
  2. delete groups ["web"] (3 nodes)
  3. create groups ["web"]; wait until ["web"] are active (6 nodes)
  4. delete groups ["TMP"] (3 nodes)
Nodes: 3 now, and at most 3 more. Groups: at most 2.

Plan: 0 to create, 0 to update, 0 to roll, 1 to replace, 0 to delete, 0 unsupported.
`, strings.ReplaceAll(result.Plan.Text(plan.TextOptions{}), temporaryName, "TMP"))
}

func TestRun_ReplacementAfterOutsideChanges(t *testing.T) {
	const (
		large, small = ", desired_size: 6", ", desired_size: 2"
		spot         = ", request_spot_instances: true, instance_type: '', spot_instance_types: [t3.medium]"
		customAMI    = fixture.ManagedGroup + ", version: 1.32, image_id: ami-0123456789abcdef0, user_data: " + fixture.UserData
	)
	for name, c := range map[string]struct {
		live           []string
		edit, expected string
	}{
		"SuccessorSameSize": {[]string{fixture.ManagedGroup, armGroup + ", name: new"}, "name: new, replaces: web", "delete web"},
		"SuccessorSmaller":  {[]string{fixture.ManagedGroup + large, armGroup + ", name: new" + small}, "name: new, replaces: web", "error capacity-loss new.desired_size"},
		"SuccessorScaled":   {[]string{fixture.ManagedGroup + large, armGroup + ", name: new" + small}, "name: new, replaces: web" + large, "update new.desired_size; delete web"},
		"RecreatedSmaller":  {[]string{armGroup + small, temporaryGroup + large}, "name: web" + graviton, "error capacity-loss web.desired_size"},
		"RenamedHalfway":    {[]string{temporaryGroup}, "name: new, replaces: web", "create new; delete TMP"},
		"RestoredFromSpot":  {[]string{fixture.ManagedGroup + spot + ", name: " + temporaryName}, "name: web, instance_type: t3.medium", "create web; delete TMP"},
		"OldCustomAMI":      {[]string{customAMI}, "name: new, replaces: web", "error replacement-source new.image_id"},
	} {
		assert.Equal(t, c.expected, formatChanges(planAgainst(t, fixture.Server(t, fixture.Groups(c.live...)), allowBoth+fixture.Groups(c.edit))), name)
	}

	result := planAgainst(t, fixture.Server(t, fixture.Groups(fixture.ManagedGroup+large, temporaryGroup+small)), allowBoth+fixture.Groups("name: web"+graviton))
	assert.Equal(t, []string{temporaryName}, result.Plan.Steps[0].Deletes, "the first step with a temporary group that is too small")
}

func TestRun_GeneratedTemplateRequiresUnreportedFields(t *testing.T) {
	for live, expected := range map[string][]string{
		fixture.ManagedGroup:                 nil,
		fixture.ManagedGroup + ", gpu: null": {"ami_type"},
		fixture.CustomGroup:                  {"ami_type", "disk_size", "instance_type"},
	} {
		var fields []string
		for _, d := range planAgainst(t, fixture.Server(t, fixture.Groups(live)), fixture.Groups("name: new, replaces: web, volume_encrypted: true")).Diagnostics {
			if d.Code == eksconfig.CodeRequired && !strings.HasPrefix(d.Path.Field(), "launch_template") {
				fields = append(fields, d.Path.Field())
			}
		}
		assert.Equal(t, expected, fields, "%s", live)
	}
}
