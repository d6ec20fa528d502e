package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
)

// files is the contents of a directory by path.
type files map[string]string

func (f files) writeTemp(tb testing.TB) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		assert.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		assert.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

// formatResource returns a valid cluster named shop. Lines that start with ^ are added to the resource, and
// the others to its eks_config_v2 block, which has one group unless they declare any.
func formatResource(lines ...string) string {
	var outer, inner string
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, "^"); ok {
			outer += rest + "\n"
		} else {
			inner += line + "\n"
		}
	}
	if !strings.Contains(inner, "node_groups") {
		inner += `node_groups { name = "web" }` + "\n"
	}
	return `resource "rancher2_cluster" "this" {
  name = "shop"
  eks_config_v2 {
    cloud_credential_id = "cattle-global-data:cc"
    kubernetes_version  = "1.33"
    public_access       = true
` + inner + "}\n" + outer + "}\n"
}

// readResult is the result of reading an input.
type readResult struct {
	documents []*document.Document
	diags     eksconfig.Diagnostics
}

func (f *readResult) add(d *document.Document) { f.documents = append(f.documents, d) }

func readDirectory(dir string, opts Options, named ...string) *readResult {
	f := &readResult{}
	f.diags = ReadModule(dir, named, opts, f.add)
	return f
}

func readText(text string, opts Options) *readResult {
	f := &readResult{}
	read := ReadHCL
	if IsShowJSON([]byte(text)) {
		read = ReadShowJSON
	}
	f.diags = read([]byte(text), "main.tf", opts, f.add)
	return f
}

func readTestdata(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	assert.NoError(tb, err)
	return string(text)
}

// getCluster returns the cluster with this name or address, or the only one. It fails if the input has an error.
func (f *readResult) getCluster(tb testing.TB, name string) *document.Document {
	tb.Helper()
	d, diags := document.Select(f.documents, name)
	assert.NoError(tb, append(f.diags, diags...).Err())
	return d
}

// getConfig returns the only cluster, and fails if it has an error.
func (f *readResult) getConfig(tb testing.TB) eksconfig.Cluster {
	tb.Helper()
	d := f.getCluster(tb, "")
	assert.NoError(tb, d.Diagnostics.Err())
	return d.Config
}

func (f *readResult) listAddresses() []string {
	var addresses []string
	for _, d := range f.documents {
		addresses = append(addresses, d.Address)
	}
	return addresses
}

// validateAll returns the input's diagnostics, followed by those of validating each cluster.
func (f *readResult) validateAll(tb testing.TB) eksconfig.Diagnostics {
	diags := f.diags
	for _, d := range f.documents {
		diags = append(diags, job.Job{Document: d}.Validate(tb.Context())...)
	}
	return diags
}

// planChanges returns the changes of a plan as "action path", and its formatted diagnostics.
func planChanges(tb testing.TB, d *document.Document, live *document.ServerObject) (changes, diags string) {
	if live != nil && d.OnLive != nil {
		d = d.OnLive(live)
	}
	report := job.Job{Document: d, Live: live}.Plan(tb.Context())
	var lines []string
	for _, change := range report.Changes {
		lines = append(lines, strings.TrimSpace(string(change.Action)+" "+fixture.ShortPath(change.Path)))
	}
	return strings.Join(lines, "; "), fixture.FormatDiagnostics(report.Diagnostics)
}
