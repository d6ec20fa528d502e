package model_test

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/provider/internal/model"
)

func TestSchemas_AreValid(t *testing.T) {
	if diags := append(model.ResourceSchema().ValidateImplementation(t.Context()), model.DataSourceSchema().ValidateImplementation(t.Context())...); len(diags) > 0 {
		t.Fatal(diags)
	}
}

func assertHasAllFields[S any](t *testing.T, attributes map[string]schema.Attribute, except string) {
	t.Helper()
	for _, field := range specfield.All[S]() {
		attribute, ok := attributes[field.Name]
		if field.Name == except || field.IsNodeSetting { // The resource has no node settings.
			continue
		} else if !ok || attribute.GetDescription() == "" {
			t.Errorf("%s has no described attribute", field.Name)
		} else if nested, _ := attribute.(schema.SingleNestedAttribute); field.Secret && (nested.Attributes["text"] == nil || !nested.Attributes["text"].IsSensitive()) {
			t.Errorf("%s is secret, and plans would show it", field.Name)
		}
	}
}

func TestResourceSchema_HasEverySpecField(t *testing.T) {
	cluster := model.ResourceSchema().Attributes
	group := cluster[model.NodeGroups].(schema.MapNestedAttribute).NestedObject.Attributes
	assertHasAllFields[eksconfig.Cluster](t, cluster, "")
	assertHasAllFields[eksconfig.NodeGroup](t, group, "name")
	assertHasAllFields[eksconfig.LaunchTemplate](t, group[model.LaunchTemplate].(schema.SingleNestedAttribute).Attributes, "")
}

func TestEncodeDecode_RoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := model.Resource{Cluster: flatten.Live(eksconfigtest.LiveClusters().Draw(t, "server")).Current.Clone()}
		groups := expected.Cluster.Groups()
		slices.SortFunc(groups, func(a, b eksconfig.NodeGroup) int { return strings.Compare(a.Name.OrZero(), b.Name.OrZero()) })
		if field := rapid.SampledFrom(specfield.All[eksconfig.NodeGroup]()[1:]).Draw(t, "unknown"); len(groups) > 0 && !field.IsNodeSetting {
			field.Of(&groups[0]).SetUnknown()
		}
		for _, valueType := range []tftypes.Object{model.ResourceType(), model.DataSourceType()} {
			actual, diags := model.Decode(expected.Encode(valueType))
			assert.NoError(t, diags.Err())
			assert.Equal(t, expected.Cluster, actual.Cluster)
			if len(groups) > 0 {
				groups[0].Replaces.SetUnset() // The data source lacks it.
			}
		}
	})
}

func parseValue(t *testing.T, text string) tftypes.Value {
	t.Helper()
	value, err := tftypes.ValueFromJSON([]byte(text), model.ResourceType()) //nolint:staticcheck // the shortest way to write a value
	assert.NoError(t, err)
	return value
}

func TestDecode_InvalidValueIsOneError(t *testing.T) {
	group := func(body string) string { return `{"node_groups": {"web": ` + body + `}}` }
	template := func(body string) string { return group(`{"launch_template": ` + body + `}`) }
	const groupPath = `node_groups["web"]`
	for text, expected := range map[string]string{
		`{"id": "c-1"}`:                     "id",
		`{"subnets": ["subnet-a", null]}`:   "subnets",
		`{"tags": {"a": null}}`:             "tags",
		`{"timeouts": {"create": "soon"}}`:  "timeouts.create",
		`{"timeouts": {"delete": "-1m"}}`:   "timeouts.delete",
		group(`null`):                       groupPath,
		group(`{"max_size": 4294967297}`):   groupPath + ".max_size",
		group(`{"min_size": 1.5}`):          groupPath + ".min_size",
		group(`{"user_data": {}}`):          groupPath + ".user_data",
		template(`{}`):                      groupPath + ".launch_template",
		template(`{"version": 1e30}`):       groupPath + ".launch_template.version",
		template(`{"version_alias": "3"}`):  groupPath + ".launch_template.version_alias",
		template(`{"data": {"text": ""}}`):  groupPath + ".launch_template.data",
		template(`{"data": {"text": "3"}}`): groupPath + ".launch_template.data",

		template(`{"version": 1, "version_alias": "$Latest"}`):     groupPath + ".launch_template.version",
		template(`{"data": {"text": "{\"UserData\": swordfish"}}`): groupPath + ".launch_template.data",
		template(`{"data": {"text": "{\"ImageID\": \"ami-1\"}"}}`): groupPath + ".launch_template.data",
	} {
		r, diags := model.Decode(parseValue(t, text))
		_, more := r.Spec()
		diags = slices.Concat(diags, r.Validate(), more)
		if len(diags) != 1 || !strings.HasPrefix(diags[0].Path.String(), expected) || strings.Contains(diags[0].Message, "swordfish") {
			t.Errorf("%s: got %v, expected one error at %s", text, diags, expected)
		}
	}
}

func TestMergeUnknownConfig_KeepsKnownElements(t *testing.T) {
	known := parseValue(t, `{"subnets": ["a", "?"], "node_groups": {"web": {"labels": {"a": "b", "c": "?"}, "user_data": {"text": "?"}}}}`)
	config, err := tftypes.Transform(known, func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if v.Type().Is(tftypes.String) && v.Equal(tftypes.NewValue(tftypes.String, "?")) {
			return tftypes.NewValue(tftypes.String, tftypes.UnknownValue), nil
		}
		return v, nil
	})
	assert.NoError(t, err)
	r, _ := model.Decode(config)
	r.Cluster.Groups()[0].MaxSize = eksconfig.Known[int32](3)
	diffs, err := config.Diff(model.MergeUnknownConfig(config, r.Encode(model.ResourceType())))
	assert.NoError(t, err)
	actual := map[tftypes.AttributePathStep]tftypes.Value{}
	for _, diff := range diffs {
		actual[diff.Path.LastStep()] = *diff.Value2
	}
	expected := map[tftypes.AttributePathStep]tftypes.Value{
		tftypes.AttributeName("max_size"): tftypes.NewValue(tftypes.Number, big.NewFloat(3)),
		tftypes.AttributeName("redacted"): tftypes.NewValue(tftypes.String, tftypes.UnknownValue),
	}
	if !maps.EqualFunc(actual, expected, tftypes.Value.Equal) {
		t.Errorf("the plan differs from the configuration in %v", diffs)
	}
}

func TestRedactTemplateData_RemovesValuesFromTemplateMessages(t *testing.T) {
	r := model.Resource{Inputs: map[string]model.TemplateInputs{
		"web": {Data: eksconfig.Known(`{"KeyName": "swordfish", "Placement": {"GroupName": "two words", "PartitionNumber": 4711}}`)},
	}}
	for message, expected := range map[string]string{
		`expected a key, got "swordfish"`:        `expected a key, got (sensitive)`,
		`expected a key, got "sword..."`:         `expected a key, got (sensitive)`,
		`The key pair 'swordfish' is missing.`:   `The key pair '(sensitive)' is missing.`,
		`group two words has no partition 4711.`: `group (sensitive) has no partition (sensitive).`,
		`expected "required" for HttpTokens`:     `expected "required" for HttpTokens`,
	} {
		diags := eksconfig.Diagnostics{{Path: eksconfig.GroupAt(0, "web").Child("launch_template.data.KeyName"), Message: message}}
		assert.Equal(t, expected, r.RedactTemplateData(diags)[0].Message)
	}
}
