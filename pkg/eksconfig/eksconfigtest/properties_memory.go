package eksconfigtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/translate"
)

func checkInputsAreUnmodified(t *rapid.T, glue Glue) error {
	server, edit := drawSupportedEdit(t, includeAllEdits)
	req := eksconfig.Request{Config: edit.Config, Live: flatten.Live(server)}
	if rapid.Bool().Draw(t, "new cluster") {
		req = eksconfig.Request{Config: Specs().Draw(t, "spec")}
	}
	inputs := []any{server, req}
	before := takeSnapshot(t, inputs)

	for name, call := range map[string]func() any{
		"expand":   func() any { spec, _ := glue.expand(req); return spec },
		"flatten":  func() any { return new(glue.flatten(server.Upstream, req.Config)) },
		"live":     func() any { return flatten.Live(server) },
		"complete": func() any { cluster, _ := expand.Complete(req); return &cluster },
		"plan":     func() any { return new(translate.Plan(context.Background(), req, nil)) },
	} {
		result := call()
		first := takeSnapshot(t, result)
		overwrite(reflect.ValueOf(result))
		if err := compareValues(name+" changed its input, or shares memory with it", before, takeSnapshot(t, inputs)); err != nil {
			return err
		}
		if err := compareValues(name+" returned different output for the same input", first, takeSnapshot(t, call())); err != nil {
			return err
		}
	}
	return nil
}

func takeSnapshot(t *rapid.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("marshalling: %v", err)
	}
	return string(text)
}

// overwrite changes everything that can be reached from a value.
func overwrite(v reflect.Value) {
	if v.CanAddr() {
		if attribute, ok := v.Addr().Interface().(specfield.Attribute); ok {
			v = reflect.ValueOf(attribute.Pointer())
		}
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		overwrite(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				overwrite(v.Field(i))
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			overwrite(v.Index(i))
		}
	case reflect.Map:
		for _, value := range v.Seq2() {
			overwrite(value)
		}
		v.Clear()
	}
	if v.CanSet() {
		v.SetZero()
	}
}

// checkEveryFieldIsMapped fills each field of the operator's types by reflection, so that it covers one
// that the operator adds later.
func checkEveryFieldIsMapped(t *rapid.T, glue Glue) error {
	var spec eksv1.EKSClusterConfigSpec
	if err := fill(t, reflect.ValueOf(&spec).Elem()); err != nil {
		return err
	}
	cluster := glue.flatten(&spec, eksconfig.Cluster{})
	back, diags := expand.Encode(&cluster)
	return errors.Join(diags.Err(), compareValues("a field was lost in the round trip", &spec, back))
}

func fill(t *rapid.T, v reflect.Value) error {
	switch v.Kind() {
	case reflect.String:
		v.SetString(rapid.StringMatching(`[a-z]{4}`).Draw(t, "text"))
	case reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, "flag"))
	case reflect.Int32, reflect.Int64:
		v.SetInt(rapid.Int64Range(1, 1000).Draw(t, "number"))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(t, v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		return fill(t, v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		err := errors.Join(fill(t, key), fill(t, value))
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
		return err
	case reflect.Struct:
		for i := range v.NumField() {
			if err := fill(t, v.Field(i)); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("the operator's spec has a %s, which this property cannot fill", v.Type())
	}
	return nil
}
