package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/translate"
)

// newGlue returns the provider's conversions, through Terraform's values in both directions.
// mutate runs on each refreshed state.
func newGlue(mutate func(state, prior *eksconfig.Cluster)) eksconfigtest.Glue {
	return eksconfigtest.Glue{
		Expand: func(req eksconfig.Request) (*rancher.Spec, error) {
			config, diags := newConfig(req.Config).Spec()
			sortGroupsLike(&config, &req.Config)
			req.Config = config
			result := translate.Expand(context.Background(), req, nil)
			return result.Spec, append(diags, result.Diagnostics...).Err()
		},
		Flatten: func(spec *rancher.Spec, priorState eksconfig.Cluster) eksconfig.Cluster {
			server, actual := &flatten.Server{Spec: *spec}, flatten.Spec(spec)
			prior := &Record{State: *newConfig(priorState), Private: Private{ManagedGroupNames: listGroupNames(&actual), ConfiguredEmpty: listEmptyPaths(&priorState)}}
			state := newConfig(newRecord(server, prior).State.Cluster).Cluster
			mutate(&state, &prior.State.Cluster)
			sortGroupsLike(&state, &actual)
			normalizeEquivalentValues(&state, &actual, flatten.Live(server))
			return state
		},
	}
}

// sortGroupsLike restores the order of a list, which Terraform's map does not have.
func sortGroupsLike(cluster, reference *eksconfig.Cluster) {
	names := listGroupNames(reference)
	slices.SortFunc(cluster.Groups(), func(a, b eksconfig.NodeGroup) int {
		return cmp.Compare(slices.Index(names, a.Name.OrZero()), slices.Index(names, b.Name.OrZero()))
	})
}

// normalizeEquivalentValues removes the one effect that a prior state may have: a value in another
// form that the planner would not change. Any other value is left for the property to find.
func normalizeEquivalentValues(state, actual *eksconfig.Cluster, live *eksconfig.Live) {
	changed := map[fieldKey]bool{}
	planned, _ := plan.New(eksconfig.Request{Config: *state, Live: live}, plan.Options{})
	for _, change := range planned.Changes {
		changed[newFieldKey(change.Path)] = true
	}
	actualValues := indexValues(actual)
	for key, value := range indexValues(state) {
		if live := actualValues[key]; live != nil && (value.IsKnown() && !changed[key] || specfield.IsUnsetOrEmpty(value) && specfield.IsUnsetOrEmpty(live)) {
			specfield.Assign(value, live)
		}
	}
	if len(state.Groups()) == 0 && len(actual.Groups()) == 0 {
		state.NodeGroups = actual.NodeGroups
	}
}

func TestProvider_HasRoundTripProperties(t *testing.T) {
	eksconfigtest.Check(t, newGlue(func(_, _ *eksconfig.Cluster) {}))
}

func TestProvider_StaleValueFailsPriorStateProperty(t *testing.T) {
	properties := eksconfigtest.Properties()
	property := properties[slices.IndexFunc(properties, func(p eksconfigtest.Property) bool { return p.Name == "prior state does not affect the result" })]
	for name, mutate := range map[string]func(state, prior *eksconfig.Cluster){
		"cleared tags keep their prior value": func(state, prior *eksconfig.Cluster) {
			if specfield.IsUnsetOrEmpty(&state.Tags) {
				state.Tags = prior.Tags.Or(state.Tags)
			}
		},
		"labels are merged by index": func(state, prior *eksconfig.Cluster) {
			for i := range min(len(state.Groups()), len(prior.Groups())) {
				state.Groups()[i].Labels = prior.Groups()[i].Labels
			}
		},
		"a cleared template keeps its prior value": func(state, prior *eksconfig.Cluster) {
			for i := range min(len(state.Groups()), len(prior.Groups())) {
				group := &state.Groups()[i]
				group.LaunchTemplate = group.LaunchTemplate.Or(prior.Groups()[i].LaunchTemplate)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			fails := rapid.Custom(func(rt *rapid.T) bool { return property.Check(rt, newGlue(mutate)) != nil })
			failed := false
			for seed := 1; seed <= 200 && !failed; seed++ {
				failed = fails.Example(seed)
			}
			assert.True(t, failed, "expected the property to fail within 200 cases")
		})
	}
}
