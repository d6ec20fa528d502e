package plan_test

import (
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

const (
	earlierGroup = fixture.ManagedGroup + ", name: a"
	laterGroup   = fixture.ManagedGroup + ", name: z"
)

func TestNew_AsSentDroppedUpdates(t *testing.T) {
	const twoUpdates = "max_size: 9, tags: {a: b}"
	for _, c := range []struct{ cluster, earlier, later, expected string }{
		{"", "", "", ""},
		{"", twoUpdates, "", "update a.max_size; unsupported a.tags"},
		{"", "disk_size: 50, " + twoUpdates, "", "unsupported a.max_size; roll a.disk_size; unsupported a.tags"},
		{"cloud_credential_id: other, ", twoUpdates, "", "update cloud_credential_id; update a.max_size; unsupported a.tags"},

		{"", "max_size: 9, labels: {a: b}", "", "update a.max_size; update a.labels"},
		{"", "disk_size: 50", "", "roll a.disk_size; warning roll-untracked a"},
		{"", "disk_size: 50", "tags: null", "roll a.disk_size"},
		{"", "", twoUpdates, "update z.max_size; update z.tags"},
		{"", twoUpdates, "tags: null", "update a.max_size; update a.tags"},
		{"", twoUpdates, "max_size: 9", "update a.max_size; update a.tags; update z.max_size"},
		{"logging_types: [], ", twoUpdates, "", "update logging_types; update a.max_size; update a.tags"},
	} {
		server := fixture.Server(t, fixture.Groups(earlierGroup, laterGroup))
		// The order that counts is EKS's, never the spec's.
		server.Spec = *fixture.LiveSpec(t, fixture.Groups(laterGroup, earlierGroup))
		config := fixture.Spec(t, c.cluster+fixture.Groups(earlierGroup+", "+c.earlier, laterGroup+", "+c.later))
		for _, upstream := range []string{"with", "without"} {
			assert.Equal(t, c.expected, summarizePlan(t, eksconfig.Request{Config: config, Live: flatten.Live(server), AsSent: true}), "%+v, %s upstream", c, upstream)
			server.Upstream, server.ManagedLaunchTemplateVersions = nil, map[string]string{"a": "2", "z": "3"}
		}
	}
}

func TestNew_AsSentEmptyTagIsDropped(t *testing.T) {
	live := flatten.Live(fixture.Server(t, fixture.Groups(earlierGroup+", tags: {team: b}", laterGroup)))
	for later, expected := range map[string]string{"": "unsupported a.tags", "tags: null": "update a.tags"} {
		config := fixture.Spec(t, fixture.Groups(earlierGroup+", tags: {flag: ''}", laterGroup+", "+later))
		assert.Equal(t, expected, summarizePlan(t, eksconfig.Request{Config: config, Live: live, AsSent: true}))
	}
}

func TestNew_FirstStepOmitsUnchangedTags(t *testing.T) {
	live := flatten.Live(fixture.Server(t, fixture.Groups(earlierGroup, fixture.ManagedGroup, laterGroup)))
	config := fixture.Spec(t, fixture.Groups(earlierGroup+", max_size: 9, tags: {a: b}", fixture.ManagedGroup))
	planned, _ := plan.New(eksconfig.Request{Config: config, Live: live, AsSent: true}, plan.Options{})
	first, second := planned.Steps[0].Spec.NodeGroups, planned.Steps[1].Spec.NodeGroups
	if first[0].Tags == nil || first[1].Tags != nil || first[2].Tags != nil || second[1].Tags == nil {
		t.Errorf("expected tags for a alone, and then for web again; got %+v and %+v", first, second)
	}
}
