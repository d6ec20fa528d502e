package conformance

import (
	"fmt"
	"slices"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/translate"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/operator"
)

// Each test here checks how drover handles a known operator issue, and then reproduces the issue.

func TestOperatorIssue_FailedGroupDeletesCustomTemplateVersion(t *testing.T) {
	for version, expected := range map[int]struct {
		diagnostics string
		remaining   []int64
	}{
		2: {"warning template-version-at-risk custom.launch_template.version", []int64{1, 3}},
		// The warning's hint.
		1: {"", []int64{1, 2, 3}},
	} {
		e := newShopEnv(t, "name: web")
		id := e.ensureTemplate(customAMITemplate, 1).OrZero().ID.OrZero()
		result := e.translateValid(e.parseRequest(fmt.Sprintf("node_groups: [{name: web}, {name: custom, launch_template: {id: %s, version: %d}, %s}]", id, version, nodeRole)))
		warnings := slices.DeleteFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool { return d.Code == eksconfig.CodeNoBootstrap })
		assert.Equal(t, expected.diagnostics, fixture.FormatDiagnostics(warnings), "diagnostics")

		e.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "ResourceLimitExceededException", Message: "too many groups"})
		e.requireNoError(e.put(result.Spec))
		assert.ErrorContains(t, e.runOperator(), "too many groups")
		assert.Equal(t, expected.remaining, e.listVersions(id), "remaining versions")
	}
}

func TestOperatorIssue_RejectedGroupDeletesVersionOfLiveGroup(t *testing.T) {
	e := newShopEnv(t, "name: web")
	id := e.ensureTemplate(customAMITemplate, 1).OrZero().ID.OrZero()
	template := ", launch_template: {id: " + id + ", version: 2}, " + nodeRole
	e.apply(fixture.Groups("name: web", "name: blue"+template))
	fields := fixture.Groups("name: web", "name: blue", "name: green"+template)
	assert.Contains(t, e.diagnose(fields), "error template-version-loss green")

	e.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "ResourceLimitExceededException", Message: "too many groups"})
	assert.ErrorContains(t, e.force(e.translateValid(e.parseRequest(fields+", allow: [template-version-loss]")).Spec), "too many groups")
	assert.Equal(t, []int64{1, 3}, e.listVersions(id))
}

func TestOperatorIssue_NullTemplateVersionPanics(t *testing.T) {
	e := newShopEnv(t, "name: web")
	id := e.ensureTemplate(customAMITemplate, 1).OrZero().ID.OrZero()
	fields := "node_groups: [{name: web}, {name: custom, launch_template: {id: " + id + ", name: " + customAMITemplate + "}, " + nodeRole + "}]"
	req := e.parseRequest(fields)
	req.Live = e.getLive()
	result := translate.Expand(t.Context(), req, nil)
	assert.True(t, result.Spec == nil, "expected no spec without a source that resolves the version")
	assert.Contains(t, fixture.FormatDiagnostics(result.Diagnostics), "error template-unresolved custom.launch_template.version")
	assert.Equal(t, []string{"CreateNodegroup custom"}, e.apply(fields), "calls with the default version looked up")

	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups[0].LaunchTemplate.Version = nil })
	assert.Equal(t, "error required custom.launch_template.version", actual.diagnostics, "diagnostics")
	assert.ErrorContains(t, actual.err, operator.ErrPanic.Error())
}

func TestOperatorIssue_NullDiskSizePanics(t *testing.T) {
	e := newShopEnv(t, "name: web")
	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups[0].DiskSize = nil })
	assert.Equal(t, "error unsupported web.disk_size", actual.diagnostics, "diagnostics")
	assert.Equal(t, []string{"UpdateNodegroupVersion web"}, actual.calls, "calls")
	assert.ErrorContains(t, actual.err, operator.ErrPanic.Error())
}

