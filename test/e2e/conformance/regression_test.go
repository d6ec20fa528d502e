package conformance

import (
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
)

// These are minimal forms of cases in which a plan once disagreed with the operator. They are
// written out because a change to the generators changes what a seed produces.

// The operator removes the old tags, but does not add an empty value in the same reconcile.
func TestRegression_ReplaceAllTagsWithAnEmptyValue(t *testing.T) {
	const tags = "tags: {flag: ''}"
	for name, c := range map[string]struct {
		group    string
		isImport bool
	}{
		"imported, one tag":   {"name: web, tags: {team: b}", true},
		"created, three tags": {"name: web, tags: {env: b, example.com/tier: b, team: a}", false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, groups := range [][]string{{"name: web, " + tags, "name: worker"}, {"name: web, " + tags}} {
				e := newShopEnv(t, []string{c.group, "name: worker"}[:len(groups)]...)
				if c.isImport {
					e.reimport()
				}
				e.checkFields(fixture.Groups(groups...))
				assert.Equal(t, map[string]string{"flag": ""}, e.listGroups()[0].Tags)
			}
		})
	}
}

// The operator ignores arm, and applies the instance type, which is invalid only together with arm.
func TestRegression_InvalidValueIsNotAnUnsupportedChange(t *testing.T) {
	e := newShopEnv(t, "name: web")
	e.checkFields("node_groups: [{name: web, arm: true, instance_type: m6i.large}]")
	assert.Equal(t, `"m6i.large"`, e.readAWS()[`node_groups["web"].instance_type`])
}

// The operator ignores the empty list, and starts to loop once Rancher has written AWS's list back.
func TestRegression_EndpointUpdateLoopStartsAfterWriteBack(t *testing.T) {
	e := newEmptyEnv(t)
	e.create(e.parseRequest("ip_family: ipv6, " + newClusterFields + fixture.Groups("name: web, "+nodeRole)).Config)
	e.reimport()
	e.checkFields("public_access_sources: [0.0.0.0/0]")
	assert.Equal(t, 1, e.counts.byName["unsupported, and the operator repeated an endpoint update indefinitely"])
}
