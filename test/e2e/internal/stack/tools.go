package stack

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/assert"
)

// FindRoot returns the repository's root directory.
func FindRoot(t testing.TB) string {
	t.Helper()
	directory, err := os.Getwd()
	assert.NoError(t, err)
	for ; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "hack", "install-tools.sh")); err == nil {
			return directory
		}
	}
	t.Fatal("expected a working directory inside the repository: no parent has hack/install-tools.sh")
	return ""
}

// FindTool returns the path of a program from hack/install-tools.sh, or else from PATH. It fails the
// test if there is none.
func FindTool(t testing.TB, name string) string {
	t.Helper()
	binDirectory := filepath.Join(cmp.Or(os.Getenv("DROVER_TOOLS"), filepath.Join(FindRoot(t), ".tools", "e2e")), "bin")
	for _, candidate := range []string{filepath.Join(binDirectory, name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is neither in %s nor on PATH: see docs/testing.md, and run hack/install-tools.sh", name, binDirectory)
	return ""
}

// BuildDrover returns the path of the drover binary, built from this checkout.
func BuildDrover(t testing.TB) string {
	t.Helper()
	return Build(t, "cmd/drover", "drover")
}

const operatorModule = "github.com/rancher/eks-operator"

// BuildOperator returns the paths of the eks-operator binary and of its CRD, both from the module
// version that the tests import.
func BuildOperator(t testing.TB) (binaryPath, crdPath string) {
	t.Helper()
	binaryPath = buildPackage(t, "test/e2e", operatorModule, "eks-operator")
	directory, err := newGoCommand(t, "test/e2e", "list", "-f", "{{.Dir}}", operatorModule).Output()
	if err != nil {
		t.Fatalf("finding %s: %v", operatorModule, err)
	}
	return binaryPath, filepath.Join(strings.TrimSpace(string(directory)), "charts", "eks-operator-crd", "templates", "crds.yaml")
}

func newGoCommand(t testing.TB, directory string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = filepath.Join(FindRoot(t), directory), shared.buildEnv
	return cmd
}

// builds maps the path of a binary to the function that builds it once.
var builds sync.Map

// Build builds the main package in directory, which is relative to [FindRoot], once for all of a package's
// tests. It returns the path of the binary, which has the given name.
func Build(t testing.TB, directory, name string) string {
	t.Helper()
	return buildPackage(t, directory, ".", name)
}

func buildPackage(t testing.TB, directory, packagePath, name string) string {
	t.Helper()
	requireMain(t)
	path := filepath.Join(shared.tempDirectory, "bin", name)
	cmd := newGoCommand(t, directory, "build", "-o", path, packagePath)
	once, _ := builds.LoadOrStore(path, sync.OnceValue(func() error {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		return nil
	}))
	assert.NoError(t, once.(func() error)())
	return path
}
