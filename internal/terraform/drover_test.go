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

// formatDroverResource returns a drover_eks_cluster whose group web has these attributes, from line 7.
func formatDroverResource(group string, arguments ...string) string {
	return `resource "drover_eks_cluster" "shop" {
  name                = "shop"
  cloud_credential_id = "cattle-global-data:cc"
  kubernetes_version  = "1.33"
  node_groups = {
    web = {
` + group + "\n}\n}\n" + strings.Join(arguments, "\n") + "\n}\n"
}

func readDroverState(t *testing.T, name string) *document.ServerObject {
	return readText(readTestdata(t, "drover/state.json"), Options{Options: document.Options{Observed: true}}).getCluster(t, name).Server
}

// In the recorded edit, the provider warned that web rolls, and that old and reports are deleted.
func TestDrover_ModuleAndPlanMatchProvider(t *testing.T) {
	for _, c := range []struct{ cluster, fromModule, fromPlan string }{
		{"shop", "create new; update small.desired_size; update small.max_size; roll web.disk_size; update web.labels; delete old", "update small.desired_size; update small.max_size; roll web.disk_size; update web.labels; delete old"},
		{"warehouse", "delete reports", "delete reports"},
	} {
		t.Run(c.cluster, func(t *testing.T) {
			live := readDroverState(t, c.cluster)
			changes, diags := planChanges(t, readDirectory("testdata/drover/module", Options{}).getCluster(t, c.cluster), live)
			assert.Equal(t, "", changes+diags)
			changes, diags = planChanges(t, readText(readTestdata(t, "drover/unchanged.plan.json"), Options{}).getCluster(t, c.cluster), nil)
			assert.Equal(t, "", changes+diags)

			changes, diags = planChanges(t, readDirectory("testdata/drover/module", withVariables(t, "edited=true")).getCluster(t, c.cluster), live)
			assert.Equal(t, c.fromModule, changes)
			assert.NotContains(t, diags, "error")
			changes, diags = planChanges(t, readText(readTestdata(t, "drover/edit.plan.json"), Options{}).getCluster(t, c.cluster), nil)
			assert.True(t, strings.HasSuffix(changes, c.fromPlan), "expected the suffix %q, got %q", c.fromPlan, changes)
			assert.NotContains(t, diags, "error")
		})
	}
}

func TestDrover_RecordedInputsAreValidAndRedacted(t *testing.T) {
	for _, name := range []string{"create.plan.json", "edit.plan.json", "state.json"} {
		f := readText(readTestdata(t, "drover/"+name), Options{Validating: true})
		assert.Equal(t, 2, len(f.documents))
		assert.NoError(t, f.validateAll(t).Err(), "%s", name)
		assert.NotContains(t, encodeReports(t, f, nil), "s3cret")
	}
}

func TestDrover_DestroyAndReplaceRequireAllow(t *testing.T) {
	for _, c := range []struct{ file, cluster string }{{"destroy", "shop"}, {"destroy", "warehouse"}, {"replace", "shop"}} {
		for allow, expected := range map[bool]string{false: "error cluster-destroyed", true: "warning cluster-destroyed"} {
			_, diags := planChanges(t, readText(readTestdata(t, "drover/"+c.file+".plan.json"), Options{AllowClusterDestroy: allow}).getCluster(t, c.cluster), nil)
			assert.Equal(t, expected, diags, "%s of %s", c.file, c.cluster)
		}
	}
}

