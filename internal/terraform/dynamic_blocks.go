package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// unknownCount marks a generated block that represents an unknown number of blocks.
type unknownCount struct{}

// dynamicForEach is the for_each of a dynamic block. The embedded node lets AST walks descend into it.
type dynamicForEach struct{ *hclsyntax.ParenthesesExpr }

// Value replaces an unknown collection with one unknown element. Otherwise dynblock would make even
// the block's constants unknown.
func (e dynamicForEach) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := e.Expression.Value(ctx)
	if hasKnownLength(value) {
		return value, diags
	}
	return cty.SetVal([]cty.Value{cty.DynamicVal}).Mark(unknownCount{}).WithSameMarks(value), diags
}

// wrapDynamicBlocks makes each for_each of a dynamic block in body a [dynamicForEach].
func wrapDynamicBlocks(body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		if forEach := block.Body.Attributes["for_each"]; block.Type == "dynamic" && forEach != nil {
			forEach.Expr = dynamicForEach{&hclsyntax.ParenthesesExpr{Expression: forEach.Expr, SrcRange: forEach.Expr.Range()}}
		}
		wrapDynamicBlocks(block.Body)
	}
}

// hasKnownLength is false for an unknown value, and for a set whose unknown elements may be equal.
func hasKnownLength(value cty.Value) bool {
	return value.IsKnown() && (!value.Type().IsSetType() || value.IsWhollyKnown())
}

// getGeneratedType returns the type of a block, or the type that a dynamic block generates.
func getGeneratedType(block *hclsyntax.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}
