package conformance

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

func TestManagedTemplate_HasResourceTagsAndUserData(t *testing.T) {
	const group = "name: web, tags: {for: group}, resource_tags: {for: nodes}, user_data: " + fixture.UserData
	e := newShopEnv(t, group)
	tagged, userData := map[string]string{}, ""
	for _, version := range e.describeVersions(e.cluster.OperatorStatus().ManagedLaunchTemplateID) {
		// The default is the operator's placeholder.
		if *version.DefaultVersion {
			continue
		}
		for _, spec := range version.LaunchTemplateData.TagSpecifications {
			for _, tag := range spec.Tags {
				tagged[string(spec.ResourceType)] += *tag.Value
			}
		}
		decoded, err := base64.StdEncoding.DecodeString(*version.LaunchTemplateData.UserData)
		e.requireNoError(err)
		userData = string(decoded)
	}
	assert.Equal(t, map[string]string{"instance": "nodes", "volume": "nodes", "spot-instances-request": "nodes"}, tagged, "tags in the template")
	assert.Equal(t, `{"for":"group"}`, e.readAWS()[`node_groups["web"].tags`], "tags on the group")
	configured := fixture.Spec(t, fixture.Groups(group))
	assert.Equal(t, strings.TrimSpace(configured.Groups()[0].UserData.OrZero()), userData, "user data, decoded once")
}

func TestLabelChange_RequiresOneSize(t *testing.T) {
	e := newShopEnv(t, "name: web")
	assert.Equal(t, []string{"UpdateNodegroupConfig web"}, e.apply("node_groups: [{name: web, labels: {a: b}}]"), "calls")

	actual := e.editDirectly(func(spec *fakerancher.Spec) {
		g := &spec.NodeGroups[0]
		g.Labels["a"], g.MinSize, g.DesiredSize, g.MaxSize = new("c"), nil, nil, nil
	})
	assert.Equal(t, "error unsupported web.labels", actual.diagnostics, "diagnostics with no size")
	assert.ErrorContains(t, actual.err, "at least one of minSize")
}
