package cli_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/cli"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/terraform"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

// inputFiles is the files of one input, by name.
type inputFiles map[string][]byte

// inputFormats encodes a cluster in each format.
var inputFormats = []struct {
	name  string
	files func(b *testing.B, c eksconfig.Cluster) inputFiles
}{
	{"yaml", func(b *testing.B, c eksconfig.Cluster) inputFiles { return inputFiles{"spec.yaml": encodeYAML(b, c)} }},
	{"json", func(b *testing.B, c eksconfig.Cluster) inputFiles { return inputFiles{"spec.json": encodeJSON(b, c)} }},
	{"rancher", func(b *testing.B, c eksconfig.Cluster) inputFiles {
		return inputFiles{"cluster.json": encodeJSON(b, buildRancherCluster(b, c))}
	}},
	{"hcl", func(b *testing.B, c eksconfig.Cluster) inputFiles {
		server := &document.ServerObject{Server: flatten.Server{Spec: *expandSpec(b, c)}}
		text, diags := terraform.WriteRancher2Resource(flatten.Spec(&server.Spec), server)
		assert.NoError(b, diags.Err())
		return inputFiles{"main.tf": text}
	}},
	{"module", buildDynamicModule},
	{"tf.json", func(b *testing.B, c eksconfig.Cluster) inputFiles {
		return inputFiles{"main.tf.json": fmt.Appendf(nil, `{"resource": {"rancher2_cluster": {"this": %s}}}`, encodeResourceValues(b, c))}
	}},
	{"state", func(b *testing.B, c eksconfig.Cluster) inputFiles {
		const state = `{"format_version": "1.0", "values": {"root_module": {"resources": [{%s, "values": %s}]}}}`
		return inputFiles{"state.json": fmt.Appendf(nil, state, resourceHeader, encodeResourceValues(b, c))}
	}},
	{"plan", func(b *testing.B, c eksconfig.Cluster) inputFiles {
		const values = `{"root_module": {"resources": [{%[1]s, "values": %[2]s}]}}`
		const plan = `{"format_version": "1.2", "planned_values": ` + values + `, "prior_state": {"format_version": "1.0", "values": ` + values +
			`}, "resource_changes": [{%[1]s, "change": {"actions": ["update"], "before": %[2]s, "after": %[2]s}}]}`
		return inputFiles{"plan.json": fmt.Appendf(nil, plan, resourceHeader, encodeResourceValues(b, c))}
	}},
}

const resourceHeader = `"address": "rancher2_cluster.this", "mode": "managed", "type": "rancher2_cluster"`

func BenchmarkValidateFormat(b *testing.B) {
	// A larger module can exceed the limit on CPU time, and a larger plan the operator's limit on groups.
	maxGroups := map[string]int{"hcl": 1000, "module": 1000, "tf.json": 1000, "plan": 100}
	for _, format := range inputFormats {
		b.Run(format.name, func(b *testing.B) {
			workload.RunUpTo(b, cmp.Or(maxGroups[format.name], math.MaxInt), func(b *testing.B, groups int) { benchmarkValidate(b, format.files(b, workload.Cluster(groups))) })
		})
	}
}

// BenchmarkValidateModule checks a module of 30 groups, which is AWS's default quota.
func BenchmarkValidateModule(b *testing.B) {
	benchmarkValidate(b, buildDynamicModule(b, workload.Cluster(30)))
}

// BenchmarkValidateFleet checks 1,000 clusters of 10 groups.
func BenchmarkValidateFleet(b *testing.B) {
	var documents [][]byte
	var collection []any
	files := inputFiles{}
	for i := range 1000 {
		cluster := workload.Cluster(10)
		documents, collection = append(documents, encodeYAML(b, cluster)), append(collection, buildRancherCluster(b, cluster))
		files[fmt.Sprintf("%d.yaml", i)] = documents[i]
	}
	b.Run("stream", func(b *testing.B) {
		benchmarkValidate(b, inputFiles{"all.yaml": bytes.Join(documents, []byte("---\n"))})
	})
	b.Run("collection", func(b *testing.B) {
		benchmarkValidate(b, inputFiles{"all.json": encodeJSON(b, map[string]any{"type": "collection", "data": collection})})
	})
	b.Run("files", func(b *testing.B) { benchmarkValidate(b, files) })
}

