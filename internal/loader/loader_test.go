package loader_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/loader"
	"github.com/drover/drover/internal/tree"
)

const module = "resource \"rancher2_cluster\" \"hcl\" {\neks_config_v2 { name = \"a\" }\n}\n"

func TestReadAll_DetectsFormat(t *testing.T) {
	for text, expected := range map[string]string{
		"name: spec":                           "spec",
		`{"eksConfig": {"displayName": "v3"}}`: "v3",
		module:                                 "rancher2_cluster.hcl",
		"name: batch\ncluster: shop":           "pool batch",
		`{"format_version": "1.0", "values": {"root_module": {"resources": [{"address": "rancher2_cluster.state",
			"mode": "managed", "type": "rancher2_cluster", "values": {"eks_config_v2": [{"name": "a"}]}}]}}}`: "rancher2_cluster.state",
	} {
		var labels []string
		visitPool := func(root *tree.Node) { labels = append(labels, "pool "+root.GetString("name")) }
		documents, diags := loader.ReadAll([]string{document.Stdin}, loader.Options{Stdin: strings.NewReader(text), VisitPool: visitPool})
		assert.NoError(t, diags.Err())
		for _, d := range documents {
			labels = append(labels, d.Label())
		}
		assert.Equal(t, []string{expected}, labels)
	}
}

func TestReadAll_ReadsEachModuleOnce(t *testing.T) {
	directory := t.TempDir()
	for name, text := range map[string]string{"main.tf": module, "variables.tf": "", "prod.tfvars": "a = 1"} {
		assert.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600))
	}
	documents, diags := loader.ReadAll([]string{filepath.Join(directory, "main.tf"), filepath.Join(directory, "variables.tf"), directory + "/"}, loader.Options{})
	assert.NoError(t, diags.Err())
	assert.Equal(t, 1, len(documents))

	_, diags = loader.ReadAll([]string{filepath.Join(directory, "prod.tfvars"), filepath.Join(directory, "missing.yaml")}, loader.Options{})
	assert.Equal(t, "error no-cluster; error unreadable", fixture.FormatDiagnostics(diags))
}
