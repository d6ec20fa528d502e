package apply

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

var replacementCaseCount = flag.Int("replacement-cases", 24, "the number of interrupted replacements and upgrades")

// groupVariants differ from each other in at least one immutable field, and each sets all of those.
var groupVariants = []struct{ fields, amiType, capacityType string }{
	{"launch_template: {}, disk_size: 30, arm: false, request_spot_instances: false, instance_type: m6i.large, " + nodeRole, "AL2023_x86_64_STANDARD", "ON_DEMAND"},
	{"launch_template: {}, disk_size: 30, arm: true, request_spot_instances: false, instance_type: m7g.large, " + nodeRole, "AL2023_ARM_64_STANDARD", "ON_DEMAND"},
	{"launch_template: {}, disk_size: 30, arm: false, request_spot_instances: true, spot_instance_types: [m5.large, m6i.large], " + nodeRole, "AL2023_x86_64_STANDARD", "SPOT"},
	{"launch_template: {}, disk_size: 30, arm: false, request_spot_instances: false, instance_type: m6i.large, node_role: '" + nodeRoleARN + "2'", "AL2023_x86_64_STANDARD", "ON_DEMAND"},
	{formatCustomVariant("first"), "AL2023_x86_64_STANDARD", "ON_DEMAND"},
	{formatCustomVariant("second"), "AL2023_x86_64_STANDARD", "ON_DEMAND"},
}

// managedVariantCount is the number of groupVariants that need no AWS access.
const managedVariantCount = 4

func formatCustomVariant(template string) string {
	return "request_spot_instances: false, image_id: ami-0123456789abcdef0, launch_template: {name: " + template + ", data: {InstanceType: m6i.large}}, " + nodeRole
}

// TestFaultInjection_ReplacementsAndUpgrades interrupts each step of a generated edit, after its write
// or after it has converged, and resumes with the plan that was first approved.
func TestFaultInjection_ReplacementsAndUpgrades(t *testing.T) {
	runSeededCases(t, *replacementCaseCount, runReplacementCase)
}

func runReplacementCase(t *testing.T, random *rand.Rand, totals *counters) {
	user := pick(random, administrator, administratorWithAWS, standardUserWithAWS, standardUserWithAWS, standardUser)
	env := newTestEnv(t, user, fakerancher.Options{RefreshInterval: 3 * time.Second})
	base, variantCount := pick(random, created, created, imported), managedVariantCount
	if base == imported {
		assert.NoError(t, env.account.CreateCluster(region, clusterName, "1.31"))
		env.setUp(imported)
	}
	if user.hasAWS {
		variantCount = len(groupVariants)
	}
	variants := map[string]int{"a": random.IntN(variantCount), "b": random.IntN(variantCount)}
	var groups []string
	for _, name := range []string{"a", "b"} {
		groups = append(groups, fmt.Sprintf("name: %s, min_size: 1, max_size: 20, labels: {origin: %[1]s}, %s", name, groupVariants[variants[name]].fields))
	}
	env.setUp(base+", kubernetes_version: '1.31'", groups...)

	// Each group has been scaled by an autoscaler, and is kept, replaced under its name, or renamed.
	minor, sizes, origins := 31+pick(random, 0, 0, 1, 2, 3), map[string]int{}, map[string]string{}
	groups = nil
	for _, origin := range []string{"a", "b"} {
		name, fields, kind := origin, "", pick(random, "kept", "replace", "replace", "replaces")
		if kind != "kept" {
			variants[origin] = (variants[origin] + 1 + random.IntN(variantCount-1)) % variantCount
		}
		if kind == "replaces" {
			name, fields = origin+"2", "replaces: "+origin+", "
		}
		totals.add("group: " + kind)
		sizes[name], origins[name] = 3+random.IntN(10), origin
		assert.NoError(t, env.account.SetDesiredSize(region, clusterName, origin, sizes[name]))
		groups = append(groups, "name: "+name+", "+fields+groupVariants[variants[origin]].fields)
	}
	assert.NoError(t, env.getCluster().Refresh(t.Context()))
	env.waitUntilIdle()
	totals.add(fmt.Sprint("minor versions: ", minor-31))
	request := env.buildRequest(fmt.Sprintf("%s, kubernetes_version: '1.%d', allow: [replace, multi-version-upgrade]", base, minor), groups...)
	approved := env.computePlan(request)
	t.Logf("%s, %s, 1.%d, %q\n%s", user.name, base, minor, groups, approved.Text(plan.TextOptions{}))
	env.account.SetLatency(pick(random, 0, 50*time.Millisecond, 400*time.Millisecond))
	watchInvariants(t, env, approved.Capacity)

	applyWithInterruptions(t, env, random, request, approved, totals)

	assert.Equal(t, []plan.Change{}, env.computePlan(request).Changes, "the final plan")
	assert.Equal(t, slices.Sorted(maps.Keys(sizes)), slices.Sorted(slices.Values(env.listGroups())))
	for name, origin := range origins {
		group, variant := env.getGroup(name), groupVariants[variants[origin]]
		assert.Equal(t,
			fmt.Sprintln("ACTIVE", variant.amiType, variant.capacityType, sizes[name], 20, origin),
			fmt.Sprintln(group.Status, group.AMIType, group.CapacityType, group.DesiredSize, group.MaxSize, group.Labels["origin"]), "group %s", name)
		assert.True(t, group.Version == fmt.Sprint("1.", minor) || variants[origin] >= managedVariantCount, "group %s is on %s", name, group.Version)
	}
	writes := slices.DeleteFunc(env.takeEKSWrites(), func(write string) bool { return !strings.HasPrefix(write, "DeleteNodegroup") })
	assert.Equal(t, mergeUnique(writes), slices.Sorted(slices.Values(writes)), "each group is deleted at most once")
	assert.True(t, base != imported || env.getCluster().Spec().NodeGroups == nil, "nodeGroups is not null after the apply")
}

