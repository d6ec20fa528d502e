package eksconfigtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

// Properties returns the properties.
func Properties() []Property {
	return []Property{
		{"a round trip adds only defaults", checkRoundTrip},
		{"a flattened cluster changes nothing", checkFlattenedIsNoChange},
		{"reordering changes nothing", checkReorderingIsNoChange},
		{"an edit affects only its group", checkEditIsolation},
		{"an applied edit converges", checkEditConverges},
		{"prior state does not affect the result", checkPriorStateIsIgnored},
		{"inputs are neither modified nor shared", checkInputsAreUnmodified},
		{"a template version is never defaulted", checkVersionIsNeverDefaulted},
		{"known planned values do not change", checkKnownValuesAreStable},
		{"every operator field is mapped both ways", checkEveryFieldIsMapped},
	}
}

func compareValues[T any](description string, expected, actual T) error {
	if diff := Diff(expected, actual); diff != "" {
		return fmt.Errorf("%s (-expected +actual):\n%s", description, diff)
	}
	return nil
}

func checkRoundTrip(t *rapid.T, glue Glue) error {
	config := Specs().Draw(t, "spec")
	spec, err := glue.expand(eksconfig.Request{Config: config})
	if err != nil {
		return err
	}
	back := glue.flatten(spec, eksconfig.Cluster{})
	withDefaults, _ := expand.Complete(eksconfig.Request{Config: config})
	again, err := glue.expand(eksconfig.Request{Config: back})
	if err != nil {
		return err
	}

	configured := specfield.FillUnset(config.Clone(), back)
	for i := range min(len(configured.Groups()), len(back.Groups())) {
		configured.Groups()[i] = specfield.FillUnset(configured.Groups()[i], back.Groups()[i])
	}
	specfield.Normalize(&configured)
	for i := range configured.Groups() {
		specfield.Normalize(&configured.Groups()[i])
	}
	return errors.Join(
		compareValues("a configured value was not preserved", configured, back),
		compareValues("the round trip is not the spec with its defaults", withDefaults, back),
		compareValues("a second round trip changed the spec", spec, again),
	)
}

// planSentSpec returns what the operator would do with exactly what the glue sends.
func planSentSpec(glue Glue, config eksconfig.Cluster, server *flatten.Server) ([]plan.Change, error) {
	spec, err := glue.expand(eksconfig.Request{Config: config, Live: flatten.Live(server)})
	if err != nil {
		return nil, err
	}
	planned, _ := plan.New(eksconfig.Request{Config: flatten.Spec(spec), Live: flatten.Live(server), AsSent: true}, plan.Options{})
	return planned.Changes, nil
}

func checkNoChange(glue Glue, config eksconfig.Cluster, server *flatten.Server) error {
	sent, err := planSentSpec(glue, config, server)
	planned := translate.Plan(context.Background(), eksconfig.Request{Config: config, Live: flatten.Live(server)}, nil)
	if changes := slices.Concat(sent, planned.Plan.Changes); len(changes) > 0 {
		return fmt.Errorf("expected no change, got %+v", changes)
	}
	return errors.Join(err, planned.Diagnostics.Err())
}

func checkFlattenedIsNoChange(t *rapid.T, glue Glue) error {
	server := LiveClusters().Draw(t, "live")
	return checkNoChange(glue, glue.flatten(encode(t, flatten.Live(server).Current), eksconfig.Cluster{}), server)
}

func checkReorderingIsNoChange(t *rapid.T, glue Glue) error {
	server := LiveClusters().Draw(t, "live")
	config := shuffleLists(t, flatten.Live(server).Current)
	server.Spec, server.Upstream = *encode(t, shuffleLists(t, flatten.Spec(&server.Spec))), encode(t, shuffleLists(t, flatten.Spec(server.Upstream)))
	return checkNoChange(glue, config, server)
}

func shuffleLists(t *rapid.T, c eksconfig.Cluster) eksconfig.Cluster {
	c = c.Clone()
	visitAttributes(&c, func(attribute specfield.Attribute) {
		switch list := attribute.Pointer().(type) {
		case *[]string:
			copy(*list, rapid.Permutation(*list).Draw(t, "order"))
		case *[]eksconfig.NodeGroup:
			copy(*list, rapid.Permutation(*list).Draw(t, "group order"))
		}
	})
	return c
}

// visitAttributes visits every value of a spec, a parent before its children.
func visitAttributes[S any](s *S, visit func(specfield.Attribute)) {
	for _, field := range specfield.All[S]() {
		attribute := field.Of(s)
		visit(attribute)
		switch children := attribute.Pointer().(type) {
		case *[]eksconfig.NodeGroup:
			for i := range *children {
				visitAttributes(&(*children)[i], visit)
			}
		case *eksconfig.LaunchTemplate:
			if attribute.IsKnown() {
				visitAttributes(children, visit)
			}
		}
	}
}

