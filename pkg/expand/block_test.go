package expand_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

type values = map[string]any

// buildSDKBlock returns a block as the plugin SDK returns it, with zero for every omitted attribute.
func buildSDKBlock(t *testing.T, cluster, group values) []any {
	block := flatten.WriteBlock(fixture.Spec(t, "node_groups: [{name: web}]"), nil)
	web := block[0].(values)["node_groups"].([]any)[0].(values)
	web["min_size"], web["desired_size"] = 0, 0
	maps.Copy(web, group)
	maps.Copy(block[0].(values), cluster)
	return block
}

func TestReadBlock_ZeroValues(t *testing.T) {
	const cleared = "imported: false, tags: {}, logging_types: [], "
	web := func(fields string) string {
		return fixture.Groups("name: web, labels: {}, tags: {}, resource_tags: {}, ec2_ssh_key: '', gpu: false, arm: false, request_spot_instances: false, " + fields)
	}
	for name, c := range map[string]struct {
		cluster, group values
		expected       string
	}{
		"a created cluster":      {nil, nil, cleared + web("")},
		"an import":              {values{"imported": true}, nil, "imported: true, node_groups: [{name: web}]"},
		"no groups":              {values{"node_groups": []any{}}, nil, cleared},
		"nil":                    {values{"tags": nil, "node_groups": nil}, nil, "imported: false, logging_types: []"},
		"a private cluster":      {values{"private_access": true}, nil, cleared + web("") + ", private_access: true, public_access: false"},
		"scaled to zero":         {nil, values{"max_size": 3}, cleared + web("min_size: 0, desired_size: 0, max_size: 3")},
		"desired size omitted":   {nil, values{"min_size": 1, "max_size": 3}, cleared + web("min_size: 1, max_size: 3")},
		"left to an autoscaler":  {nil, values{"desired_size": -1, "max_size": 3}, cleared + web("min_size: 0, max_size: 3")},
		"an empty template":      {nil, values{"launch_template": []any{nil}}, cleared + web("")},
		"template version 0":     {nil, values{"launch_template": []any{values{"id": "lt-1", "name": "", "version": 0}}}, cleared + web("launch_template: {id: lt-1}")},
		"template version alias": {nil, values{"launch_template": []any{values{"id": "lt-1", "version": "$Latest"}}}, cleared + web("launch_template: {id: lt-1, version: $Latest}")},
	} {
		t.Run(name, func(t *testing.T) {
			actual, diags := expand.ReadBlock(buildSDKBlock(t, c.cluster, c.group))
			assert.Equal(t, "", fixture.FormatDiagnostics(diags))
			assert.Equal(t, fixture.Spec(t, c.expected), actual)
		})
	}
}

func TestReadBlock_ZeroKeepsImportedPublicEndpoint(t *testing.T) {
	actual, diags := expand.ReadBlock(buildSDKBlock(t, values{"imported": true, "private_access": true, "node_groups": nil}, nil))
	assert.Equal(t, "warning no-effect public_access", fixture.FormatDiagnostics(diags))
	assert.Equal(t, fixture.Spec(t, "imported: true, private_access: true"), actual)
}

func TestBlock_ImportedClusterRequiresImported(t *testing.T) {
	live := flatten.Live(fixture.Server(t, "imported: true, tags: {a: b}"))
	for imported, expected := range map[any]string{true: "", false: "error required imported", nil: "error required imported"} {
		block := buildSDKBlock(t, values{"imported": imported, "node_groups": nil}, nil)
		_, diags := expand.Block(block, live)
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))

		config, _ := expand.ReadBlock(block)
		_, diags = plan.New(eksconfig.Request{Config: config, Live: live}, plan.Options{})
		assert.Equal(t, expected != "", diags.HasErrors())
	}
}

func TestBlock_ReportsEveryWrongType(t *testing.T) {
	spec, diags := expand.Block(buildSDKBlock(t,
		values{"region": 5, "subnets": []any{"a", nil}, "tags": values{"a": 1}, "public_access": "", "taints": []any{}},
		values{"max_size": 4294967297, "gpu": "true", "launch_template": []any{values{}, values{}}},
	), nil)
	assert.Equal(t, nil, spec)
	assert.Equal(t, "error wrong-type public_access; error wrong-type region; error wrong-type subnets; error wrong-type tags; error unknown-key taints; "+
		"error wrong-type web.gpu; error wrong-type web.launch_template; error wrong-type web.max_size", fixture.FormatDiagnostics(diags))

	for _, block := range [][]any{nil, {nil}, {"text"}, {values{}, values{}}, {values{"node_groups": []any{nil}}}} {
		if spec, diags := expand.Block(block, nil); spec != nil || !diags.HasErrors() {
			t.Errorf("%v was accepted", block)
		}
	}
}

