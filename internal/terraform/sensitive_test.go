package terraform

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

const secretVariables = `
variable "word" {
  default   = "s3cret!"
  sensitive = true
}
variable "size" {
  default   = 7357
  sensitive = true
}
variable "groups" {
  type      = map(object({ max = optional(number, 4), templates = list(string) }))
  default   = { s3cret-a = { templates = ["lt-5ec"] }, s3cret-b = { templates = [] } }
  sensitive = true
}
`

// reported returns all that validate and plan would print as JSON.
func encodeReports(t *testing.T, f *readResult, live *document.ServerObject) string {
	t.Helper()
	all := []any{f.validateAll(t)}
	for _, d := range f.documents {
		if live != nil {
			d = d.OnLive(live)
		}
		all = append(all, job.Job{Document: d, Live: live}.Plan(t.Context()))
	}
	text, err := json.Marshal(all)
	assert.NoError(t, err)
	return string(text)
}

func TestSensitive_ValuesAreRedacted(t *testing.T) {
	group := func(lines string) string { return "node_groups {\nname = \"web\"\n" + lines + "\n}" }
	for _, lines := range []string{
		"name = var.word", "region = upper(var.word)", `tags = { a = "x ${var.word}" }`, `tags = { "aws:${var.word}" = "a" }`,
		`tags = merge({ a = "b" }, tomap({ c = var.word }))`, `public_access_sources = ["52.0.0.0/8", var.word]`, "kms_key = try(var.word, null)",
		`service_role = lookup({ a = var.word }, "a")`, `subnets = [for name, _ in var.groups : name]`, `subnets = toset([var.word])`,
		`service_role = format("%s", var.word)`, `service_role = join(",", keys(var.groups))`, `service_role = lookup(var.groups, "s3cret-a").templates[0]`,
		group("min_size = var.size"), group(`disk_size = "${var.size}.5"`), group("labels = { a = var.word }"), group("ec2_ssh_key = var.word"),
		"service_role = tonumber(var.word)", `service_role = lookup({}, var.word)`, `subnets = [for name, _ in var.groups : tonumber(name)]`,
		`tags = { for name in [var.word, var.word] : name => 1 }`,
		`tags = true ? { for name, _ in var.groups : name => [] } : { a = { b = 1 } }`, `tags = true ? nonsensitive({}) : [var.groups]`,
		`public_access_sources = ["52.73.57.${var.size / 7357}/16"]`, `service_role = "arn:aws:iam::1:role/${var.word}"`,
		`logging_types = [upper(var.word)]`, group(`node_role = "${var.word}${format("%0300d", 0)}"`), group(`instance_type = "m6g.${var.word}"`),
		`dynamic "node_groups" {
			for_each = var.groups
			content {
				name = node_groups.key
				dynamic "launch_template" {
					for_each = node_groups.value.templates
					content {
						id = launch_template.value
						name = node_groups.key
						version = 1
					}
				}
			}
		}`,
	} {
		t.Run(lines, func(t *testing.T) {
			f := readText(secretVariables+formatResource(lines), Options{})
			text := strings.ToLower(encodeReports(t, f, nil) + encodeReports(t, f, createLive(t, formatResource())))
			if strings.Contains(text, "s3cret") || strings.Contains(text, "7357") || strings.Contains(text, "lt-5ec") || strings.Contains(text, "52.73.") ||
				!strings.Contains(text, "sensitive") {
				t.Error(text)
			}
		})
	}
}

