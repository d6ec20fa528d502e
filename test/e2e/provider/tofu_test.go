// Package provider_test runs OpenTofu with the built provider, against the fake Rancher
// and the real operator.
package provider_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

var (
	cli             = flag.String("cli", "tofu", "the program to run the provider under: tofu, or a terraform on PATH")
	providerDir     = flag.String("provider-dir", "", "a directory with a terraform-provider-drover to test instead of this checkout's")
	refreshInterval = flag.Duration("refresh-interval", 0, "Rancher's refresh interval, where a test sets none (default 5m)")
)

func TestMain(m *testing.M) { stack.Main(m) }

const requiredProviders = `terraform {
  required_providers {
    drover = { source = "drover/drover" }
  }
}
`

// workspace is a directory with a configuration and a state.
type workspace struct {
	t       testing.TB
	dir     string
	environ []string
}

// newWorkspace overrides source with the provider in binaryDir, so that nothing is downloaded.
func newWorkspace(t testing.TB, env []string, source, binaryDir string) *workspace {
	w := &workspace{t: t, dir: t.TempDir()}
	w.writeFile("tofurc", fmt.Sprintf("provider_installation {\n dev_overrides {\n %q = %q\n }\n}\n", source, binaryDir))
	w.environ = append(slices.Clone(env), "TF_CLI_CONFIG_FILE="+filepath.Join(w.dir, "tofurc"), "TF_IN_AUTOMATION=1")
	return w
}

func findProviderDir(t testing.TB) string {
	if *providerDir != "" {
		return *providerDir
	}
	return filepath.Dir(stack.Build(t, "provider", "terraform-provider-drover"))
}

func newDroverWorkspace(t testing.TB, env []string) *workspace {
	w := newWorkspace(t, env, "drover/drover", findProviderDir(t))
	w.writeFile("versions.tf", requiredProviders)
	return w
}

func (w *workspace) writeFile(name, text string) {
	w.t.Helper()
	assert.NoError(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

func (w *workspace) newCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(stack.FindTool(w.t, *cli), args...)
	cmd.Dir, cmd.Env = w.dir, w.environ
	return cmd
}

type diagnostic struct {
	Severity, Summary, Detail string
	Snippet                   struct{ Code string }
}

// runResult is the parsed output of a tofu command run with -json.
type runResult struct {
	t    testing.TB
	text string
	// actions and drift list the planned and the detected actions, such as update.
	actions, drift []string
	diagnostics    []diagnostic
	failed         bool
}

// start starts a subcommand, and returns its process and a function that waits for it.
func (w *workspace) start(subcommand string, args ...string) (*os.Process, func() runResult) {
	w.t.Helper()
	var output bytes.Buffer
	cmd := w.newCommand(append([]string{subcommand, "-json"}, args...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	assert.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Process.Kill() }) // It has usually ended.
	return cmd.Process, func() runResult {
		w.t.Helper()
		err := cmd.Wait()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			assert.NoError(w.t, err)
		}
		o := runResult{t: w.t, text: output.String(), failed: err != nil}
		o.parse()
		return o
	}
}

func (o *runResult) parse() {
	o.t.Helper()
	for line := range strings.Lines(o.text) {
		var message struct {
			Type       string
			Diagnostic diagnostic
			Change     struct{ Action string }
		}
		if json.Unmarshal([]byte(line), &message) != nil {
			continue
		}
		switch message.Type {
		case "planned_change":
			o.actions = append(o.actions, message.Change.Action)
		case "resource_drift":
			o.drift = append(o.drift, message.Change.Action)
		case "diagnostic":
			if !strings.Contains(message.Diagnostic.Summary, "development overrides") {
				o.diagnostics = append(o.diagnostics, message.Diagnostic)
			}
		}
	}
	// Protocol violations and crashes fail every test.
	for _, violation := range []string{"Provider produced", "Provider returned invalid", "panic:", "Plugin did not respond"} {
		if strings.Contains(o.text, violation) {
			o.t.Fatalf("the provider violated Terraform's protocol:\n%s", o)
		}
	}
}

func (o runResult) String() string {
	if len(o.diagnostics) == 0 && o.failed || strings.Contains(o.text, "panic:") {
		return o.text
	}
	text := fmt.Sprintf("actions: %v", o.actions)
	for _, d := range o.diagnostics {
		text += fmt.Sprintf("\n%s: %s: %s", d.Severity, d.Summary, d.Detail)
	}
	return text
}

