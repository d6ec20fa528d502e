package terraform

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	latestTemplate  = "id = aws_launch_template.web.id\nname = \"web\"\nversion = aws_launch_template.web.latest_version"
	instanceProfile = "iam_instance_profile { name = aws_iam_instance_profile.nodes.name }"
	pinnedProvider  = "terraform {\nrequired_providers {\nrancher2 = { source = \"rancher/rancher2\", version = \"1.24.1\" }\n}\n}\n"
)

// formatTemplateCluster returns a cluster whose group has a launch_template block with these arguments.
func formatTemplateCluster(arguments string) string {
	return formatResource("node_groups {\nname = \"web\"\nlaunch_template {\n" + arguments + "\n}\n}")
}

// formatTemplateModule returns aws_launch_template.web with contents, from line 4, and a cluster.
func formatTemplateModule(contents, reference string) string {
	return "resource \"aws_launch_template\" \"web\" {\nimage_id = data.aws_ami.node.id\nlifecycle { create_before_destroy = true }\n" + contents + "\n}\n" + formatTemplateCluster(reference)
}

func TestTemplateResource_ContentsAreChecked(t *testing.T) {
	const userData = "user_data = filebase64(\"user-data\")\n"
	const forbidden = "template-forbidden web.launch_template"
	volume := func(ebs string) string {
		return userData + "block_device_mappings {\ndevice_name = \"/dev/xvda\"\nebs {\n" + ebs + "\n}\n}"
	}
	withID := func(id string) string { return strings.Replace(latestTemplate, "aws_launch_template.web.id", id, 1) }
	for name, c := range map[string]struct{ text, expected string }{
		"valid":                 {formatTemplateModule(volume("volume_type = \"gp3\"\nthroughput = 125\nencrypted = \"true\"\nkms_key_id = aws_kms_key.ebs.arn"), latestTemplate), ""},
		"tags":                  {formatTemplateModule(userData+"ebs_optimized = \"\"\ntag_specifications {\nresource_type = \"instance\"\ntags = { a = \"b\" }\n}", latestTemplate), ""},
		"no user data":          {formatTemplateModule("", latestTemplate), "warning no-bootstrap web.launch_template"},
		"an instance profile":   {formatTemplateModule(userData+instanceProfile, latestTemplate), "error " + forbidden},
		"a subnet":              {formatTemplateModule(userData+"network_interfaces { subnet_id = aws_subnet.a.id }", latestTemplate), "error " + forbidden},
		"a constant version":    {formatTemplateModule(userData+instanceProfile, "id = aws_launch_template.web.id\nname = \"web\"\nversion = 1"), "warning " + forbidden},
		"another template":      {formatTemplateModule(userData+instanceProfile, withID("data.aws_launch_template.web.id")), ""},
		"through a local":       {"locals { ids = { a = aws_launch_template.web.id } }\n" + formatTemplateModule(userData+instanceProfile, withID(`lookup(local.ids, "a")`)), "error " + forbidden},
		"count":                 {formatTemplateModule(userData+"count = 1\n"+instanceProfile, withID("try(aws_launch_template.web[0].id, null)")), "error " + forbidden},
		"for_each":              {formatTemplateModule(userData+"for_each = { a = \"\", b = \"stop\" }\ninstance_initiated_shutdown_behavior = each.value", withID(`aws_launch_template.web["b"].id`)), "error " + forbidden},
		"another for_each key":  {formatTemplateModule(userData+"for_each = { a = \"\", b = \"stop\" }\ninstance_initiated_shutdown_behavior = each.value", withID(`aws_launch_template.web["a"].id`)), ""},
		"an unknown block":      {formatTemplateModule(userData+"dynamic \"instance_market_options\" {\nfor_each = var.spot\ncontent { market_type = \"spot\" }\n}", latestTemplate), ""},
		"an unknown value":      {formatTemplateModule(volume("volume_type = \"io2\"\niops = var.iops"), latestTemplate), ""},
		"an invalid expression": {formatTemplateModule(userData+"key_name = upper([])", latestTemplate), ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.expected, fixture.FormatDiagnostics(readText(c.text, Options{Validating: true}).validateAll(t)))
		})
	}
}

