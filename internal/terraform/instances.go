package terraform

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// instance is one instance of a resource or a module call.
type instance struct {
	// key is the suffix of its address.
	key string
	// symbols contains count or each.
	symbols map[string]cty.Value
}

// unknownInstanceKey is the key of one instance that represents an unknown number of instances.
const unknownInstanceKey = "[*]"

// expandInstances yields the address and the context of each instance of block. body is the part of
// the block that will be evaluated.
func (s *scope) expandInstances(block *hclsyntax.Block, body *hclsyntax.Body) iter.Seq2[string, *hcl.EvalContext] {
	return func(yield func(string, *hcl.EvalContext) bool) {
		ctx := s.buildContext(body)
		var instances []instance
		switch count, forEach := body.Attributes["count"], body.Attributes["for_each"]; {
		case count != nil && forEach != nil:
			s.reportError(toPosition(forEach.NameRange).Errorf(eksconfig.CodeExpression, "a block cannot have both count and for_each: remove one"), "")
		case count != nil:
			instances = s.expandCount(s.evaluate(count.Expr, ctx), count.NameRange)
		case forEach != nil:
			instances = s.expandForEach(s.evaluate(forEach.Expr, ctx), forEach.NameRange)
		default:
			instances = s.expandEnabled(block)
		}
		for _, instance := range instances {
			inner := ctx.NewChild()
			inner.Variables = instance.symbols
			if s.depthErr != nil || !yield(s.addressPrefix+getAddress(block)+instance.key, inner) {
				return
			}
		}
	}
}

// expandEnabled returns the only instance of block, unless OpenTofu's lifecycle.enabled is false.
func (s *scope) expandEnabled(block *hclsyntax.Block) []instance {
	enabled := getLifecycleArgument(block.Body, "enabled")
	if enabled == nil {
		return []instance{{}}
	}
	configured := s.evaluate(enabled.Expr, s.buildContext(enabled.Expr))
	switch value, err := convert.Convert(configured, cty.Bool); {
	case err != nil || value.IsNull():
		s.reportError(toPosition(enabled.NameRange).Errorf(eksconfig.CodeExpression, "expected true or false for enabled, got %s", describeValue(configured)), "")
	case !value.IsKnown():
		return []instance{{key: unknownInstanceKey}}
	case formatScalar(value) == "true":
		return []instance{{}}
	}
	return nil
}

// describeValue returns a value's type for a message, with the value if it is a scalar and not sensitive.
func describeValue(value cty.Value) string {
	if value.IsNull() {
		return "null"
	}
	if text := formatScalar(value); text != "" && !value.IsMarked() {
		return fmt.Sprintf("%s %.40q", value.Type().FriendlyName(), text)
	}
	return value.Type().FriendlyName()
}

// getLifecycleArgument returns an argument of a lifecycle block, or nil. An override file's block is last, and takes precedence.
func getLifecycleArgument(body *hclsyntax.Body, name string) *hclsyntax.Attribute {
	for _, block := range slices.Backward(body.Blocks) {
		if attribute := block.Body.Attributes[name]; block.Type == "lifecycle" && attribute != nil {
			return attribute
		}
	}
	return nil
}

func (s *scope) expandCount(value cty.Value, source hcl.Range) []instance {
	newInstance := func(key string, index cty.Value) instance {
		return instance{key, map[string]cty.Value{"count": cty.ObjectVal(map[string]cty.Value{"index": index})}}
	}
	if !value.IsKnown() {
		return []instance{newInstance(unknownInstanceKey, cty.UnknownVal(cty.Number))}
	}
	var count int
	unmarked, _ := value.Unmark()
	number, err := convert.Convert(unmarked, cty.Number)
	if err != nil || gocty.FromCtyValue(number, &count) != nil || count < 0 {
		s.reportError(toPosition(source).Errorf(eksconfig.CodeExpression, "expected a non-negative integer for count, got %s", describeValue(value)), "")
		return nil
	}
	if count > tree.MaxValues {
		s.reportError(toPosition(source).Errorf(eksconfig.CodeTooLarge, "expected a count of at most %d, got %s", tree.MaxValues, describeValue(value)), "")
		return nil
	}
	instances := make([]instance, count)
	for i := range instances {
		instances[i] = newInstance(fmt.Sprintf("[%d]", i), cty.NumberIntVal(int64(i)))
	}
	return instances
}

func (s *scope) expandForEach(value cty.Value, source hcl.Range) []instance {
	newInstance := func(text string, key, element cty.Value) instance {
		return instance{text, map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})}}
	}
	// A sensitive key would show in the address.
	if !hasKnownLength(value) || value.IsMarked() {
		return []instance{newInstance(unknownInstanceKey, cty.UnknownVal(cty.String), cty.DynamicVal)}
	}
	typeErr := toPosition(source).Errorf(eksconfig.CodeExpression, "expected a map or a set of strings for for_each, got %s: convert a list with toset()", describeValue(value))
	if ty := value.Type(); value.IsNull() || !isKeyed(ty) && !ty.IsSetType() {
		s.reportError(typeErr, "")
		return nil
	}
	var instances []instance
	for key, element := range value.Elements() {
		if key.Type() != cty.String || key.IsNull() {
			s.reportError(typeErr, "")
			return nil
		}
		instances = append(instances, newInstance(fmt.Sprintf("[%q]", key.AsString()), key, element))
	}
	return instances
}

// loadChildModule returns the module that a call names, or nil if it is not in a local directory.
func (e *evaluator) loadChildModule(parent *module, call *hclsyntax.Block) *module {
	attribute := call.Body.Attributes["source"]
	if attribute == nil {
		return nil
	}
	source := strings.ReplaceAll(evaluateConstant(attribute.Expr), `\`, "/")
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		return nil
	}
	directory := filepath.Join(parent.directory, source)
	child, loaded := e.childModules[directory]
	if loaded {
		return child
	}
	child, err := e.loadModule(directory, nil)
	if err != nil {
		diags := tree.Diagnose(toPosition(attribute.NameRange).Errorf(eksconfig.CodeUnreadable, "%s is not validated: %v", getAddress(call), err), "")
		diags[0].Severity = eksconfig.Warning
		e.report(diags)
	}
	e.childModules[directory] = child
	return child
}

// hasClusters reports whether a module, or one that it calls, declares a cluster.
func (e *evaluator) hasClusters(m *module, seen map[*module]bool) bool {
	if m == nil || seen[m] {
		return false
	}
	seen[m] = true
	return slices.ContainsFunc(m.clustersAndCalls, func(block *hclsyntax.Block) bool {
		return block.Type == "resource" || e.hasClusters(e.loadChildModule(m, block), seen)
	})
}