func mergeUnique(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// watchInvariants checks the ready nodes, the version skew and the plan's peak after each write to EKS.
func watchInvariants(t *testing.T, env *testEnv, capacity *plan.Capacity) {
	start, _ := env.account.GetCluster(region, clusterName)
	getMinor := func(version string) int {
		minor, _ := strconv.Atoi(strings.TrimPrefix(version, "1."))
		return minor
	}
	env.account.WatchCluster(region, clusterName, func(cluster fakeaws.Cluster) {
		if ready := cluster.CountReadyNodes(); ready < start.CountReadyNodes() {
			t.Errorf("expected at least %d ready nodes, got %d", start.CountReadyNodes(), ready)
		} else if capacity != nil && (int64(ready) > capacity.NodeCount+capacity.PeakExtraNodes || len(cluster.Groups) > capacity.PeakGroupCount) {
			t.Errorf("expected at most %+v, got %d nodes in %d groups", *capacity, ready, len(cluster.Groups))
		}
		for _, group := range cluster.Groups {
			if skew := getMinor(cluster.Version) - getMinor(group.Version); skew < 0 || skew > 3 {
				t.Errorf("group %s is on %s, and the control plane on %s", group.Name, group.Version, cluster.Version)
			}
		}
	})
}

// applyWithInterruptions repeats an apply until it succeeds. Each attempt writes at most one step.
func applyWithInterruptions(t *testing.T, env *testEnv, random *rand.Rand, request apply.Request, approved plan.Plan, totals *counters) {
	for range 2*len(approved.Steps) + 2 {
		ctx, interrupt := context.WithCancel(t.Context())
		point := pick(random, "after the write", "after convergence")
		remove := env.server.Intercept(func(request fakerancher.Request) *fakerancher.Fault {
			if !isSpecWrite(request) || point != "after the write" {
				return nil
			}
			// The client retries a lost response only after a delay.
			time.AfterFunc(100*time.Millisecond, interrupt)
			return &fakerancher.Fault{DropResponse: true, AfterHandling: true}
		})
		env.engine = env.newEngine(env.user)
		env.engine.Progress = func(event apply.Event) {
			if event.Kind == apply.StepFinished {
				interrupt()
			}
		}
		result := env.applyPlan(ctx, request, approved)
		remove()
		wasInterrupted := ctx.Err() != nil
		interrupt()
		if !result.Diagnostics.HasErrors() {
			assert.True(t, !slices.ContainsFunc(result.CreatedGroups, eksconfig.IsTemporaryGroupName), "CreatedGroups is %q", result.CreatedGroups)
			return
		}
		if !wasInterrupted || summarize(result) != string(apply.CodeRancherFailed) {
			t.Fatalf("the apply failed: %v\nEKS: %q", result.Diagnostics, env.takeEKSWrites())
		}
		totals.add("interrupted " + point)
	}
	t.Fatalf("the apply made no progress")
}
