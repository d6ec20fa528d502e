package tree_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

func decodeCluster(text string) (eksconfig.Cluster, eksconfig.Diagnostics) {
	var cluster eksconfig.Cluster
	var decoder tree.Decoder
	if err := tree.Parse([]byte(text), "f", func(root *tree.Node) { decoder.Decode(root, &cluster, eksconfig.Path{}) }); err != nil {
		return cluster, tree.Diagnose(err, "f")
	}
	return cluster, decoder.Diagnostics
}

func TestDecode_FieldDeterminesScalarType(t *testing.T) {
	for text, expected := range map[string]string{
		`{kubernetes_version: 1.30, imported: "true", public_access: No, region: null, subnets: []}`: `{"imported":true,"kubernetes_version":"1.30","public_access":false,"subnets":[]}`,
		`tags: {a: 007, b: yes, 1: 1.10, c: ""}`:                                                     `{"tags":{"1":"1.10","a":"007","b":"yes","c":""}}`,
		`node_groups: [{min_size: "0", max_size: 4.0, disk_size: 020}]`:                              `{"node_groups":[{"min_size":0,"max_size":4,"disk_size":20}]}`,
		`node_groups: [{launch_template: [{version: 2}]}, {launch_template: []}]`:                    `{"node_groups":[{"launch_template":{"version":2}},{}]}`,
	} {
		cluster, diags := decodeCluster(text)
		actual, err := json.Marshal(cluster)
		assert.NoError(t, err)
		assert.Equal(t, []string{expected, ""}, []string{string(actual), fixture.FormatDiagnostics(diags)})
	}
}

func TestDecode_ReportsEveryErrorWithPath(t *testing.T) {
	for text, expected := range map[string]string{
		"{name: [a], imported: maybe, subnets: a, tags: [a]}":               "error wrong-type name; error wrong-type imported; error wrong-type subnets; error wrong-type tags",
		"node_groups: [{name: web, min_size: 1.5, max_size: 4294967297}]":   "error wrong-type web.min_size; error wrong-type web.max_size",
		"node_groups: [null, web]":                                          "error wrong-type node_groups[0]; error wrong-type node_groups[1]",
		"node_groups: {web: {}}":                                            "error wrong-type node_groups",
		"{name: a, name: b, tags: {k: a, k: b}}":                            "error duplicate name; error duplicate tags",
		`{"name": "a", "name": "b"}`:                                        "error duplicate name",
		"tags: {a: }":                                                       "error wrong-type tags",
		"node_groups: [{name: web, launch_template: [{}, {}]}]":             "error wrong-type web.launch_template",
		"node_groups: [{name: web, launch_template: {data: {ImageID: a}}}]": "error unknown-key web.launch_template.data.ImageID",
		"node_groups: [{name: web, launch_template: {data: {InstanceMarketOptions: {SpotOptions: {ValidUntil: soon}}}}}]": "error wrong-type web.launch_template.data.InstanceMarketOptions.SpotOptions.ValidUntil",
	} {
		_, diags := decodeCluster(text)
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))
	}
}

func TestDecode_UnindentedUserDataIsNotQuoted(t *testing.T) {
	_, diags := decodeCluster("node_groups:\n- user_data: |\n    set -e\nexport TOKEN=hunter2: x\nkubernetes version: 1.33\n")
	text, err := json.Marshal(diags)
	assert.NoError(t, err)
	assert.Equal(t, []int{4, 5}, []int{diags[0].Line, diags[1].Line})
	assert.Equal(t, []bool{false, true}, []bool{bytes.Contains(text, []byte("hunter2")), bytes.Contains(text, []byte("did you mean kubernetes_version?"))})
}

func TestDecode_TimestampFormats(t *testing.T) {
	for _, text := range []string{"2030-01-31T12:00:00Z", "2030-01-31 13:00:00+01:00", "2030-01-31T12:00:00.000+0000", "1896091200"} {
		var timestamp time.Time
		new(tree.Decoder).Decode(&tree.Node{Kind: tree.Scalar, Text: text}, &timestamp, eksconfig.Path{})
		assert.Equal(t, time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC).Unix(), timestamp.Unix())
	}
}

func TestDecode_InvalidValueBecomesUnknown(t *testing.T) {
	cluster, _ := decodeCluster("{imported: maybe, subnets: [a, [b]], name: shop}")
	assert.Equal(t, []bool{true, true, true}, []bool{cluster.Imported.IsUnknown(), cluster.Subnets.IsUnknown(), cluster.Name.IsKnown()})
}

func TestDecode_DiagnosticCountIsLimited(t *testing.T) {
	_, diags := decodeCluster("node_groups: [&a {subnets: [" + strings.Repeat("[], ", 300) + "]}" + strings.Repeat(", *a", 300) + "]")
	assert.Equal(t, "1001 too-large", fmt.Sprint(len(diags), " ", diags[len(diags)-1].Code))
}

