package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/provider/internal/lifecycle"
	"github.com/drover/drover/provider/internal/model"
)

type clusterResource struct{ service *lifecycle.Service }

var (
	_ resource.ResourceWithValidateConfig = (*clusterResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*clusterResource)(nil)
	_ resource.ResourceWithUpgradeState   = (*clusterResource)(nil)
	_ resource.ResourceWithImportState    = (*clusterResource)(nil)
)

func (r *clusterResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = typeName
}

func (r *clusterResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = model.ResourceSchema()
}

// UpgradeState encodes version 1 again, which recomputes the redacted form of template data.
func (r *clusterResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{1: {
		PriorSchema: new(model.ResourceSchema()),
		StateUpgrader: func(_ context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			resp.State.Raw = decodeResource(&resp.Diagnostics, req.State.Raw).Encode(model.ResourceType())
		},
	}}
}

func (r *clusterResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	validate(&resp.Diagnostics, req.Config.Raw)
}

// validate defers the spec's rules to the plan, since many depend on the live cluster.
func validate(diags *diag.Diagnostics, config tftypes.Value) {
	addDiagnostics(diags, decodeResource(diags, config).Validate())
}

func (r *clusterResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	resp.Plan.Raw = r.plan(ctx, &resp.Diagnostics, req.Config.Raw, req.State.Raw, resp.Private)
}

// plan returns the planned state. A null configuration is a destroy.
func (r *clusterResource) plan(ctx context.Context, diags *diag.Diagnostics, config, state tftypes.Value, private privateState) tftypes.Value {
	prior := loadRecord(ctx, diags, state, private)
	if config.IsNull() {
		addDiagnostics(diags, r.service.PlanDestroy(prior))
		return config
	}
	hasReport := prior.Private.Report.EKSConfig != nil
	if !state.IsNull() && !hasReport {
		diags.AddError("The cluster must be refreshed", "The private state has no cluster to plan against: plan without -refresh=false.")
	}
	configured := decodeResource(diags, config)
	if diags.HasError() {
		return config
	}

	var planned model.Resource
	var results eksconfig.Diagnostics
	if state.IsNull() {
		var replacement lifecycle.ReplaceDecision
		planned, replacement, results = r.service.PlanCreation(ctx, configured)
		// Only the plan that -replace forces has private state. That object is not tainted.
		if hasReport {
			replacement = lifecycle.ReplaceDecision{Deletes: true}
		}
		storeJSON(ctx, diags, private, replacementKey, replacement)
	} else {
		planned, results = r.service.PlanUpdate(ctx, configured, prior)
		// The update recomputes this plan, so it needs any details that the plan has read.
		if prior.Private.Report.GroupDetails != nil {
			storeJSON(ctx, diags, private, privateKey, prior.Private)
		}
		storePlannedConfig(ctx, diags, private, config)
	}
	if !addDiagnostics(diags, configured.RedactTemplateData(results)) {
		return config
	}
	return model.MergeUnknownConfig(config, planned.Encode(model.ResourceType()))
}

func (r *clusterResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	resp.State.Raw = r.read(ctx, &resp.Diagnostics, req.State.Raw, resp.Private)
}

// read returns the refreshed state, which is null if the cluster does not exist.
func (r *clusterResource) read(ctx context.Context, diags *diag.Diagnostics, state tftypes.Value, private privateState) tftypes.Value {
	prior := loadRecord(ctx, diags, state, private)
	if !checkConfigured(r.service, diags) {
		return state
	}
	record, results := r.service.Read(ctx, prior)
	if addDiagnostics(diags, results) && record == nil {
		return tftypes.NewValue(state.Type(), nil)
	}
	saveRecord(ctx, diags, record, &state, private)
	return state
}

func (r *clusterResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	config, planned := decodeResource(&resp.Diagnostics, req.Config.Raw), decodeResource(&resp.Diagnostics, req.Plan.Raw)
	if checkConfigured(r.service, &resp.Diagnostics) {
		record, diags := r.service.Create(ctx, config, planned)
		addDiagnostics(&resp.Diagnostics, config.RedactTemplateData(diags))
		saveRecord(ctx, &resp.Diagnostics, record, &resp.State.Raw, resp.Private)
	}
}

func (r *clusterResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	change := &lifecycle.ApplyRequest{
		RawConfig:       decodeResource(diags, req.Config.Raw),
		EffectiveConfig: loadPlannedConfig(ctx, diags, req.Private),
		Planned:         decodeResource(diags, req.Plan.Raw),
		Prior:           loadRecord(ctx, diags, req.State.Raw, req.Private),
	}
	clearPlanKeys(ctx, diags, resp.Private)
	if checkConfigured(r.service, diags) {
		record, results := r.service.Update(ctx, change)
		addDiagnostics(diags, change.EffectiveConfig.RedactTemplateData(results))
		saveRecord(ctx, diags, record, &resp.State.Raw, resp.Private)
	}
}

func (r *clusterResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	defer clearPlanKeys(ctx, diags, resp.Private)
	prior := loadRecord(ctx, diags, req.State.Raw, req.Private)
	var replacement lifecycle.ReplaceDecision
	switch isReplacement := loadJSON(ctx, diags, req.Private, replacementKey, &replacement); {
	case !checkConfigured(r.service, diags):
	case isReplacement:
		addDiagnostics(diags, r.service.DeleteReplaced(ctx, prior, replacement))
	default:
		addDiagnostics(diags, r.service.Delete(ctx, prior))
	}
}

func (r *clusterResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}

func checkConfigured(service *lifecycle.Service, diags *diag.Diagnostics) bool {
	if service.Engine.Rancher == nil {
		diags.AddError("Cannot reach Rancher", "The provider's settings depend on values that are not known yet: apply the resources that they refer to first, with -target.")
	}
	return !diags.HasError()
}

func decodeResource(diags *diag.Diagnostics, value tftypes.Value) *model.Resource {
	decoded, results := model.Decode(value)
	addDiagnostics(diags, results)
	return &decoded
}
