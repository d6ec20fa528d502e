package document_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	spec       = "{name: shop, cloud_credential_id: cc}"
	eksConfig  = "{displayName: shop, amazonCredentialSecret: 'cattle-global-data:cc', region: eu-west-1, nodeGroups: [{nodegroupName: web, maxSize: '6'}]}"
	operator   = "{apiVersion: eks.cattle.io/v1, kind: EKSClusterConfig, metadata: {name: c-op}, spec: " + eksConfig + "}"
	v3         = "{type: cluster, id: c-v3, name: Shop, eksConfig: " + eksConfig + "}"
	management = "{apiVersion: management.cattle.io/v3, kind: Cluster, metadata: {name: c-mg}, spec: {displayName: Shop, eksConfig: " + eksConfig + "}}"
)

func readAll(text string, opts document.Options) (documents []*document.Document, diags eksconfig.Diagnostics) {
	diags = document.Read([]byte(text), "f", opts, func(d *document.Document) { documents = append(documents, d) })
	return documents, diags
}

func readOne(t *testing.T, text string) *document.Document {
	t.Helper()
	documents, diags := readAll(text, document.Options{})
	if len(documents) != 1 || len(diags) > 0 {
		t.Fatalf("%d clusters, %v", len(documents), diags)
	}
	return documents[0]
}

func TestRead_FindsClusters(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret}"
	for name, c := range map[string]struct{ text, pointers, diags string }{
		"a spec":                     {spec, "/name", ""},
		"a bare eksConfig":           {eksConfig, "/displayName", ""},
		"documents":                  {strings.Join([]string{operator, secret, v3, management}, "\n---\n"), "/spec/displayName /eksConfig/displayName /spec/eksConfig/displayName", ""},
		"a list":                     {"[" + spec + ", " + v3 + "]", "/0/name /1/eksConfig/displayName", ""},
		"a Kubernetes List":          {"{kind: List, metadata: {continue: ''}, items: [" + secret + ", " + operator + "]}", "/items/1/spec/displayName", ""},
		"a collection":               {"{type: collection, data: [{type: cluster, id: local, eksConfig: null}, " + v3 + "]}", "/data/1/eksConfig/displayName", ""},
		"a collection in JSON":       {`{"data": [{"type": "cluster"}, {"eksConfig": {"displayName": "shop"}}], "type": "collection"}`, "/data/1/eksConfig/displayName", ""},
		"too deep in JSON":           {`{"kind": "List", "items": [` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + `]}`, "", "error too-large"},
		"a collection's page":        {"{type: collection, pagination: {next: /v3/clusters}, data: [" + v3 + "]}", "/data/0/eksConfig/displayName", "warning partial-list"},
		"a List's page":              {"{kind: List, metadata: {continue: abc}, items: []}", "", "warning partial-list; error no-cluster"},
		"empty":                      {"", "", "error no-cluster"},
		"a miscased kind":            {strings.Replace(operator, "EKSClusterConfig", "EksClusterConfig", 1) + "\n---\n" + v3, "/spec/displayName /eksConfig/displayName", ""},
		"a misspelled kind":          {strings.Replace(operator, "EKSClusterConfig", "EKSClusterConf", 1) + "\n---\n" + v3, "/eksConfig/displayName", "error no-cluster"},
		"a miscased eksConfig":       {strings.Replace(management, "eksConfig", "eksconfig", 1) + "\n---\n" + v3, "/eksConfig/displayName", "error no-cluster"},
		"a Terraform state file":     {`{"version":4,"terraform_version":"1.11.5","resources":[]}`, "", "error no-cluster"},
		"a scalar":                   {"just some words", "", "error no-cluster"},
		"other objects":              {secret, "", "error no-cluster"},
		"an error of Rancher":        {"{type: error, status: 401}", "", "error no-cluster"},
		"an error of the API":        {v3 + "\n---\n{apiVersion: v1, kind: Status, code: 403}", "/eksConfig/displayName", "error no-cluster"},
		"Terraform's log":            {`{"@level": "info"}`, "", "error no-cluster"},
		"no document separator":      {"kind: EKSClusterConfig\nspec: " + eksConfig + "\nkind: EKSClusterConfig\nspec: " + eksConfig, "", "error duplicate"},
		"an invalid second document": {"name: shop\n---\nname: [", "/name", "error syntax"},
	} {
		t.Run(name, func(t *testing.T) {
			documents, diags := readAll(c.text, document.Options{})
			var pointers []string
			for _, d := range documents {
				pointers = append(pointers, d.Pointer(eksconfig.At("name")))
				assert.Equal(t, "shop", d.Label())
				assert.Equal(t, "", fixture.FormatDiagnostics(d.Diagnostics))
			}
			assert.Equal(t, []string{c.pointers, c.diags}, []string{strings.Join(pointers, " "), fixture.FormatDiagnostics(diags)})
		})
	}
	_, diags := readAll(secret, document.Options{AllowEmpty: true})
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
}