func TestSensitive_ValueIsValidatedAndSent(t *testing.T) {
	f := readText(secretVariables+formatResource("region = var.word", "service_role = length(var.groups)", `^count = var.size / 7357`), Options{})
	assert.Equal(t, "error invalid region", fixture.FormatDiagnostics(f.validateAll(t)))
	assert.Equal(t, []string{"s3cret!", "2"}, []string{f.getConfig(t).Region.OrZero(), f.getConfig(t).ServiceRole.OrZero()})

	d := readText(secretVariables+formatResource("node_groups {\nname = \"web\"\nec2_ssh_key = var.word\ndisk_size = nonsensitive(var.size)\n}"), Options{}).getCluster(t, "")
	live := createLive(t, formatResource())
	var to []any
	for _, change := range (job.Job{Document: d.OnLive(live), Live: live}).Plan(t.Context()).Changes {
		to = append(to, change.To)
	}
	assert.Equal(t, []any{int32(7357), "(sensitive)"}, to)
}

func TestSensitive_RedactedInChildModulesAndAddresses(t *testing.T) {
	child := "variable \"tags\" { type = map(string) }\n" + formatResource("tags = var.tags")
	f := readDirectory(files{"main.tf": secretVariables + "module \"m\" {\nsource = \"./c\"\nfor_each = var.groups\ntags = { a = var.word }\n}", "c/main.tf": child}.writeTemp(t), Options{})
	assert.Equal(t, eksconfig.Known(map[string]string{"a": "s3cret!"}), f.getConfig(t).Tags)
	assert.Equal(t, false, strings.Contains(encodeReports(t, f, nil)+f.listAddresses()[0], "s3cret"))

	mistyped := readText(secretVariables+formatResource("subnets = keys(var.groups)"), withVariables(t, `groups={ s3cret = { max = "many", templates = [] } }`))
	assert.Equal(t, []any{"error variable", false}, []any{fixture.FormatDiagnostics(mistyped.diags), strings.Contains(mistyped.diags[0].Message, "s3cret")})
}

func TestSensitive_RedactedInPlanFile(t *testing.T) {
	const before = `{"name":"a","eks_config_v2":[{"cloud_credential_id":"cattle-global-data:c","public_access":true,"tags":{"k":"old-s3cret"},"node_groups":[{"name":"web"},{"name":"s3cret"}]}]}`
	f := readText(`{"format_version":"1.2","resource_changes":[{"address":"rancher2_cluster.a","mode":"managed","type":"rancher2_cluster","change":{"actions":["update"],
		"before":`+before+`,"before_sensitive":{"eks_config_v2":[{"tags":{"k":true},"node_groups":[{},true]}]},
		"after":{"name":"a","eks_config_v2":[{"cloud_credential_id":"cattle-global-data:c","public_access":true,"node_groups":[{"name":"web","ec2_ssh_key":"new-s3cret"}]}]},
		"after_sensitive":{"eks_config_v2":[{"node_groups":[{"ec2_ssh_key":true}]}]}}}]}`, Options{})
	changes, _ := planChanges(t, f.getCluster(t, ""), nil)
	assert.Equal(t, "update tags; roll web.ec2_ssh_key; delete (sensitive-1)", changes)
	assert.Equal(t, false, strings.Contains(encodeReports(t, f, nil), "s3cret"))
}

func TestSensitive_TypeErrorsOmitValue(t *testing.T) {
	for _, line := range []string{"imported = var.word", "^count = -var.size", "^lifecycle { enabled = var.word }"} {
		f := readText(secretVariables+formatResource(line), Options{})
		assert.ErrorContains(t, f.validateAll(t).Err(), "expected ")
		assert.NotContains(t, encodeReports(t, f, nil), "s3cret", "7357")
	}
}

func TestSensitive_RedactedInPlanDetails(t *testing.T) {
	d := readText(secretVariables+formatResource("node_groups {\nname = var.word\nlaunch_template { id = var.word }\n}"), Options{}).getCluster(t, "")
	redacted := d.RedactPlan(plan.Plan{
		Changes:   []plan.Change{{Path: eksconfig.GroupAt(0, "s3cret!").Child("launch_template.version"), Settings: []plan.Setting{{Name: "KeyName", To: "s3cret-key"}}}},
		Withdrawn: []string{"s3cret!"}, Failure: "error creating nodegroup [s3cret!]", SyncError: "health error for node group [s3cret!]",
	})
	encoded, err := json.Marshal(redacted)
	assert.NoError(t, err)
	assert.NotContains(t, string(encoded), "s3cret")
	assert.Contains(t, string(encoded), "error creating nodegroup [(sensitive)]")
}

