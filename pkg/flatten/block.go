package flatten

import (
	"cmp"
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Block is [Spec] and then [WriteBlock].
func Block(spec *eksv1.EKSClusterConfigSpec, order []string) []any {
	return WriteBlock(Spec(spec), order)
}

// WriteBlock returns a cluster as the eks_config_v2 block that Terraform's plugin SDK stores: a
// list of one map, which contains int, bool, string, []any and map[string]any.
//
// Every key is present, with zero for null, so that a value that the server cleared is cleared in state.
// Only a null min_size or desired_size is [eksconfig.UnsetSize], since 0 is a size.
// The groups in order come first, in that order, and the rest keep their relative order.
func WriteBlock(cluster eksconfig.Cluster, order []string) []any {
	groups := make([]any, len(cluster.Groups()))
	for i := range groups {
		groups[i] = encodeGroup(&cluster.Groups()[i])
	}
	block := encodeBlock(&cluster)
	block["node_groups"] = sortBlocks(groups, order)
	return []any{block}
}

func encodeGroup(group *eksconfig.NodeGroup) map[string]any {
	merged := *group
	merged.MergeTaints()
	block := encodeBlock(&merged)
	if !group.MinSize.IsKnown() {
		block["min_size"] = eksconfig.UnsetSize
	}
	if !group.DesiredSize.IsKnown() {
		block["desired_size"] = eksconfig.UnsetSize
	}
	return block
}

func encodeBlock[S any](s *S) map[string]any {
	fields := specfield.All[S]()
	block := make(map[string]any, len(fields))
	for i := range fields {
		if fields[i].OperatorName != "" {
			block[fields[i].Name] = encodeValue(fields[i].Of(s))
		}
	}
	return block
}

// An empty list has no capacity, so all blocks can share one.
var emptyList any = []any{}

func encodeValue(attribute specfield.Attribute) any {
	switch value := attribute.Pointer().(type) {
	case *string:
		return *value
	case *bool:
		return *value
	case *int32:
		return int(*value)
	case *eksconfig.TemplateVersion:
		n, _ := value.Number()
		return int(n)
	case *[]string:
		if len(*value) == 0 {
			return emptyList
		}
		list := make([]any, len(*value))
		for i, item := range *value {
			list[i] = item
		}
		return list
	case *map[string]string:
		entries := make(map[string]any, len(*value))
		for key, text := range *value {
			entries[key] = text
		}
		return entries
	case *eksconfig.LaunchTemplate:
		if attribute.IsKnown() {
			return []any{encodeBlock(value)}
		}
	}
	return emptyList
}

func sortBlocks(blocks []any, order []string) []any {
	if len(order) == 0 {
		return blocks
	}
	// A listed name ranks below zero, and so ahead of every other.
	rank := make(map[any]int, len(order))
	for i, name := range slices.Backward(order) {
		rank[name] = i - len(order)
	}
	slices.SortStableFunc(blocks, func(a, b any) int {
		return cmp.Compare(rank[a.(map[string]any)["name"]], rank[b.(map[string]any)["name"]])
	})
	return blocks
}
