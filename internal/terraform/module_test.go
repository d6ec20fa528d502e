package terraform

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
)

func TestReadModule_InstanceAddresses(t *testing.T) {
	const this = "rancher2_cluster.this"
	child := "variable \"id\" {}\n" + formatResource("name = var.id")
	for name, c := range map[string]struct {
		moduleFiles files
		expected    string
	}{
		"count":            {files{"main.tf": formatResource(`^count = "2"`, `name = "c${count.index}"`)}, this + "[0]=c0 " + this + "[1]=c1"},
		"a map":            {files{"main.tf": formatResource(`^for_each = { b = "y", a = "x" }`, "name = each.value")}, this + `["a"]=x ` + this + `["b"]=y`},
		"a set":            {files{"main.tf": formatResource(`^for_each = toset(["a"])`, "name = each.key")}, this + `["a"]=a`},
		"an unknown count": {files{"main.tf": formatResource("^count = var.n", `name = "c${count.index}"`)}, this + "[*]="},
		"an unknown set":   {files{"main.tf": formatResource(`^for_each = toset(["a", aws_vpc.main.id])`, "name = each.key")}, this + "[*]="},
		"disabled":         {files{"main.tf": formatResource() + strings.Replace(formatResource("^lifecycle { enabled = 1 > 2 }"), `"this"`, `"off"`, 1)}, this + "=shop"},
		"unknown enabled":  {files{"main.tf": formatResource("^lifecycle { enabled = var.on }"), "override.tf": "resource \"rancher2_cluster\" \"this\" {\nlifecycle { ignore_changes = all }\n}"}, this + "[*]=shop"},
		"a disabled child": {files{"main.tf": formatResource(), "m.tf.json": `{"module": {"m": {"source": "./c", "lifecycle": {"enabled": false}}}}`, "c/main.tf": child}, this + "=shop"},
		"a child":          {files{"main.tf": "module \"m\" {\nsource = \"./c\"\nid = \"x\"\n}", "c/main.tf": child, "c/terraform.tfvars": `id = "unread"`}, "module.m." + this + "=x"},
		"a grandchild": {
			files{"main.tf": "module \"m\" {\nsource = \"./b\"\ncount = 1\n}", "b/main.tf": "module \"n\" {\nsource = \"../c\"\nfor_each = { k = 1 }\nid = each.key\n}", "c/main.tf": child},
			`module.m[0].module.n["k"].` + this + "=k",
		},
		"other resources and files": {
			files{"main.tf": formatResource(), "more.tf": "resource \"rancher2_cluster\" \"k3s\" { name = 1 / \"x\" }\nmodule \"vpc\" { source = \"terraform-aws-modules/vpc/aws\" }", ".hidden.tf": "{", "main.tf~": "{"},
			this + "=shop",
		},
		"a .tofu file replaces a .tf file": {files{"main.tf": "{", "main.tofu": formatResource()}, this + "=shop"},
		"an override": {
			files{"main.tf": "locals { a = \"old\" }\n" + formatResource("name = local.a"), "a_override.tf": "locals { a = \"new\" }\nresource \"rancher2_cluster\" \"this\" { count = 1 }"},
			this + "[0]=new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := readDirectory(c.moduleFiles.writeTemp(t), Options{})
			var actual []string
			for _, d := range f.documents {
				actual = append(actual, d.Address+"="+d.Config.Name.OrZero())
			}
			assert.Equal(t, []string{c.expected, ""}, []string{strings.Join(actual, " "), fixture.FormatDiagnostics(f.validateAll(t))})
		})
	}
}

func TestReadModule_OverrideReplacesBlock(t *testing.T) {
	override := "resource \"rancher2_cluster\" \"this\" {\neks_config_v2 { cloud_credential_id = \"other\" }\n}"
	config := readDirectory(files{"main.tf": formatResource(), "override.tf": override}.writeTemp(t), Options{}).getConfig(t)
	assert.Equal(t, "shop other 0", fmt.Sprint(config.Name.OrZero(), " ", config.CloudCredentialID.OrZero(), " ", len(config.Groups())))
}

