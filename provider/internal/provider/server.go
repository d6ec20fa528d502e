package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/provider/internal/model"
)

// server wraps the framework's server with a fast path for the three calls that plan a cluster. The
// framework traverses every value several times, for defaults, validators and plan modifiers that
// this schema does not have, which would be most of a plan's time.
type server struct {
	tfprotov6.ProviderServer
	resource clusterResource
}

// NewServer returns the provider as a server of Terraform's protocol.
func NewServer(version string) tfprotov6.ProviderServer {
	p := &droverProvider{version: version}
	return &server{providerserver.NewProtocol6(p)(), clusterResource{&p.service}}
}

func (s *server) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	if req.TypeName != typeName {
		return s.ProviderServer.ValidateResourceConfig(ctx, req)
	}
	config, err := req.Config.Unmarshal(model.ResourceType())
	if err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	validate(&diags, config)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: toProtocol(diags)}, nil
}

func (s *server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	if req.TypeName != typeName {
		return s.ProviderServer.ReadResource(ctx, req)
	}
	state, private, err := unmarshalState(req.CurrentState, req.Private)
	if err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	refreshed, err := tfprotov6.NewDynamicValue(model.ResourceType(), s.resource.read(ctx, &diags, state, private))
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(private)
	return &tfprotov6.ReadResourceResponse{NewState: &refreshed, Private: text, Diagnostics: toProtocol(diags)}, err
}

func (s *server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	if req.TypeName != typeName {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	state, private, err := unmarshalState(req.PriorState, req.PriorPrivate)
	if err != nil {
		return nil, err
	}
	config, err := req.Config.Unmarshal(model.ResourceType())
	if err != nil {
		return nil, err
	}
	var diags diag.Diagnostics
	planned, err := tfprotov6.NewDynamicValue(model.ResourceType(), s.resource.plan(ctx, &diags, config, state, private))
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(private)
	return &tfprotov6.PlanResourceChangeResponse{PlannedState: &planned, PlannedPrivate: text, Diagnostics: toProtocol(diags)}, err
}

// privateKeys is private state in the form in which the framework stores it.
type privateKeys map[string][]byte

func (p privateKeys) GetKey(_ context.Context, key string) ([]byte, diag.Diagnostics) {
	return p[key], nil
}

func (p privateKeys) SetKey(_ context.Context, key string, value []byte) diag.Diagnostics {
	if p[key] = value; value == nil {
		delete(p, key)
	}
	return nil
}

func unmarshalState(state *tfprotov6.DynamicValue, private []byte) (tftypes.Value, privateKeys, error) {
	keys := privateKeys{}
	value, err := state.Unmarshal(model.ResourceType())
	if err == nil && len(private) > 0 {
		err = json.Unmarshal(private, &keys)
	}
	return value, keys, err
}

func toProtocol(diags diag.Diagnostics) []*tfprotov6.Diagnostic {
	out := make([]*tfprotov6.Diagnostic, len(diags))
	for i, d := range diags {
		out[i] = &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityError, Summary: d.Summary(), Detail: d.Detail()}
		if d.Severity() == diag.SeverityWarning {
			out[i].Severity = tfprotov6.DiagnosticSeverityWarning
		}
		withPath, ok := d.(diag.DiagnosticWithPath)
		if !ok {
			continue
		}
		out[i].Attribute = tftypes.NewAttributePath()
		for _, step := range withPath.Path().Steps() {
			switch step := step.(type) {
			case path.PathStepAttributeName:
				out[i].Attribute = out[i].Attribute.WithAttributeName(string(step))
			case path.PathStepElementKeyString:
				out[i].Attribute = out[i].Attribute.WithElementKeyString(string(step))
			}
		}
	}
	return out
}
