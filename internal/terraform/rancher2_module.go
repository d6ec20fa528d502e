package terraform

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// evaluateRancher2Resource evaluates each instance of a rancher2_cluster that has an eks_config_v2 block.
func (s *scope) evaluateRancher2Resource(block *hclsyntax.Block, usesOldProvider bool) {
	body := &hclsyntax.Body{Attributes: maps.Clone(block.Body.Attributes), SrcRange: block.Body.SrcRange, EndRange: block.Body.EndRange}
	maps.DeleteFunc(body.Attributes, func(name string, _ *hclsyntax.Attribute) bool {
		return !slices.Contains([]string{"name", "count", "for_each", clusterBlock}, name)
	})
	body.Blocks = slices.DeleteFunc(slices.Clone(block.Body.Blocks), func(b *hclsyntax.Block) bool { return getGeneratedType(b) != clusterBlock })
	if attribute := body.Attributes[clusterBlock]; attribute != nil {
		s.reportError(toPosition(attribute.NameRange).Errorf(eksconfig.CodeRancher2, "expected a block for %s, got an argument: remove the =", clusterBlock), "")
		return
	}
	if len(body.Blocks) == 0 {
		return
	}
	schema, ignored := inferSchema(body), parseIgnoreChanges(block)
	evaluateOnlyBlock := func(e *blockEvaluator) *tree.Node {
		root := e.evaluateBlock(dynblock.Expand(body, e.ctx), schema, block.TypeRange, eksconfig.Path{})
		if blocks := root.Get(clusterBlock).Items(); len(blocks) == 1 {
			return &blocks[0]
		}
		return nil
	}
	for address, ctx := range s.expandInstances(block, body) {
		e := blockEvaluator{scope: s, ctx: ctx}
		root := e.evaluateBlock(dynblock.Expand(body, ctx), schema, block.TypeRange, eksconfig.Path{})
		switch blocks := root.Get(clusterBlock).Items(); {
		case len(blocks) == 0:
			s.report(e.diags)
		case len(blocks)-e.conditionalBlockCount > 1:
			s.reportError(blocks[1].Errorf(eksconfig.CodeDuplicate, "expected one %s block, got %d: remove this one", clusterBlock, len(blocks)), "")
		case len(blocks) > 1 && !s.request.Validating:
			s.reportError(blocks[1].Errorf(eksconfig.CodeUnknownValue, "the for_each that selects the %s block is unknown: set the variables, or pass the JSON of a plan", clusterBlock), "")
		default:
			for i := range blocks {
				s.result.Clusters = append(s.result.Clusters, clusterInstance{
					Address: address, Block: blocks[i], Name: root.Get("name"), IgnoreChanges: ignored,
					Templates: s.findTemplates(&blocks[i], body, ctx, evaluateOnlyBlock), UsesOldProvider: usesOldProvider, Diagnostics: gobDiagnostics(e.diags),
				})
			}
		}
	}
}

// blockSchema is the union of the contents of a resource's blocks of one type. It is inferred from the
// resource, so that the decoder and not HCL reports an unknown key.
type blockSchema struct {
	hcl.BodySchema
	attributes map[string]bool
	blocks     map[string]*blockSchema
}

func inferSchema(body *hclsyntax.Body) *blockSchema {
	schema := &blockSchema{attributes: map[string]bool{}, blocks: map[string]*blockSchema{}}
	schema.add(body)
	return schema
}

func (s *blockSchema) add(body *hclsyntax.Body) {
	for _, name := range sortedKeys(body.Attributes) {
		if !s.attributes[name] {
			s.attributes[name] = true
			s.Attributes = append(s.Attributes, hcl.AttributeSchema{Name: name})
		}
	}
	for _, block := range body.Blocks {
		name := getGeneratedType(block)
		if name == "dynamic" {
			continue // dynblock reports the missing label
		}
		if s.blocks[name] == nil {
			s.blocks[name] = inferSchema(&hclsyntax.Body{})
			s.Blocks = append(s.Blocks, hcl.BlockHeaderSchema{Type: name})
		}
		if block.Type != "dynamic" {
			s.blocks[name].add(block.Body)
			continue
		}
		for _, content := range block.Body.Blocks {
			s.blocks[name].add(content.Body)
		}
	}
}

// blockEvaluator converts one instance of a resource to a tree.
type blockEvaluator struct {
	*scope
	ctx   *hcl.EvalContext
	diags eksconfig.Diagnostics
	// conditionalBlockCount counts the eks_config_v2 blocks whose existence is unknown.
	conditionalBlockCount int
}

func (e *blockEvaluator) addDiagnostics(diags eksconfig.Diagnostics, path eksconfig.Path) {
	for _, d := range diags {
		d.Path = path
		e.diags = append(e.diags, d)
	}
}

func (e *blockEvaluator) evaluateBlock(body hcl.Body, schema *blockSchema, source hcl.Range, path eksconfig.Path) tree.Node {
	node := tree.Node{Position: toPosition(source), Kind: tree.Map}
	content, diags := body.Content(&schema.BodySchema)
	e.addDiagnostics(e.convertEvalDiagnostics(diags, source), path)
	node.Children = make([]tree.Node, 0, len(content.Attributes)+len(schema.Blocks))
	for _, declared := range schema.Attributes {
		switch attribute := content.Attributes[declared.Name]; {
		case attribute == nil:
		case attribute.Name == groupBlock || attribute.Name == templateBlock:
			position := toPosition(attribute.NameRange)
			e.addDiagnostics(tree.Diagnose(position.Errorf(eksconfig.CodeRancher2, "expected a block for %s, got an argument: remove the =, or use a dynamic block", attribute.Name), ""), path.Child(attribute.Name))
			node.Children = append(node.Children, tree.Node{Position: position, Key: attribute.Name, Kind: tree.Unknown})
		default:
			node.Children = append(node.Children, e.evaluateAttribute(attribute, path.Child(attribute.Name)))
		}
	}
	byType := content.Blocks.ByType()
	for _, header := range schema.Blocks {
		switch blocks := byType[header.Type]; {
		case len(blocks) > 0:
			node.Children = append(node.Children, e.evaluateBlocks(blocks, schema.blocks[header.Type], path))
		case diags.HasErrors():
			node.Children = append(node.Children, tree.Node{Position: node.Position, Key: header.Type, Kind: tree.Unknown})
		}
	}
	return node
}

