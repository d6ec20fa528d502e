package ec2source_test

import (
	"testing"

	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

func newNodeGroup(id, version string) ekstypes.Nodegroup {
	return ekstypes.Nodegroup{LaunchTemplate: &ekstypes.LaunchTemplateSpecification{Id: &id, Version: &version}}
}

func referenceByName(version string) *asgtypes.LaunchTemplateSpecification {
	return &asgtypes.LaunchTemplateSpecification{LaunchTemplateName: new("hardened"), Version: &version}
}

func pruneVersions(t *testing.T, pruner *ec2source.Pruner, keep int) (ec2source.Deleted, eksconfig.Diagnostics) {
	plan, diags := pruner.PlanPrune(t.Context(), hardened, keep)
	if diags.HasErrors() {
		return ec2source.Deleted{}, diags
	}
	return pruner.Delete(t.Context(), plan)
}

func TestPrune_KeepsNewestDefaultAndUsedVersions(t *testing.T) {
	fake, pruner := newFakePruner()
	template := fake.seed("hardened", 12)
	template.defaultVersion = 2
	fake.nodeGroups = []ekstypes.Nodegroup{{}, newNodeGroup("lt-other", "1"), newNodeGroup("lt-1", "3")}
	fake.scalingGroups = []asgtypes.AutoScalingGroup{
		{},
		{LaunchTemplate: referenceByName("4"), Instances: []asgtypes.Instance{{}, {LaunchTemplate: referenceByName("5")}}},
		{MixedInstancesPolicy: &asgtypes.MixedInstancesPolicy{LaunchTemplate: &asgtypes.LaunchTemplate{
			LaunchTemplateSpecification: referenceByName("6"),
			Overrides:                   []asgtypes.LaunchTemplateOverrides{{}, {LaunchTemplateSpecification: referenceByName("7")}},
		}}},
	}
	deleted, diags := pruneVersions(t, pruner, 2)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []int64{1, 8, 9, 10}, deleted.Deleted)
	assert.Equal(t, []int64{2, 3, 4, 5, 6, 7, 11, 12}, template.listVersionNumbers())

	deleted, diags = pruneVersions(t, pruner, 2)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []int64{}, deleted.Deleted)
}

func TestPrune_KeepsInstanceRefreshTarget(t *testing.T) {
	to := func(version string) *asgtypes.DesiredConfiguration {
		return &asgtypes.DesiredConfiguration{LaunchTemplate: referenceByName(version)}
	}
	fake, pruner := newFakePruner()
	fake.seed("hardened", 7)
	fake.refreshes = map[string][]asgtypes.InstanceRefresh{
		"a": {{Status: "Pending", DesiredConfiguration: to("2")}, {Status: "Successful", DesiredConfiguration: to("3")}},
		"b": {{Status: "InProgress"}, {Status: "Cancelled", DesiredConfiguration: to("4")}},
		"c": {{Status: "NewerThanTheSDK", DesiredConfiguration: to("5")}},
		"d": {{Status: "Baking", DesiredConfiguration: &asgtypes.DesiredConfiguration{
			MixedInstancesPolicy: &asgtypes.MixedInstancesPolicy{LaunchTemplate: &asgtypes.LaunchTemplate{LaunchTemplateSpecification: referenceByName("6")}},
		}}},
	}
	for name := range fake.refreshes {
		fake.scalingGroups = append(fake.scalingGroups, asgtypes.AutoScalingGroup{AutoScalingGroupName: &name})
	}
	deleted, diags := pruneVersions(t, pruner, 1)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []int64{3, 4}, deleted.Deleted)
}

func TestPrune_RejectsKeepZero(t *testing.T) {
	_, pruner := newFakePruner()
	_, diags := pruneVersions(t, pruner, 0)
	assert.Equal(t, "error out-of-range", fixture.FormatDiagnostics(diags))
}

func TestPlanDelete_ResolvesAliases(t *testing.T) {
	fake, pruner := newFakePruner()
	fake.seed("hardened", 3)
	plan, diags := pruner.PlanDelete(t.Context(), hardened, 3, 2, 3)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []int64{2, 3}, plan.Versions)

	fake.scalingGroups = []asgtypes.AutoScalingGroup{
		{AutoScalingGroupName: new("a"), LaunchTemplate: referenceByName("$Latest")},
		{AutoScalingGroupName: new("b"), LaunchTemplate: referenceByName("")},
	}
	plan, diags = pruner.PlanDelete(t.Context(), hardened, 1, 2, 3)
	assert.Equal(t, "error template-in-use; error template-in-use", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []ec2source.Protected{
		{Version: 1, Reasons: []string{"the default", "used by Auto Scaling group b"}},
		{Version: 3, Reasons: []string{"used by Auto Scaling group a"}},
	}, plan.Protected)

	_, diags = pruner.PlanDelete(t.Context(), hardened, 2, 9)
	assert.Equal(t, "error template-not-found", fixture.FormatDiagnostics(diags))
}