func TestRead_ServerFormatsAreEquivalent(t *testing.T) {
	expected := fixture.Spec(t, "imported: false, node_groups: [{name: web, max_size: 6}]")
	for text, address := range map[string]string{operator: "c-op", v3: "c-v3", management: "c-mg", eksConfig: ""} {
		d := readOne(t, text)
		assert.Equal(t, expected, d.Config)
		assert.Equal(t, fmt.Sprint(address, true, ""), fmt.Sprint(d.Address, d.AsSent, fixture.FormatDiagnostics(d.RequireServer())))
	}
	assert.Equal(t, false, readOne(t, spec).AsSent)
	assert.Equal(t, "error no-cluster", fixture.FormatDiagnostics(readOne(t, spec).RequireServer()))
}

func TestRead_Status(t *testing.T) {
	rancher := func(more string) string { return "{eksConfig: " + eksConfig + ", " + more + "}" }
	const upstream = "eksStatus: {managedLaunchTemplateID: lt-1, managedLaunchTemplateVersions: {web: 2}, upstreamSpec: {imported: true, newKey: 1, kubernetesVersion: '1.32'}}"
	for text, expected := range map[string]string{
		rancher("conditions: [{type: Provisioned, status: Unknown}]"):                                "creating||",
		rancher("conditions: [{type: Provisioned, status: 'False', message: no subnets}]"):           "creating|no subnets|",
		rancher(upstream + ", conditions: [{type: Updated, status: 'False'}]"):                       "|Updated is false|lt-1",
		"{kind: EKSClusterConfig, spec: " + eksConfig + ", status: {failureMessage: no subnets}}":    "creating|no subnets|",
		"{kind: EKSClusterConfig, spec: {}, status: {phase: active, managedLaunchTemplateID: lt-1}}": "active||lt-1",
	} {
		server := readOne(t, text).Server
		assert.Equal(t, expected, server.Phase+"|"+server.Failure+"|"+server.ManagedLaunchTemplateID)
	}

	// An object that is being edited is compared with upstreamSpec.
	d := readOne(t, rancher(upstream))
	live := d.Request(nil).Live
	assert.Equal(t, "1.32 false map[web:2] ", fmt.Sprint(live.Current.KubernetesVersion.OrZero(), " ", live.Current.Imported.OrZero(), " ", d.Server.ManagedLaunchTemplateVersions, " ", fixture.FormatDiagnostics(d.Diagnostics)))
}

func TestRead_PriorIsAppliedSpec(t *testing.T) {
	// Rancher has created the group, but has not read AWS since.
	applied := strings.Replace(eksConfig, "}]", "}, {nodegroupName: recent}]", 1)
	status := "appliedSpec: {eksConfig: " + applied + "}, eksStatus: {upstreamSpec: " + eksConfig + "}"
	for _, text := range []string{"{eksConfig: " + eksConfig + ", " + status + "}", "{spec: {eksConfig: " + eksConfig + "}, status: {" + status + "}}"} {
		var changes []string
		for _, change := range (job.Job{Document: readOne(t, text)}).Plan(t.Context()).Changes {
			changes = append(changes, fmt.Sprint(change.Action, " ", change.Path))
		}
		assert.Equal(t, []string{`delete node_groups["recent"]`}, changes)
	}
	assert.Equal(t, nil, readOne(t, "{eksConfig: "+eksConfig+", appliedSpec: {eksConfig: null}}").Request(nil).Live)
}