// evaluateBlocks returns the blocks of one type as a list.
func (e *blockEvaluator) evaluateBlocks(blocks hcl.Blocks, schema *blockSchema, parent eksconfig.Path) tree.Node {
	list := tree.Node{Position: toPosition(blocks[0].DefRange), Key: blocks[0].Type, Kind: tree.List, Children: make([]tree.Node, len(blocks))}
	path := parent.Child(list.Key)
	if list.Key == clusterBlock || list.Key == groupBlock {
		path = eksconfig.Path{}
	}
	var uncertainIndexes []int
	for i, block := range blocks {
		first := len(e.diags)
		list.Children[i] = e.evaluateBlock(block.Body, schema, block.DefRange, path)
		for j := first; list.Key == groupBlock && j < len(e.diags); j++ {
			// The group's name is known only now.
			e.diags[j].Path = eksconfig.GroupAt(i, list.Children[i].GetString("name")).Child(e.diags[j].Path.Field())
		}
		marks := block.Body.(hcldec.MarkedBody).BodyValueMarks()
		list.Children[i].Sensitive = marks.Has(sensitive{})
		if marks.Has(unknownCount{}) {
			uncertainIndexes = append(uncertainIndexes, i)
		}
	}
	switch {
	case len(uncertainIndexes) == 0:
	case list.Key == clusterBlock:
		e.conditionalBlockCount = len(uncertainIndexes)
	case list.Key == groupBlock && e.request.Validating:
		clearDuplicateNames(list.Children, uncertainIndexes)
	default:
		list.Kind = tree.Unknown
	}
	return list
}

// clearDuplicateNames makes the name of a group unknown if its existence is unknown and another group has
// that name. The two are usually mutually exclusive.
func clearDuplicateNames(groups []tree.Node, uncertainIndexes []int) {
	count := map[string]int{}
	for i := range groups {
		count[groups[i].GetString("name")]++
	}
	for _, i := range uncertainIndexes {
		if name := groups[i].Get("name"); name != nil && name.Kind == tree.Scalar && count[name.Text] > 1 {
			count[name.Text]--
			name.Kind = tree.Unknown
		}
	}
}

func (e *blockEvaluator) evaluateAttribute(attribute *hcl.Attribute, path eksconfig.Path) tree.Node {
	source := toPosition(attribute.NameRange)
	unknown := tree.Node{Position: source, Key: attribute.Name, Kind: tree.Unknown}
	e.currentRange.Store(&attribute.Range)
	value, diags := attribute.Expr.Value(e.ctx)
	if diags.HasErrors() {
		e.addDiagnostics(e.convertEvalDiagnostics(diags, attribute.Range), path)
		return unknown
	}
	// Terraform reads "1" as true and "4e0" as 4, and rejects "yes".
	if expectedType, ok := scalarTypes[path.Field()]; ok && value.Type() == cty.String {
		converted, err := convert.Convert(value, expectedType)
		if err != nil {
			e.addDiagnostics(tree.Diagnose(source.Errorf(eksconfig.CodeWrongType, "expected a %s, got %s", expectedType.FriendlyName(), describeValue(value)), ""), path)
			return unknown
		}
		value = converted
	}
	node := toNode(value, source)
	node.Key = attribute.Name
	setElementPositions(&node, attribute.Expr)
	return node
}

// toNode converts value to a tree. It omits the null entries of a map, as the provider does.
func toNode(value cty.Value, source tree.Position) tree.Node {
	value, marks := value.Unmark()
	node := tree.Node{Position: source, Kind: tree.List, Sensitive: marks.Has(sensitive{})}
	switch {
	case !hasKnownLength(value):
		node.Kind = tree.Unknown
	case value.IsNull():
		node.Kind = tree.Null
	case !value.CanIterateElements():
		node.Kind, node.Text = tree.Scalar, formatScalar(value)
	default:
		if isKeyed(value.Type()) {
			node.Kind = tree.Map
		}
		node.Children = make([]tree.Node, 0, value.LengthInt())
		for key, element := range value.Elements() {
			child := toNode(element, source)
			if node.Kind == tree.Map {
				if child.Key = key.AsString(); child.Kind == tree.Null {
					continue
				}
			}
			node.Children = append(node.Children, child)
		}
	}
	return node
}

// setElementPositions sets the position of each element of a list or map literal.
func setElementPositions(node *tree.Node, expr hcl.Expression) {
	switch expr := hcl.UnwrapExpression(expr).(type) {
	case *hclsyntax.TupleConsExpr:
		// A duplicate key can give node the value of another expression.
		for i := range min(len(node.Children), len(expr.Exprs)) {
			setPositions(&node.Children[i], toPosition(expr.Exprs[i].Range()))
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range expr.Items {
			key, _ := item.KeyExpr.Value(nil) // a computed key has the argument's position
			i, found := slices.BinarySearchFunc(node.Children, formatScalar(key), func(n tree.Node, key string) int { return cmp.Compare(n.Key, key) })
			if found {
				setPositions(&node.Children[i], toPosition(item.KeyExpr.Range()))
				setElementPositions(&node.Children[i], item.ValueExpr)
			}
		}
	}
}
