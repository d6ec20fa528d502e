package eksconfig_test

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
)

func TestCluster_JSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := eksconfigtest.Specs().Draw(t, "spec")
		text, err := json.Marshal(spec)
		assert.NoError(t, err)
		var back eksconfig.Cluster
		assert.NoError(t, json.Unmarshal(text, &back))
		assert.Equal(t, spec, back)
	})
}

func TestValue_KnownNilEncodesAsEmpty(t *testing.T) {
	text, err := json.Marshal(eksconfig.Cluster{
		Subnets: eksconfig.Known[[]string](nil), Tags: eksconfig.Known[map[string]string](nil), NodeGroups: eksconfig.Known[[]eksconfig.NodeGroup](nil),
	})
	assert.NoError(t, err)
	assert.Equal(t, `{"subnets":[],"tags":{},"node_groups":[]}`, string(text))
}

func TestValue_UnknownCannotBeEncoded(t *testing.T) {
	if text, err := json.Marshal(eksconfig.Cluster{Name: eksconfig.Unknown[string]()}); err == nil {
		t.Errorf("wrote %s", text)
	}
}

func TestClone_SharesNoTemplateData(t *testing.T) {
	const fields = "node_groups: [{name: web, launch_template: {name: own, data: {BlockDeviceMappings: [{Ebs: {VolumeSize: 50}}]}}}]"
	spec := fixture.Spec(t, fields)
	clone := spec.Clone()
	assert.Equal(t, spec, clone)
	*clone.Groups()[0].LaunchTemplate.OrZero().Data.OrZero().BlockDeviceMappings[0].Ebs.VolumeSize = 1
	assert.Equal(t, fixture.Spec(t, fields), spec)
}
