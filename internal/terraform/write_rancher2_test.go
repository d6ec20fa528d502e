package terraform

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/flatten"
)

func writeServer(server *flatten.Server) (string, eksconfig.Diagnostics) {
	text, diags := WriteRancher2Resource(flatten.Spec(&server.Spec), &document.ServerObject{Server: *server})
	return string(text), diags
}

func TestWriteRancher2Resource_RecordedRequestsRoundTrip(t *testing.T) {
	for name, sent := range readRecordedRequests(t) {
		t.Run(name, func(t *testing.T) {
			text, _ := writeServer(&flatten.Server{Spec: sent.Post})
			assert.Equal(t, string(hclwrite.Format([]byte(text))), text)
			assertRequest(t, sent.Post, readText(text, Options{}).getCluster(t, ""))
		})
	}
}

func TestWriteRancher2Resource_PlansNoChange(t *testing.T) {
	writable := 0
	rapid.Check(t, func(r *rapid.T) {
		server := &document.ServerObject{Server: *eksconfigtest.LiveClusters().Draw(r, "live")}
		cluster := flatten.Spec(&server.Spec)
		// The spec's own size would revert an autoscaler's change.
		editGroups(&cluster, func(_ int, g *eksconfig.NodeGroup) { g.DesiredSize.SetUnset() })
		if rapid.Bool().Draw(r, "upstream") {
			cluster = flatten.Live(&server.Server).Current
		}
		text, diags := WriteRancher2Resource(cluster, server)
		for _, d := range diags {
			if d.Code != eksconfig.CodeInexpressible {
				r.Fatal(d)
			}
		}
		if diags.HasErrors() {
			return
		}
		writable++
		if changes, diags := planChanges(t, readText(string(text), Options{}).getCluster(t, ""), server); changes != "" {
			r.Fatalf("changes %s (%s) for\n%s", changes, diags, text)
		}
	})
	if writable < 10 {
		t.Errorf("only %d clusters could be written", writable)
	}
}

var (
	templateFragments   = rapid.SampledFrom([]string{"$", "$$", "%", "%%", "{", "}", "${", "%{", "~", `"`, `\`, "\n", "\r", "\t", "for", "null", "#", " ", "\x00", "\ufeff", "😀"})
	templateLikeStrings = rapid.Map(rapid.SliceOfN(rapid.OneOf(templateFragments, templateFragments, rapid.StringN(1, 2, -1)), 1, 6), func(parts []string) string { return norm.NFC.String(strings.Join(parts, "")) })
)

func TestWriteRancher2Resource_PreservesStrings(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		server := fixture.Server(t, "")
		text := templateLikeStrings.Draw(r, "text")
		server.Spec.DisplayName, server.Spec.Tags, server.Spec.Subnets = text, rapid.MapOfN(templateLikeStrings, templateLikeStrings, 1, 3).Draw(r, "tags"), []string{text}
		server.Spec.NodeGroups[0].UserData = &text
		hcl, _ := writeServer(server)
		f := readText(hcl, Options{})
		if len(f.documents) != 1 {
			r.Fatalf("%v for\n%s", f.diags, hcl)
		}
		actual := f.documents[0].Config
		if diff := eksconfigtest.Diff(
			[]any{text, text, server.Spec.Subnets, server.Spec.Tags},
			[]any{actual.Name.OrZero(), actual.Groups()[0].UserData.OrZero(), actual.Subnets.OrZero(), actual.Tags.OrZero()},
		); diff != "" {
			r.Fatalf("%s for\n%s", diff, hcl)
		}
	})
}

func TestWriteRancher2Resource_ReportsInexpressibleFields(t *testing.T) {
	group := func(fields string) string { return fixture.Groups(fixture.ManagedGroup + ", " + fields) }
	for name, c := range map[string]struct{ fields, expected string }{
		"defaults":               {group("arm: false") + ", ebs_csi_driver: false", ""},
		"arm":                    {group("arm: true"), "error inexpressible web.arm"},
		"a pinned group version": {group("version: 1.32"), "error inexpressible web.version"},
		"the add-on":             {"ebs_csi_driver: true", "error inexpressible ebs_csi_driver"},
		"a null size":            {group("desired_size: null"), "error inexpressible web.desired_size"},
		"decomposed text":        {"tags: {a: \"e\u0301\"}", "error inexpressible tags"},
		"no credential":          {"cloud_credential_id: null", "error required cloud_credential_id"},
	} {
		t.Run(name, func(t *testing.T) {
			text, diags := writeServer(fixture.Server(t, c.fields))
			assert.Equal(t, c.expected, fixture.FormatDiagnostics(diags))
			assert.Equal(t, c.expected == "", text != "")
			assert.Equal(t, false, strings.Contains(text, "arm") || strings.Contains(text, "ebs") || strings.Contains(text, " version"))
		})
	}
}

func TestWriteRancher2Resource_ImportedClusterKeepsLiveValues(t *testing.T) {
	server := fixture.Imported(t, "tags: {team: shop}")
	text, diags := writeServer(server)
	config := readText(text, Options{}).getConfig(t)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	expected := fixture.Spec(t, "imported: true, ip_family: ipv4, service_role: '', tags: {team: shop}, logging_types: [audit], public_access_sources: [52.94.0.0/24]")
	assert.Equal(t, expected, config)

	server.Upstream = nil
	_, diags = writeServer(server)
	assert.Equal(t, "warning endpoint-opened public_access_sources; warning live-needed logging_types; warning live-needed tags", fixture.FormatDiagnostics(diags))
}
