package terraform

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// ignoreChanges is a resource's lifecycle.ignore_changes.
type ignoreChanges struct {
	All bool
	// Paths are relative to the eks_config_v2 block or the drover_eks_cluster, and consist of names, indexes and keys.
	Paths [][]string
}

func parseIgnoreChanges(resource *hclsyntax.Block) (out ignoreChanges) {
	attribute := getLifecycleArgument(resource.Body, "ignore_changes")
	if attribute == nil {
		return out
	}
	out.All = hcl.ExprAsKeyword(attribute.Expr) == "all"
	items, _ := hcl.ExprList(attribute.Expr) // none for all
	for _, item := range items {
		traversal, diags := hcl.AbsTraversalForExpr(item)
		if diags.HasErrors() {
			// Terraform still accepts the quoted form of 0.11.
			traversal, _ = hclsyntax.ParseTraversalAbs([]byte(evaluateConstant(item)), "", hcl.InitialPos)
		}
		var path []string
		for _, step := range traversal {
			path = append(path, getStepName(step))
		}
		if len(path) > 0 && resource.Labels[0] == droverResource {
			out.Paths = append(out.Paths, path)
		} else if len(path) > 0 && path[0] == clusterBlock {
			out.Paths = append(out.Paths, path[min(len(path), 2):])
		}
	}
	return out
}

// apply returns a block with the state's value at each ignored path.
func (ig ignoreChanges) apply(block, state eksconfig.Cluster) eksconfig.Cluster {
	if len(ig.Paths) > 0 {
		block, state = block.Clone(), state.Clone()
	}
	for _, path := range ig.Paths {
		copyFromState(&block, &state, path)
	}
	return block
}

func copyFromState[S any](block, state *S, path []string) {
	for _, field := range specfield.All[S]() {
		switch to, from := field.Of(block), field.Of(state); {
		case len(path) > 0 && path[0] != field.Name:
		case len(path) > 1:
			copyElementFromState(to, from, path[1:])
		case from.IsUnset() && getScalarType(field.Type()) != cty.NilType:
			// For a null number or bool, the provider keeps the configured value in its state.
		default:
			field.Copy(block, state)
		}
	}
}

func copyElementFromState(to, from specfield.Attribute, path []string) {
	if to.IsUnknown() {
		return
	}
	index, err := strconv.Atoi(path[0])
	inBoth := func(a, b int) bool { return err == nil && index >= 0 && index < min(a, b) }
	switch value := to.Pointer().(type) {
	case *[]eksconfig.NodeGroup:
		if groups := *from.Pointer().(*[]eksconfig.NodeGroup); inBoth(len(*value), len(groups)) {
			copyFromState(&(*value)[index], &groups[index], path[1:])
		}
	case *eksconfig.LaunchTemplate:
		if to.IsKnown() && from.IsKnown() {
			copyFromState(value, from.Pointer().(*eksconfig.LaunchTemplate), path[1:])
		}
	case *[]string:
		if items := slices.Sorted(slices.Values(*from.Pointer().(*[]string))); inBoth(len(*value), len(items)) {
			*value = slices.Replace(slices.Clone(*value), index, index+1, items[index])
		}
	case *map[string]string:
		entries := map[string]string{}
		maps.Copy(entries, *value)
		delete(entries, path[0])
		if text, ok := (*from.Pointer().(*map[string]string))[path[0]]; ok {
			entries[path[0]] = text
		}
		to.SetKnown()
		*value = entries
	}
}
