package terraform

import (
	"encoding/json"
	"strings"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

// requests is what the real provider sent to create a cluster, and then to update it.
type requests struct{ Post, Put eksv1.EKSClusterConfigSpec }

func readRecordedRequests(t *testing.T) map[string]requests {
	var byName map[string]requests
	if err := json.Unmarshal([]byte(readTestdata(t, "rancher2/requests.json")), &byName); err != nil || len(byName) != 8 {
		t.Fatalf("%d clusters, error %v", len(byName), err)
	}
	return byName
}

func getRecordedAddress(name string) string {
	if name == "bare" || name == "listed" {
		return `module.imported["` + name + `"].rancher2_cluster.this`
	}
	return "rancher2_cluster." + name
}

func assertRequest(t *testing.T, expected eksv1.EKSClusterConfigSpec, d *document.Document) {
	t.Helper()
	actual, diags := expand.Encode(&d.Config)
	assert.NoError(t, append(diags, d.Diagnostics...).Err())
	assert.Equal(t, &expected, actual)
}

func withVariables(tb testing.TB, assignments ...string) Options {
	variables := &Variables{}
	for _, assignment := range assignments {
		assert.NoError(tb, variables.Set(assignment))
	}
	return Options{Variables: variables}
}

func TestRancher2_MatchesRecordedRequests(t *testing.T) {
	module := readDirectory("testdata/rancher2/module", Options{})
	edited := readDirectory("testdata/rancher2/module", withVariables(t, "edited=true"))
	state := readText(readTestdata(t, "rancher2/state.json"), Options{})
	createPlan := readText(readTestdata(t, "rancher2/create.plan.json"), Options{})
	editPlan := readText(readTestdata(t, "rancher2/edit.plan.json"), Options{})

	for name, sent := range readRecordedRequests(t) {
		address := getRecordedAddress(name)
		live := &document.ServerObject{Server: flatten.Server{Spec: sent.Post}, RancherName: name}
		t.Run(name+"/module", func(t *testing.T) { assertRequest(t, sent.Post, module.getCluster(t, address)) })
		t.Run(name+"/state", func(t *testing.T) { assertRequest(t, sent.Post, state.getCluster(t, address)) })
		t.Run(name+"/edited module", func(t *testing.T) { assertRequest(t, sent.Put, edited.getCluster(t, address).OnLive(live)) })
		t.Run(name+"/edit plan", func(t *testing.T) {
			d := editPlan.getCluster(t, address)
			assertRequest(t, sent.Put, d)
			assert.Equal(t, sent.Post, d.Prior.Spec)
		})
	}
	// The others have dynamic blocks or null expressions, which a plan shows as unknown.
	for _, name := range []string{"defaults", "full", "emptied", "ignoring"} {
		t.Run(name+"/create plan", func(t *testing.T) {
			assertRequest(t, readRecordedRequests(t)[name].Post, createPlan.getCluster(t, getRecordedAddress(name)))
		})
	}
}

func TestRancher2_Validation(t *testing.T) {
	const kept = "public_access_sources = [\"52.94.0.0/24\"]\nlogging_types = [\"audit\"]\ntags = { a = \"b\" }\n"
	imported := func(more string) string {
		return "resource \"rancher2_cluster\" \"this\" {\nname = \"shop\"\neks_config_v2 {\ncloud_credential_id = \"cattle-global-data:cc\"\nimported = true\n" + more + "\n}\n}\n"
	}
	group := func(lines string) string { return formatResource("node_groups {\nname = \"web\"\n" + lines + "\n}") }
	for name, c := range map[string]struct{ text, expected string }{
		"valid":                         {formatResource(), ""},
		"spot with the default":         {group("request_spot_instances = true\nspot_instance_types = [\"m5.large\"]"), "error conflict web.instance_type"},
		"spot with none":                {group("request_spot_instances = true\nspot_instance_types = [\"m5.large\"]\ninstance_type = \"\""), ""},
		"default sizes are not clamped": {group("desired_size = 5"), "error size-order web.desired_size"},
		"a group with no nodes":         {formatResource(`node_groups { name = "web" }`, "node_groups {\nname = \"idle\"\nmin_size = 0\ndesired_size = 0\n}"), "warning create-only idle.desired_size"},
		"arm":                           {group("arm = false"), "error rancher2 web.arm"},
		"a group's version":             {group(`version = "1.33"`), "error rancher2 web.version"},
		"the add-on":                    {formatResource("ebs_csi_driver = true"), "error rancher2 ebs_csi_driver"},
		"a template by id alone":        {group(`launch_template { id = "lt-1" }`), "warning rancher2 web.launch_template.name; error required web.launch_template.version"},
		"a version alias":               {group("launch_template {\nid = \"lt-1\"\nname = \"own\"\nversion = \"$Latest\"\n}"), "error wrong-type web.launch_template.version"},
		"taints":                        {group(`taints { key = "a" }`), "error rancher2 web.taints"},
		"a misspelled argument":         {group("disksize = 30"), "error unknown-key web.disksize"},
		"groups as an argument":         {formatResource("node_groups = []"), "error rancher2 node_groups"},
		"yes for true":                  {group(`gpu = "yes"`), "error wrong-type web.gpu"},
		"a null in a list":              {formatResource(`subnets = ["subnet-a", null]`), "error wrong-type subnets"},
		"a bare import":                 {imported(""), "warning live-needed logging_types; warning endpoint-opened public_access_sources; warning live-needed tags"},
		"an import that keeps all":      {imported(kept), ""},
		"an import that lists one":      {imported(kept + "kubernetes_version = \"1.33\"\nnode_groups { name = \"web\" }"), "warning live-needed node_groups"},
		"an import's endpoint flag":     {imported(kept + "private_access = true"), "warning no-effect private_access"},
		"no endpoint enabled": {
			"resource \"rancher2_cluster\" \"this\" {\nname = \"shop\"\neks_config_v2 {\ncloud_credential_id = \"cattle-global-data:cc\"\nkubernetes_version = 1.33\nnode_groups { name = \"web\" }\n}\n}\n",
			"error conflict public_access",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.expected, fixture.FormatDiagnostics(readText(c.text, Options{Validating: true}).validateAll(t)))
		})
	}
}

