package plan_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

func formatDifferences(differences []plan.Difference) string {
	kinds := map[plan.DifferenceKind]string{
		plan.ValueChanged: "changed", plan.ValueUnknown: "unknown", plan.ValueIncomparable: "incomparable", plan.GroupAdded: "added", plan.GroupRemoved: "removed",
	}
	var lines []string
	for _, difference := range differences {
		lines = append(lines, kinds[difference.Kind]+" "+fixture.ShortPath(difference.Path))
	}
	return strings.Join(lines, "; ")
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ live, config, expected string }{
		{"", "", ""},
		{"", "allow: [capacity-loss], subnets: [subnet-b, subnet-a], logging_types: [Audit], kms_key: unused", ""},
		{"public_access_sources: [0.0.0.0/0]", "public_access_sources: []", ""},
		{"service_role: '" + fixture.Role + "'", "service_role: nodes", ""},
		{"tags: {a: b, 'aws:c': d}", "tags: {a: 'b '}", ""},
		{"", "region: us-east-1, kubernetes_version: 1.40, tags: UNKNOWN", "changed region; changed kubernetes_version; unknown tags"},
		{"", fixture.Groups("name: web, node_role: '', subnets: [], arm: false, user_data: ' ', spot_instance_types: [m5.large]"), ""},
		{"", fixture.Groups("name: web, max_size: 9, disk_size: 50"), "changed web.max_size; changed web.disk_size"},
		{"", fixture.Groups("name: new"), "added new; removed web"},
		{"", fixture.Groups("name: UNKNOWN"), "unknown node_groups"},
		{fixture.Groups(imageGroup), fixture.Groups("name: web, gpu: true"), "incomparable web.gpu"},
		{fixture.Groups(fixture.CustomGroup), fixture.Groups("name: web, disk_size: 50"), ""},
		{fixture.Groups(fixture.CustomGroup), fixture.Groups("name: web, launch_template: {id: lt-1, version: 3}"), "changed web.launch_template.version"},
	} {
		config := fixture.Spec(t, c.config)
		assert.Equal(t, c.expected, formatDifferences(plan.Diff(&config, flatten.Live(fixture.Server(t, c.live)))), "%s", c.config)
	}
}

func TestDiffUpstream(t *testing.T) {
	const upstream = fixture.ManagedGroup + ", ec2_ssh_key: ops"
	for requested, expected := range map[string]string{
		fixture.Groups(upstream): "",
		"node_groups: null":      "",
		fixture.Groups(upstream + ", tags: null, node_role: '', desired_size: null"):                                "",
		fixture.Groups(upstream + ", launch_template: {id: lt-rancher, name: rancher-managed-lt-shop, version: 2}"): "",
		fixture.Groups(upstream + ", ec2_ssh_key: null"):                                                            "changed web.ec2_ssh_key",
		"tags: {a: b}, " + fixture.Groups(upstream+", name: new"):                                                   "changed tags; added new; removed web",
	} {
		server := fixture.Server(t, fixture.Groups(upstream))
		server.Spec = *fixture.LiveSpec(t, requested)
		assert.Equal(t, expected, formatDifferences(plan.DiffUpstream(flatten.Live(server))), "%s", requested)
	}
}
