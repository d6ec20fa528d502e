package terraform

import (
	"strconv"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// decodeShowBlock returns the document of a resource's eks_config_v2 block, or nil if it has none.
func decodeShowBlock(address string, resource showValue, configured expressions, position tree.Position) *document.Document {
	blocks := resource.getEntry(clusterBlock).toNode(position)
	if len(blocks.Items()) == 0 {
		return nil
	}
	dropComputed(&blocks.Children[0], configured)
	name := resource.getEntry("name").toNode(position)
	name.Key = "name"
	// Terraform has accepted every key, so an unknown one is from a newer provider.
	d := decodeBlock(address, &blocks.Children[0], &name, eksconfig.Warning)
	fillTemplateNames(&d.Config, eksconfig.Unknown[string]())
	return d
}

// fillTemplateNames sets the name of each launch template that has none, which older providers allow.
func fillTemplateNames(c *eksconfig.Cluster, name eksconfig.Value[string]) {
	editGroups(c, func(_ int, g *eksconfig.NodeGroup) {
		if template, ok := g.LaunchTemplate.Get(); ok && template.Name.OrZero() == "" {
			template.Name = name
			g.LaunchTemplate = eksconfig.Known(template)
		}
	})
}

// showValue is a JSON value, and two values of the same shape that mark its unknown and sensitive parts with true.
type showValue struct{ value, unknown, sensitive any }

func (v showValue) selectChild(getChild func(parent any) any) showValue {
	child := showValue{getChild(v.value), getChild(v.unknown), getChild(v.sensitive)}
	if v.sensitive == true {
		child.sensitive = true
	}
	return child
}

func (v showValue) getEntry(key string) showValue {
	return v.selectChild(func(parent any) any {
		entries, _ := parent.(map[string]any)
		return entries[key]
	})
}

func (v showValue) getItem(index int) showValue {
	return v.selectChild(func(parent any) any {
		if items, _ := parent.([]any); index < len(items) {
			return items[index]
		}
		return nil
	})
}

func (v showValue) toNode(position tree.Position) tree.Node {
	node := tree.Node{Position: position, Kind: tree.Scalar, Sensitive: v.sensitive == true}
	if v.unknown == true {
		node.Kind = tree.Unknown
		return node
	}
	switch value := v.value.(type) {
	case string:
		node.Text = value
	case bool:
		node.Text = strconv.FormatBool(value)
	case float64:
		node.Text = strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		node.Kind, node.Children = tree.List, make([]tree.Node, len(value))
		for i := range value {
			node.Children[i] = v.getItem(i).toNode(position)
		}
	case map[string]any:
		node.Kind, node.Children = tree.Map, make([]tree.Node, 0, len(value))
		unknowns, _ := v.unknown.(map[string]any)
		// An unknown attribute appears only in the unknown marks.
		for key := range unknowns {
			if _, listed := value[key]; !listed {
				value[key] = nil
			}
		}
		for _, key := range sortedKeys(value) {
			if child := v.getEntry(key).toNode(position); child.Kind != tree.Null {
				child.Key = key
				node.Children = append(node.Children, child)
			}
		}
	default:
		node.Kind = tree.Null
	}
	return node
}
