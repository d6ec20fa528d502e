package apply

import (
	"maps"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

func TestTaints_RollGroupAndUpdateAutoscalerTags(t *testing.T) {
	const prefix, group = "k8s.io/cluster-autoscaler/node-template/taint/", batch + ", min_size: 0, "
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	getTaintTags := func() map[string]string {
		tags := map[string]string{}
		maps.Copy(tags, env.getGroup("batch").ScalingGroupTags)
		maps.DeleteFunc(tags, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
		return tags
	}
	env.setUp(created, web, group+"taints: [{key: a, effect: NoSchedule}, {key: b, value: c, effect: NoExecute}]")
	assert.Equal(t, map[string]string{prefix + "a": ":NoSchedule", prefix + "b": "c:NoExecute"}, getTaintTags())

	env.converge(created, web, group+"taints: [{key: b, value: d, effect: NoExecute}], user_data: "+fixture.UserData)
	assert.Equal(t, map[string]string{prefix + "b": "d:NoExecute"}, getTaintTags())

	env.converge(created, web, group+"taints: []")
	assert.Equal(t, map[string]string{}, getTaintTags())
	assert.Equal(t, []int{0, 2}, []int{env.getGroup("web").RollCount, env.getGroup("batch").RollCount})

	env.account.Fail("CreateOrUpdateTags", fakeaws.APIError{Code: "AccessDenied", Status: 403})
	assert.Equal(t, "warning autoscaler-tags batch.taints", fixture.FormatDiagnostics(env.tryApply(created, web, group+"taints: [{key: a, effect: NoSchedule}]").Diagnostics))
}