func TestRancher2_ZeroDesiredSizeRejectedOnlyAtCreation(t *testing.T) {
	d := readText(formatResource(`node_groups { name = "web" }`, "node_groups {\nname = \"idle\"\nmin_size = 0\ndesired_size = 0\n}"), Options{}).getCluster(t, "")
	_, diags := planChanges(t, d, nil)
	assert.Equal(t, "error create-only idle.desired_size", diags)
	changes, diags := planChanges(t, d, createLive(t, formatResource()))
	assert.Equal(t, []string{"create idle", ""}, []string{changes, diags})
}

// liveOf returns the cluster that a resource creates.
func createLive(t *testing.T, text string) *document.ServerObject {
	config := readText(text, Options{}).getConfig(t)
	spec, diags := expand.Encode(&config)
	assert.NoError(t, diags.Err())
	return &document.ServerObject{Server: flatten.Server{Spec: *spec}}
}

func TestRancher2_PlanAgainstLiveCluster(t *testing.T) {
	web := func(lines string) string { return "node_groups {\nname = \"web\"\n" + lines + "\n}" }
	ignoring := func(what string) string { return "^lifecycle { ignore_changes = " + what + " }" }
	const userData = "user_data = " + fixture.UserData
	own := func(version string) string {
		return web("launch_template {\nid = \"lt-1\"\nname = \"own\"\nversion = " + version + "\n}")
	}
	for name, c := range map[string]struct {
		before, after  []string
		changes, diags string
	}{
		"unchanged":            {[]string{web("disk_size = 80")}, []string{web("disk_size = 80")}, "", ""},
		"an omitted disk":      {[]string{web("disk_size = 80")}, nil, "roll web.disk_size", ""},
		"omitted user data":    {[]string{web(userData)}, nil, "", "warning rancher2 web.user_data"},
		"emptied sources":      {[]string{`public_access_sources = ["52.94.0.0/24"]`}, []string{"public_access_sources = []"}, "", "warning rancher2 public_access_sources"},
		"no groups listed":     {[]string{web("disk_size = 80")}, []string{"# node_groups"}, "roll web.disk_size", "warning rancher2 node_groups"},
		"an unknown disk":      {nil, []string{web("disk_size = data.x.y.z")}, "roll web.disk_size", ""},
		"an unknown count":     {nil, []string{"^count = var.create ? 1 : 0"}, "", "warning cluster-destroyed"},
		"all ignored":          {[]string{web("disk_size = 80")}, []string{ignoring("all")}, "", ""},
		"the block ignored":    {[]string{web("disk_size = 80")}, []string{`tags = { a = "b" }`, ignoring("[eks_config_v2]")}, "", ""},
		"the groups ignored":   {[]string{web("disk_size = 80")}, []string{`tags = { a = "b" }`, ignoring("[eks_config_v2[0].node_groups]")}, "update tags", ""},
		"ignored, quoted":      {[]string{web("disk_size = 80")}, []string{ignoring(`["eks_config_v2[0].node_groups[0].disk_size"]`)}, "", ""},
		"another path ignored": {[]string{web("disk_size = 80")}, []string{ignoring("[labels, eks_config_v2[0].node_groups[1].disk_size]")}, "roll web.disk_size", ""},
		"a changed version":    {[]string{own("2")}, []string{own("3")}, "roll web.launch_template.version", ""},
		"a version ignored":    {[]string{own("2")}, []string{own("3"), ignoring("[eks_config_v2[0].node_groups[0].launch_template[0].version]")}, "", ""},
		"an item ignored":      {[]string{`logging_types = ["api"]`}, []string{`logging_types = ["audit"]`, ignoring("[eks_config_v2[0].logging_types[0]]")}, "", ""},
		"user data of another group": {
			[]string{"node_groups {\nname = \"old\"\n" + userData + "\n}", web("")}, nil,
			"roll web.user_data; delete old", "warning capacity-gap node_groups; warning rancher2 web.user_data; warning group-deleted old",
		},
	} {
		t.Run(name, func(t *testing.T) {
			changes, diags := planChanges(t, readText(formatResource(c.after...), Options{}).getCluster(t, ""), createLive(t, formatResource(c.before...)))
			assert.Equal(t, []string{c.changes, c.diags}, []string{changes, diags})
		})
	}
}