func TestReadModule_SelectedFileUsesItsModule(t *testing.T) {
	other := strings.Replace(formatResource(), `"this"`, `"other"`, 1)
	dir := files{"main.tf": formatResource("name = var.id"), "other.tf": other, "variables.tf": `variable "id" {}`, "terraform.tfvars": `id = "set"`}.writeTemp(t)
	assert.Equal(t, eksconfig.Known("set"), readDirectory(dir, Options{}, "main.tf").getConfig(t).Name)
	for _, named := range [][]string{{"variables.tf"}, {"terraform.tfvars"}, {"main.tf", "other.tf", "main.tf"}, {"main.tf", "variables.tf"}} {
		f := readDirectory(dir, Options{}, named...)
		assert.Equal(t, []string{"rancher2_cluster.this", "rancher2_cluster.other"}, f.listAddresses())
		assert.Equal(t, "", fixture.FormatDiagnostics(f.diags))
	}
	assert.Equal(t, "error unreadable", fixture.FormatDiagnostics(readDirectory(dir, Options{}, "missing.tf").diags))

	// A directory of independent examples.
	dir = files{"a.tf": "locals { id = \"a\" }\n" + formatResource("name = local.id"), "b.tf": "locals { id = \"b\" }\n" + formatResource("name = local.id"), "c.tf": "{"}.writeTemp(t)
	f := readDirectory(dir, Options{}, "b.tf")
	assert.Equal(t, []string{"b", "warning syntax"}, []string{f.getConfig(t).Name.OrZero(), fixture.FormatDiagnostics(f.diags)})
	assert.Equal(t, "error duplicate; error duplicate; error syntax", fixture.FormatDiagnostics(readDirectory(dir, Options{}).diags))
}

func TestReadModule_ErrorPositions(t *testing.T) {
	for name, c := range map[string]struct {
		moduleFiles files
		expected    string
	}{
		"a rule":               {files{"main.tf": formatResource("node_groups {\nname = \"web\"\ndisk_size = -1\n}")}, "main.tf:9 out-of-range web.disk_size"},
		"a default":            {files{"main.tf": formatResource("", "node_groups {\nname = \"web\"\nmax_size = 1\n}")}, "main.tf:8 size-order web.min_size"},
		"a list item":          {files{"main.tf": formatResource("public_access_sources = [\n\"52.0.0.0/8\",\n\"all\",\n]", "private_access = true")}, "main.tf:9 invalid public_access_sources"},
		"a map entry":          {files{"main.tf": formatResource("tags = {\nz = \"1\"\n\"aws:x\" = \"2\"\n}")}, "main.tf:9 reserved tags"},
		"the resource name":    {files{"main.tf": strings.Replace(formatResource(), "shop", "a shop", 1)}, "main.tf:2 invalid name"},
		"a dynamic block":      {files{"main.tf": formatResource("dynamic \"node_groups\" {\nfor_each = [{}]\ncontent {\nname = \"a\"\ndisk_size = node_groups.value.disk\n}\n}")}, "main.tf:11 expression a.disk_size"},
		"null for_each":        {files{"main.tf": formatResource("dynamic \"node_groups\" {\nfor_each = null\ncontent {}\n}")}, "main.tf:8 expression"},
		"missing quotes":       {files{"main.tf": formatResource("node_groups {\nname = \"web\"\ninstance_type = t3.large\n}")}, "main.tf:9 expression web.instance_type"},
		"a local":              {files{"main.tf": formatResource("^count = 3", "name = local.a"), "locals.tf": "\nlocals { a = upper([]) }"}, "locals.tf:2 expression"},
		"a reference cycle":    {files{"main.tf": formatResource("name = local.a"), "locals.tf": "locals {\na = local.b\nb = local.a\n}"}, "locals.tf:3 expression"},
		"for_each over a list": {files{"main.tf": formatResource(`^for_each = ["a"]`)}, "main.tf:9 expression"},
		"a negative count":     {files{"main.tf": formatResource("^count = -1")}, "main.tf:9 expression"},
		"count and for_each":   {files{"main.tf": formatResource("^count = 1", "^for_each = {}")}, "main.tf:10 expression"},
		"null enabled":         {files{"main.tf": formatResource("^lifecycle { enabled = null }")}, "main.tf:9 expression"},
		"two blocks":           {files{"main.tf": formatResource("^eks_config_v2 {}")}, "main.tf:9 duplicate"},
		"syntax":               {files{"main.tf": formatResource(), "z.tf": "\n\nlocals {\n a = \n}"}, "z.tf:4 syntax"},
		"a variable's type":    {files{"main.tf": "variable \"n\" { type = number }\n" + formatResource("^count = var.n"), "a.auto.tfvars": "\nn = \"many\""}, "a.auto.tfvars:2 variable"},
		"a block in tfvars":    {files{"main.tf": formatResource(), "terraform.tfvars": "\ngroups {}"}, "terraform.tfvars:2 syntax"},
		"a missing child":      {files{"main.tf": formatResource(), "vpc.tf": "module \"vpc\" {\nsource = \"./vpc\"\n}"}, "vpc.tf:2 unreadable"},
		"JSON":                 {files{"main.tf": formatResource("name = local.a"), "x.tf.json": "{\"locals\": {\n\"a\": \"${1 +}\"}}"}, "x.tf.json:2 syntax"},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, d := range readDirectory(c.moduleFiles.writeTemp(t), Options{}).validateAll(t) {
				actual = append(actual, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s", filepath.Base(d.File), d.Line, d.Code, fixture.ShortPath(d.Path))))
			}
			assert.Equal(t, []string{c.expected}, actual)
		})
	}
}

