package main

import (
	"fmt"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

func formatSpecTables() string {
	return formatFieldTable[eksconfig.Cluster]("Cluster", describeClusterChange) +
		formatFieldTable[eksconfig.NodeGroup]("Node group", describeGroupChange) +
		formatFieldTable[eksconfig.LaunchTemplate]("Launch template", func(string) string { return "see [launch templates](launch-templates.md)" })
}

func formatFieldTable[S any](title string, change func(field string) string) string {
	table := "\n## " + title + "\n" + formatHeader("Field", "Type", "Meaning", "A change is", "Operator's name")
	for _, field := range specfield.All[S]() {
		kind := getTypeName(field.Of(new(S)))
		if field.Required {
			kind += ", required"
		}
		table += formatRow(formatCode(field.Name), kind, field.Doc, change(field.Name), formatCode(field.OperatorName))
	}
	return table
}

func getTypeName(attribute specfield.Attribute) string {
	switch pointer := attribute.Pointer().(type) {
	case *string:
		return "string"
	case *bool:
		return "boolean"
	case *int32:
		return "integer"
	case *[]string:
		return "list"
	case *[]eksconfig.Taint:
		return "list of [taints](node-settings.md#taints)"
	case *map[string]string:
		return "map"
	case *eksconfig.TemplateVersion:
		return "integer or alias"
	case *[]eksconfig.NodeGroup:
		return "list of [groups](#node-group)"
	case *eksconfig.LaunchTemplate:
		return "[template](#launch-template)"
	case **eksconfig.TemplateData:
		return "object"
	default:
		panic(fmt.Sprintf("getTypeName lacks a case for %T", pointer))
	}
}

func describeClusterChange(field string) string {
	if field == "node_groups" {
		return "`create` or `delete`, by name"
	}
	return formatCode(string(plan.ClusterAction(field)))
}

func describeGroupChange(field string) string {
	getAction := func(template eksconfig.TemplateKind) plan.Action {
		return plan.GroupAction(field, eksconfig.LiveGroup{Template: template, Current: &eksconfig.NodeGroup{}})
	}
	switch managed, custom := getAction(eksconfig.ManagedTemplate), getAction(eksconfig.CustomTemplate); {
	case field == "name":
		return "`create` and `delete`"
	case managed == custom:
		return formatCode(string(custom))
	case managed == plan.Roll:
		return "`roll` on the managed template, else `unsupported`"
	default:
		return "`roll` to another version, else `unsupported`"
	}
}