func TestOperatorIssue_ImportWithGroupsAndNoVersionPanics(t *testing.T) {
	e := newEmptyEnv(t)
	e.createOutsideRancher(false)
	assert.Equal(t, "error live-needed node_groups", e.diagnose("imported: true, node_groups: [{name: web}]"), "diagnostics")

	spec := e.translateValid(e.parseRequest("imported: true")).Spec
	spec.NodeGroups = []eksv1.NodeGroup{{NodegroupName: new("web"), Version: new("1.33")}}
	diags := eksconfig.Validate(eksconfig.Request{Config: flatten.Spec(spec), AsSent: true})
	assert.Contains(t, fixture.FormatDiagnostics(diags), "error create-only kubernetes_version")
	_, err := operator.New(e.account, "c-test", spec).Reconcile()
	assert.ErrorContains(t, err, operator.ErrPanic.Error())
}

func TestOperatorIssue_EmptyListDeletesEveryGroup(t *testing.T) {
	e := newShopEnv(t, "name: api", "name: web")
	assert.Equal(t, []string{"tags "}, e.apply("tags: {a: b}"), "calls with no list")
	const diagnostics = "error no-nodes node_groups; warning group-deleted api; warning group-deleted web"
	assert.Equal(t, diagnostics, e.diagnose("node_groups: []"), "diagnostics")

	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups = []eksv1.NodeGroup{} })
	assert.Equal(t, diagnostics, actual.diagnostics, "diagnostics as sent")
	assert.Equal(t, []string{"DeleteNodegroup api", "DeleteNodegroup web"}, actual.calls, "calls")
}

func TestOperatorIssue_PartialListDeletesOtherImportedGroups(t *testing.T) {
	e := newShopEnv(t, "name: api", "name: web")
	e.reimport()
	assert.Equal(t, []string{"UpdateNodegroupConfig web"}, e.apply("node_groups: [{name: web, max_size: 9}]"), "calls")

	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups = spec.NodeGroups[1:] })
	assert.Equal(t, "warning group-deleted api", actual.diagnostics, "diagnostics")
	assert.Equal(t, []string{"DeleteNodegroup api"}, actual.calls, "calls")
}

func TestOperatorIssue_OmittedTemplateFieldReplacesNodes(t *testing.T) {
	for field, omit := range map[string]func(*eksv1.NodeGroup){
		"ec2_ssh_key: ops":               func(g *eksv1.NodeGroup) { g.Ec2SshKey = nil },
		"resource_tags: {a: b}":          func(g *eksv1.NodeGroup) { g.ResourceTags = nil },
		"user_data: " + fixture.UserData: func(g *eksv1.NodeGroup) { g.UserData = nil },
	} {
		e := newShopEnv(t, "name: web, "+field)
		assert.Equal(t, nil, e.apply("node_groups: [{name: web}]"), "calls without "+field)
		assert.Equal(t, []string{"UpdateNodegroupVersion web"}, e.editDirectly(func(spec *fakerancher.Spec) { omit(&spec.NodeGroups[0]) }).calls, "calls with null for "+field)
	}
}

func TestOperatorIssue_EmptySourcesOpenTheEndpoint(t *testing.T) {
	e := newShopEnv(t, "name: web")
	assert.Equal(t, []string{"tags "}, e.apply("tags: {a: b}"), "calls with no sources")
	assert.Equal(t, "error endpoint-exposure public_access_sources", e.diagnose("public_access_sources: []"), "diagnostics")
	e.apply("public_access_sources: [], allow: [endpoint-exposure]")
	assert.Equal(t, "[0.0.0.0/0]", e.readAWS()["public_access_sources"], "sources")
}

func TestOperatorIssue_DesiredSizeIsEnforcedAgainstTheAutoscaler(t *testing.T) {
	const size = `node_groups["web"].desired_size`
	e := newShopEnv(t, "name: web, min_size: 2, max_size: 9")
	e.autoscale("web", 8)
	e.apply("node_groups: [{name: web, labels: {a: b}}]")
	assert.Equal(t, "8", e.readAWS()[size], "size after drover's edit")

	e.autoscale("web", 9)
	e.requireNoError(e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups[0].Labels["a"] = new("c") }).err)
	assert.Equal(t, "8", e.readAWS()[size], "size after another client's edit")
}

