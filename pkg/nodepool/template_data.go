package nodepool

import (
	"strings"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// evaluateTemplateData returns the launch template data of a stack. Evaluating the live template,
// instead of rendering the live pool again, reveals the changes that a new release makes.
func evaluateTemplateData(template []byte, parameters map[string]string) (*eksconfig.TemplateData, error) {
	var data eksconfig.TemplateData
	var decoder tree.Decoder
	err := tree.Parse(template, "template", func(root *tree.Node) {
		if node := root.Get("Resources", templateResource, "Properties", "LaunchTemplateData"); node != nil {
			evaluate(node, parameters)
			decoder.Decode(node, &data, eksconfig.Path{})
		}
	})
	if err != nil {
		return nil, err
	}
	return &data, decoder.Diagnostics.Err()
}

// evaluate replaces the intrinsic functions that any format uses in template data with their values.
func evaluate(node *tree.Node, parameters map[string]string) {
	for i := range node.Children {
		evaluate(&node.Children[i], parameters)
	}
	join := func(list *tree.Node, separator string) string {
		var texts []string
		for _, item := range list.Items() {
			texts = append(texts, item.Text)
		}
		return strings.Join(texts, separator)
	}
	if name := node.Get("Ref"); name != nil {
		node.Text = parameters[name.Text]
	} else if attribute := node.Get("Fn::GetAtt"); attribute != nil {
		node.Text = join(attribute, ".")
	} else if arguments := node.Get("Fn::Join").Items(); len(arguments) == 2 {
		node.Text = join(&arguments[1], arguments[0].Text)
	} else {
		return
	}
	node.Kind, node.Children = tree.Scalar, nil
}
