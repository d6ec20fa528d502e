package terraform

import (
	"encoding/json"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// rancher2 rewrites the plan of an update, and loses unknown values as it does: a list or a map
// that contains one is shown as empty, and a computed argument such as user_data has its old value.
// This file restores them.

// unknownAttributes contains the attributes that are unknown in a plan, such as aws_subnet.a.id.
type unknownAttributes map[string]bool

func collectUnknownAttributes(changes []*tfjson.ResourceChange) unknownAttributes {
	unknowns := unknownAttributes{}
	for _, resource := range changes {
		if resource == nil || resource.Change == nil {
			continue
		}
		unknown, _ := resource.Change.AfterUnknown.(map[string]any)
		for name, mark := range unknown {
			if mark == true {
				unknowns[resource.Address+"."+name] = true
			}
		}
	}
	return unknowns
}

// listUsedResources returns the resources that have an unknown attribute on which some change depends.
func (unknowns unknownAttributes) listUsedResources(relevant []tfjson.ResourceAttribute) []string {
	resources := map[string]bool{}
	for _, use := range relevant {
		var name string
		if len(use.Attribute) > 0 && json.Unmarshal(use.Attribute[0], &name) == nil && unknowns[use.Resource+"."+name] {
			resources[use.Resource] = true
		}
	}
	return sortedKeys(resources)
}

// restore makes each argument unknown that refers to an unknown attribute. module is the address of
// the block's module. It returns false if an argument may refer to one indirectly.
func (unknowns unknownAttributes) restore(c *eksconfig.Cluster, configured expressions, module string) (complete bool) {
	if module != "" {
		module += "."
	}
	complete = restoreFields(unknowns, c, configured, module) && configured != nil
	static := configured.getBlocks(groupBlock)
	if len(static) != len(c.Groups()) {
		return false
	}
	editGroups(c, func(i int, g *eksconfig.NodeGroup) {
		complete = restoreFields(unknowns, g, static[i], module) && complete
	})
	return complete
}

func restoreFields[S any](unknowns unknownAttributes, s *S, configured expressions, module string) (complete bool) {
	complete = true
	for _, field := range specfield.All[S]() {
		expression, value := configured[field.Name], field.Of(s)
		switch {
		case expression == nil || expression.ExpressionData == nil || value.IsUnknown():
		case slices.ContainsFunc(expression.References, func(to string) bool { return unknowns[module+to] }):
			value.SetUnknown()
		case slices.ContainsFunc(expression.References, func(to string) bool { return module != "" || !strings.HasPrefix(to, "var.") }):
			complete = false
		}
	}
	return complete
}

// restoreUnknowns restores the unknown values in the block of an update, and warns if some cannot be traced.
func (s *showOutput) restoreUnknowns(block *document.Document, configured expressions, module string) {
	if !s.unknowns.restore(&block.Config, configured, module) && len(s.dependencies) > 0 {
		var diags eksconfig.Diagnostics
		diags.Warnf(eksconfig.CodeRancher2, eksconfig.Path{}, "the plan depends on unknown values of %s, and rancher2 shows a list or map that contains such a value as empty, and such user data as unchanged: if the cluster uses one through a local, a module or a dynamic block, apply those resources first (-target) and plan again",
			strings.Join(s.dependencies[:min(len(s.dependencies), 5)], ", "))
		block.Diagnostics = block.Report(diags)
	}
}