func (w *workspace) run(subcommand string, args ...string) runResult {
	w.t.Helper()
	_, wait := w.start(subcommand, args...)
	return wait()
}

func (w *workspace) plan(args ...string) runResult {
	w.t.Helper()
	return w.run("plan", args...)
}

func (w *workspace) apply() runResult {
	w.t.Helper()
	return w.run("apply", "-auto-approve")
}

// applyAndVerify applies, and asserts that the next plan is empty.
func (w *workspace) applyAndVerify() runResult {
	w.t.Helper()
	applied := w.apply().assertSuccess()
	w.assertEmptyPlan()
	return applied
}

func (w *workspace) assertEmptyPlan() runResult {
	w.t.Helper()
	planned := w.plan().assertSuccess()
	if len(planned.actions) > 0 {
		text, _ := w.newCommand("plan", "-no-color").CombinedOutput()
		w.t.Fatalf("the plan is not empty:\n%s", text)
	}
	return planned
}

func (o runResult) assertSuccess() runResult {
	o.t.Helper()
	if o.failed {
		o.t.Fatalf("tofu failed:\n%s", o)
	}
	return o
}

func (o runResult) assertActions(actions ...string) runResult {
	o.t.Helper()
	if !slices.Equal(o.assertSuccess().actions, actions) {
		o.t.Fatalf("expected the actions %v, got:\n%s", actions, o)
	}
	return o
}

// findDiagnostic returns the first diagnostic that contains all of texts, or nil.
func (o runResult) findDiagnostic(severity string, texts ...string) *diagnostic {
	for _, d := range o.diagnostics {
		if d.Severity == severity && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(d.Summary+"\n"+d.Detail, text) }) {
			return &d
		}
	}
	return nil
}

func (o runResult) assertError(texts ...string) runResult {
	o.t.Helper()
	if !o.failed || o.findDiagnostic("error", texts...) == nil {
		o.t.Fatalf("expected an error with %q, got:\n%s", texts, o)
	}
	return o
}

func (o runResult) assertWarning(texts ...string) runResult {
	o.t.Helper()
	if o.findDiagnostic("warning", texts...) == nil {
		o.t.Fatalf("expected a warning with %q, got:\n%s", texts, o)
	}
	return o
}

func (o runResult) assertNoWarning(text string) {
	o.t.Helper()
	if o.findDiagnostic("warning", text) != nil {
		o.t.Fatalf("expected no warning with %q, got:\n%s", text, o)
	}
}

type instance struct {
	Status, Private string
	Attributes      map[string]any
}

// getInstance returns the managed resource of this name in the state, or nil.
func (w *workspace) getInstance(name string) *instance {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.dir, "terraform.tfstate"))
	if errors.Is(err, os.ErrNotExist) || len(text) == 0 {
		return nil
	}
	var state struct {
		Resources []struct {
			Name      string
			Instances []instance
		}
	}
	assert.NoError(w.t, json.Unmarshal(text, &state))
	for _, resource := range state.Resources {
		if resource.Name == name && len(resource.Instances) > 0 {
			return &resource.Instances[0]
		}
	}
	return nil
}

// getStateJSON returns the state value at a path such as shop.node_groups.web.min_size.
func (w *workspace) getStateJSON(path string) string {
	w.t.Helper()
	steps := strings.Split(path, ".")
	found := w.getInstance(steps[0])
	if found == nil {
		w.t.Fatalf("%s is not in the state", steps[0])
		return ""
	}
	var value any = found.Attributes
	for _, step := range steps[1:] {
		object, _ := value.(map[string]any)
		value = object[step]
	}
	return toJSON(w.t, value)
}

// assertState compares state values, given as pairs of path and expected JSON.
func (w *workspace) assertState(pairs ...string) {
	w.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if actual := w.getStateJSON(pair[0]); actual != pair[1] {
			w.t.Errorf("%s is %s in the state, expected %s", pair[0], actual, pair[1])
		}
	}
}

// toJSON returns a value's JSON, which is also an HCL expression.
func toJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	assert.NoError(t, err)
	return string(text)
}