func TestTemplateResource_ErrorIsAtArgumentUnlessGroupIsLive(t *testing.T) {
	d := readText(formatTemplateModule(instanceProfile, latestTemplate), Options{}).getCluster(t, "")
	assert.ErrorContains(t, d.Diagnostics.Err(), "main.tf:4:1", "aws_launch_template.web: ")

	live := createLive(t, formatTemplateCluster("id = \"lt-1\"\nname = \"web\"\nversion = 1"))
	assert.NoError(t, d.OnLive(live).Diagnostics.Err())
	assert.ErrorContains(t, d.OnLive(createLive(t, formatResource(`node_groups { name = "other" }`))).Diagnostics.Err(), "aws_launch_template.web: ")
}

func TestTemplateReference_MissingNameIsWarning(t *testing.T) {
	d := readText(formatTemplateCluster("id = \"lt-1\"\nversion = 2"), Options{}).getCluster(t, "")
	_, diags := planChanges(t, d, nil)
	assert.Contains(t, diags, "warning rancher2 web.launch_template.name")
	assert.NotContains(t, diags, "error")

	changes, diags := planChanges(t, d, createLive(t, formatTemplateCluster("id = \"lt-1\"\nname = \"web\"\nversion = 1")))
	assert.Equal(t, "roll web.launch_template.version", changes)
	assert.NotContains(t, diags, "error")
}

func TestTemplateReference_OldProviderDefaultsVersion(t *testing.T) {
	cluster := formatTemplateCluster("id = \"lt-1\"\nname = \"web\"")
	for name, module := range map[string]files{
		"required_providers": {"main.tf": pinnedProvider + cluster},
		"JSON":               {"main.tf": cluster, "versions.tf.json": `{"terraform": {"required_providers": {"rancher2": {"version": "~> 4.1"}}}}`},
		"the lock file":      {"main.tf": cluster, ".terraform.lock.hcl": `provider "registry.opentofu.org/rancher/rancher2" { version = "8.0.0" }`},
		"the caller":         {"main.tf": pinnedProvider + `module "m" { source = "./m" }`, "m/main.tf": cluster},
	} {
		f := readDirectory(module.writeTemp(t), Options{})
		config := f.getConfig(t)
		assert.Equal(t, eksconfig.Known(eksconfig.VersionNumber(1)), config.Groups()[0].LaunchTemplate.OrZero().Version, "%s", name)
		assert.Equal(t, "warning rancher2 web.launch_template.version", fixture.FormatDiagnostics(f.validateAll(t)), "%s", name)
	}
	assert.Equal(t, "error required web.launch_template.version", fixture.FormatDiagnostics(readText(cluster, Options{}).validateAll(t)))
}

func TestAllowsOnlyOldProviders(t *testing.T) {
	for constraint, expected := range map[string]bool{
		"1.24.1": true, "~> 7.0": true, "~> 8.0.0": true, ">= 3, < 8.1.0": true,
		"": false, ">= 1.24": false, "~> 8.0": false, "8.1.0": false, "13.1.4": false, "> 8.1.0, < 9": false, "latest": false,
	} {
		assert.Equal(t, expected, allowsOnlyOldProviders(constraint), "constraint %q", constraint)
	}
}

func TestRancher2_HintNamesSupportedArgument(t *testing.T) {
	diags := readText(formatResource("node_groups {\nname = \"web\"\ninstance_type = \"m6g.large\"\n}"), Options{}).validateAll(t)
	assert.Equal(t, 1, len(diags))
	assert.Contains(t, diags[0].Message, "image_id")
	assert.NotContains(t, diags[0].Message, "set arm")

	// The operator reports an Amazon Linux 2 group with gpu and arm both null.
	live := createLive(t, strings.Replace(formatResource(), "1.33", "1.32", 1))
	live.Spec.NodeGroups[0].Gpu = nil
	live.Upstream, live.ManagedLaunchTemplateID, live.ManagedLaunchTemplateVersions = live.Spec.DeepCopy(), "lt-1", map[string]string{"web": "2"}
	d := readText(formatResource(), Options{}).getCluster(t, "").OnLive(live)
	assert.Contains(t, fmt.Sprint(job.Job{Document: d, Live: live}.Validate(t.Context())), "rancher2 cannot set version")
}
