package provider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/provider/internal/lifecycle"
	"github.com/drover/drover/provider/internal/model"
)

// privateState is implemented by the framework's private state, whose type is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

const (
	privateKey = "drover"

	// The other keys are only in a plan's private state.
	plannedConfigKey = "planned_config"
	replacementKey   = "replacement"
)

// loadJSON reports whether the key exists.
func loadJSON(ctx context.Context, diags *diag.Diagnostics, private privateState, key string, target any) bool {
	text, more := private.GetKey(ctx, key)
	diags.Append(more...)
	if len(text) == 0 {
		return false
	}
	if err := json.Unmarshal(text, target); err != nil {
		diags.AddError("Cannot read the private state", fmt.Sprintf("Key %q: %v. Remove the cluster from state, and import it again.", key, err))
	}
	return true
}

func storeJSON(ctx context.Context, diags *diag.Diagnostics, private privateState, key string, value any) {
	text, err := json.Marshal(value)
	if err != nil {
		diags.AddError("Cannot write the private state", err.Error())
		return
	}
	diags.Append(private.SetKey(ctx, key, text)...)
}

// clearPlanKeys keeps a plan's keys out of the stored state.
func clearPlanKeys(ctx context.Context, diags *diag.Diagnostics, private privateState) {
	diags.Append(private.SetKey(ctx, plannedConfigKey, nil)...)
	diags.Append(private.SetKey(ctx, replacementKey, nil)...)
}

func loadRecord(ctx context.Context, diags *diag.Diagnostics, state tftypes.Value, private privateState) *lifecycle.Record {
	record := &lifecycle.Record{State: *decodeResource(diags, state)}
	loadJSON(ctx, diags, private, privateKey, &record.Private)
	return record
}

// saveRecord leaves the state unchanged if record is nil.
func saveRecord(ctx context.Context, diags *diag.Diagnostics, record *lifecycle.Record, state *tftypes.Value, private privateState) {
	if record != nil {
		*state = record.State.Encode(model.ResourceType())
		storeJSON(ctx, diags, private, privateKey, record.Private)
	}
}

// storePlannedConfig passes a plan's configuration to its update. Terraform applies ignore_changes
// only to this one, and sends the update the unmodified configuration.
func storePlannedConfig(ctx context.Context, diags *diag.Diagnostics, private privateState, config tftypes.Value) {
	wire, err := tfprotov6.NewDynamicValue(model.ResourceType(), config)
	if err != nil {
		diags.AddError("Cannot write the private state", err.Error())
		return
	}
	storeJSON(ctx, diags, private, plannedConfigKey, wire.MsgPack)
}

func loadPlannedConfig(ctx context.Context, diags *diag.Diagnostics, private privateState) *model.Resource {
	var wire tfprotov6.DynamicValue
	loadJSON(ctx, diags, private, plannedConfigKey, &wire.MsgPack)
	config, err := wire.Unmarshal(model.ResourceType())
	if err != nil {
		diags.AddError("Cannot read the plan", "The planned private state has no valid configuration: plan again.")
		return nil
	}
	return decodeResource(diags, config)
}
