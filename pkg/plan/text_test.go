package plan_test

import (
	"encoding/json"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

func TestText_EscapesControlCharacters(t *testing.T) {
	const unsafe = "\x1b[2J\u009b\u202e"
	planned := plan.Plan{Failure: unsafe, Changes: []plan.Change{
		{Path: eksconfig.GroupAt(0, unsafe).Child(unsafe), Action: plan.Roll, To: unsafe, Settings: []plan.Setting{{Name: unsafe, To: unsafe}}},
		{Action: plan.Create, To: map[string]any{unsafe: unsafe}},
	}}
	assert.NotContains(t, planned.Text(plan.TextOptions{Subject: unsafe}), "\x1b", "\u009b", "\u202e")
	assert.Contains(t, planned.Text(plan.TextOptions{Color: true}), "\x1b[1;31m! ROLL")
}

func TestText_NewClusterShowsEndpointAccess(t *testing.T) {
	planned, _ := plan.New(eksconfig.Request{Config: fixture.Spec(t, "")}, plan.Options{})
	assert.Contains(t, planned.Text(plan.TextOptions{}), "private_access: false", "public_access: true", `public_access_sources: ["0.0.0.0/0"]`)
}

func TestText_ShowsFailure(t *testing.T) {
	server := fixture.Server(t, "")
	server.Failure = "quota exceeded"
	planned, _ := computePlan(t, server, "")
	assert.Contains(t, planned.Text(plan.TextOptions{}), "quota exceeded", "undo the failing edit")
}

func TestPlan_JSONRoundTrip(t *testing.T) {
	planned, _ := computePlan(t, fixture.Server(t, ""), "tags: {a: b}, "+fixture.Groups("name: new, desired_size: 3, labels: UNKNOWN"))
	encoded, err := json.Marshal(planned)
	assert.NoError(t, err)
	var decoded plan.Plan
	assert.NoError(t, json.Unmarshal(encoded, &decoded))
	reencoded, err := json.Marshal(decoded)
	assert.NoError(t, err)
	assert.Equal(t, string(encoded), string(reencoded))
	assert.Equal(t, planned.Text(plan.TextOptions{}), decoded.Text(plan.TextOptions{}))
	assert.Contains(t, decoded.Text(plan.TextOptions{}), "DELETE  (removes every node, currently 3)")
}
