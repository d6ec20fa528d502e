package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/assert"
)

const (
	hardenedSpec = "../../examples/hardened.yaml"
	savedListing = "../../examples/templates.json"
)

func TestTemplateList_FromListing(t *testing.T) {
	assert.Equal(t, `NAME      ID                    DEFAULT  LATEST
shop-web  lt-0a1b2c3d4e5f60718  1        2
`, runDrover(t, "", "template", "list", "--templates", savedListing).requireExitCode(t, 0))

	assert.Equal(t, `VERSION  ALIAS     CREATED               DESCRIPTION
1        $Default  2026-01-20T09:30:45Z  -
2        $Latest   2026-03-09T14:02:11Z  IMDSv2 and encrypted disks
`, runDrover(t, "", "template", "list", "shop-web", "--templates", savedListing).requireExitCode(t, 0))

}

func TestTemplateList_RedactsUserDataAndEscapesControlCharacters(t *testing.T) {
	listing := `[{"LaunchTemplateId": "lt-1", "LaunchTemplateName": "web", "VersionNumber": 1,
		"VersionDescription": "a\u001b[2J\nb", "LaunchTemplateData": {"UserData": "czNjcmV0"}}]`
	for _, format := range []string{"text", "json"} {
		actual := runDrover(t, listing, "template", "list", "web", "--templates", "-", "-o", format).requireExitCode(t, 0)
		if !strings.Contains(actual, "[2J") || strings.Contains(actual, "\x1b") || strings.Contains(actual, "czNjcmV0") || strings.Contains(actual, "s3cret") {
			t.Errorf("got %q", actual)
		}
	}
}

func TestTemplateDiff_TwoVersions(t *testing.T) {
	assert.Equal(t, `shop-web, from version 1 to 2:
  BlockDeviceMappings["/dev/xvda"].Ebs.Encrypted: (unset) -> true
  BlockDeviceMappings["/dev/xvda"].Ebs.VolumeSize: 20 -> 40
  MetadataOptions.HttpPutResponseHopLimit: (unset) -> 2
  MetadataOptions.HttpTokens: (unset) -> "required"
`, runDrover(t, "", "template", "diff", "shop-web", "default", "--templates", savedListing, "--detailed-exitcode").requireExitCode(t, 3))

	assert.Equal(t, "Versions 2 and 2 of shop-web have the same data.\n",
		runDrover(t, "", "template", "diff", "shop-web", "2", "$Latest", "--templates", savedListing, "--detailed-exitcode").requireExitCode(t, 0))

	runDrover(t, "", "template", "diff", "shop-web", "7", "--templates", savedListing).requireExitCode(t, 1)
}

func TestTemplateDiff_Spec(t *testing.T) {
	spec, err := os.ReadFile(hardenedSpec)
	if err != nil {
		t.Fatal(err)
	}
	diff := []string{"template", "diff", "-", "--templates", savedListing, "--detailed-exitcode"}
	assert.Equal(t, "node group \"web\": version 2 of shop-web matches the data\n", runDrover(t, string(spec), diff...).requireExitCode(t, 0))
	assert.Equal(t, `node group "web": needs a new version of shop-web; from version 2:
  BlockDeviceMappings["/dev/xvda"].Ebs.VolumeSize: 40 -> 80
`, runDrover(t, strings.Replace(string(spec), "VolumeSize: 40", "VolumeSize: 80", 1), diff...).requireExitCode(t, 3))

}

func TestTemplate_UsageErrors(t *testing.T) {
	for _, line := range []string{
		"template lst",
		"template diff web newest",
		"template diff spec.yaml --region eu-west-1",
		"template apply spec.yaml --templates listing.json",
		"template create-version web",
		"template create-version web --data d.json --unset KeyName",
		"template set-default web 0",
		"template delete-version web latest",
		"template prune web",
		"plan spec.yaml --aws --templates listing.json",
	} {
		t.Run(line, func(t *testing.T) { runDrover(t, "", strings.Fields(line)...).requireExitCode(t, 2) })
	}
}

// startSingleVersionEC2 serves the template web, with one version. It returns the call count by
// region.
func startSingleVersionEC2(t *testing.T) map[string]int {
	var mu sync.Mutex
	calls := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		calls[strings.Split(r.Header.Get("Authorization"), "/")[2]]++
		fmt.Fprint(w, `<Response><launchTemplateVersionSet><item><launchTemplateId>lt-1</launchTemplateId><launchTemplateName>web</launchTemplateName>
			<versionNumber>1</versionNumber><defaultVersion>true</defaultVersion></item></launchTemplateVersionSet></Response>`)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "", "AWS_REGION": "", "AWS_DEFAULT_REGION": "",
	} {
		t.Setenv(name, value)
	}
	return calls
}

func TestValidate_SharesTemplateLookupPerRegion(t *testing.T) {
	calls := startSingleVersionEC2(t)
	var specs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&specs, "---\n{name: c%d, cloud_credential_id: 'cattle-global-data:cc', region: eu-west-%d, kubernetes_version: '1.33', node_groups: [{name: g, launch_template: {name: web}}]}\n", i, i%2+1)
	}
	runDrover(t, specs.String(), "validate", "-").requireExitCode(t, 0)
	assert.Equal(t, map[string]int{}, calls)
	runDrover(t, specs.String(), "validate", "-", "--aws").requireExitCode(t, 0)
	assert.Equal(t, map[string]int{"eu-west-1": 1, "eu-west-2": 1}, calls)
}

func TestTemplate_ReportsMissingAWSConfiguration(t *testing.T) {
	calls := startSingleVersionEC2(t)
	for _, c := range []struct{ variable, value, expected string }{
		{"AWS_REGION", "", "no AWS region is set"},
		{"AWS_REGION", "eu-west-1", ""},
		{"AWS_ACCESS_KEY_ID", "", "ec2:DescribeLaunchTemplateVersions has no usable credentials"},
		{"AWS_PROFILE", "absent", "[aws-config]"},
	} {
		t.Setenv(c.variable, c.value)
		if actual := runDrover(t, "", "template", "list", "web"); !strings.Contains(actual.stderr, c.expected) || (actual.code == 0) != (c.expected == "") {
			t.Errorf("with %s=%s: exit code %d and %q, expected %q", c.variable, c.value, actual.code, actual.stderr, c.expected)
		}
	}
	assert.Equal(t, map[string]int{"eu-west-1": 1}, calls)
}

func TestTemplateApply_HelpOffersOnlyApplicableFlags(t *testing.T) {
	help := runDrover(t, "", "template", "apply", "--help").requireExitCode(t, 0)
	_, flags, _ := strings.Cut(help, "Flags:")
	assert.Contains(t, flags, "--live")
	assert.NotContains(t, flags, "--prune", "--templates", "--aws")
}

func TestTemplate_EscapesTextOutput(t *testing.T) {
	const row = `{"LaunchTemplateId": "lt-\u001b", "LaunchTemplateName": "a\u202eb", "VersionNumber": %d, "LaunchTemplateData": {"KeyName": "%[1]d\u009b"}}`
	listing := fmt.Sprintf(row, 1) + fmt.Sprintf(row, 2)
	for _, args := range [][]string{{"list"}, {"diff", "a\u202eb", "1", "2"}} {
		text := runDrover(t, listing, append(append([]string{"template"}, args...), "--templates", "-")...).requireExitCode(t, 0)
		assert.Contains(t, text, `a\u202eb`)
		assert.NotContains(t, text, "\x1b", "\u202e", "\u009b")
	}
}
