package terraform

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions contains the Terraform functions that go-cty implements, or nearly does. Any other function
// returns an unknown value.
var functions = map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc,
	"min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,

	"chomp": stdlib.ChompFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
	"split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc,
	"trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc,
	"upper": stdlib.UpperFunc, "formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,
	"startswith": newStringPredicate(strings.HasPrefix), "endswith": newStringPredicate(strings.HasSuffix), "strcontains": newStringPredicate(strings.Contains),
	"format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
	"indent": stdlib.IndentFunc, "join": stdlib.JoinFunc, "replace": replaceFunc,

	"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
	"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
	"keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc,
	"setintersection": stdlib.SetIntersectionFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
	"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
	"setproduct": stdlib.SetProductFunc, "coalesce": coalesceFunc, "length": lengthFunc, "lookup": lookupFunc,

	"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
	"base64encode": base64EncodeFunc, "base64decode": base64DecodeFunc,

	"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
	"tolist": newConversionFunc(cty.List), "tomap": newConversionFunc(cty.Map), "toset": newConversionFunc(cty.Set),
	"can": tryfunc.CanFunc, "try": tryfunc.TryFunc, "nonsensitive": nonsensitiveFunc,
}

var (
	anyParameter    = function.Parameter{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true}
	stringParameter = function.Parameter{Name: "text", Type: cty.String}
	// go-cty traverses every evaluated argument, so calling length or lookup in a loop would take quadratic time.
	unevaluatedParameter = function.Parameter{Name: "value", Type: customdecode.ExpressionClosureType}
)

func newFunction(variadic *function.Parameter, params []function.Parameter, call func(args []cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: params, VarParam: variadic, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return call(args) },
	})
}

var unknownFunction = newFunction(&anyParameter, nil, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })

func newStringPredicate(predicate func(text, part string) bool) function.Function {
	return newFunction(nil, []function.Parameter{stringParameter, stringParameter}, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(predicate(args[0].AsString(), args[1].AsString())), nil
	})
}

func newConversionFunc(collection func(cty.Type) cty.Type) function.Function {
	return newFunction(nil, []function.Parameter{anyParameter}, func(args []cty.Value) (cty.Value, error) {
		return convertValue(args[0], collection(cty.DynamicPseudoType))
	})
}

// replaceFunc treats a pattern between slashes as a regular expression.
var replaceFunc = newFunction(nil, []function.Parameter{stringParameter, stringParameter, stringParameter}, func(args []cty.Value) (cty.Value, error) {
	if old := args[1].AsString(); len(old) > 1 && old[0] == '/' && old[len(old)-1] == '/' {
		return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
})

var base64EncodeFunc = newFunction(nil, []function.Parameter{stringParameter}, func(args []cty.Value) (cty.Value, error) {
	return cty.StringVal(base64.StdEncoding.EncodeToString([]byte(args[0].AsString()))), nil
})

var base64DecodeFunc = newFunction(nil, []function.Parameter{stringParameter}, func(args []cty.Value) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil || !utf8.Valid(decoded) {
		return cty.NilVal, errors.New("expected the base64 encoding of a UTF-8 string")
	}
	return cty.StringVal(string(decoded)), nil
})

// coalesceFunc skips "" as well as null.
var coalesceFunc = newFunction(&anyParameter, []function.Parameter{anyParameter}, func(args []cty.Value) (cty.Value, error) {
	types := make([]cty.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type()
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return cty.NilVal, errors.New("all arguments must have the same type")
	}
	for _, arg := range args {
		if !arg.IsNull() && !arg.RawEquals(cty.StringVal("")) {
			return convert.Convert(arg, common)
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
})

// evaluateArgument returns the value of an [unevaluatedParameter].
func evaluateArgument(arg cty.Value) (cty.Value, error) {
	value, diags := customdecode.ExpressionClosureFromVal(arg).Value()
	if diags.HasErrors() {
		return cty.DynamicVal, errors.New(formatMessage(diags[0]))
	}
	return value, nil
}

// newCollectionFunc returns a function that does not traverse its first argument. The result has that argument's marks.
func newCollectionFunc(variadic *function.Parameter, otherParams []function.Parameter, call func(collection cty.Value, args []cty.Value) (cty.Value, error)) function.Function {
	return newFunction(variadic, append([]function.Parameter{unevaluatedParameter}, otherParams...), func(args []cty.Value) (cty.Value, error) {
		collection, err := evaluateArgument(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		if collection.IsNull() {
			return cty.NilVal, errors.New("the first argument must not be null")
		}
		collection, marks := collection.Unmark()
		result, err := call(collection, args[1:])
		if err != nil {
			return cty.NilVal, err
		}
		return result.WithMarks(marks), nil
	})
}

// lengthFunc also accepts strings and objects.
var lengthFunc = newCollectionFunc(nil, nil, func(value cty.Value, _ []cty.Value) (cty.Value, error) {
	switch {
	case !hasKnownLength(value):
		return cty.UnknownVal(cty.Number), nil
	case value.CanIterateElements():
		return cty.NumberIntVal(int64(value.LengthInt())), nil
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	}
	return cty.NilVal, errors.New("the argument must be a string or a collection")
})

// lookupFunc also accepts a null or omitted default.
var lookupFunc = newCollectionFunc(&anyParameter, []function.Parameter{stringParameter}, func(entries cty.Value, args []cty.Value) (cty.Value, error) {
	switch {
	case !entries.IsKnown():
		return cty.DynamicVal, nil
	case !isKeyed(entries.Type()) || len(args) > 2:
		return cty.NilVal, errors.New("expected a map, a key and an optional default")
	}
	value, missing := hcl.Index(entries, args[0], nil)
	switch {
	case !missing.HasErrors():
		return value, nil
	case len(args) < 2:
		return cty.NilVal, fmt.Errorf("key %q not found", args[0].AsString())
	case entries.Type().IsMapType():
		return convert.Convert(args[1], entries.Type().ElementType())
	}
	return args[1], nil
})
