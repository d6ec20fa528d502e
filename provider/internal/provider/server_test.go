package provider

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/provider/internal/lifecycle"
	"github.com/drover/drover/provider/internal/model"

	"github.com/drover/drover/internal/assert"
)

func assertNoErrorDiagnostics(t *testing.T, diags []*tfprotov6.Diagnostic, err error) {
	t.Helper()
	assert.NoError(t, err)
	for _, d := range diags {
		if d.Severity == tfprotov6.DiagnosticSeverityError {
			t.Fatalf("%s: %s", d.Summary, d.Detail)
		}
	}
}

// openV1State opens a state file that OpenTofu wrote with the first release. The file never changes.
func openV1State(t *testing.T, s tfprotov6.ProviderServer) (state *tfprotov6.DynamicValue, private []byte) {
	text, err := os.ReadFile("testdata/v1.tfstate.json")
	assert.NoError(t, err)
	var file struct {
		Resources []struct {
			Instances []struct {
				Version    int64 `json:"schema_version"`
				Attributes json.RawMessage
				Private    []byte
			}
		}
	}
	assert.NoError(t, json.Unmarshal(text, &file))
	stored := file.Resources[0].Instances[0]
	resp, err := s.UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: typeName, Version: stored.Version, RawState: &tfprotov6.RawState{JSON: stored.Attributes},
	})
	assertNoErrorDiagnostics(t, resp.Diagnostics, err)
	return resp.UpgradedState, stored.Private
}

func unmarshalValue(t *testing.T, wire *tfprotov6.DynamicValue) tftypes.Value {
	value, err := wire.Unmarshal(model.ResourceType())
	assert.NoError(t, err)
	return value
}

// newPlanRequest plans the configuration that produced the version 1 state, after an edit.
func newPlanRequest(t *testing.T, s tfprotov6.ProviderServer, edit func(web *eksconfig.NodeGroup)) *tfprotov6.PlanResourceChangeRequest {
	state, private := openV1State(t, s)
	config, _ := model.Decode(unmarshalValue(t, state))
	config.Registration = model.Registration{}
	groups := model.IndexGroups(&config.Cluster)
	*groups["hardened"] = eksconfig.NodeGroup{Name: groups["hardened"].Name, LaunchTemplate: eksconfig.Known(eksconfig.LaunchTemplate{Name: eksconfig.Known("hardened")})}
	edit(groups["web"])
	wire, err := tfprotov6.NewDynamicValue(model.ResourceType(), config.Encode(model.ResourceType()))
	assert.NoError(t, err)
	return &tfprotov6.PlanResourceChangeRequest{TypeName: typeName, PriorState: state, PriorPrivate: private, Config: &wire, ProposedNewState: &wire}
}

func TestPlan_V1StateHasNoChange(t *testing.T) {
	s := NewServer("test") // It is not configured, so it can reach neither Rancher nor EC2.
	req := newPlanRequest(t, s, func(*eksconfig.NodeGroup) {})
	resp, err := s.PlanResourceChange(t.Context(), req)
	assertNoErrorDiagnostics(t, resp.Diagnostics, err)
	if diffs, err := unmarshalValue(t, req.PriorState).Diff(unmarshalValue(t, resp.PlannedState)); err != nil || len(diffs) > 0 {
		t.Errorf("%v %v", err, diffs)
	}
}

var protocolOptions = cmp.Options{
	// The encoding of a map has no fixed order.
	cmp.Comparer(func(a, b *tfprotov6.DynamicValue) bool {
		x, errX := a.Unmarshal(model.ResourceType())
		y, errY := b.Unmarshal(model.ResourceType())
		return errX == nil && errY == nil && x.Equal(y)
	}),
	cmp.Comparer(func(a, b *tftypes.AttributePath) bool { return a.Equal(b) }),
	cmp.Comparer(func(a, b []*tfprotov6.Diagnostic) bool {
		return len(a) == 0 && len(b) == 0 || cmp.Equal(a, b)
	}),
	cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".RequiresReplace" }, cmp.Transformer("count", func(paths []*tftypes.AttributePath) int { return len(paths) })),
}

func TestServer_FastPathMatchesFramework(t *testing.T) {
	s := NewServer("test").(*server)
	req := newPlanRequest(t, s, func(web *eksconfig.NodeGroup) { web.DiskSize = eksconfig.Known[int32](99) })
	actual, err := s.PlanResourceChange(t.Context(), req)
	assertNoErrorDiagnostics(t, actual.Diagnostics, err)
	expected, err := s.ProviderServer.PlanResourceChange(t.Context(), req)
	assert.NoError(t, err)
	configured, _ := model.Decode(unmarshalValue(t, req.Config))
	for _, resp := range []*tfprotov6.PlanResourceChangeResponse{actual, expected} {
		if !takeConfigFromPlan(t, resp).Equal(&configured) {
			t.Error("the planned private state lacks the configuration")
		}
	}
	if diff := cmp.Diff(expected, actual, protocolOptions); diff != "" {
		t.Errorf("planning (-framework +fast path):\n%s", diff)
	}
	if at := tftypes.NewAttributePath().WithAttributeName("node_groups").WithElementKeyString("web"); len(actual.Diagnostics) != 1 || !actual.Diagnostics[0].Attribute.Equal(at) {
		t.Errorf("expected one warning at %v, got %v", at, actual.Diagnostics)
	}

	configureWithStoredCluster(t, s, req.PriorPrivate)
	read := &tfprotov6.ReadResourceRequest{TypeName: typeName, CurrentState: req.PriorState, Private: req.PriorPrivate}
	actualRead, err := s.ReadResource(t.Context(), read)
	assertNoErrorDiagnostics(t, actualRead.Diagnostics, err)
	expectedRead, err := s.ProviderServer.ReadResource(t.Context(), read)
	assert.NoError(t, err)
	if diff := cmp.Diff(expectedRead, actualRead, protocolOptions); diff != "" {
		t.Errorf("reading (-framework +fast path):\n%s", diff)
	}
}

