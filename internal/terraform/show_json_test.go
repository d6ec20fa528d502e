package terraform

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
)

func TestReadShowJSON_PlansAgainstPriorState(t *testing.T) {
	for _, c := range []struct{ file, cluster, changes, diagnostic string }{
		{"unchanged", "shifted", "", ""},
		{"unchanged", "bare", "", ""},
		{"unchanged", "listed", "", ""},
		{"edit", "defaults", "", "warning conflict batch.instance_type"},
		// The recorded user data ends in a newline, which Rancher trims when it is sent again.
		{"edit", "emptied", "update kubernetes_version; unsupported private_access; roll web.version; roll web.user_data", "error endpoint-unreachable private_access"},
		{"edit", "shifted", "roll own.launch_template.version; roll c.user_data; unsupported c.subnets; delete b", "warning group-deleted b"},
		{"edit", "bare", "update public_access_sources; update logging_types; update tags", "warning endpoint-opened public_access_sources"},
		{"destroy", "shifted", "delete own; delete b; delete c", "warning cluster-destroyed"},
		{"destroy", "listed", "", "warning cluster-destroyed"},
		{"replace", "shop", "create; create own; create web", "warning cluster-destroyed"},
		{"create", "bare", "create; create kubernetes_version", "warning endpoint-opened public_access_sources"},
		{"create", "listed", "create; create web; create web.user_data; create web.subnets", "error live-needed node_groups"},
	} {
		t.Run(c.file+"/"+c.cluster, func(t *testing.T) {
			changes, diags := planChanges(t, readText(readTestdata(t, "rancher2/"+c.file+".plan.json"), Options{AllowClusterDestroy: true}).getCluster(t, c.cluster), nil)
			assert.Equal(t, c.changes, changes)
			if !strings.Contains(diags, c.diagnostic) || c.diagnostic == "" && diags != "" {
				t.Errorf("diagnostics %q, expected %q among them", diags, c.diagnostic)
			}
		})
	}
}

func TestReadShowJSON_PreservesUnknownValues(t *testing.T) {
	planFile := readText(readTestdata(t, "rancher2/unknown-create.plan.json"), Options{}).getConfig(t)
	assert.Equal(t, readDirectory("testdata/rancher2/unknown", Options{}).getConfig(t).NodeGroups.OrZero()[0], planFile.Groups()[0])
	own, web := planFile.Groups()[0], planFile.Groups()[1]
	assert.Equal(t, eksconfig.Unknown[string](), planFile.CloudCredentialID)
	assert.Equal(t, eksconfig.Unknown[eksconfig.TemplateVersion](), own.LaunchTemplate.OrZero().Version)
	// The plan shows both as unknown, but only one is configured.
	assert.Equal(t, []eksconfig.Value[string]{emptyString, eksconfig.Unknown[string]()}, []eksconfig.Value[string]{own.UserData, web.UserData})
}

func TestReadShowJSON_RestoresUnknownValuesOfUpdate(t *testing.T) {
	text := readTestdata(t, "rancher2/unknown-edit.plan.json")
	d := readText(text, Options{}).getCluster(t, "")
	web := d.Config.Groups()[1]
	assert.Equal(t, []bool{true, true, true}, []bool{d.Config.Subnets.IsUnknown(), web.Labels.IsUnknown(), web.UserData.IsUnknown()})
	changes, diags := planChanges(t, d, nil)
	assert.Equal(t, "update cloud_credential_id; update subnets; update own.launch_template.id; roll own.launch_template.version; "+
		"roll web.image_id; roll web.disk_size; roll web.user_data; update web.labels", changes)
	assert.Equal(t, "warning cannot-compare subnets; warning cannot-compare own.launch_template.id", diags)

	// A plan does not record what a local refers to.
	indirect := strings.ReplaceAll(text, `"terraform_data.later.output.user_data","terraform_data.later.output","terraform_data.later"`, `"local.user_data"`)
	assert.Equal(t, "warning rancher2", fixture.FormatDiagnostics(readText(indirect, Options{}).getCluster(t, "").Diagnostics))
}

func TestReadShowJSON_UnknownBlockIsNotSkipped(t *testing.T) {
	read := func(actions string) *readResult {
		return readText(`{"format_version":"1.2","resource_changes":[{"address":"rancher2_cluster.a","mode":"managed","type":"rancher2_cluster","change":{"actions":[`+actions+`],
			"before":{"name":"a","eks_config_v2":[{"cloud_credential_id":"cattle-global-data:c","node_groups":[{"name":"web"}]}]},"after":{"name":"a"},"after_unknown":{"eks_config_v2":true}}}]}`, Options{AllowClusterDestroy: true})
	}
	assert.Equal(t, "error unknown-value", fixture.FormatDiagnostics(read(`"update"`).diags))
	changes, diags := planChanges(t, read(`"delete","create"`).getCluster(t, ""), nil)
	assert.Equal(t, []string{"delete web", "warning cluster-destroyed"}, []string{changes, diags})
}

