package model

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/drover/drover/pkg/eksconfig"
)

var taintType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{"key": tftypes.String, "value": tftypes.String, "effect": tftypes.String}}

func buildTaintsAttribute(m mode, description string) schema.Attribute {
	buildString := func(isRequired bool, description string) schema.Attribute {
		return schema.StringAttribute{Required: m.optional && isRequired, Optional: m.optional && !isRequired, Computed: !m.optional, Description: description}
	}
	return schema.ListNestedAttribute{
		Optional: m.optional, Computed: m.computed, Description: description,
		NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
			"key":    buildString(true, "The taint's key."),
			"value":  buildString(false, "The taint's value. Omit it for none."),
			"effect": buildString(true, "NoSchedule, PreferNoSchedule or NoExecute."),
		}},
	}
}

func decodeTaints(target *[]eksconfig.Taint, value tftypes.Value) error {
	*target = []eksconfig.Taint{}
	for _, item := range convertTo[[]tftypes.Value](value) {
		if item.IsNull() {
			return errors.New("expected an object for each taint, got null")
		}
		attributes := convertTo[object](item)
		taint := eksconfig.Taint{Key: convertTo[string](attributes["key"]), Value: convertTo[string](attributes["value"]), Effect: convertTo[string](attributes["effect"])}
		// A taint has one form for no value, and Terraform requires the configured one in state.
		if taint.Value == "" && !attributes["value"].IsNull() {
			return errors.New(`expected a non-empty value or none, got "": omit the taint's value`)
		}
		*target = append(*target, taint)
	}
	return nil
}

func encodeTaints(taints []eksconfig.Taint) []tftypes.Value {
	items := make([]tftypes.Value, len(taints))
	for i, taint := range taints {
		value := tftypes.NewValue(tftypes.String, nil)
		if taint.Value != "" {
			value = tftypes.NewValue(tftypes.String, taint.Value)
		}
		items[i] = tftypes.NewValue(taintType, object{"key": tftypes.NewValue(tftypes.String, taint.Key), "value": value, "effect": tftypes.NewValue(tftypes.String, taint.Effect)})
	}
	return items
}
