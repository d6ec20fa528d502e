package lifecycle

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/model"
)

func newCluster(server *flatten.Server) *rancher.Cluster {
	return &rancher.Cluster{ID: "c-1", Report: rancher.Report{EKSConfig: &server.Spec, EKSStatus: rancher.EKSStatus{
		UpstreamSpec: server.Upstream, ManagedLaunchTemplateID: server.ManagedLaunchTemplateID, ManagedLaunchTemplateVersions: server.ManagedLaunchTemplateVersions,
	}}}
}

func newRecord(server *flatten.Server, prior *Record) *Record {
	cluster := newCluster(server)
	return buildRecord(cluster, cluster.Live(), prior)
}

// newConfig returns a spec as Terraform would send it.
func newConfig(spec eksconfig.Cluster) *model.Resource {
	resource := model.Resource{Cluster: spec.Clone(), Inputs: map[string]model.TemplateInputs{}}
	for name, group := range model.IndexGroups(&resource.Cluster) {
		if ref := group.LaunchTemplate.OrZero(); ref.Version.OrZero().IsAlias() {
			resource.Inputs[name] = model.TemplateInputs{Alias: eksconfig.Known(string(ref.Version.OrZero()))}
			ref.Version.SetUnset()
			group.LaunchTemplate = eksconfig.Known(ref)
		}
	}
	config, _ := model.Decode(resource.Encode(model.ResourceType()))
	return &config
}

func TestPlan_ImportedStateHasNoChange(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		server := eksconfigtest.LiveClusters().Draw(rt, "server")
		prior := newRecord(server, &Record{})
		config := newConfig(flatten.Live(server).Current)
		for key, value := range indexValues(&config.Cluster) {
			if list, ok := value.Pointer().(*[]string); ok {
				slices.Reverse(*list)
			}
			// User data that has only taints is empty, which an import stores as null.
			if key.isSecret() && specfield.IsEmpty(value) {
				value.SetUnset()
			}
		}
		planned, diags := Plan(t.Context(), config, prior)
		if diags.HasErrors() || !planned.Equal(&prior.State) {
			rt.Fatalf("%v\n%s", diags.Err(), eksconfigtest.Diff(prior.State.Cluster, planned.Cluster))
		}
		if again := newRecord(server, prior); !again.State.Equal(&prior.State) {
			rt.Fatalf("a second refresh differs:\n%s", eksconfigtest.Diff(prior.State.Cluster, again.State.Cluster))
		}
	})
}

// indexAllValues adds the values of each launch template, which indexValues omits.
func indexAllValues(cluster *eksconfig.Cluster) valueIndex {
	all := indexValues(cluster)
	for name, group := range model.IndexGroups(cluster) {
		if group.LaunchTemplate.IsKnown() {
			nested := valueIndex{}
			addValues(nested, group.LaunchTemplate.Pointer().(*eksconfig.LaunchTemplate), fieldKey{})
			for key, value := range nested {
				all[fieldKey{true, name, model.LaunchTemplate + "." + key.field}] = value
			}
		}
	}
	return all
}

// makeValuesUnknown makes some of the configured values unknown.
func makeValuesUnknown(rt *rapid.T, config *model.Resource) {
	configured := indexAllValues(&config.Cluster)
	var keys []fieldKey
	for key, value := range configured {
		if value.IsKnown() && (!key.inGroup || key.field != "name") {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b fieldKey) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 12).Draw(rt, "unknown") {
		configured[key].SetUnknown()
	}
}

func TestPlan_KnownValuesMatchSecondPlan(t *testing.T) {
	compared := 0
	rapid.Check(t, func(rt *rapid.T) {
		server := eksconfigtest.LiveClusters().Draw(rt, "server")
		prior := newRecord(server, &Record{})
		prior.Private.ManagedGroupNames = listGroupNames(&prior.State.Cluster)
		spec := eksconfigtest.Edits(server).Draw(rt, "edit").Config
		if rapid.IntRange(0, 3).Draw(rt, "create") == 0 {
			prior, spec = &Record{}, eksconfigtest.NewSpecs().Draw(rt, "spec")
		}
		partial := newConfig(spec)
		makeValuesUnknown(rt, partial)

		first, firstDiags := Plan(t.Context(), partial, prior)
		second, secondDiags := Plan(t.Context(), newConfig(spec), prior)
		if firstDiags.HasErrors() || secondDiags.HasErrors() {
			return
		}
		compared++
		assert.True(rt, first.StalePlanGuard.IsUnknown() || second.StalePlanGuard.IsUnset(), "the guard rejects a second plan although the group names were known")
		final := indexAllValues(&second.Cluster)
		for key, value := range indexAllValues(&first.Cluster) {
			if !value.IsUnknown() && !specfield.IsIdentical(value, final[key]) {
				rt.Fatalf("%s was planned as %v, and then as %v", key, value, final[key])
			}
		}
		if !reflect.DeepEqual(listGroupNames(&first.Cluster), listGroupNames(&second.Cluster)) {
			rt.Fatalf("the groups were %v, and then %v", listGroupNames(&first.Cluster), listGroupNames(&second.Cluster))
		}
	})
	if compared < 20 {
		t.Errorf("only %d edits could be planned", compared)
	}
}

func TestPlan_UnlistedGroupsMatchSecondPlan(t *testing.T) {
	rejected, compared := 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		server := eksconfigtest.LiveClusters().Filter(func(s *flatten.Server) bool {
			return s.Spec.Imported && len(flatten.Live(s).Groups) > 1
		}).Draw(rt, "server")
		prior, spec := newRecord(server, &Record{}), flatten.Live(server).Current
		spec.NodeGroups = eksconfig.Known(spec.Groups()[1:])
		partial, final := newConfig(spec), newConfig(spec)
		makeValuesUnknown(rt, partial)
		edited := rapid.Bool().Draw(rt, "edited")
		if edited {
			partial.Description, final.Description = eksconfig.Known("new"), eksconfig.Known("new")
		}

		first, diags := Plan(t.Context(), partial, prior)
		if !edited && slices.ContainsFunc(diags, func(d eksconfig.Diagnostic) bool { return d.Code == CodeImportIndeterminate }) {
			rejected++
			return
		}
		compared++
		second, more := Plan(t.Context(), final, prior)
		if err := append(diags, more...).Err(); err != nil || !slices.Equal(listGroupNames(&first.Cluster), listGroupNames(&second.Cluster)) {
			rt.Fatalf("the groups were %v, and then %v: %v", listGroupNames(&first.Cluster), listGroupNames(&second.Cluster), err)
		}
	})
	if rejected < 10 || compared < 10 {
		t.Errorf("only %d plans were rejected and %d compared", rejected, compared)
	}
}