func TestReadModule_NoClusterRequiresAllowEmpty(t *testing.T) {
	for _, moduleFiles := range []files{{"README.md": ""}, {"main.tf": ""}, {"main.tf": formatResource("^count = 0")}} {
		dir := moduleFiles.writeTemp(t)
		assert.Equal(t, true, readDirectory(dir, Options{}).diags.HasErrors())
		assert.Equal(t, "", fixture.FormatDiagnostics(readDirectory(dir, Options{Options: document.Options{AllowEmpty: true}}).diags))
	}
}

const nativeModule = `
variable "groups" {
  type    = map(object({ max = optional(number, 4), own = optional(list(string), []) }))
  default = { web = {}, "$${api}" = { max = 6, own = ["lt-1"] } }
}
locals { prefix = "shop" } // a comment
/* another */
resource "rancher2_cluster" "this" {
  name = local.prefix
  eks_config_v2 {
    cloud_credential_id = rancher2_cloud_credential.aws.id
    public_access       = true
    subnets             = ["subnet-a", "subnet-${lower("B")}"]
    tags                = { "${local.prefix}/owner" = "ops" }
    dynamic "node_groups" {
      for_each = var.groups
      iterator = g
      content {
        name     = g.key
        max_size = g.value.max
        dynamic "launch_template" {
          for_each = g.value.own
          content {
            id      = launch_template.value
            name    = "for-${g.key}"
            version = 2
          }
        }
      }
    }
  }
}
`

const jsonModule = `{
  "//": "a comment",
  "terraform": {"required_version": ">= 1.6"},
  "variable": {"groups": {
    "type": "map(object({ max = optional(number, 4), own = optional(list(string), []) }))",
    "default": {"web": {}, "${api}": {"max": 6, "own": ["lt-1"]}}
  }},
  "locals": {"prefix": "shop"},
  "resource": {"rancher2_cluster": {"this": {
    "name": "${local.prefix}",
    "lifecycle": {"ignore_changes": ["labels"]},
    "eks_config_v2": [{
      "cloud_credential_id": "${rancher2_cloud_credential.aws.id}",
      "public_access": true,
      "subnets": ["subnet-a", "subnet-${lower(\"B\")}"],
      "tags": {"${local.prefix}/owner": "ops"},
      "dynamic": {"node_groups": {"for_each": "${var.groups}", "iterator": "g", "content": {
        "name": "${g.key}",
        "max_size": "${g.value.max}",
        "dynamic": {"launch_template": {"for_each": "${g.value.own}", "content": {"id": "${launch_template.value}", "name": "for-${g.key}", "version": 2}}}
      }}}
    }]
  }}}
}`

func TestReadModule_SyntaxesAndEncodingsAreEquivalent(t *testing.T) {
	expected := readDirectory(files{"main.tf": nativeModule}.writeTemp(t), Options{}).getConfig(t)
	assert.Equal(t, fixture.Spec(t, "node_groups: [{launch_template: {id: lt-1, name: 'for-${api}', version: 2}}]").NodeGroups.OrZero()[0].LaunchTemplate, expected.Groups()[0].LaunchTemplate)
	assert.Equal(t, eksconfig.Known[int32](4), expected.Groups()[1].MaxSize)

	for name, text := range map[string]string{"main.tf": nativeModule, "main.tf.json": jsonModule} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		assert.NoError(t, err)
		for _, saved := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), "\ufeff" + text, utf16, strings.TrimSpace(text)} {
			assert.Equal(t, expected, readDirectory(files{name: saved}.writeTemp(t), Options{}).getConfig(t))
		}
	}
	assert.Equal(t, expected, readText(nativeModule, Options{}).getConfig(t))
}

// Terraform keeps the carriage returns, so removing them would hide a roll of every node.
func TestReadHCL_CRLFHeredocIsPreservedWithWarning(t *testing.T) {
	text := formatResource("node_groups {\nname = \"web\"\nuser_data = <<-EOT\n  a\n    ${1 + 1}\n  EOT\n}")
	clean := readText(text, Options{}).getCluster(t, "")
	assert.Equal(t, []string{"a\n  2\n", ""}, []string{clean.Config.Groups()[0].UserData.OrZero(), fixture.FormatDiagnostics(clean.Diagnostics)})
	windows := readText(strings.ReplaceAll(text, "\n", "\r\n"), Options{}).getCluster(t, "")
	assert.Equal(t, []string{"a\r\n  2\r\n", "warning line-ends web.user_data"}, []string{windows.Config.Groups()[0].UserData.OrZero(), fixture.FormatDiagnostics(windows.Diagnostics)})
}

func TestReadHCL_InvisibleCharacterIsNamed(t *testing.T) {
	for character, name := range map[string]string{"\u00a0": `"\u00a0"`, "\r": `"\r"`} {
		if diags := readText(formatResource("region ="+character+`"a"`), Options{}).diags; len(diags) != 1 || !strings.Contains(diags[0].Message, name) {
			t.Errorf("got %v, expected %s", diags, name)
		}
	}
}