func TestReadShowJSON_DynamicBlockStaysUnknown(t *testing.T) {
	text := readTestdata(t, "rancher2/create.plan.json")
	assert.Equal(t, eksconfig.Unknown[string](), readText(text, Options{}).getCluster(t, "shifted").Config.Groups()[2].UserData)

	const warning = "warning live-needed node_groups"
	dependent := strings.Replace(text, "{", `{"relevant_attributes": [{"resource": "data.x.y", "attribute": ["z"]}],`, 1)
	assert.Equal(t, []bool{false, true}, []bool{
		strings.Contains(fixture.FormatDiagnostics(readText(text, Options{}).getCluster(t, "bare").Diagnostics), warning),
		strings.Contains(fixture.FormatDiagnostics(readText(dependent, Options{}).getCluster(t, "bare").Diagnostics), warning),
	})
}

func TestReadShowJSON_LiveClusterReplacesPriorState(t *testing.T) {
	live := &document.ServerObject{Server: *fixture.Server(t, "name: shifted, region: us-west-2")}
	changes, _ := planChanges(t, readText(readTestdata(t, "rancher2/edit.plan.json"), Options{}).getCluster(t, "shifted"), live)
	if !strings.HasSuffix(changes, "create own; create c; delete web") {
		t.Errorf("changes %q", changes)
	}
	// Terraform sends nothing for a resource that it finds unchanged.
	changes, _ = planChanges(t, readText(readTestdata(t, "rancher2/unchanged.plan.json"), Options{}).getCluster(t, "shifted"), live)
	assert.Equal(t, "", changes)
}

func TestReadShowJSON_ObservedYieldsServerObject(t *testing.T) {
	for _, file := range []string{"state.json", "edit.plan.json"} {
		server := readText(readTestdata(t, "rancher2/"+file), Options{Options: document.Options{Observed: true}}).getCluster(t, "full").Server
		assert.Equal(t, readRecordedRequests(t)["full"].Post, server.Spec)
		assert.Equal(t, []string{"c-full", "full"}, []string{server.Name, server.RancherName})
	}
}

func TestReadShowJSON_InvalidInput(t *testing.T) {
	state := readTestdata(t, "rancher2/state.json")
	for name, c := range map[string]struct{ text, expected string }{
		"an empty state":  {`{"format_version":"1.0"}`, "error no-cluster"},
		"a failed plan":   {`{"errored":true,"format_version":"1.2"}`, "error no-cluster"},
		"a newer format":  {strings.Replace(state, `"1.0"`, `"2.0"`, 1), "error syntax"},
		"truncated":       {state[:len(state)/2], "error syntax"},
		"wrong types":     {`{"format_version":"1.0","values":[]}`, "error syntax"},
		"nested too deep": {`{"format_version":"1.0","values":` + strings.Repeat("[", 200), "error too-large"},
		"data sources":    {strings.ReplaceAll(state, `"managed"`, `"data"`), "error no-cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.expected, fixture.FormatDiagnostics(readText(c.text, Options{}).diags))
		})
	}
}

func TestReadShowJSON_TemplateWithoutName(t *testing.T) {
	for file, expected := range map[string]string{"unchanged": "", "edit": "roll own.launch_template.version"} {
		text := readTestdata(t, "rancher2/"+file+".plan.json")
		unnamed := strings.ReplaceAll(text, `"name":"hardened"`, `"name":""`)
		assert.Equal(t, true, unnamed != text)
		changes, diags := planChanges(t, readText(unnamed, Options{}).getCluster(t, "shifted"), nil)
		first, _, _ := strings.Cut(changes, ";")
		assert.Equal(t, expected, first)
		assert.Equal(t, false, strings.Contains(diags, "launch_template"))
	}
}

func TestReadShowJSON_FirstGroupOfImportRequiresLiveCluster(t *testing.T) {
	const block = `{"name":"a","eks_config_v2":[{"cloud_credential_id":"cattle-global-data:c","imported":true,"kubernetes_version":"1.33","node_groups":[%s]}]}`
	text := fmt.Sprintf(`{"format_version":"1.2","resource_changes":[{"address":"rancher2_cluster.a","mode":"managed","type":"rancher2_cluster",
		"change":{"actions":["update"],"before":`+block+`,"after":`+block+`}}]}`, "", `{"name":"web"}`)
	if _, diags := planChanges(t, readText(text, Options{}).getCluster(t, ""), nil); !strings.Contains(diags, "error live-needed node_groups") {
		t.Errorf("diagnostics %q", diags)
	}
}

func TestReadShowJSON_UnknownKeyIsWarning(t *testing.T) {
	state := strings.ReplaceAll(readTestdata(t, "rancher2/state.json"), `"ip_family"`, `"zonal_shift":true,"ip_family"`)
	assert.Equal(t, "warning unknown-key zonal_shift", fixture.FormatDiagnostics(readText(state, Options{}).getCluster(t, "emptied").Diagnostics))
}

func TestReadShowJSON_DestroyAndReplaceRequireAllow(t *testing.T) {
	for _, c := range []struct{ file, cluster string }{{"destroy", "shifted"}, {"destroy", "listed"}, {"replace", "shop"}} {
		for allow, expected := range map[bool]string{false: "error cluster-destroyed", true: "warning cluster-destroyed"} {
			d := readText(readTestdata(t, "rancher2/"+c.file+".plan.json"), Options{AllowClusterDestroy: allow}).getCluster(t, c.cluster)
			_, planDiags := planChanges(t, d, nil)
			assert.Contains(t, planDiags, expected)
			assert.Contains(t, fixture.FormatDiagnostics(job.Job{Document: d}.Validate(t.Context())), expected)
		}
	}
}
