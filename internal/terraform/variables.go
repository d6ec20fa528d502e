package terraform

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Variables contains the values that the command line assigns to the variables of root modules.
// After the last call of Set or AddFile, it is safe for concurrent use.
type Variables struct {
	assignments []assignment
	loadOnce    sync.Once
	loadDiags   eksconfig.Diagnostics
	// usedIndexes contains the index of each assignment that applies to some module.
	usedIndexes sync.Map
}

// assignment is the Name and Text of one variable, or the path and Text of a variable File.
type assignment struct{ Name, Text, File string }

// Set adds a NAME=VALUE. As in Terraform, the last value of a variable takes precedence.
func (v *Variables) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || !hclsyntax.ValidIdentifier(name) {
		return errors.New("expected NAME=VALUE")
	}
	v.assignments = append(v.assignments, assignment{Name: name, Text: value})
	return nil
}

// AddFile adds a .tfvars or .tfvars.json file.
func (v *Variables) AddFile(path string) error {
	if path == "" || path == document.Stdin {
		return fmt.Errorf("expected the path of a file, got %q", path)
	}
	v.assignments = append(v.assignments, assignment{File: path})
	return nil
}

// loadAssignments reads each file once and in this process, because it may be a pipe.
func (v *Variables) loadAssignments() ([]assignment, eksconfig.Diagnostics) {
	v.loadOnce.Do(func() {
		for i, a := range v.assignments {
			if a.File == "" {
				continue
			}
			text, _, err := document.ReadFile(a.File, nil)
			if err != nil {
				v.loadDiags = append(v.loadDiags, tree.Diagnose(err, a.File)...)
			}
			v.assignments[i].Text = string(text)
		}
	})
	return v.assignments, slices.Clone(v.loadDiags)
}

// Unused returns an error for each assignment that applies to no module, because a misspelled name
// would leave the default in effect.
func (v *Variables) Unused() (diags eksconfig.Diagnostics) {
	for i, a := range v.assignments {
		switch _, isUsed := v.usedIndexes.Load(i); {
		case isUsed:
		case a.File != "":
			diags.Errorf(eksconfig.CodeVariable, eksconfig.Path{}, "the variable file %s is unused, because the input has no Terraform module", a.File)
		default:
			diags.Errorf(eksconfig.CodeVariable, eksconfig.Path{}, "no Terraform module of the input declares the variable %q", a.Name)
		}
	}
	return diags
}

// collectRootInputs collects the variables of a root module, in increasing order of precedence.
func (e *evaluator) collectRootInputs(m *module) map[string]input {
	inputs := map[string]input{}
	addFile := func(path string, body *hclsyntax.Body, err error) {
		if err != nil {
			e.reportError(err, path)
			return
		}
		attributes, diags := body.JustAttributes()
		e.report(convertDiagnostics(diags, eksconfig.CodeSyntax, body.SrcRange))
		for name, attribute := range attributes {
			inputs[name] = input{expr: attribute.Expr}
		}
	}
	addText := func(name, text, origin string) {
		inputs[name] = input{expr: textInput{e, m.blocks["var."+name], text, hcl.Range{Filename: origin, Start: hcl.InitialPos}}}
	}

	for address := range m.blocks {
		if name, ok := strings.CutPrefix(address, "var."); ok && e.request.ReadsEnvironment {
			if text, ok := os.LookupEnv("TF_VAR_" + name); ok {
				addText(name, text, "<TF_VAR_"+name+">")
			}
		}
	}
	for _, name := range m.variableFiles {
		path := filepath.Join(m.directory, name)
		body, err := e.parseFile(path, variablesFile)
		addFile(path, body, err)
	}
	for i, a := range e.request.Assignments {
		switch {
		case a.File != "":
			body, err := parseBody([]byte(a.Text), a.File, variablesFile)
			addFile(a.File, body, err)
		case m.blocks["var."+a.Name] != nil:
			addText(a.Name, a.Text, "<variable "+a.Name+">")
		default:
			continue
		}
		e.result.UsedAssignments = append(e.result.UsedAssignments, i)
	}
	return inputs
}

// textInput is a value from the command line or the environment. It is an expression if its
// variable has a type other than string, number or bool, and otherwise a literal string.
type textInput struct {
	evaluator *evaluator
	variable  *hclsyntax.Block
	text      string
	source    hcl.Range
}

func (t textInput) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if ty, _, _ := parseVariableType(t.variable); t.variable.Body.Attributes["type"] == nil || ty.IsPrimitiveType() {
		return cty.StringVal(t.text), nil
	}
	expr, err := parseFragment(t.text, t.source, false)
	if err != nil {
		t.evaluator.reportError(err, t.source.Filename)
		return cty.DynamicVal, nil
	}
	return expr.Value(nil)
}

func (t textInput) Variables() []hcl.Traversal { return nil }
func (t textInput) Range() hcl.Range           { return t.source }
func (t textInput) StartRange() hcl.Range      { return t.source }

func parseVariableType(variable *hclsyntax.Block) (cty.Type, *typeexpr.Defaults, hcl.Diagnostics) {
	attribute := variable.Body.Attributes["type"]
	if attribute == nil {
		return cty.DynamicPseudoType, nil, nil
	}
	switch hcl.ExprAsKeyword(attribute.Expr) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil, nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil, nil
	}
	return typeexpr.TypeConstraintWithDefaults(attribute.Expr)
}

// evaluateVariable returns a variable's value, which is unknown if it is not set and has no default.
func (s *scope) evaluateVariable(name string) cty.Value {
	declaration := s.module.blocks["var."+name]
	if declaration == nil {
		return cty.DynamicVal
	}
	if flag := declaration.Body.Attributes["sensitive"]; flag != nil && formatScalar(s.evaluate(flag.Expr, nil)) == "true" {
		s.hasSecrets = true
		return s.resolveVariable(name, declaration).Mark(sensitive{})
	}
	return s.resolveVariable(name, declaration)
}

func (s *scope) resolveVariable(name string, declaration *hclsyntax.Block) cty.Value {
	ty, defaults, diags := parseVariableType(declaration)
	if diags.HasErrors() {
		s.report(convertDiagnostics(diags, eksconfig.CodeExpression, declaration.TypeRange))
		return cty.DynamicVal
	}

	value, source := cty.DynamicVal, declaration.TypeRange
	assigned, isAssigned := s.inputs[name]
	if isAssigned {
		value, source = s.evaluate(assigned.expr, assigned.ctx), assigned.expr.Range()
	}
	fallback, nullable := declaration.Body.Attributes["default"], declaration.Body.Attributes["nullable"]
	if fallback != nil && (!isAssigned || value.IsNull() && nullable != nil && formatScalar(s.evaluate(nullable.Expr, nil)) == "false") {
		value, source = s.evaluate(fallback.Expr, nil), fallback.Expr.Range()
	}
	value, marks := value.Unmark()
	if !value.IsKnown() {
		return cty.DynamicVal.WithMarks(marks)
	}
	if defaults != nil {
		value = defaults.Apply(toStructural(value))
	}
	value, err := convertValue(value, ty)
	if err == nil {
		return value.WithMarks(marks)
	}
	detail := omittedDetail
	if !s.hasSecrets {
		detail = addPathToError(err).Error()
	}
	s.reportError(toPosition(source).Errorf(eksconfig.CodeVariable, "the value does not match the type of %svar.%s: %s", s.addressPrefix, name, detail), "")
	return cty.DynamicVal
}