func TestDrover_Validation(t *testing.T) {
	template := func(attributes string) string {
		return formatDroverResource("launch_template = {\n" + attributes + "\n}")
	}
	for name, c := range map[string]struct{ text, expected string }{
		"the spec's defaults and fields": {formatDroverResource("desired_size = 5\narm = true", `description = "a"`, "timeouts {}", "depends_on = [a_b.c]"), ""},
		"a rule":                         {formatDroverResource("min_size = 1\ndisk_size = -1"), "8 error out-of-range web.disk_size"},
		"allow":                          {formatDroverResource("", `allow = ["everything"]`), "10 error invalid allow"},
		"an extra attribute":             {formatDroverResource("disksize = 30"), "7 warning unknown-key web.disksize"},
		"an unknown group":               {strings.Replace(formatDroverResource(""), "web = {", "other = module.a.b\nweb = {", 1), ""},
		"an unknown attribute":           {formatDroverResource(`user_data = { text = file("a") }`), ""},
		"user data as a string":          {formatDroverResource(`user_data = "a"`), "7 error wrong-type web.user_data"},
		"invalid user data":              {formatDroverResource(`user_data = { text = "a" }`), "7 error user-data web.user_data"},
		"groups as blocks":               {formatDroverResource("", "node_groups {}"), "10 error wrong-type"},
		"an alias":                       {template("name = \"own\"\nversion_alias = \"$Latest\""), ""},
		"an invalid alias":               {template("name = \"own\"\nversion_alias = \"3\""), "9 error invalid web.launch_template.version"},
		"an alias as version":            {template("name = \"own\"\nversion = \"$Latest\""), "9 error wrong-type web.launch_template.version"},
		"an alias and a version":         {template("name = \"own\"\nversion = 1\nversion_alias = \"$Latest\""), "9 error conflict web.launch_template.version"},
		"data that is not JSON":          {template("name = \"own\"\ndata = { text = \"{s3cret\" }"), "9 error wrong-type web.launch_template.data"},
		"forbidden data": {
			template("name = \"own\"\ndata = { text = jsonencode({ ImageId = \"ami-0123456789abcdef0\", IamInstanceProfile = { Name = \"a\" } }) }"),
			"9 error template-forbidden web.launch_template.data.IamInstanceProfile",
		},
		"an aws_launch_template": {
			template("id = aws_launch_template.web.id") + "resource \"aws_launch_template\" \"web\" {\nimage_id = var.ami\n" + instanceProfile + "\n}",
			"16 error template-forbidden web.launch_template",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, d := range readText(c.text, Options{Validating: true}).validateAll(t) {
				// Valid templates have warnings about their AMI.
				if d.Severity == eksconfig.Error || !strings.HasPrefix(d.Path.Field(), templateBlock) {
					actual = append(actual, fmt.Sprint(d.Line, " ", fixture.FormatDiagnostics(eksconfig.Diagnostics{d})))
				}
				assert.NotContains(t, d.Message, "s3cret")
			}
			assert.Equal(t, c.expected, strings.Join(actual, "; "))
		})
	}
}

func TestDrover_IgnoreChanges(t *testing.T) {
	module := strings.Replace(readTestdata(t, "drover/module/main.tf"), "disk_size = var.edited ? 50 : 20", "disk_size = 50", 1)
	for ignored, expected := range map[string]string{
		"[]": "roll web.disk_size", `[node_groups["small"]]`: "roll web.disk_size", `[node_groups["web"].disk_size]`: "", "[node_groups]": "", "all": "",
	} {
		text := strings.Replace(module, "  timeouts {", "lifecycle { ignore_changes = "+ignored+" }\ntimeouts {", 1)
		changes, _ := planChanges(t, readText(text, Options{}).getCluster(t, "shop"), readDroverState(t, "shop"))
		assert.Equal(t, expected, changes, "ignore_changes = %s", ignored)
	}
}

func TestDrover_SensitiveValuesAreRedacted(t *testing.T) {
	for _, text := range []string{
		formatDroverResource("ec2_ssh_key = var.word"),
		formatDroverResource(`launch_template = { name = "own", data = { text = jsonencode({ ImageId = var.word }) } }`),
		strings.Replace(formatDroverResource(""), "web =", "(var.word) =", 1),
	} {
		reports := encodeReports(t, readText(secretVariables+text, Options{}), nil)
		assert.NotContains(t, reports, "s3cret")
		assert.Contains(t, reports, "sensitive")
	}
}

func TestDrover_WrittenResourceReadsBack(t *testing.T) {
	expected := fixture.Spec(t, "tags: {a: '${b}'}, node_groups: [{name: own, "+fixture.Template+"}, {name: web, subnets: [], user_data: "+fixture.UserData+"}]")
	text, diags := WriteDroverResource(expected, "c-abcde", "Shop")
	assert.NoError(t, diags.Err())
	f := readText(string(text), Options{})
	assert.Equal(t, expected, f.getConfig(t))
	// Terraform manages the cluster, so drover apply must not accept it.
	assert.Equal(t, false, job.IsSpec(f.documents[0]))
}

func TestDrover_HeredocWhitespace(t *testing.T) {
	module := readTestdata(t, "drover/module/main.tf")
	d := readText(strings.ReplaceAll(module, "\n", "\r\n"), Options{}).getCluster(t, "shop")
	assert.Equal(t, "warning line-ends web.user_data", fixture.FormatDiagnostics(d.Diagnostics))
	assert.ErrorContains(t, readText(strings.ReplaceAll(module, "\n", " \n"), Options{}).diags.Err(), "main.tf:10:", "trailing whitespace")
}