// drawSupportedEdit draws a live cluster and an edit of it that drover accepts. rapid counts the
// discarded draws, and fails the test if there are too many.
func drawSupportedEdit(t *rapid.T, include func(Edit) bool) (*flatten.Server, Edit) {
	server := LiveClusters().Draw(t, "live")
	edits := Edits(server).Filter(include).Filter(func(edit Edit) bool {
		return !translate.Plan(context.Background(), eksconfig.Request{Config: edit.Config, Live: flatten.Live(server)}, nil).Diagnostics.HasErrors()
	})
	return server, edits.Draw(t, "edit")
}

func includeAllEdits(Edit) bool { return true }

func checkEditIsolation(t *rapid.T, glue Glue) error {
	server, edit := drawSupportedEdit(t, func(e Edit) bool { _, _, inGroup := e.Path.Group(); return inGroup })
	changes, err := planSentSpec(glue, edit.Config, server)
	_, edited, _ := edit.Path.Group()
	for _, change := range changes {
		_, name, _ := change.Path.Group()
		listed := slices.ContainsFunc(edit.Config.Groups(), func(g eksconfig.NodeGroup) bool { return g.Name.OrZero() == name })
		if name != edited && (listed || change.Action != plan.Delete) {
			return fmt.Errorf("editing %s also makes %+v", edit.Path, change)
		}
	}
	return err
}

func checkEditConverges(t *rapid.T, glue Glue) error {
	server, edit := drawSupportedEdit(t, includeAllEdits)
	spec, err := glue.expand(eksconfig.Request{Config: edit.Config, Live: flatten.Live(server)})
	if err != nil {
		return err
	}
	return checkNoChange(glue, edit.Config, WriteBack(server, spec).Draw(t, "write-back"))
}

func checkPriorStateIsIgnored(t *rapid.T, glue Glue) error {
	spec := LiveClusters().Draw(t, "live").Upstream
	prior := flatten.Spec(LiveClusters().Draw(t, "prior").Upstream)
	return compareValues("the result depends on prior state", glue.flatten(spec, eksconfig.Cluster{}), glue.flatten(spec, prior))
}

func checkVersionIsNeverDefaulted(t *rapid.T, glue Glue) error {
	config := NewSpecs().Draw(t, "spec")
	ref := drawTemplate(t)
	group := eksconfig.NodeGroup{Name: eksconfig.Known(drawUnusedName(t, config.Groups())), LaunchTemplate: eksconfig.Known(ref)}
	expandWith := func(group eksconfig.NodeGroup) (*eksv1.EKSClusterConfigSpec, error) {
		config := config
		config.NodeGroups = eksconfig.Known(append(slices.Clone(config.Groups()), group))
		return glue.expand(eksconfig.Request{Config: config})
	}
	if _, err := expandWith(group); err != nil {
		return err
	}
	ref.Version = rapid.SampledFrom([]eksconfig.Value[eksconfig.TemplateVersion]{
		{}, eksconfig.Unknown[eksconfig.TemplateVersion](), eksconfig.Known(eksconfig.Latest), eksconfig.Known(eksconfig.Default),
	}).Draw(t, "version")
	group.LaunchTemplate = eksconfig.Known(ref)
	if _, err := expandWith(group); err == nil {
		return fmt.Errorf("a template version that cannot be computed (%+v) was sent", ref.Version)
	}
	return nil
}

// checkKnownValuesAreStable checks drover's planner, so it does not use the glue.
func checkKnownValuesAreStable(t *rapid.T, _ Glue) error {
	server, edit := drawSupportedEdit(t, includeAllEdits)
	req := eksconfig.Request{Config: edit.Config, Live: flatten.Live(server)}
	if drawRareBool(t, "new cluster") {
		req = eksconfig.Request{Config: NewSpecs().Draw(t, "spec")}
	}
	final := map[string]plan.Change{}
	for _, change := range translate.Plan(context.Background(), req, nil).Plan.Changes {
		final[change.Path.String()] = change
	}

	req.Config = req.Config.Clone()
	visitAttributes(&req.Config, func(attribute specfield.Attribute) {
		if attribute.IsKnown() && drawRareBool(t, "unknown") && rapid.Bool().Draw(t, "unknown") {
			attribute.SetUnknown()
		}
	})
	for _, before := range translate.Plan(context.Background(), req, nil).Plan.Changes {
		_, name, inGroup := before.Path.Group()
		if before.Unknown || inGroup && name == "" {
			continue
		}
		after := final[before.Path.String()]
		if before.Action != after.Action || !isPartOf(before.To, after.To) {
			return fmt.Errorf("the plan had %+v, and has %+v once its unknown values are known", before, after)
		}
	}
	return nil
}

// isPartOf reports whether a value is equal to another, apart from fields that it lacks.
func isPartOf(part, whole any) bool {
	fields, ok := part.(map[string]any)
	if !ok {
		return Diff(part, whole) == ""
	}
	wholeFields, _ := whole.(map[string]any)
	for name, value := range fields {
		if !isPartOf(value, wholeFields[name]) {
			return false
		}
	}
	return true
}
