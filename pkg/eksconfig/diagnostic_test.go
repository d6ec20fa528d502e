package eksconfig_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
)

func TestPath_TextRoundTrip(t *testing.T) {
	for expected, path := range map[string]eksconfig.Path{
		"":                        {},
		"tags":                    eksconfig.At("tags").WithItem("team"),
		`node_groups["a\"].b"]`:   eksconfig.GroupAt(-1, `a"].b`),
		"node_groups[2].max_size": eksconfig.GroupAt(2, "").Child("max_size"),
		`node_groups["web"].launch_template.version`: eksconfig.GroupAt(0, "web").Child("launch_template").Child("version"),
	} {
		assert.Equal(t, expected, path.String())
		var decoded eksconfig.Path
		assert.NoError(t, decoded.UnmarshalText([]byte(expected)))
		assert.Equal(t, expected, decoded.String())
		assert.Equal(t, path.Field(), decoded.Field())
	}
	for _, text := range []string{"node_groups[", "node_groups[x]", `node_groups["web"`, "node_groups[1"} {
		assert.ErrorContains(t, new(eksconfig.Path).UnmarshalText([]byte(text)), "invalid path")
	}
}

func TestPath_LongNameIsTruncated(t *testing.T) {
	long := strings.Repeat("é", 50_000)
	text := eksconfig.GroupAt(0, long).Child(long).String()
	assert.True(t, len(text) < 600, "the path has %d bytes", len(text))
	assert.Contains(t, text, `é..."].é`)
}

func TestDiagnostic_StringEscapesControlCharacters(t *testing.T) {
	d := eksconfig.Diagnostic{Severity: eksconfig.Error, Code: "invalid", File: "a\x1b", Path: eksconfig.At("b\u009b"), Message: "c\u202e\né\x9b"}
	assert.Equal(t, `a\u001b: error: b\u009b: c\u202e\né`+"\ufffd [invalid]", d.String())
}

func TestDiagnostics_JSONRoundTrip(t *testing.T) {
	var diags, decoded eksconfig.Diagnostics
	diags.AddRiskf(&eksconfig.Cluster{}, eksconfig.AllowCapacityLoss, "capacity-loss", eksconfig.GroupAt(-1, "web").Child("desired_size"), "set it")
	text, err := json.Marshal(diags)
	assert.NoError(t, err)
	assert.Contains(t, string(text), `"allow":"capacity-loss"`, "set it, or add capacity-loss to allow")
	assert.NoError(t, json.Unmarshal(text, &decoded))
	assert.Equal(t, diags, decoded)
}

func TestDiagnostics_ErrKeepsCodes(t *testing.T) {
	var diags eksconfig.Diagnostics
	diags.Warnf(eksconfig.CodeQuota, eksconfig.Path{}, "warning")
	assert.NoError(t, diags.Err())
	diags.Errorf(eksconfig.CodeRequired, eksconfig.At("name"), "error")
	first, _ := errors.AsType[eksconfig.Diagnostic](fmt.Errorf("wrapped: %w", diags.Err()))
	assert.Equal(t, eksconfig.CodeRequired, first.Code)
}

func TestDiagnostics_Compact(t *testing.T) {
	var diags eksconfig.Diagnostics
	for i := range 3000 {
		diags.Warnf(eksconfig.CodeQuota, eksconfig.Path{}, "warning %d", i/2)
	}
	assert.Equal(t, eksconfig.Diagnostics{diags[0], diags[2]}, diags[:4].Compact())

	diags.Errorf(eksconfig.CodeRequired, eksconfig.At("name"), "the only error")
	compacted := diags.Compact()
	assert.Equal(t, 1000, len(compacted))
	assert.ErrorContains(t, compacted.Err(), "the only error")
	assert.Contains(t, compacted[999].String(), "502 more diagnostics")
}
