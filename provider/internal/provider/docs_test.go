package provider

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/internal/assert"
)

var update = flag.Bool("update", false, "write the registry's pages")

const moduleRoot = "../.."

// TestDocsAreCurrent generates the registry's pages from the schema that Terraform is given.
func TestDocsAreCurrent(t *testing.T) {
	schemas, err := NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	assert.NoError(t, err)
	example := func(heading, language, path string) string {
		text, err := os.ReadFile(filepath.Join(moduleRoot, "examples", path))
		assert.NoError(t, err)
		return fmt.Sprintf("\n## %s\n\n```%s\n%s```\n", heading, language, text)
	}
	usage := func(path string) string { return example("Example Usage", "terraform", path) }
	for path, expected := range map[string]string{
		"index.md": formatPage("drover Provider", schemas.Provider, usage("provider/provider.tf")),
		"resources/eks_cluster.md": formatPage(typeName+" (Resource)", schemas.ResourceSchemas[typeName], usage("resources/"+typeName+"/resource.tf")) +
			example("Import", "shell", "resources/"+typeName+"/import.sh"),
		"data-sources/eks_cluster.md":  formatPage(typeName+" (Data Source)", schemas.DataSourceSchemas[typeName], usage("data-sources/"+typeName+"/data-source.tf")),
		"data-sources/eks_clusters.md": formatPage(listTypeName+" (Data Source)", schemas.DataSourceSchemas[listTypeName], usage("data-sources/"+listTypeName+"/data-source.tf")),
	} {
		path = filepath.Join(moduleRoot, "docs", path)
		if *update {
			assert.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			assert.NoError(t, os.WriteFile(path, []byte(expected), 0o644))
		}
		actual, err := os.ReadFile(path)
		assert.NoError(t, err)
		assert.Equal(t, expected, string(actual), "%s is stale: run go generate in provider/", path)
	}
}

func formatPage(title string, schema *tfprotov6.Schema, usage string) string {
	attributes := schema.Block.Attributes
	for _, block := range schema.Block.BlockTypes {
		attributes = append(attributes, &tfprotov6.SchemaAttribute{
			Name: block.TypeName, Optional: true, Description: block.Block.Description, NestedType: &tfprotov6.SchemaObject{Attributes: block.Block.Attributes},
		})
	}
	return fmt.Sprintf("---\n# Generated from the provider's schema. Run go generate in provider/.\npage_title: %q\ndescription: |-\n  %s\n---\n\n# %[1]s\n\n%[2]s\n%s\n## Schema\n%s",
		title, schema.Block.Description, usage, formatAttributes(attributes, ""))
}

// formatAttributes lists attributes by how they are set, and then describes each nested one.
func formatAttributes(attributes []*tfprotov6.SchemaAttribute, prefix string) string {
	lists := map[string]string{}
	var text, nested string
	for _, a := range attributes {
		kind := formatType(a)
		if a.Sensitive {
			kind += ", Sensitive"
		}
		line := fmt.Sprintf("- `%s` (%s) %s", a.Name, kind, a.Description)
		if a.NestedType != nil {
			anchor := "nested--" + strings.ReplaceAll(prefix+a.Name, ".", "--")
			line += fmt.Sprintf(" (see [below for nested schema](#%s))", anchor)
			nested += fmt.Sprintf("\n<a id=%q></a>\n### Nested Schema for `%s`\n%s", anchor, prefix+a.Name, formatAttributes(a.NestedType.Attributes, prefix+a.Name+"."))
		}
		switch {
		case a.Required:
			lists["Required"] += line + "\n"
		case a.Optional:
			lists["Optional"] += line + "\n"
		default:
			lists["Read-Only"] += line + "\n"
		}
	}
	heading := "\n### %s\n\n%s"
	if prefix != "" {
		heading = "\n%s:\n\n%s"
	}
	for _, name := range []string{"Required", "Optional", "Read-Only"} {
		if lists[name] != "" {
			text += fmt.Sprintf(heading, name, lists[name])
		}
	}
	return text + nested
}

func formatType(a *tfprotov6.SchemaAttribute) string {
	if a.NestedType != nil {
		return map[tfprotov6.SchemaObjectNestingMode]string{
			tfprotov6.SchemaObjectNestingModeInvalid: "Block", tfprotov6.SchemaObjectNestingModeSingle: "Attributes", tfprotov6.SchemaObjectNestingModeMap: "Attributes Map",
		}[a.NestedType.Nesting]
	}
	switch {
	case a.Type.Is(tftypes.List{}):
		return "List of String"
	case a.Type.Is(tftypes.Map{}):
		return "Map of String"
	case a.Type.Is(tftypes.Bool):
		return "Boolean"
	}
	return strings.TrimPrefix(a.Type.String(), "tftypes.")
}
