package terraform

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/internal/tree"
)

// bodyKind is the type of a block, or the kind of a file.
type bodyKind string

const (
	moduleFile    bodyKind = "module file"
	variablesFile bodyKind = "variables file"
)

var dynamicHeader = hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}}

// jsonBlocks lists the keys of a JSON body that are blocks, which the syntax does not indicate.
var jsonBlocks = map[bodyKind][]hcl.BlockHeaderSchema{
	moduleFile: {
		{Type: "variable", LabelNames: []string{"name"}}, {Type: "locals"}, {Type: "terraform"},
		{Type: "resource", LabelNames: []string{"type", "name"}}, {Type: "module", LabelNames: []string{"name"}},
	},
	"resource":   {{Type: clusterBlock}, {Type: "lifecycle"}, dynamicHeader},
	"terraform":  {{Type: "required_providers"}},
	"module":     {{Type: "lifecycle"}},
	clusterBlock: {{Type: groupBlock}, dynamicHeader},
	groupBlock:   {{Type: templateBlock}, dynamicHeader},
	// The other blocks of a template are read as objects, which have the same tree.
	templateResource: {{Type: "lifecycle"}, dynamicHeader},
	"dynamic":        {{Type: "content"}},
}

// parseJSON converts Terraform's JSON syntax to the AST of the native syntax, so that both are merged
// and evaluated by the same code.
func parseJSON(text []byte, file string, kind bodyKind) (*hclsyntax.Body, error) {
	if err := tree.CheckJSON(text, file); err != nil {
		return nil, err
	}
	parsed, diags := hcljson.Parse(text, file)
	if err := getSyntaxError(diags, file); err != nil {
		return nil, err
	}
	body, err := convertBody(parsed.Body, kind, "")
	if err == nil {
		wrapDynamicBlocks(body)
	}
	return body, err
}

// convertBody converts a body. generated is the type of block that a dynamic one generates.
func convertBody(body hcl.Body, kind, generated bodyKind) (*hclsyntax.Body, error) {
	source := body.MissingItemRange()
	out := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: source, EndRange: source}
	content, rest, diags := body.PartialContent(&hcl.BodySchema{Blocks: jsonBlocks[kind]})
	var attributes hcl.Attributes
	if kind != moduleFile && !diags.HasErrors() {
		attributes, diags = rest.JustAttributes()
	}
	if err := getSyntaxError(diags, source.Filename); err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(attributes) {
		attribute := attributes[name]
		expr, err := convertExpression(attribute.Expr, getStringSyntax(kind, name))
		if err != nil {
			return nil, err
		}
		out.Attributes[name] = &hclsyntax.Attribute{Name: name, Expr: expr, SrcRange: attribute.Range, NameRange: attribute.NameRange}
	}
	for _, block := range content.Blocks {
		inner, label := bodyKind(block.Type), bodyKind("")
		switch {
		case block.Type == "resource" && block.Labels[0] == templateResource:
			inner = templateResource
		case block.Type == "content":
			inner = generated
		case len(block.Labels) > 0:
			label = bodyKind(block.Labels[0])
		}
		child, err := convertBody(block.Body, inner, label)
		if err != nil {
			return nil, err
		}
		out.Blocks = append(out.Blocks, &hclsyntax.Block{
			Type: block.Type, Labels: block.Labels, Body: child, TypeRange: block.DefRange, LabelRanges: block.LabelRanges,
			OpenBraceRange: block.DefRange, CloseBraceRange: block.DefRange,
		})
	}
	return out, nil
}

// stringSyntax is how Terraform reads the strings in a JSON value.
type stringSyntax uint8

const (
	asTemplate stringSyntax = iota
	asLiteral
	asExpression
)

func getStringSyntax(kind bodyKind, attribute string) stringSyntax {
	switch {
	case kind == "variable" && attribute == "type", kind == "dynamic" && attribute == "iterator", kind == "lifecycle" && attribute == "ignore_changes":
		return asExpression
	case kind == "variable", kind == "terraform", kind == variablesFile:
		return asLiteral
	}
	return asTemplate
}

func convertExpression(expr hcl.Expression, syntax stringSyntax) (hclsyntax.Expression, error) {
	source := expr.Range()
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		list := &hclsyntax.TupleConsExpr{SrcRange: source, OpenRange: source}
		for _, item := range items {
			converted, err := convertExpression(item, syntax)
			if err != nil {
				return nil, err
			}
			list.Exprs = append(list.Exprs, converted)
		}
		return list, nil
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		return convertJSONObject(pairs, source, syntax)
	}
	value, _ := expr.Value(nil) // without a context, a JSON scalar is itself
	if value.Type() == cty.String {
		text := value.AsString()
		if syntax == asExpression || syntax == asTemplate && (strings.Contains(text, "${") || strings.Contains(text, "%{")) {
			return parseFragment(text, source, syntax == asTemplate)
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: source}, nil
}

func convertJSONObject(pairs []hcl.KeyValuePair, source hcl.Range, syntax stringSyntax) (hclsyntax.Expression, error) {
	object := &hclsyntax.ObjectConsExpr{SrcRange: source, OpenRange: source}
	for _, pair := range pairs {
		key, err := convertExpression(pair.Key, syntax)
		if err != nil {
			return nil, err
		}
		value, err := convertExpression(pair.Value, syntax)
		if err != nil {
			return nil, err
		}
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: value})
	}
	return object, nil
}