// takeConfigFromPlan removes the configuration from a plan, since its encoding has no fixed order.
func takeConfigFromPlan(t *testing.T, resp *tfprotov6.PlanResourceChangeResponse) *model.Resource {
	_, keys, err := unmarshalState(resp.PlannedState, resp.PlannedPrivate)
	assert.NoError(t, err)
	var diags diag.Diagnostics
	config := loadPlannedConfig(t.Context(), &diags, keys)
	clearPlanKeys(t.Context(), &diags, keys)
	resp.PlannedPrivate, err = json.Marshal(keys)
	assertNoErrorDiagnostics(t, toProtocol(diags), err)
	return config
}

// configureWithStoredCluster points the provider at a Rancher that has the cluster of a private
// state, and at an AWS profile that does not exist.
func configureWithStoredCluster(t *testing.T, s *server, private []byte) {
	var keys privateKeys
	var stored lifecycle.Private
	assert.NoError(t, json.Unmarshal(private, &keys))
	assert.NoError(t, json.Unmarshal(keys[privateKey], &stored))
	rancher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"id": "c-00001", "eksConfig": stored.Report.EKSConfig, "eksStatus": stored.Report.EKSStatus})
	}))
	t.Cleanup(rancher.Close)
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	settings, err := json.Marshal(map[string]string{"api_url": rancher.URL, "token_key": "token-abcde:dummy", "aws_profile": "absent"})
	assert.NoError(t, err)
	resp, err := s.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{Config: &tfprotov6.DynamicValue{JSON: settings}})
	assertNoErrorDiagnostics(t, resp.Diagnostics, err)
}

func TestSettings_OverrideEnvironment(t *testing.T) {
	text := types.StringValue
	for name, c := range map[string]struct {
		settings         settings
		token, insecure  string
		expectedToken    string
		expectedInsecure bool
		expectedError    bool
	}{
		"variables":           {token: "env:token", insecure: "1", expectedToken: "env:token", expectedInsecure: true},
		"key variables":       {expectedToken: "env:halves"},
		"configured token":    {settings: settings{TokenKey: text("own:token")}, token: "env:token", expectedToken: "own:token"},
		"configured keys":     {settings: settings{AccessKey: text("own"), SecretKey: text("halves")}, token: "env:token", expectedToken: "own:halves"},
		"configured insecure": {settings: settings{Insecure: types.BoolValue(false)}, insecure: "true", expectedToken: "env:halves"},
		"invalid boolean":     {insecure: "maybe", expectedToken: "env:halves", expectedError: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("RANCHER_ACCESS_KEY", "env")
			t.Setenv("RANCHER_SECRET_KEY", "halves")
			t.Setenv("RANCHER_TOKEN_KEY", c.token)
			t.Setenv("RANCHER_INSECURE", c.insecure)
			actual, err := c.settings.buildClientConfig()
			if actual.Token == "" {
				actual.Token = actual.AccessKey + ":" + actual.SecretKey
			}
			if actual.Token != c.expectedToken || actual.Insecure != c.expectedInsecure || (err != nil) != c.expectedError {
				t.Errorf("got %+v, %v", actual, err)
			}
		})
	}
}

func TestServer_OtherResourceTypeIsNotHandledAsCluster(t *testing.T) {
	s := NewServer("test")
	req := newPlanRequest(t, s, func(*eksconfig.NodeGroup) {})
	req.TypeName = "drover_other"
	validated, err := s.ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{TypeName: req.TypeName, Config: req.Config})
	assert.NoError(t, err)
	read, err := s.ReadResource(t.Context(), &tfprotov6.ReadResourceRequest{TypeName: req.TypeName, CurrentState: req.PriorState})
	assert.NoError(t, err)
	planned, err := s.PlanResourceChange(t.Context(), req)
	assert.NoError(t, err)
	for call, diags := range map[string][]*tfprotov6.Diagnostic{"validate": validated.Diagnostics, "read": read.Diagnostics, "plan": planned.Diagnostics} {
		assert.True(t, len(diags) == 1 && diags[0].Summary == "Resource Type Not Found", "%s: expected the framework's error for an unknown type, got %v", call, diags)
	}
}

func TestUpgradeState_RedactsV1TemplateData(t *testing.T) {
	const data = `"{\"KeyName\":\"swordfish\"}"`
	resp, err := NewServer("test").UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: typeName, Version: 1,
		RawState: &tfprotov6.RawState{JSON: []byte(`{"node_groups": {"web": {"launch_template": {"data": {"text": ` + data + `, "redacted": ` + data + `}}}}}`)},
	})
	assertNoErrorDiagnostics(t, resp.Diagnostics, err)
	assert.Equal(t, 1, strings.Count(unmarshalValue(t, resp.UpgradedState).String(), "swordfish"), "occurrences, of which text has one")
}
