package eksconfigtest_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/flatten"
)

func TestSpecs_AreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if err := eksconfig.Validate(eksconfig.Request{Config: eksconfigtest.Specs().Draw(t, "spec")}).Err(); err != nil {
			t.Fatal(err)
		}
	})
}

// coverage records which of its cases a generator has produced.
type coverage map[string]bool

func (r coverage) record(name string, reached bool) { r[name] = r[name] || reached }

func (r coverage) check(t *testing.T) {
	t.Helper()
	for name, reached := range r {
		if !reached {
			t.Errorf("never generated: %s", name)
		}
	}
}

func recordStates[S any](r coverage, prefix string, s *S) {
	for _, field := range specfield.All[S]() {
		if field.OperatorName == "" {
			continue
		}
		value, name := field.Of(s), prefix+field.Name
		r.record(name+" known", value.IsKnown())
		if !field.Required {
			r.record(name+" null", value.IsUnset())
		}
		switch contents := value.Pointer().(type) {
		case *[]string:
			r.record(name+" empty", value.IsKnown() && len(*contents) == 0)
			r.record(name+" filled", len(*contents) > 0)
		case *map[string]string:
			r.record(name+" empty", value.IsKnown() && len(*contents) == 0)
			r.record(name+" filled", len(*contents) > 0)
		case *bool:
			r.record(name+" true", *contents)
			r.record(name+" false", value.IsKnown() && !*contents)
		}
	}
}

func TestSpecs_CoverEveryStateOfEveryField(t *testing.T) {
	r := coverage{}
	for seed := range 200 {
		spec := eksconfigtest.Specs().Example(seed)
		recordStates(r, "", &spec)
		for _, group := range spec.Groups() {
			recordStates(r, "group ", &group)
			r.record("spot on a custom template", group.RequestSpotInstances.OrZero() && group.LaunchTemplate.IsKnown())
			r.record("custom image", group.ImageID.OrZero() != "")
			r.record("no nodes", group.DesiredSize == eksconfig.Known[int32](0))
		}
	}
	r.check(t)
}

func TestLiveClusters_CoverEveryKindOfGroup(t *testing.T) {
	r := coverage{}
	for seed := range 200 {
		live := flatten.Live(eksconfigtest.LiveClusters().Example(seed))
		r.record("imported", live.Current.Imported.OrZero() && live.Requested.NodeGroups.IsUnset())
		r.record("created", !live.Current.Imported.OrZero())
		for _, group := range live.Groups {
			r.record("managed template", group.Template == eksconfig.ManagedTemplate)
			r.record("custom template", group.Template == eksconfig.CustomTemplate)
			r.record("no template", group.Template == eksconfig.NoTemplate)
			r.record("spot", group.Current.RequestSpotInstances.OrZero())
			r.record("arm", group.Current.Arm.OrZero())
		}
		for _, group := range live.Requested.Groups() {
			r.record("autoscaled", group.DesiredSize != live.Groups[group.Name.OrZero()].Current.DesiredSize)
		}
	}
	r.check(t)
}

func TestEdits_CoverEveryField(t *testing.T) {
	r := coverage{}
	for seed := range 600 {
		path := eksconfigtest.Edits(eksconfigtest.LiveClusters().Example(seed)).Example(seed).Path
		index, _, inGroup := path.Group()
		r.record("group added", inGroup && path.Field() == "" && index >= 0)
		r.record("group dropped", inGroup && index < 0)
		for _, field := range specfield.All[eksconfig.Cluster]() {
			r.record(field.Name, path.Field() == field.Name && !inGroup || field.Name == "node_groups" && inGroup || field.OperatorName == "")
		}
		for _, field := range specfield.All[eksconfig.NodeGroup]()[1:] {
			r.record("group "+field.Name, path.Field() == field.Name && inGroup || !field.IsSent())
		}
	}
	r.check(t)
}
