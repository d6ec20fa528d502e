package expand_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

func listUnknownFields[S any](s S, prefix string) (names []string) {
	for _, field := range specfield.All[S]() {
		if field.Of(&s).IsUnknown() {
			names = append(names, prefix+field.Name)
		}
	}
	return names
}

func formatUnknownFields(cluster eksconfig.Cluster) string {
	names := listUnknownFields(cluster, "")
	for _, group := range cluster.Groups() {
		names = slices.Concat(names, listUnknownFields(group, "group."), listUnknownFields(group.LaunchTemplate.OrZero(), "template."))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestReadBlock_UnknownKeys(t *testing.T) {
	block := buildSDKBlock(t, nil, values{"launch_template": []any{nil}})
	known, _ := expand.ReadBlock(block)
	assert.Equal(t, "", formatUnknownFields(known))

	for key, expected := range map[string]string{
		"region":                                "region",
		"tags.%":                                "tags",
		"subnets.#":                             "subnets",
		"subnets.1":                             "subnets",
		"node_groups.#":                         "node_groups",
		"node_groups.0.labels.example.com/team": "group.labels",
		"node_groups.0.launch_template.#":       "group.launch_template",
		"node_groups.0.launch_template.0.version": "template.version",
		"node_groups.1.version":                   "",
		// These determine whether another attribute's zero is intended.
		"public_access":          "private_access public_access",
		"node_groups.0.min_size": "group.desired_size group.min_size",
		"node_groups.0.max_size": "group.desired_size group.max_size group.min_size",
		"imported": "group.arm group.ec2_ssh_key group.gpu group.labels group.request_spot_instances group.resource_tags group.tags " +
			"imported logging_types private_access public_access tags",
	} {
		t.Run(key, func(t *testing.T) {
			actual, diags := expand.ReadBlock(block, "eks_config_v2.0."+key)
			assert.Equal(t, "", fixture.FormatDiagnostics(diags))
			assert.Equal(t, expected, formatUnknownFields(actual))
		})
	}
}

func TestReadBlock_UnknownBlock(t *testing.T) {
	actual, diags := expand.ReadBlock(nil, "eks_config_v2.#")
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	assert.Equal(t, len(specfield.All[eksconfig.Cluster]())-1, len(listUnknownFields(actual, "")), "every field but allow")
}

func TestReadBlock_UnknownLabelsAreNotCleared(t *testing.T) {
	live := flatten.Live(fixture.Server(t, fixture.Groups("name: web, labels: {team: shop}, tags: {}")))
	block := flatten.WriteBlock(live.Current, nil)
	changes := func(unknown ...string) []plan.Change {
		config, _ := expand.ReadBlock(block, unknown...)
		planned, diags := plan.New(eksconfig.Request{Config: config, Live: live}, plan.Options{})
		assert.Equal(t, false, diags.HasErrors())
		return planned.Changes
	}
	assert.Equal(t, 0, len(changes()))

	block[0].(values)["node_groups"].([]any)[0].(values)["labels"] = values{}
	actual := changes("eks_config_v2.0.node_groups.0.labels.%")
	if len(actual) != 1 || !actual[0].Unknown {
		t.Errorf("got %+v, expected one unknown change", actual)
	}
}