const secretObject = `
variable "secrets" {
  default   = { phrase = "Hunter two", key = "hunter-key", short = "k9", version = "1.34", group = "hunter", subnet = "subnet-hunter", source = "8.8.8.8/32" }
  sensitive = true
}
`

// formatOverriddenResource is formatResource for lines that may set kubernetes_version.
func formatOverriddenResource(lines string) string {
	return strings.Replace(formatResource(lines), `kubernetes_version  = "1.33"`, "", 1)
}

func TestSensitive_CopiesAreRedacted(t *testing.T) {
	const tags = `tags = { a = var.secrets.phrase, b = var.secrets.key, c = var.secrets.short }`
	web := eksconfig.GroupAt(0, "web")
	change := func(path eksconfig.Path, from, to any) plan.Plan {
		return plan.Plan{Changes: []plan.Change{{Path: path, From: from, To: to}}}
	}
	for name, c := range map[string]struct {
		lines   string
		planned plan.Plan
	}{
		"single quotes":   {tags, plan.Plan{Failure: "The key pair 'hunter-key' or 'k9' does not exist"}},
		"space and case":  {tags, plan.Plan{SyncError: "İ \xff invalid value=HUNTER TWO"}},
		"another field":   {tags, change(web, nil, map[string]any{"labels": map[string]string{"a": "k9"}})},
		"setting":         {tags, plan.Plan{Changes: []plan.Change{{Path: web.Child("launch_template.version"), Settings: []plan.Setting{{Name: "KeyName", To: "hunter-key"}}}}}},
		"group version":   {`kubernetes_version = var.secrets.version`, change(web.Child("version"), "1.33", "1.34")},
		"step summary":    {`kubernetes_version = var.secrets.version`, plan.Plan{Steps: []plan.Step{{Summary: "upgrade to 1.34"}}}},
		"temporary group": {"node_groups {\nname = var.secrets.group\n}", plan.Plan{Steps: []plan.Step{{Creates: []string{"hunter", eksconfig.TemporaryGroupName("hunter")}}}}},
		"group subnets":   {`subnets = [var.secrets.subnet]`, change(web, nil, map[string]any{"subnets": []string{"subnet-hunter"}})},
		"group tags":      {"node_groups {\nname = \"web\"\nresource_tags = { a = var.word }\n}", change(web.Child("tags"), map[string]string{"a": "hunter"}, nil)},
		"live group name": {"node_groups {\nname = var.word\n}", plan.Plan{Changes: []plan.Change{{Path: eksconfig.GroupAt(-1, "hunter")}}, Steps: []plan.Step{{Deletes: []string{"hunter"}}}, Withdrawn: []string{"hunter"}, Failure: "node group [hunter]"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := readText(secretVariables+secretObject+formatOverriddenResource(c.lines), Options{}).getCluster(t, "")
			encoded, err := json.Marshal(d.RedactPlan(c.planned))
			assert.NoError(t, err)
			assert.NotContains(t, strings.ToLower(string(encoded)), "hunter", "k9", "1.3")
			assert.Contains(t, string(encoded), "(sensitive")
		})
	}
}

func TestSensitive_LiveSourcesAreRedactedInExposureError(t *testing.T) {
	live := createLive(t, strings.Replace(formatResource("private_access = true", `public_access_sources = ["52.94.0.0/24"]`), "true", "false", 1))
	f := readText(secretObject+formatResource("private_access = true", `public_access_sources = [var.secrets.source]`), Options{})
	text := encodeReports(t, f, live)
	assert.Contains(t, text, "endpoint-exposure")
	assert.NotContains(t, text, "52.94", "8.8.8")
}
