package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// scope is one instance of a module. It evaluates a variable or a local when it is first needed.
type scope struct {
	*evaluator
	module *module
	// addressPrefix is the address of a child module, with a trailing dot.
	addressPrefix string
	inputs        map[string]input
	values        map[string]cty.Value
	// localStack lists the locals that are being evaluated.
	localStack []string
	// resourceValues replaces the unknown value of a resource type.
	resourceValues map[string]cty.Value
	// templates is nil until it is needed.
	templates *templateIndex
}

// input is the expression that a variable is set to, with its context.
type input struct {
	expr hcl.Expression
	ctx  *hcl.EvalContext
}

func newScope(e *evaluator, m *module, addressPrefix string, inputs map[string]input) *scope {
	return &scope{evaluator: e, module: m, addressPrefix: addressPrefix, inputs: inputs, values: map[string]cty.Value{}}
}

var (
	builtinContext = &hcl.EvalContext{Functions: functions}
	unknownRoots   = []string{"data", "module", "path", "terraform", "tofu", "ephemeral", "resource"}
)

// buildContext returns the variables and locals that root refers to, and unknown values for other
// objects and for unimplemented functions.
func (s *scope) buildContext(root hclsyntax.Node) *hcl.EvalContext {
	ctx := builtinContext.NewChild()
	ctx.Variables, ctx.Functions = map[string]cty.Value{}, map[string]function.Function{}
	referenced := map[string]map[string]hcl.Range{"var": {}, "local": {}}
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor reports nothing
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if _, known := functions[node.Name]; !known {
				ctx.Functions[node.Name] = unknownFunction
			}
		case *hclsyntax.ScopeTraversalExpr:
			// A single identifier is a loop variable, or a string without its quotes.
			if len(node.Traversal) < 2 {
				break
			}
			if name := node.Traversal.RootName(); referenced[name] != nil {
				referenced[name][getStepName(node.Traversal[1])] = node.SrcRange
			} else if strings.Contains(name, "_") || s.module.resourceTypes[name] || slices.Contains(unknownRoots, name) {
				ctx.Variables[name] = cty.DynamicVal
			}
		}
		return nil
	})
	variables, locals := map[string]cty.Value{}, map[string]cty.Value{}
	for _, name := range sortedKeys(referenced["var"]) {
		variables[name] = s.memoize("var."+name, func() cty.Value { return s.evaluateVariable(name) })
	}
	for _, name := range sortedKeys(referenced["local"]) {
		locals[name] = s.memoize("local."+name, func() cty.Value { return s.evaluateLocal(name, referenced["local"][name]) })
	}
	ctx.Variables["var"], ctx.Variables["local"] = cty.ObjectVal(variables), cty.ObjectVal(locals)
	maps.Copy(ctx.Variables, s.resourceValues)
	return ctx
}

// getStepName returns the name or the index that one step of a reference selects.
func getStepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		return formatScalar(step.Key)
	}
	return ""
}

func (s *scope) memoize(address string, evaluate func() cty.Value) cty.Value {
	value, done := s.values[address]
	if !done {
		value = evaluate()
		s.values[address] = value
	}
	return value
}

func (s *scope) evaluateLocal(name string, usedAt hcl.Range) cty.Value {
	attribute := s.module.locals[name]
	if attribute == nil {
		return cty.DynamicVal
	}
	if first := slices.Index(s.localStack, name); first >= 0 {
		cycle := "local." + strings.Join(append(slices.Clone(s.localStack[first:]), name), " -> local.")
		s.reportError(toPosition(usedAt).Errorf(eksconfig.CodeExpression, "reference cycle in locals, %s: remove one reference", cycle), "")
		return cty.DynamicVal
	}
	s.localStack = append(s.localStack, name)
	defer func() { s.localStack = s.localStack[:len(s.localStack)-1] }()
	return s.evaluate(attribute.Expr, s.buildContext(attribute.Expr))
}

// evaluate returns the value of expr. It reports an error, and then returns an unknown value.
func (s *scope) evaluate(expr hcl.Expression, ctx *hcl.EvalContext) cty.Value {
	s.currentRange.Store(new(expr.Range()))
	value, diags := expr.Value(ctx)
	if diags.HasErrors() {
		s.report(s.convertEvalDiagnostics(diags, expr.Range()))
		return cty.DynamicVal
	}
	return value
}

// evaluateModule evaluates the clusters of the module and of the modules that it calls. A caller's
// provider constraint applies to them too.
func (s *scope) evaluateModule(depth int, usesOldProvider bool) {
	usesOldProvider = usesOldProvider || s.module.usesOldProvider
	for _, block := range s.module.clustersAndCalls {
		switch {
		case block.Type == "module":
			s.evaluateCall(block, depth, usesOldProvider)
		case block.Labels[0] == droverResource:
			s.evaluateDroverResource(block)
		default:
			s.evaluateRancher2Resource(block, usesOldProvider)
		}
	}
}

func (s *scope) evaluateCall(call *hclsyntax.Block, depth int, usesOldProvider bool) {
	child := s.loadChildModule(s.module, call)
	if child == nil || !s.hasClusters(child, map[*module]bool{}) {
		return
	}
	if depth >= tree.MaxDepth && s.depthErr == nil {
		s.depthErr = toPosition(call.TypeRange).Errorf(eksconfig.CodeTooLarge, "modules are nested deeper than the maximum of %d levels: check that none calls itself", tree.MaxDepth)
	}
	for address, ctx := range s.expandInstances(call, call.Body) {
		inputs := map[string]input{}
		for name, attribute := range call.Body.Attributes {
			inputs[name] = input{attribute.Expr, ctx}
		}
		newScope(s.evaluator, child, address+".", inputs).evaluateModule(depth+1, usesOldProvider)
	}
}