func TestOperatorIssue_VersionWithCustomAMIIsRejected(t *testing.T) {
	e := newShopEnv(t, "name: web, image_id: ami-0123456789abcdef0, user_data: "+fixture.UserData)
	const upgrade = "kubernetes_version: 1.34, node_groups: [{name: web}]"
	assert.Equal(t, "warning version-held web.version", e.diagnose(upgrade), "diagnostics")
	assert.Equal(t, []string{"UpdateClusterVersion "}, e.apply(upgrade), "calls")

	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups[0].Version = new("1.34") })
	assert.Equal(t, "error unsupported web.version", actual.diagnostics, "diagnostics as sent")
	assert.ErrorContains(t, actual.err, "custom AMIs")
}

func TestOperatorIssue_LaterGroupsTagsCancelASecondCall(t *testing.T) {
	e := newShopEnv(t, "name: api", "name: web")
	assert.Equal(t, []string{"UpdateNodegroupConfig api", "tags api"}, e.apply("node_groups: [{name: api, max_size: 8, tags: {a: b}}, {name: web}]"), "calls")

	actual := e.editDirectly(func(spec *fakerancher.Spec) {
		spec.NodeGroups[0].MaxSize, spec.NodeGroups[0].Tags["a"] = new(int32(9)), new("c")
	})
	assert.Equal(t, "error unsupported api.tags", actual.diagnostics, "diagnostics")
	assert.Equal(t, []string{"UpdateNodegroupConfig api"}, actual.calls, "calls as sent")
	e.writeBack()
	assert.Equal(t, "b", *e.cluster.Spec().NodeGroups[0].Tags["a"], "the tag in Rancher's spec")
}

func TestOperatorIssue_LaterGroupsTagsLeakATemplateVersion(t *testing.T) {
	e := newShopEnv(t, "name: api", "name: web")
	template := e.cluster.OperatorStatus().ManagedLaunchTemplateID
	assert.Equal(t, []int64{1, 2, 3}, e.listVersions(template), "versions at first")
	e.apply("node_groups: [{name: api, disk_size: 50}, {name: web}]")
	assert.Equal(t, []int64{1, 3, 4}, e.listVersions(template), "versions after drover's edit")

	e.requireNoError(e.editDirectly(func(spec *fakerancher.Spec) { spec.NodeGroups[0].DiskSize = new(int32(60)) }).err)
	e.writeBack()
	assert.Equal(t, []int64{1, 3, 4, 5}, e.listVersions(template), "versions after another client's edit")
}

func TestOperatorIssue_TurningSpotOnRollsIndefinitely(t *testing.T) {
	e := newShopEnv(t, "name: web")
	actual := e.editDirectly(func(spec *fakerancher.Spec) {
		spec.NodeGroups[0].RequestSpotInstances, spec.NodeGroups[0].DiskSize = new(true), new(int32(50))
	})
	assert.Equal(t, "warning conflict web.instance_type; error unsupported web.request_spot_instances", actual.diagnostics, "diagnostics")
	assert.ErrorContains(t, actual.err, fakerancher.ErrNeverConverges.Error())
	assert.Equal(t, []string{"UpdateNodegroupVersion web"}, toSet(actual.calls))
	assert.True(t, len(actual.calls) >= 10, "expected at least 10 rolls, got %d", len(actual.calls))
}

func TestOperatorIssue_EBSDriverNeedsAListOfGroups(t *testing.T) {
	e := newShopEnv(t, "name: web")
	e.reimport()
	assert.Equal(t, "error unsupported ebs_csi_driver", e.diagnose("ebs_csi_driver: true"), "diagnostics")
	assert.Equal(t, nil, e.editDirectly(func(spec *fakerancher.Spec) { spec.EBSCSIDriver = new(true) }).calls, "calls with no list")
	e.writeBack()
	assert.Equal(t, []string{"CreateAddon "}, e.apply("ebs_csi_driver: true, node_groups: [{name: web}]"), "calls with the hint")
}