func TestDecode_MisspelledKeyHasSuggestion(t *testing.T) {
	for key, expected := range map[string]string{"nodeGroups": "did you mean node_groups?", "regoin": "did you mean region?", "colour": "remove it"} {
		if _, diags := decodeCluster(key + ": a"); len(diags) != 1 || !strings.HasSuffix(diags[0].Message, expected) {
			t.Errorf("%s: got %v", key, diags)
		}
	}
}

func TestWrite_StringsRoundTrip(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "a", "yes", "null", "1.30", " ", "\n", "\t", "\r", ": ", " #", "<<", "---", "'", `"`, `\`, "\u0085", "\u2028", "\ufeff", strings.Repeat("k", 1100)})
	texts := rapid.Map(rapid.SliceOfN(rapid.OneOf(pieces, pieces, rapid.String()), 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(r *rapid.T) {
		expected := eksconfig.Cluster{Tags: eksconfig.Known(rapid.MapOf(texts, texts).Draw(r, "tags")), Subnets: eksconfig.Known(rapid.SliceOf(texts).Draw(r, "list"))}
		var asYAML, asJSON bytes.Buffer
		if tree.WriteYAML(&asYAML, expected) != nil || tree.WriteJSON(&asJSON, expected) != nil {
			r.Fatal("not written")
		}
		for _, text := range []string{asYAML.String(), asJSON.String()} {
			actual, diags := decodeCluster(text)
			var again bytes.Buffer
			if err := tree.WriteJSON(&again, actual); err != nil || len(diags) > 0 || again.String() != asJSON.String() {
				r.Fatalf("%v %v\n%s\nreads back as\n%s", err, diags, text, &again)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("x: &x {min_size: 1}\nnode_groups:\n- <<: *x\n  name: web\n  user_data: |\n    a\n---\ntags: {a: 1}\n"))
	f.Add([]byte(`{"node_groups": [{"name": "w\u00e9b", "launch_template": {"data": {"InstanceRequirements": {"MemoryGiBPerVCpu": {"Min": 1.5}}}}}]} null`))
	f.Add([]byte("\xff\xfea\x00:\x00 \x001\x00"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, err := tree.ReadText(bytes.NewReader(raw), "f")
		if err != nil {
			return
		}
		cluster, diags := decodeCluster(string(text))
		if diags.HasErrors() {
			return
		}
		var first, second bytes.Buffer
		assert.NoError(t, tree.WriteYAML(&first, cluster))
		again, diags := decodeCluster(first.String())
		if err := tree.WriteYAML(&second, again); err != nil || len(diags) > 0 || first.String() != second.String() {
			t.Fatalf("%v %v\n%s\nreads back as\n%s", err, diags, &first, &second)
		}
	})
}

func TestDecode_ErrorAfterDiagnosticLimitIsKept(t *testing.T) {
	for last, expected := range map[string]bool{"{}": false, "{min_size: x}": true} {
		decoder := tree.Decoder{UnknownKeySeverity: eksconfig.Warning}
		text := "node_groups: [" + strings.Repeat("{new_key: 1}, ", 1100) + last + "]"
		assert.NoError(t, tree.Parse([]byte(text), "f", func(root *tree.Node) { decoder.Decode(root, new(eksconfig.Cluster), eksconfig.Path{}) }))
		assert.Equal(t, expected, decoder.Diagnostics.HasErrors(), "last group %s", last)
	}
}

func TestDecode_SDKEnumIsCanonicalized(t *testing.T) {
	cluster, _ := decodeCluster(`node_groups: [{launch_template: {data: {KeyName: " Key", InstanceType: Future.Large, MetadataOptions: {HttpTokens: " Required"}}}}]`)
	data := cluster.Groups()[0].LaunchTemplate.OrZero().Data.OrZero()
	assert.Equal(t, []string{"required", "Future.Large", " Key"}, []string{string(data.MetadataOptions.HttpTokens), string(data.InstanceType), *data.KeyName})
}

func TestWriteYAML_Layout(t *testing.T) {
	var output bytes.Buffer
	const value = `{"a": [{"b": 1, "c": []}, ["d", null]], "e": {}, "f": {"on": "1.30", "g": "x\n\n  y\n", "h": "x: y", "i": "x\ny"}}`
	assert.NoError(t, tree.WriteYAML(&output, json.RawMessage(value)))
	assert.Equal(t, `a:
  - b: 1
    c: []
  - - d
    - null
e: {}
f:
  "on": "1.30"
  g: |
    x

      y
  h: "x: y"
  i: |-
    x
    y
`, output.String())
}