func TestRead_RecordedClustersAreValid(t *testing.T) {
	paths, err := filepath.Glob("../../test/e2e/internal/fakerancher/testdata/cluster-*.json")
	assert.NoError(t, err)
	assert.True(t, len(paths) > 0, "expected recorded responses, got none")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		assert.NoError(t, err)
		documents, diags := readAll(string(content), document.Options{})
		assert.NoError(t, diags.Err(), "%s", path)
		for _, d := range documents {
			assert.NoError(t, job.Job{Document: d}.Validate(t.Context()).Err(), "%s", path)
		}
	}
}

func TestRead_ImportedPriorOmitsUpstreamIPFamily(t *testing.T) {
	req := readOne(t, "{eksConfig: {imported: true, publicAccessSources: []}, eksStatus: {upstreamSpec: {ipFamily: ipv6}}}").Request(nil)
	assert.Equal(t, true, req.Live.CausesEndpointUpdateLoop(req.Config.PublicAccessSources))
}

func TestRead_UnknownKeys(t *testing.T) {
	for text, expected := range map[string]string{
		"{name: shop, $schema: s.json, x-base: {a: 1}}":                            "",
		"node_groups: [{name: web, x-base: 1, spot_price: 1, volumeType: gp3}]":    "error unknown-key web.x-base; error inexpressible web.spot_price; error inexpressible web.volumeType",
		"eksConfig: {type: eks, nodeGroups: [{nodegroupName: web, _isNew: true}]}": "",
		"eksConfig: {nodeGroups: [{nodegroupName: web, maxSize: x, colour: red}]}": "error wrong-type web.max_size; error unknown-key web.colour",
	} {
		assert.Equal(t, expected, fixture.FormatDiagnostics(readOne(t, text).Diagnostics))
	}
	documents, _ := readAll("eksConfig: {colour: red}", document.Options{Observed: true})
	assert.Equal(t, "warning unknown-key colour", fixture.FormatDiagnostics(documents[0].Diagnostics))
}

func TestReport_PositionsDiagnostics(t *testing.T) {
	const text = `name: shop
cloud_credential_id: cattle-global-data:cc
kubernetes_version: "1.33"
x-base: &base
  disk_size: 0
public_access_sources:
  - 52.0.0.0/8
  - all
node_groups:
  - name: web
    <<: *base
    max_size: many
    labels:
      a: b
      "-": c
  - min_size: 1
`
	d := readOne(t, text)
	var actual []string
	for _, diag := range (job.Job{Document: d}).Expand(t.Context()).Diagnostics {
		actual = append(actual, fmt.Sprintf("%d:%d %s %s", diag.Line, diag.Column, diag.Code, d.Pointer(diag.Path)))
	}
	assert.Equal(t, []string{
		"5:3 out-of-range /node_groups/0/disk_size", "8:5 invalid /public_access_sources/1", "12:5 wrong-type /node_groups/0/max_size",
		"15:7 invalid /node_groups/0/labels/-", "16:5 required /node_groups/1/name",
	}, actual)
	assert.Equal(t, "/eksConfig/nodeGroups/0/launchTemplate/id", readOne(t, v3).Pointer(eksconfig.GroupAt(0, "web").Child("launch_template.id")))
}

func TestSelect_ByNameOrAddress(t *testing.T) {
	documents, _ := readAll("["+v3+", "+operator+", {name: blog}]", document.Options{})
	for name, expected := range map[string]int{"c-v3": 0, "Shop": 0, "c-op": 1, "blog": 2} {
		if picked, diags := document.Select(documents, name); picked != documents[expected] || len(diags) > 0 {
			t.Errorf("%s: %v", name, diags)
		}
	}
	for name, choices := range map[string]string{"": "shop (c-v3), shop (c-op), blog", "wiki": "shop (c-v3), shop (c-op), blog", "shop": "shop (c-v3), shop (c-op)"} {
		if picked, diags := document.Select(documents, name); picked != nil || !diags.HasErrors() || !strings.HasSuffix(diags[0].Message, choices) {
			t.Errorf("%q: %v", name, diags)
		}
	}
}