// benchmarkValidate leaves its files in $DROVER_KEEP_INPUTS, if that is set, for timing whole processes.
func benchmarkValidate(b *testing.B, files inputFiles) {
	dir := b.TempDir()
	if keep := os.Getenv("DROVER_KEEP_INPUTS"); keep != "" {
		dir = filepath.Join(keep, b.Name())
	}
	args := []string{"validate"}
	for name, text := range files {
		args = append(args, filepath.Join(dir, name))
		assert.NoError(b, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), text, 0o600)))
	}
	b.ReportAllocs()
	for b.Loop() {
		var stderr strings.Builder
		if code := cli.Run(b.Context(), args, nil, io.Discard, &stderr); code != 0 {
			b.Fatalf("exit code %d: %.500s", code, &stderr)
		}
	}
}

// buildDynamicModule has a typed variable, a local that loops over it, and nested dynamic blocks.
func buildDynamicModule(b *testing.B, c eksconfig.Cluster) inputFiles {
	byName := map[string]eksconfig.NodeGroup{}
	for _, group := range c.Groups() {
		byName[group.Name.OrZero()] = group
	}
	// JSON's syntax for a value is also HCL's.
	return inputFiles{"terraform.tfvars": append([]byte("groups = "), encodeJSON(b, byName)...), "main.tf": []byte(`
variable "groups" {
  type = map(object({
    min_size = number, desired_size = number, max_size = number
    instance_type = optional(string, "t3.medium"), disk_size = optional(number, 20), subnets = list(string)
    labels = map(string), tags = map(string), resource_tags = map(string)
    launch_template = optional(object({ id = string, name = string, version = number }))
  }))
}
locals {
  tags = { for name, group in var.groups : name => merge({ team = "shop" }, group.tags) }
}
resource "rancher2_cluster" "this" {
  name = "shop"
  eks_config_v2 {
    cloud_credential_id = rancher2_cloud_credential.aws.id
    kubernetes_version  = "1.33"
    public_access       = true
    dynamic "node_groups" {
      for_each = var.groups
      iterator = group
      content {
        name          = group.key
        min_size      = group.value.min_size
        desired_size  = group.value.desired_size
        max_size      = group.value.max_size
        instance_type = group.value.instance_type
        disk_size     = group.value.disk_size
        subnets       = group.value.subnets
        labels        = group.value.labels
        tags          = lookup(local.tags, group.key, {})
        resource_tags = group.value.resource_tags
        dynamic "launch_template" {
          for_each = group.value.launch_template[*]
          content {
            id      = launch_template.value.id
            name    = launch_template.value.name
            version = launch_template.value.version
          }
        }
      }
    }
  }
}
`)}
}

func encodeResourceValues(b *testing.B, c eksconfig.Cluster) []byte {
	c.PublicAccess = eksconfig.Known(true)
	return encodeJSON(b, map[string]any{"name": "shop", "eks_config_v2": []any{c}})
}

func buildRancherCluster(b *testing.B, c eksconfig.Cluster) map[string]any {
	return map[string]any{"type": "cluster", "name": c.Name.OrZero(), "eksConfig": expandSpec(b, c)}
}

func expandSpec(b *testing.B, c eksconfig.Cluster) *eksv1.EKSClusterConfigSpec {
	spec, diags := expand.Spec(eksconfig.Request{Config: c})
	assert.NoError(b, diags.Err())
	return spec
}

func encodeJSON(b testing.TB, value any) []byte {
	text, err := json.Marshal(value)
	assert.NoError(b, err)
	return text
}

func encodeYAML(b *testing.B, value any) []byte {
	var text bytes.Buffer
	assert.NoError(b, tree.WriteYAML(&text, value))
	return text.Bytes()
}
