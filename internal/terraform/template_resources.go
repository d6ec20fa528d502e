package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

const templateResource = "aws_launch_template"

// templateInstance is one evaluated instance of an aws_launch_template.
type templateInstance struct {
	Address   string
	Arguments tree.Node
}

// templateIndex finds the aws_launch_template that a group refers to. A template's id is unknown,
// so it evaluates the cluster a second time, in a scope where each id is the template's address.
// This follows references through locals, conditionals, functions and dynamic blocks.
type templateIndex struct {
	scope     *scope
	byAddress map[string]templateInstance
}

// newSilentScope returns a scope of the same module instance whose diagnostics are discarded.
func (s *scope) newSilentScope() *scope {
	silent := newEvaluator(s.request)
	silent.currentRange = s.currentRange
	return newScope(silent, s.module, s.addressPrefix, s.inputs)
}

// indexTemplates evaluates the module's templates. An argument with an error becomes unknown.
func (s *scope) indexTemplates() *templateIndex {
	index := &templateIndex{scope: s.newSilentScope(), byAddress: map[string]templateInstance{}}
	silent, resources := s.newSilentScope(), map[string]cty.Value{}
	for _, block := range s.module.templates {
		schema := inferSchema(block.Body)
		var counted []cty.Value
		keyed := map[string]cty.Value{}
		for address, ctx := range silent.expandInstances(block, block.Body) {
			e := blockEvaluator{scope: silent, ctx: ctx}
			index.byAddress[address] = templateInstance{address, e.evaluateBlock(dynblock.Expand(block.Body, ctx), schema, block.TypeRange, eksconfig.Path{})}
			instance := cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(address)})
			if each, ok := ctx.Variables["each"]; ok {
				keyed[formatScalar(each.GetAttr("key"))] = instance
			} else {
				counted = append(counted, instance)
			}
		}
		switch name := block.Labels[1]; {
		case block.Body.Attributes["for_each"] != nil:
			resources[name] = cty.ObjectVal(keyed)
		case block.Body.Attributes["count"] != nil || len(counted) == 0:
			resources[name] = cty.TupleVal(counted)
		default:
			resources[name] = counted[0]
		}
	}
	index.scope.resourceValues = map[string]cty.Value{templateResource: cty.ObjectVal(resources)}
	return index
}

// findTemplates returns the template of each group of block that refers to one, by group index.
// body and ctx are the resource instance that block was evaluated from, and evaluate evaluates it again.
func (s *scope) findTemplates(block *tree.Node, body *hclsyntax.Body, ctx *hcl.EvalContext, evaluate func(*blockEvaluator) *tree.Node) map[int]templateInstance {
	if len(s.module.templates) == 0 {
		return nil
	}
	if s.templates == nil {
		s.templates = s.indexTemplates()
	}
	e := blockEvaluator{scope: s.templates.scope, ctx: s.templates.scope.buildContext(body).NewChild()}
	e.ctx.Variables = ctx.Variables
	groups := evaluate(&e).Get(groupBlock).Items()
	if len(groups) != len(block.Get(groupBlock).Items()) {
		return nil
	}
	templates := map[int]templateInstance{}
	for i, group := range groups {
		reference := group.Get(templateBlock)
		if blocks := reference.Items(); len(blocks) == 1 {
			reference = &blocks[0]
		}
		if template, ok := s.templates.byAddress[reference.GetString("id")]; ok {
			templates[i] = template
		}
	}
	return templates
}