func TestSelectLive_ByNameAndRegion(t *testing.T) {
	lives, _ := readAll("["+v3+", "+strings.Replace(operator, "eu-west-1", "us-east-1", 1)+"]", document.Options{})
	live, _ := document.SelectLive(lives, readOne(t, "{name: shop, region: us-east-1}"))
	assert.Equal(t, "c-op", live.Address)
	for _, text := range []string{"{name: shop}", "{name: blog, region: us-east-1}"} {
		_, diags := document.SelectLive(lives, readOne(t, text))
		assert.Equal(t, "error which-cluster", fixture.FormatDiagnostics(diags))
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"kind": "List", "items": [{"eksConfig": {"displayName": "shop"}}]}`, spec, operator, management, "{type: collection, data: [" + v3 + "]}",
		"{eksConfig: " + eksConfig + ", conditions: [{type: Updated, status: 'False'}], eksStatus: {upstreamSpec: " + eksConfig + "}}",
		"{name: a, tags: {'aws:a': b}, node_groups: [{name: web, subnets: [a, a], user_data: " + fixture.UserData + ", " + fixture.Template + "}]}",
	} {
		f.Add(seed)
	}
	live := &document.ServerObject{Server: *fixture.Server(f, "")}
	f.Fuzz(func(t *testing.T, text string) {
		documents, diags := readAll(text, document.Options{})
		if len(documents) == 0 && !diags.HasErrors() {
			t.Fatal("neither a cluster nor an error")
		}
		for _, d := range documents {
			for _, work := range []job.Job{{Document: d}, {Document: d, Live: live}} {
				result := work.Expand(t.Context())
				if (result.Spec == nil) != result.Diagnostics.HasErrors() {
					t.Fatalf("spec %v with %v", result.Spec, result.Diagnostics)
				}
				for _, diag := range result.Diagnostics {
					if d.Pointer(diag.Path); diag.File != "f" || diag.Line < 1 {
						t.Fatalf("%v has no position", diag)
					}
				}
			}
		}
	})
}

func TestRead_OtherFormatIsNamedUnlessAllowEmpty(t *testing.T) {
	for text, expected := range map[string]string{
		"{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig, metadata: {name: shop}}": "got an eksctl ClusterConfig: import the cluster",
		"{name: batch, cluster: shop}":                 "got a self-managed pool",
		`{"cluster": {"name": "shop"}, "other": true}`: "has no key of a spec",
	} {
		documents, diags := readAll(text, document.Options{})
		assert.Equal(t, "0 error no-cluster", fmt.Sprint(len(documents), " ", fixture.FormatDiagnostics(diags)))
		assert.ErrorContains(t, diags.Err(), expected)
		documents, diags = readAll(text, document.Options{AllowEmpty: true})
		assert.Equal(t, 0, len(documents)+len(diags))
	}
}

func TestReport_NamesOperatorKeyOfMissingField(t *testing.T) {
	d := readOne(t, strings.Replace(v3, "displayName: shop, ", "", 1))
	assert.ErrorContains(t, job.Job{Document: d}.Validate(t.Context()).Err(), "the key is displayName")
}

func TestRead_ReportsWrongTypeInStatus(t *testing.T) {
	d := readOne(t, "{eksConfig: "+eksConfig+", conditions: {type: Updated}, newKey: [1]}")
	assert.Equal(t, "error wrong-type conditions", fixture.FormatDiagnostics(d.Diagnostics))
}

func TestReport_UndecodableValueIsReportedOnce(t *testing.T) {
	const head = "{name: shop, cloud_credential_id: 'cattle-global-data:cc', kubernetes_version: '1.33', "
	for fields, expected := range map[string]string{
		"subnets: [[]], node_groups: [{name: web}]}": "error wrong-type subnets",
		"node_groups: [null]}":                       "error wrong-type node_groups[0]",
		"node_groups: [{name: web, launch_template: {id: lt-1, name: own, data: {KeyName: []}}}]}": "error wrong-type web.launch_template.data.KeyName",
	} {
		diags := job.Job{Document: readOne(t, head+fields)}.Expand(t.Context()).Diagnostics
		assert.Equal(t, expected, fixture.FormatDiagnostics(slices.DeleteFunc(diags, func(d eksconfig.Diagnostic) bool { return d.Severity == eksconfig.Warning })))
	}
}