func TestReadBlock_FlattenedBlockPlansNoChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := flatten.Live(eksconfigtest.LiveClusters().Draw(t, "live"))
		config, diags := expand.ReadBlock(flatten.WriteBlock(live.Current, nil))
		planned, more := plan.New(eksconfig.Request{Config: config, Live: live}, plan.Options{})
		assert.NoError(t, append(diags, more...).Err())
		assert.Equal(t, []plan.Change{}, planned.Changes)
	})
}

func TestReadBlock_NullSizeStaysUnset(t *testing.T) {
	stored := flatten.Block(fixture.LiveSpec(t, fixture.Groups("name: web, min_size: 0, max_size: 9")), nil)
	config, _ := expand.ReadBlock(stored)
	assert.Equal(t, eksconfig.Known[int32](0), config.Groups()[0].MinSize)
	assert.Equal(t, eksconfig.Value[int32]{}, config.Groups()[0].DesiredSize)
}

// storeAndRead stores spec in the map form, ordered by the prior state as the embedding guide does,
// and reads it back. With mergesPrior, it keeps a prior value in place of a cleared one.
func storeAndRead(spec *eksv1.EKSClusterConfigSpec, prior eksconfig.Cluster, mergesPrior bool) eksconfig.Cluster {
	priorBlock := flatten.WriteBlock(prior, nil)
	before, _ := expand.ReadBlock(priorBlock)
	var order []string
	for _, group := range before.Groups() {
		order = append(order, group.Name.OrZero())
	}
	block := flatten.Block(spec, order)
	if stored := block[0].(values); mergesPrior && len(stored["tags"].(values)) == 0 {
		stored["tags"] = priorBlock[0].(values)["tags"]
	}
	cluster, _ := expand.ReadBlock(block)
	// The order of the groups is the one thing that the prior state determines.
	slices.SortFunc(cluster.Groups(), func(a, b eksconfig.NodeGroup) int { return strings.Compare(a.Name.OrZero(), b.Name.OrZero()) })
	return cluster
}

func newMapFormGlue(mergesPrior bool) eksconfigtest.Glue {
	return eksconfigtest.Glue{Flatten: func(spec *eksv1.EKSClusterConfigSpec, prior eksconfig.Cluster) eksconfig.Cluster {
		return storeAndRead(spec, prior, mergesPrior)
	}}
}

const priorStateProperty = "prior state does not affect the result"

func findProperty(name string) eksconfigtest.Property {
	properties := eksconfigtest.Properties()
	return properties[slices.IndexFunc(properties, func(p eksconfigtest.Property) bool { return p.Name == name })]
}

// The map form does not distinguish null from zero, so the two properties that require an exact
// round trip do not apply to it. TestBlock_RoundTripWithPriorState has their equivalent.
func TestBlock_Properties(t *testing.T) {
	for _, name := range []string{priorStateProperty, "a flattened cluster changes nothing", "inputs are neither modified nor shared"} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) { assert.NoError(t, findProperty(name).Check(t, newMapFormGlue(false))) }))
	}
}

func TestBlock_PriorStatePropertyDetectsStaleValue(t *testing.T) {
	propertyErrors := rapid.Custom(func(t *rapid.T) error { return findProperty(priorStateProperty).Check(t, newMapFormGlue(true)) })
	for seed := range 200 {
		if propertyErrors.Example(seed) != nil {
			return
		}
	}
	t.Fatal("the property passed although stale tags were merged from the prior state")
}

func TestBlock_RoundTripWithPriorState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := eksconfigtest.LiveClusters().Draw(t, "live")
		prior := flatten.Live(before)
		edit := eksconfigtest.Edits(before).Filter(func(edit eksconfigtest.Edit) bool {
			return !translate.Plan(t.Context(), eksconfig.Request{Config: edit.Config, Live: prior}, nil).Diagnostics.HasErrors()
		}).Draw(t, "edit")
		spec, _ := expand.Spec(eksconfig.Request{Config: edit.Config, Live: prior})
		after := eksconfigtest.WriteBack(before, spec).Draw(t, "write-back")

		planned, diags := plan.New(eksconfig.Request{Config: storeAndRead(after.Upstream, prior.Current, false), Live: flatten.Live(after)}, plan.Options{})
		assert.NoError(t, diags.Err())
		assert.Equal(t, []plan.Change{}, planned.Changes)
	})
}