func TestPrune_FailedUseCheckDeletesNothing(t *testing.T) {
	for expected, arrange := range map[string]func(*fakeAWS){
		"eks:ListClusters was denied":      func(f *fakeAWS) { f.injectError = failOperation("ListClusters", "AccessDeniedException") },
		"eks:ListNodegroups was throttled": func(f *fakeAWS) { f.injectError = failOperation("ListNodegroups", "ThrottlingException") },
		"eks:DescribeNodegroup was rejected, because the credentials have expired": func(f *fakeAWS) {
			f.injectError = failOperation("DescribeNodegroup", "ExpiredTokenException")
		},
		"autoscaling:DescribeAutoScalingGroups was denied": func(f *fakeAWS) { f.injectError = failOperation("DescribeAutoScalingGroups", "AccessDenied") },
		"autoscaling:DescribeInstanceRefreshes was denied": func(f *fakeAWS) { f.injectError = failOperation("DescribeInstanceRefreshes", "AccessDenied") },
		"eks:DescribeNodegroup returned an empty response": func(f *fakeAWS) { f.emptyOperation = "DescribeNodegroup" },
		"is updating":       func(f *fakeAWS) { f.nodeGroups[0].Status = ekstypes.NodegroupStatusUpdating },
		`version "$Newest"`: func(f *fakeAWS) { f.nodeGroups[0] = newNodeGroup("lt-1", "$Newest") },
	} {
		fake, pruner := newFakePruner()
		fake.seed("hardened", 5)
		fake.nodeGroups = []ekstypes.Nodegroup{newNodeGroup("lt-1", "2")}
		fake.scalingGroups = []asgtypes.AutoScalingGroup{{}}
		arrange(fake)
		_, diags := pruneVersions(t, pruner, 1)
		assert.Equal(t, "error template-use-unknown", fixture.FormatDiagnostics(diags))
		assert.ErrorContains(t, diags.Err(), expected)
		assert.Equal(t, 0, fake.calls["DeleteLaunchTemplateVersions"])
	}
}

func TestPrune_IgnoresConcurrentlyDeletedGroup(t *testing.T) {
	fake, pruner := newFakePruner()
	fake.seed("hardened", 3)
	fake.nodeGroups, fake.injectError = []ekstypes.Nodegroup{newNodeGroup("lt-1", "2")}, failOperation("DescribeNodegroup", "ResourceNotFoundException")
	deleted, _ := pruneVersions(t, pruner, 1)
	assert.Equal(t, []int64{2}, deleted.Deleted)
}

func TestDelete_RechecksUse(t *testing.T) {
	fake, pruner := newFakePruner()
	template := fake.seed("hardened", 4)
	plan, _ := pruner.PlanPrune(t.Context(), hardened, 1)
	assert.Equal(t, []int64{2, 3}, plan.Versions)

	fake.nodeGroups = []ekstypes.Nodegroup{newNodeGroup("lt-1", "3")}
	_, diags := pruner.Delete(t.Context(), plan)
	assert.Equal(t, "error template-in-use", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []int64{1, 2, 3, 4}, template.listVersionNumbers())
}

func TestDelete_BatchesAndReportsEachFailure(t *testing.T) {
	fake, pruner := newFakePruner()
	template := fake.seed("hardened", 403)
	fake.undeletable = map[int64]ec2types.LaunchTemplateErrorCode{7: "unexpectedError", 300: "launchTemplateVersionDoesNotExist"}
	deleted, diags := pruneVersions(t, pruner, 1)
	assert.Equal(t, "error template-not-deleted; warning template-not-deleted", fixture.FormatDiagnostics(diags))
	assert.Equal(t, []ec2source.Failure{{Version: 7, Code: "unexpectedError"}, {Version: 300, Code: "launchTemplateVersionDoesNotExist"}}, deleted.Failed)
	assert.Equal(t, []int64{1, 7, 300, 403}, template.listVersionNumbers())
	assert.Equal(t, 3, fake.calls["DeleteLaunchTemplateVersions"])
}

func TestDelete_FailedBatchReportsDeletedCount(t *testing.T) {
	fake, pruner := newFakePruner()
	fake.seed("hardened", 502)
	fake.injectError = func(operation string, n int) string {
		if operation == "DeleteLaunchTemplateVersions" && n == 2 {
			return "RequestLimitExceeded"
		}
		return ""
	}
	deleted, diags := pruneVersions(t, pruner, 1)
	assert.Equal(t, 200, len(deleted.Deleted))
	assert.ErrorContains(t, diags.Err(), "after 200 of 500 versions were deleted, ec2:DeleteLaunchTemplateVersions was throttled")
}
