package cli_test

import (
	"strings"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

const specHeader = "name: shop\ncloud_credential_id: cattle-global-data:cc\nkubernetes_version: 1.33\n"

// writeLiveCluster writes an EKSClusterConfig with these groups, and returns its path.
func writeLiveCluster(t *testing.T, groups string) string {
	t.Helper()
	return writeTempFile(t, "live.yaml", runDrover(t, specHeader+"node_groups: "+groups, "expand", "-").requireExitCode(t, 0))
}

func getGroupNames(t *testing.T, object string) []string {
	t.Helper()
	var names []string
	for _, group := range decodeJSON[eksv1.EKSClusterConfig](t, object).Spec.NodeGroups {
		names = append(names, *group.NodegroupName)
	}
	return names
}

func TestExpand_FlattenRoundTrip(t *testing.T) {
	expected := runDrover(t, "", "expand", exampleSpec).requireExitCode(t, 0)
	for _, as := range []string{"eksclusterconfig", "rancher"} {
		for _, format := range []string{"yaml", "json"} {
			object := runDrover(t, "", "expand", exampleSpec, "--as", as, "-o", format).requireExitCode(t, 0)
			spec := runDrover(t, object, "flatten", "-", "-o", format).requireExitCode(t, 0)
			assert.Equal(t, expected, runDrover(t, spec, "expand", "-").requireExitCode(t, 0))
		}
	}
}

func TestExpand_PreservesUnquotedVersion(t *testing.T) {
	object := runDrover(t, strings.Replace(specHeader, "1.33", "1.30", 1)+"node_groups: [{name: web}]", "expand", "-", "-o", "json").requireExitCode(t, 0)
	assert.Equal(t, "1.30", *decodeJSON[eksv1.EKSClusterConfig](t, object).Spec.KubernetesVersion)
}

func TestExpand_ObjectNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"a-b", "A-b", "a_b", strings.Repeat("a", 90) + "1", strings.Repeat("a", 90) + "2"} {
		spec := "{name: " + name + ", cloud_credential_id: cattle-global-data:cc, imported: true}"
		object := decodeJSON[eksv1.EKSClusterConfig](t, runDrover(t, spec, "expand", "-", "-o", "json").requireExitCode(t, 0))
		if seen[object.Name] || len(object.Name) > 63 || strings.ContainsAny(object.Name, "A_") {
			t.Errorf("%s became %s", name, object.Name)
		}
		seen[object.Name] = true
		assert.Equal(t, name, object.Spec.DisplayName)
	}
}

func TestExpand_InvalidInputReportsAllErrorsAndNoResult(t *testing.T) {
	type diagnostic struct {
		Code, Path   string
		Line, Column int
	}
	spec := specHeader + "node_groups:\n  - name: web\n    min_size: 5\n    max_size: 3\n    disk_sise: 20\n    spot_price: 1\n"

	text := runDrover(t, spec, "expand", "-")
	assert.Equal(t, "", text.requireExitCode(t, 1))
	assert.Contains(t, text.stderr, "disk_size")

	actual := decodeJSON[map[string][]diagnostic](t, runDrover(t, spec, "expand", "-", "-o", "json").requireExitCode(t, 1))
	assert.Equal(t, map[string][]diagnostic{"diagnostics": {
		{"size-order", `node_groups["web"].min_size`, 6, 5},
		{"unknown-key", `node_groups["web"].disk_sise`, 8, 5},
		{"inexpressible", `node_groups["web"].spot_price`, 9, 5},
	}}, actual)
}

func TestExpand_RejectsSameChangesAsPlan(t *testing.T) {
	live := writeLiveCluster(t, "[{name: web}]")
	for groups, code := range map[string]int{"[{name: web}]": 0, "[{name: web, gpu: true}]": 1} {
		for _, command := range []string{"validate", "plan", "expand"} {
			runDrover(t, specHeader+"node_groups: "+groups, command, "-", "--live", live).requireExitCode(t, code)
		}
	}
}

func TestExpand_LastStepDeletes(t *testing.T) {
	live, renamed := writeLiveCluster(t, "[{name: old}]"), specHeader+"node_groups: [{name: new}]"
	step := func(number string) commandResult {
		return runDrover(t, renamed, "expand", "-", "--live", live, "--step", number, "-o", "json")
	}
	assert.Equal(t, []string{"new", "old"}, getGroupNames(t, step("1").requireExitCode(t, 0)))
	assert.Equal(t, []string{"new"}, getGroupNames(t, step("2").requireExitCode(t, 0)))
	step("3").requireExitCode(t, 1)

	whole := runDrover(t, renamed, "expand", "-", "--live", live)
	assert.Equal(t, "", whole.requireExitCode(t, 1))
	assert.Contains(t, whole.stderr, "several-steps", "--step", "drover apply")
}

func TestExpand_RancherBodyNameIsDNSLabel(t *testing.T) {
	spec := "{name: Shop_EU, cloud_credential_id: cattle-global-data:cc, imported: true}"
	body := decodeJSON[rancher.CreateBody](t, runDrover(t, spec, "expand", "-", "--as", "rancher", "-o", "json").requireExitCode(t, 0))
	assert.Equal(t, []string{"shop-eu", "Shop_EU"}, []string{body.Name, body.EKSConfig.DisplayName})
}
