package terraform

import (
	"regexp"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/drover/drover/internal/tree"
)

// expressions contains the arguments that a block's configuration sets. It is nil if the plan does not
// record them, as for a dynamic block.
type expressions map[string]*tfjson.Expression

func (e expressions) getBlocks(name string) []map[string]*tfjson.Expression {
	if expression := e[name]; expression != nil && expression.ExpressionData != nil {
		return expression.NestedBlocks
	}
	return nil
}

// isOmitted reports whether an argument is known to be omitted.
func (e expressions) isOmitted(name string) bool { return e != nil && e[name] == nil }

// indexConfiguredBlocks returns the eks_config_v2 block of each rancher2_cluster and the arguments of
// each drover_eks_cluster, by address without instance keys.
func indexConfiguredBlocks(config *tfjson.Config) map[string]expressions {
	found := map[string]expressions{}
	var walk func(module *tfjson.ConfigModule, prefix string)
	walk = func(module *tfjson.ConfigModule, prefix string) {
		if module == nil {
			return
		}
		for _, resource := range module.Resources {
			if resource == nil {
				continue
			}
			if resource.Type == droverResource {
				found[prefix+resource.Address] = resource.Expressions
			} else if blocks := expressions(resource.Expressions).getBlocks(clusterBlock); len(blocks) == 1 {
				found[prefix+resource.Address] = blocks[0]
			}
		}
		for name, call := range module.ModuleCalls {
			if call != nil {
				walk(call.Module, prefix+"module."+name+".")
			}
		}
	}
	if config != nil {
		walk(config.RootModule, "")
	}
	return found
}

var instanceKey = regexp.MustCompile(`\[(?:[0-9]+|"(?:[^"\\]|\\.)*")\]`)

func removeInstanceKeys(address string) string { return instanceKey.ReplaceAllString(address, "") }

// dropComputed removes the values that are unknown in the plan of a new cluster only because the
// configuration omits them. The provider sends the zero value for those.
func dropComputed(block *tree.Node, configured expressions) {
	drop := func(node *tree.Node, configured expressions) {
		node.Children = slices.DeleteFunc(node.Children, func(n tree.Node) bool {
			// An unknown list of groups may come from a dynamic block.
			return n.Kind == tree.Unknown && configured.isOmitted(n.Key) && n.Key != groupBlock && n.Key != templateBlock
		})
	}
	drop(block, configured)
	// The configuration lists only static blocks, so indexes match only if there are no others.
	if groups, static := block.Get(groupBlock).Items(), configured.getBlocks(groupBlock); len(groups) == len(static) {
		for i := range groups {
			drop(&groups[i], static[i])
		}
	}
}
