package nodepool_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/nodepool"
)

func TestNewPlan_PinsImage(t *testing.T) {
	req := newRequest(newPool(t, `"disk_size": 30`), createLivePool(t, newPool(t)))
	req.Cluster.Version = "1.34"
	req.LookUpImage = func(path string) (string, error) { return "ami-newer" + path[30:35], nil }
	assert.Equal(t, req.Live.Parameters["ImageId"], parameterValues(mustPlan(t, req).Stack.Parameters)["ImageId"])

	req.Pool, req.RefreshImage = newPool(t), true
	result := mustPlan(t, req)
	assert.Equal(t, "roll image +", formatChanges(result))
	assert.Equal(t, "ami-newer/1.33", parameterValues(result.Stack.Parameters)["ImageId"])
}

func TestCheckpoint_PinsImageOfRenderedStack(t *testing.T) {
	stack, _ := nodepool.Render(mustFlatten(t, createLivePool(t, newPool(t))))
	assert.Equal(t, `{"Ref":"ImageId"}`, getTemplateJSON(t, stack, data+"ImageId"))
	var asYAML strings.Builder
	if err := tree.WriteYAML(&asYAML, stack.Template); err != nil {
		t.Fatal(err)
	}
	for _, template := range []string{string(stack.Template), strings.ReplaceAll(string(stack.Template), `":`, "\": \n  "), asYAML.String()} {
		live := applyStack(t, stack, nil)
		live.Template, live.Parameters["ImageId"] = template, "ami-resolved"
		checkpoint := mustPlan(t, newRequest(newPool(t, `"disk_size": 30`), live)).Before
		assert.Equal(t, "ami-resolved", parameterValues(checkpoint.Parameters)["ImageId"])
		var kind string
		assert.NoError(t, tree.Parse([]byte(checkpoint.Template), "", func(root *tree.Node) { kind = root.GetString("Parameters", "ImageId", "Type") }))
		assert.Equal(t, "String", kind)
	}
}

func TestNewPlan_VolumeUsesRootDeviceOfImage(t *testing.T) {
	const custom = `"image_id": "ami-1"`
	for _, test := range []struct {
		members            string
		offline            bool
		device, diagnostic string
	}{
		{``, false, "/dev/xvda", ""},
		{`"root_device": "/dev/sdb"`, false, "/dev/xvda", "warning no-effect root_device"},
		{custom, false, "/dev/sda1", ""},
		{custom + `, "root_device": "/dev/sdb"`, false, "/dev/sda1", "warning no-effect root_device"},
		{custom + `, "root_device": "/dev/sdb"`, true, "/dev/sdb", ""},
		{custom + `, "root_device": "/dev/sda1 "`, true, "", "error invalid root_device"},
		{custom, true, "", "error required root_device"},
	} {
		req := newRequest(newPool(t, test.members), nil)
		if test.offline {
			req.LookUpRootDevice = nil
		}
		result, diags := nodepool.NewPlan(req)
		if assert.Equal(t, test.diagnostic, strings.Join(listDiagnostics(diags), "")); result.Stack != nil {
			assert.Equal(t, true, strings.HasPrefix(getTemplateJSON(t, result.Stack, data+"BlockDeviceMappings"), `[{"DeviceName":"`+test.device+`"`))
		}
	}
}

func TestNewPlan_DeregisteredImageDoesNotBlockEdits(t *testing.T) {
	req := newRequest(newPool(t, `"image_id": "ami-1", "max_size": 9`), createLivePool(t, newPool(t, `"image_id": "ami-1"`)))
	req.LookUpRootDevice = func(string) (string, error) { return "", errors.New("gone") }
	result := mustPlan(t, req)
	assert.Equal(t, "update max_size", formatChanges(result))
	assert.Equal(t, `"String"`, getTemplateJSON(t, result.Stack, "Parameters.ImageId.Type"))

	req.Pool = newPool(t, `"image_id": "ami-2"`)
	_, diags := nodepool.NewPlan(req)
	assert.Equal(t, []string{"error pool-call image_id"}, listDiagnostics(diags))
}
