package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/provider/internal/model"
)

func moveState(t *testing.T, sourceType, source string) *tfprotov6.MoveResourceStateResponse {
	resp, err := NewServer("test").MoveResourceState(t.Context(), &tfprotov6.MoveResourceStateRequest{
		SourceProviderAddress: "registry.terraform.io/rancher/rancher2", SourceTypeName: sourceType, SourceSchemaVersion: 2,
		SourceState: &tfprotov6.RawState{JSON: []byte(source)}, TargetTypeName: typeName,
	})
	assert.NoError(t, err)
	return resp
}

func TestMoveState_KeepsOnlyID(t *testing.T) {
	resp := moveState(t, "rancher2_cluster", `{"id": "c-abcde", "name": "shop", "eks_config_v2": [{"name": "shop"}]}`)
	assertNoErrorDiagnostics(t, resp.Diagnostics, nil)
	state, _ := model.Decode(unmarshalValue(t, resp.TargetState))
	assert.Equal(t, "c-abcde", state.ID.OrZero())
	assert.True(t, state.Cluster.Name.IsUnset(), "expected no name, so that the refresh stores every group")
}

func TestMoveState_RejectsOtherSources(t *testing.T) {
	assert.Contains(t, moveState(t, "rancher2_cluster", `{"id": "c-abcde", "eks_config_v2": []}`).Diagnostics[0].Detail, "0 eks_config_v2 blocks")
	assert.Contains(t, moveState(t, "aws_eks_cluster", `{"id": "shop"}`).Diagnostics[0].Summary, "Unable to Move")
}
