package layout_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
)

const modulePrefix = "github.com/drover/drover/"

// layers lists the product's packages from the bottom up. A package imports only from earlier layers.
var layers = []string{
	"internal/redact internal/terminal internal/awserr internal/awsconfig internal/nodeconfig",
	"internal/specfield internal/markdown",
	"internal/operatormodel",
	"internal/awsrules",
	"pkg/eksconfig",
	"internal/tree internal/schema internal/operatormodel/reconcile pkg/flatten",
	"pkg/rancher internal/templatedata",
	"internal/decode pkg/rancher/client",
	"pkg/launchtemplate",
	"internal/templatesource",
	"internal/grouptemplate",
	"pkg/launchtemplate/ec2source",
	"pkg/launchtemplate/ec2source/inuse",
	"pkg/expand",
	"pkg/plan",
	"pkg/translate pkg/status pkg/nodepool internal/providerrules",
	"pkg/apply internal/amirelease pkg/nodepool/deploy",
	"pkg/apply/awsaccess",
	"internal/document",
	"internal/terraform internal/poolfile internal/job",
	"internal/loader internal/form",
	"pkg/server",
	"internal/cli",
	"cmd/drover",
}

var (
	supportPackage = regexp.MustCompile(`^(hack|examples|internal/(assert|fixture|layout|workload)|pkg/eksconfig/eksconfigtest)\b`)

	awsClient = regexp.MustCompile(`^github\.com/aws/aws-sdk-go(-v2)?/(config|service/\w+)$`)
	framework = regexp.MustCompile(`^(k8s\.io/client-go|github\.com/(hashicorp|danielgtaylor|spf13))/`)
	inputs    = regexp.MustCompile(`^(os|os/exec|io/fs|net/http|log|log/slog|math/rand(/v2)?|crypto/rand)$`)
	clock     = regexp.MustCompile(`^time$`)
)

type goPackage struct {
	ImportPath, Dir string
	Imports, Deps   []string
}

// listPackages returns the module's packages by their path inside it.
func listPackages(t *testing.T) map[string]goPackage {
	t.Helper()
	output, err := exec.Command("go", "list", "-json=ImportPath,Dir,Imports,Deps", modulePrefix+"...").Output()
	assert.NoError(t, err, "go list")
	packages := map[string]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var listed goPackage
		assert.NoError(t, decoder.Decode(&listed))
		// go test caches a result until a file or directory that the test has read changes.
		_, err := os.ReadDir(listed.Dir)
		assert.NoError(t, err)
		packages[strings.TrimPrefix(listed.ImportPath, modulePrefix)] = listed
	}
	return packages
}

func findLayer(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), path) })
}

func TestImports_PointDownwards(t *testing.T) {
	packages := listPackages(t)
	for _, path := range strings.Fields(strings.Join(layers, " ")) {
		assert.True(t, packages[path].Dir != "", "layers lists %s, which does not exist", path)
	}
	for path, listed := range packages {
		if supportPackage.MatchString(path) {
			continue
		}
		assert.True(t, findLayer(path) >= 0, "add %s to layers", path)
		for _, imported := range listed.Imports {
			if target, isOwn := strings.CutPrefix(imported, modulePrefix); isOwn {
				assert.True(t, findLayer(target) >= 0 && findLayer(target) < findLayer(path), "%s imports %s, which is not in an earlier layer", path, target)
			}
		}
	}
}

func TestImports_ExcludeHeavyDependencies(t *testing.T) {
	packages := listPackages(t)
	direct, transitive := func(p goPackage) []string { return p.Imports }, func(p goPackage) []string { return p.Deps }
	const core = "pkg/eksconfig pkg/expand pkg/flatten pkg/plan"
	const library = core + " pkg/rancher pkg/translate pkg/launchtemplate pkg/apply"
	for _, rule := range []struct {
		forbidden *regexp.Regexp
		list      func(goPackage) []string
		paths     string
	}{
		{inputs, direct, core + " pkg/rancher"},
		{clock, direct, core},
		{framework, transitive, library},
		{awsClient, transitive, library + " pkg/rancher/client pkg/nodepool pkg/server pkg/eksconfig/eksconfigtest"},
	} {
		assert.True(t, slices.ContainsFunc(rule.list(packages["internal/cli"]), rule.forbidden.MatchString), "%s matches no import of the command line", rule.forbidden)
		for _, path := range strings.Fields(rule.paths) {
			for _, imported := range rule.list(packages[path]) {
				assert.True(t, !rule.forbidden.MatchString(imported), "%s imports %s", path, imported)
			}
		}
	}
}

// go install rejects a module that has either directive.
func TestGoMod_HasNoReplaceOrExclude(t *testing.T) {
	assert.Equal(t, "", regexp.MustCompile(`(?m)^(replace|exclude)\b.*`).FindString(readFile(t, "../../go.mod")))
}
