package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

func computePlan(t *testing.T, server *flatten.Server, fields string) (plan.Plan, eksconfig.Diagnostics) {
	t.Helper()
	return plan.New(eksconfig.Request{Config: fixture.Spec(t, fields), Live: flatten.Live(server)}, plan.Options{})
}

func TestNew_GroupListRequiresLiveGroups(t *testing.T) {
	server := &flatten.Server{Spec: *fixture.LiveSpec(t, "node_groups: null"), Phase: "active"}
	assertPlan(t, server, "tags: {a: b}", "update tags")
	assertPlan(t, server, fixture.Groups("name: web"), "create web; error live-needed node_groups")
}

func TestNew_DeletionWaitsForPendingGroup(t *testing.T) {
	server := fixture.Server(t, "")
	server.Spec = *fixture.LiveSpec(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: new"))
	assertPlan(t, server, fixture.Groups("name: new"), "delete web; warning group-deleted web")
	planned, _ := computePlan(t, server, fixture.Groups("name: new"))
	if steps := planned.Steps; len(steps) != 2 || len(steps[0].Spec.NodeGroups) != 2 || !slices.Equal(steps[0].WaitFor, []string{"new"}) {
		t.Errorf("expected a first step that keeps both groups and waits for new, got %+v", steps)
	}
}

func TestNew_PeakTagCount(t *testing.T) {
	tags := func(prefix string, count int) string {
		var entries []string
		for i := range count {
			entries = append(entries, fmt.Sprintf("%s%d: v", prefix, i))
		}
		return "tags: {" + strings.Join(entries, ", ") + "}"
	}
	server := fixture.Server(t, tags("old", 30))
	assertPlan(t, server, tags("new", 20), "update tags")
	assertPlan(t, server, tags("old", 50), "update tags")
	assertPlan(t, server, tags("new", 21), "unsupported tags")
	assertPlan(t, server, fixture.Groups("name: web", "name: new, resource_"+tags("a", 30)+", "+tags("b", 21)), "create new; error unsupported new.tags")
}

func TestNew_UndoUnfinishedRoll(t *testing.T) {
	server := fixture.Server(t, "")
	server.Spec = *fixture.LiveSpec(t, fixture.Groups(fixture.ManagedGroup+", disk_size: 50"))
	assertPlan(t, server, fixture.Groups("name: web, disk_size: 20"), "roll web.disk_size; error template-version-loss web")
	assertPlan(t, server, "allow: [template-version-loss], "+fixture.Groups("name: web, disk_size: 20"), "roll web.disk_size; warning template-version-loss web")
	assertPlan(t, server, fixture.Groups("name: web, disk_size: 60"), "roll web.disk_size")
}

func TestNew_UndoImageRemovalSendsNoVersion(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(imageGroup+", version: 1.32"))
	server.Spec.NodeGroups[0].ImageID, server.Failure = new(""), "AWS rejected the edit"
	planned, _ := computePlan(t, server, "kubernetes_version: 1.33, "+fixture.Groups("name: web, image_id: ami-1"))
	if len(planned.Changes) > 0 || planned.Steps[0].Spec.NodeGroups[0].Version != nil {
		t.Errorf("EKS rejects a version together with a custom AMI, got %+v", planned.Changes)
	}
}

func TestNew_UndoWithoutUpstream(t *testing.T) {
	server := &flatten.Server{Spec: *fixture.LiveSpec(t, "kubernetes_version: 1.40"), Phase: "creating", Failure: "unsupported Kubernetes version"}
	assertPlan(t, server, "kubernetes_version: 1.33, "+fixture.Groups("name: web"), "update kubernetes_version; create web; warning cannot-compare kubernetes_version")

	server.Phase = "updating"
	if _, diags := computePlan(t, server, fixture.Groups("name: web, gpu: true")); !strings.Contains(fmt.Sprint(diags.Err()), "upstreamSpec") {
		t.Errorf("expected a hint that names upstreamSpec, got %v", diags)
	}
}

func TestNew_KeepingGroupBeingDeletedWarns(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: old"))
	server.Spec = *fixture.LiveSpec(t, "")
	assertPlan(t, server, "tags: {a: b}", "update tags; warning live-needed old")
	assertPlan(t, server, fixture.Groups("name: web"), "delete old; warning group-deleted old")
}

func TestNew_NoRollWhileSpotIsRequestedOnOnDemandGroup(t *testing.T) {
	server := fixture.Server(t, "")
	server.Spec.NodeGroups[0].RequestSpotInstances = new(true)
	assertPlan(t, server, fixture.Groups("name: web, disk_size: 50"), "unsupported web.disk_size")
	assertPlan(t, server, fixture.Groups("name: web, disk_size: 50, request_spot_instances: false"), "update web.request_spot_instances; roll web.disk_size")
}
