package nodepool_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/nodepool"
)

var addFormat = flag.Bool("add-format", false, "save the stacks of a format that has none in testdata")

// fixturePools cover every branch of the template.
var fixturePools = []string{
	``,
	spotPool + `, "recreate_on_change": true, "min_size": 0, "imds_v1": true, "ec2_ssh_key": "ops", "image_id": "ami-123",
	"volume_type": "io2", "volume_iops": 500, "volume_kms_key": "alias/k", "security_groups": ["sg-1"], "labels": {"a": "b"},
	"taints": [{"key": "a", "effect": "NoSchedule"}], "tags": {"c": "é"}, "resource_tags": {"d": "e"}, ` + userDataMember(script),
}

// The fixtures are stacks as each release wrote them. Never edit one: increment Format and add
// another.
func TestNewPlan_ReadsEveryFormat(t *testing.T) {
	var current []*nodepool.Stack
	for _, members := range fixturePools {
		current = append(current, mustPlan(t, newRequest(newPool(t, members), nil)).Stack)
	}
	for format := 1; format <= nodepool.Format; format++ {
		path := fmt.Sprintf("testdata/format-%d.json", format)
		text, err := os.ReadFile(path)
		if os.IsNotExist(err) && *addFormat && format == nodepool.Format {
			text = []byte(encodeJSON(t, current) + "\n")
			err = os.WriteFile(path, text, 0o644)
		}
		var fixtures []*nodepool.Stack
		if err != nil || json.Unmarshal(text, &fixtures) != nil || len(fixtures) == 0 {
			t.Fatalf("cannot read %s (%v): for a new format, run go test -add-format", path, err)
		}
		for i, stack := range fixtures {
			live := applyStack(t, stack, nil)
			flattened, diags := nodepool.Flatten(live.Parameters)
			assert.Equal(t, []string(nil), listDiagnostics(diags))
			assert.Equal(t, newPool(t, fixturePools[i]).UserData.OrZero(), flattened.UserData.OrZero())
			assert.Equal(t, current[i].Name, stack.Name)
			result := mustPlan(t, newRequest(newPool(t, fixturePools[i]), live))
			if format < nodepool.Format {
				assert.Equal(t, "update max_surge, update format", formatChanges(result))
				assert.Equal(t, getTemplateJSON(t, stack, "Resources.LaunchTemplate"), getTemplateJSON(t, result.Stack, "Resources.LaunchTemplate"))
				assert.Equal(t, decodeUserData(t, stack), decodeUserData(t, result.Stack))
				assert.Equal(t, "1", applyStack(t, result.Stack, live).TemplateVersion)
				continue
			}
			assert.Equal(t, "", formatChanges(result))
			assert.Equal(t, encodeJSON(t, stack), encodeJSON(t, current[i]))
		}
	}
}

func TestNewPlan_Format1StartsDrainingWithItsNextRoll(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1.json")
	assert.NoError(t, err)
	var fixtures []*nodepool.Stack
	assert.NoError(t, json.Unmarshal(text, &fixtures))
	format1 := applyStack(t, fixtures[0], nil)
	upgraded := applyPlan(t, newRequest(newPool(t), format1))
	assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(newPool(t), upgraded))))

	const warning = "warning no-drain drain_timeout"
	for _, test := range []struct {
		edit, changes, diagnostics string
		drains                     bool
	}{
		{`"max_size": 9`, "update max_size", warning, false},
		{`"drain_timeout": 0`, "update drain_timeout", "", false},
		{`"drain_timeout": 600`, "roll drain_timeout +", warning, true},
		{`"disk_size": 30`, "roll disk_size, roll drain_timeout +", warning, true},
		{`"subnets": ["subnet-a"]`, "roll subnets, roll drain_timeout +", warning, true},
	} {
		for _, live := range []*nodepool.Live{format1, upgraded} {
			req := newRequest(newPool(t, test.edit), live)
			result, diags := nodepool.NewPlan(req)
			assert.Equal(t, test.changes, strings.NewReplacer("update max_surge, ", "", ", update max_surge", "", ", update format", "").Replace(formatChanges(result)))
			assert.Equal(t, test.diagnostics, strings.Join(listDiagnostics(diags), ""), test.edit)
			assert.Equal(t, test.drains, strings.Contains(decodeUserData(t, result.Stack), "drover-drain.service"), test.edit)
			assert.Equal(t, test.drains, getTemplateJSON(t, result.Stack, group+"Properties.LifecycleHookSpecificationList") != "null", test.edit)
			req.Live = applyPlan(t, req)
			assert.Equal(t, "", formatChanges(mustPlan(t, req)), test.edit)
		}
	}
}
