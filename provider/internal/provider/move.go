package provider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/provider/internal/model"
)

var _ resource.ResourceWithMoveState = (*clusterResource)(nil)

func (r *clusterResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: moveFromRancher2}}
}

// moveFromRancher2 keeps only the id, as an import does. The refresh that follows reads the rest.
func moveFromRancher2(_ context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "rancher2_cluster" {
		return // The framework reports that the source is not supported.
	}
	var source struct {
		ID        string
		EKSConfig []json.RawMessage `json:"eks_config_v2"`
	}
	if err := json.Unmarshal(req.SourceRawState.JSON, &source); err != nil || source.ID == "" || len(source.EKSConfig) == 0 {
		resp.Diagnostics.AddError("Cannot move the cluster", fmt.Sprintf("Expected a rancher2_cluster with an id and eks_config_v2, got id %q and %d eks_config_v2 blocks.", source.ID, len(source.EKSConfig)))
		return
	}
	state := model.Resource{Registration: model.Registration{ID: eksconfig.Known(source.ID)}}
	resp.TargetState.Raw = state.Encode(model.ResourceType())
}