func TestOperatorIssue_OpenSourcesOnIPv6ImportNeverConverge(t *testing.T) {
	e := newEmptyEnv(t)
	e.create(e.parseRequest("ip_family: ipv6, " + newClusterFields + fixture.Groups("name: web, "+nodeRole)).Config)
	e.reimport()
	assert.Equal(t, []string{"tags "}, e.apply("public_access_sources: [0.0.0.0/0, '::/0'], tags: {a: b}"), "calls")

	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.PublicAccessSources = []string{"0.0.0.0/0", "::/0"} })
	assert.Equal(t, "error unsupported public_access_sources", actual.diagnostics, "diagnostics")
	assert.ErrorContains(t, actual.err, "already at the desired configuration")
}

func TestOperatorIssue_UndoneRollDeletesTheVersionInUse(t *testing.T) {
	e := newShopEnv(t, "name: web")
	template := e.cluster.OperatorStatus().ManagedLaunchTemplateID
	stop := e.account.Fail("UpdateNodegroupVersion", fakeaws.APIError{Code: "ResourceInUseException", Message: "another update has begun", Status: 409})
	e.requireNoError(e.put(e.translateValid(e.parseRequest("node_groups: [{name: web, disk_size: 50}]")).Spec))
	_, err := e.reconcile()
	e.requireNoError(err)
	stop()
	assert.Equal(t, []int64{1, 2}, e.listVersions(template), "versions while the group is on 2")

	const undo = "node_groups: [{name: web, disk_size: 20}]"
	assert.Equal(t, "error template-version-loss web", e.diagnose(undo), "diagnostics")
	e.write(e.translateValid(e.parseRequest(undo + ", allow: [template-version-loss]")).Spec)
	assert.Equal(t, []int64{1}, e.listVersions(template), "versions after the undo")
}

// An EKSClusterConfig has no upstream, so only its status hints that a group does not exist.
func TestRejectedGroup_IsFixedAgainstEKSClusterConfig(t *testing.T) {
	e := newShopEnv(t, "name: web")
	stop := e.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "InvalidParameterException", Message: "no such instance type here"})
	e.requireNoError(e.put(e.translateValid(e.parseRequest(fixture.Groups("name: web", "name: new, "+nodeRole))).Spec))
	assert.ErrorContains(t, e.runOperator(), "no such instance type")
	stop()

	status := e.cluster.OperatorStatus()
	req := e.parseRequest(fixture.Groups("name: web", "name: new, instance_type: m5.large"))
	req.Live = flatten.Live(&flatten.Server{
		Spec: *e.cluster.Spec(), Phase: status.Phase, Failure: status.FailureMessage,
		ManagedLaunchTemplateID: status.ManagedLaunchTemplateID, ManagedLaunchTemplateVersions: status.ManagedLaunchTemplateVersions,
	})
	result := translate.Expand(t.Context(), req, nil)
	e.requireNoError(result.Diagnostics.Err())
	e.account.TakeCalls()
	e.write(result.Spec)
	assert.Equal(t, []string{"CreateNodegroup new"}, summarizeCalls(e.takeSuccessfulCalls()), "calls")
}

func TestOperatorIssue_RepeatedSourceIsAnUpdate(t *testing.T) {
	e := newShopEnv(t, "name: web")
	actual := e.editDirectly(func(spec *fakerancher.Spec) { spec.PublicAccessSources = slices.Repeat(spec.PublicAccessSources, 2) })
	assert.Equal(t, "error duplicate public_access_sources", actual.diagnostics, "diagnostics")
	assert.Equal(t, 1, len(actual.calls), "number of calls")
}
