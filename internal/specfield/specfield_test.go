package specfield_test

import (
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/redact"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

type taint struct{ Key string }

type child struct {
	Version eksconfig.Value[eksconfig.TemplateVersion] `json:"version"`
	Token   eksconfig.Value[string]                    `json:"token" secret:"true"`
}

type parent struct {
	Taints   eksconfig.Value[[]taint]           `json:"taints"`
	Children eksconfig.Value[[]child]           `json:"children"`
	Labels   eksconfig.Value[map[string]string] `json:"labels"`
	Secrets  eksconfig.Value[[]string]          `json:"secrets" secret:"true"`
	Size     eksconfig.Value[int32]             `json:"size"`
}

func newParent() parent {
	return parent{
		Taints:   eksconfig.Known([]taint{{"gpu"}}),
		Children: eksconfig.Known([]child{{eksconfig.Known(eksconfig.VersionNumber(2)), eksconfig.Known("s3cret")}}),
		Labels:   eksconfig.Known[map[string]string](nil),
		Secrets:  eksconfig.Known([]string{"s3cret"}),
		Size:     eksconfig.Unknown[int32](),
	}
}

func TestDisplayFields_CopiesAndRedacts(t *testing.T) {
	value := newParent()
	displayed := specfield.DisplayFields(&value)
	value.Taints.OrZero()[0].Key = "modified"
	assert.Equal(t, map[string]any{
		"taints":   []taint{{"gpu"}},
		"children": []any{map[string]any{"version": int64(2), "token": redact.Digest("s3cret")}},
		"labels":   map[string]string{},
	}, displayed)
}

func TestClone_ListsOfStructs(t *testing.T) {
	value := newParent()
	clone := specfield.Clone(value)
	assert.Equal(t, value, clone)
	assert.True(t, specfield.EqualContents(&value.Taints, &clone.Taints), "the cloned taints differ")

	clone.Taints.OrZero()[0].Key, clone.Secrets.OrZero()[0] = "modified", "modified"
	clone.Children.OrZero()[0].Token.SetUnset()
	assert.Equal(t, newParent(), value)
	assert.True(t, !specfield.EqualContents(&value.Taints, &clone.Taints), "the modified taints are equal")
}

func TestIsNested(t *testing.T) {
	var value parent
	assert.Equal(t, []bool{false, true, false}, []bool{specfield.IsNested(&value.Taints), specfield.IsNested(&value.Children), specfield.IsNested(&value.Labels)})
}
