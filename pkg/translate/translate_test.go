package translate_test

import (
	"strings"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

func TestPipeline_DiagnosticsOfEachCall(t *testing.T) {
	const (
		unresolved  = "error template-unresolved web.launch_template.version"
		unsupported = "error unsupported web.node_role"
		allAtOnce   = "error invalid web.launch_template.version; error out-of-range web.min_size; " + unsupported
	)
	live := flatten.Live(fixture.Server(t, fixture.Groups(fixture.CustomGroup)))
	for _, c := range []struct{ group, validate, plan, expand string }{
		{"", "", "", ""},
		{"launch_template: {name: hardened}", "", "", ""},
		{"labels: UNKNOWN", "", "", "error unknown-value web.labels"},
		{"launch_template: {name: hardened, version: $Latest}", "", unresolved, unresolved},
		{"node_role: 'arn:aws:iam::111122223333:role/other'", unsupported, unsupported, unsupported},
		{"node_role: 'arn:aws:iam::111122223333:role/other', min_size: -1, launch_template: {id: lt-1, version: 0}", allAtOnce, allAtOnce, allAtOnce},
	} {
		req := eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, "+c.group)), Live: live}
		expanded := translate.Expand(t.Context(), req, nil)
		actual := [...]string{
			fixture.FormatDiagnostics(translate.Validate(t.Context(), req, nil)),
			fixture.FormatDiagnostics(translate.Plan(t.Context(), req, nil).Diagnostics),
			fixture.FormatDiagnostics(expanded.Diagnostics),
		}
		assert.Equal(t, [...]string{c.validate, c.plan, c.expand}, actual, "%s", c.group)
		assert.Equal(t, c.expand != "", expanded.Spec == nil, "%s: the spec is nil", c.group)
	}
}

func TestValidate_ChecksTemplateDataWithoutSource(t *testing.T) {
	for data, expected := range map[string]string{
		"":                              "",
		"IamInstanceProfile: {Name: x}": "error template-forbidden web.launch_template.data.IamInstanceProfile",
	} {
		group := "name: web, launch_template: {name: own, data: {ImageId: ami-1, UserData: eA==, " + data + "}}"
		req := eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: 1.33, "+fixture.Groups(group))}
		assert.Equal(t, expected, fixture.FormatDiagnostics(translate.Validate(t.Context(), req, nil)))
	}
}

func TestPlan_InvalidValueHasItsOwnReason(t *testing.T) {
	live := flatten.Live(fixture.Server(t, ""))
	for edit, expected := range map[string]plan.Change{
		"disk_size: 50":       {Action: plan.Roll, Reason: plan.ReasonTemplateVersion},
		"disk_size: -5":       {Action: plan.Unsupported, Reason: plan.ReasonInvalidValue},
		"subnets: [subnet-a]": {Action: plan.Unsupported, Reason: plan.ReasonImmutable},
	} {
		planned := translate.Plan(t.Context(), eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, "+edit)), Live: live}, nil).Plan
		assert.Equal(t, 1, len(planned.Changes), "%s", edit)
		assert.Equal(t, expected, plan.Change{Action: planned.Changes[0].Action, Reason: planned.Changes[0].Reason}, "%s", edit)
		assert.Equal(t, expected.Action == plan.Unsupported, len(planned.Steps) == 0, "%s: no steps", edit)
	}
}

func TestRun_DeferOptions(t *testing.T) {
	req := eksconfig.Request{Config: fixture.Spec(t, "imported: true, kubernetes_version: 1.33, "+fixture.Groups("name: web, launch_template: {id: lt-1, name: own}"))}
	assert.Contains(t, fixture.FormatDiagnostics(translate.Plan(t.Context(), req, nil).Diagnostics), "error live-needed", "error template-unresolved")

	result := translate.Run(t.Context(), req, nil, translate.Options{DeferTemplates: true, DeferImport: true})
	assert.NoError(t, result.Diagnostics.Err())
	assert.Equal(t, []eksconfig.Path{eksconfig.GroupAt(0, "web").Child("launch_template.version")}, result.Unresolved)
}

func TestResult_SelectStep(t *testing.T) {
	req := eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: new, desired_size: 3")), Live: flatten.Live(fixture.Server(t, ""))}
	result := translate.Expand(t.Context(), req, nil)
	for number, expected := range []struct {
		diags string
		spec  *eksv1.EKSClusterConfigSpec
	}{
		{"warning group-deleted web; error several-steps node_groups", nil},
		{"", result.Plan.Steps[0].Spec},
		{"warning group-deleted web", result.Plan.Steps[1].Spec},
		{"warning group-deleted web; error out-of-range", nil},
	} {
		step := result.SelectStep(number)
		assert.Equal(t, expected.diags, fixture.FormatDiagnostics(step.Diagnostics), "step %d", number)
		assert.Equal(t, expected.spec, step.Spec, "step %d", number)
	}
	assert.Equal(t, "warning capacity-gap node_groups; warning group-deleted web", fixture.FormatDiagnostics(result.Diagnostics))
	assert.Equal(t, "warning group-deleted web", fixture.FormatDiagnostics(translate.Run(t.Context(), req, nil, translate.Options{WritesSteps: true}).Diagnostics))
}

func TestExpand_UntrimmedLiveValueIsKeptWhenNothingChanges(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", user_data: "+fixture.UserData))
	untrimmed := *server.Spec.NodeGroups[0].UserData + "\n"
	server.Spec.NodeGroups[0].UserData, server.Upstream.NodeGroups[0].UserData = &untrimmed, &untrimmed
	live := flatten.Live(server)

	result := translate.Expand(t.Context(), eksconfig.Request{Config: live.Current, Live: live}, nil)
	assert.NoError(t, result.Diagnostics.Err())
	assert.True(t, result.Plan.IsClean(), "expected no change, found %+v", result.Plan)
	assert.Equal(t, untrimmed, *result.Spec.NodeGroups[0].UserData)
}

func TestPlan_ShowsChangedTemplateSettings(t *testing.T) {
	source, diags := launchtemplate.ReadListing(strings.NewReader(`{"LaunchTemplateVersions": [{"LaunchTemplateId": "lt-1", "LaunchTemplateName": "hardened", "VersionNumber": 2,
		"DefaultVersion": true, "LaunchTemplateData": {"ImageId": "ami-1", "UserData": "eA==", "MetadataOptions": {"HttpTokens": "required"}}}]}`), "listing")
	assert.NoError(t, diags.Err())
	config := fixture.Spec(t, fixture.Groups("name: web, launch_template: {id: lt-1, data: {ImageId: ami-1, UserData: eA==, MetadataOptions: {HttpTokens: optional}}}"))
	result := translate.Plan(t.Context(), eksconfig.Request{Config: config, Live: flatten.Live(fixture.Server(t, fixture.Groups(fixture.CustomGroup)))}, source)
	assert.Contains(t, result.Plan.Text(plan.TextOptions{}), `MetadataOptions.HttpTokens: "required" -> "optional"`)
}

// Above the operator's limit on groups, every stage runs except encoding.
func BenchmarkPipeline(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		req := eksconfig.Request{Config: workload.Cluster(groups)}
		for b.Loop() {
			if result := translate.Expand(b.Context(), req, nil); result.Spec == nil && groups <= operatormodel.MaxVisibleGroups {
				b.Fatal(result.Diagnostics)
			}
		}
	})
}
