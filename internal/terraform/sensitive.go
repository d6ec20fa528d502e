package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/drover/drover/pkg/eksconfig"
)

// sensitive marks the value of a sensitive variable. HCL and go-cty propagate it to every value
// that is computed from that one.
type sensitive struct{}

// nonsensitiveFunc has an unevaluated parameter, because go-cty would mark the result again.
var nonsensitiveFunc = newFunction(nil, []function.Parameter{unevaluatedParameter}, func(args []cty.Value) (cty.Value, error) {
	value, err := evaluateArgument(args[0])
	value, _ = value.Unmark()
	return value, err
})

// convertEvalDiagnostics is [convertDiagnostics] for the errors of an expression. The detail of an
// error can quote a value or the keys of its type, and neither a type nor a loop variable has a
// mark. So once a sensitive variable has been read, all details are omitted.
func (e *evaluator) convertEvalDiagnostics(diags hcl.Diagnostics, fallback hcl.Range) eksconfig.Diagnostics {
	for _, d := range diags {
		if e.hasSecrets {
			d.Detail = omittedDetail
		}
	}
	return convertDiagnostics(diags, eksconfig.CodeExpression, fallback)
}

const omittedDetail = "the details are omitted because they may contain a sensitive value: see Terraform's own message"