func TestRancher2_RenamedResourceKeepsEKSName(t *testing.T) {
	live := createLive(t, formatResource(`name = "older"`))
	d := readText(formatResource(), Options{}).getCluster(t, "")
	assert.Equal(t, eksconfig.Known("shop"), d.Config.Name)
	changes, diags := planChanges(t, d, live)
	assert.Equal(t, []string{"", "warning rancher2 name"}, []string{changes, diags})

	changes, _ = planChanges(t, readText(formatResource(`name = "shop"`), Options{}).getCluster(t, ""), live)
	assert.Equal(t, "unsupported name", changes)
}

func TestRancher2_StateIsMatchedByAddress(t *testing.T) {
	state := readText(readTestdata(t, "rancher2/state.json"), Options{Options: document.Options{Observed: true}}).documents
	paired := func(label, name string) (*document.Document, *document.ServerObject) {
		d := readText(strings.Replace(formatResource("name = "+name), `"this"`, label, 1), Options{}).getCluster(t, "")
		live, diags := document.SelectLive(state, d)
		assert.NoError(t, diags.Err())
		return d, live.Server
	}
	d, live := paired(`"defaults"`, "terraform.workspace")
	assert.Equal(t, []string{"c-defaults", ""}, []string{live.Name, fixture.FormatDiagnostics(d.OnLive(live).Diagnostics)})

	d, live = paired(`"renamed"`, `"defaults"`)
	assert.Equal(t, []string{"c-defaults", "warning cluster-destroyed"}, []string{live.Name, fixture.FormatDiagnostics(d.OnLive(live).Diagnostics)})
}
