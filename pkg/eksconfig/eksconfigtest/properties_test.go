package eksconfigtest_test

import (
	"slices"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

func TestCheck_DefaultGlue(t *testing.T) {
	eksconfigtest.Check(t, eksconfigtest.Glue{})
}

// expandWith is glue that mutates the request before expansion, or the spec after it.
func expandWith(before func(*eksconfig.Request), after func(eksconfig.Request, *eksv1.EKSClusterConfigSpec)) eksconfigtest.Glue {
	return eksconfigtest.Glue{Expand: func(req eksconfig.Request) (*eksv1.EKSClusterConfigSpec, error) {
		if before != nil {
			req.Config = req.Config.Clone()
			before(&req)
		}
		spec, diags := expand.Spec(req)
		if spec != nil && after != nil {
			after(req, spec)
		}
		return spec, diags.Err()
	}}
}

func flattenWith(mutate func(out, prior *eksconfig.Cluster)) eksconfigtest.Glue {
	return eksconfigtest.Glue{Flatten: func(spec *eksv1.EKSClusterConfigSpec, prior eksconfig.Cluster) eksconfig.Cluster {
		out := flatten.Spec(spec)
		mutate(&out, &prior)
		return out
	}}
}

func mergeByPosition(groups, others []eksconfig.NodeGroup) {
	for i := range min(len(groups), len(others)) {
		groups[i] = specfield.FillUnset(groups[i], others[i])
	}
}

func TestProperties_DetectInjectedFaults(t *testing.T) {
	mergeLiveByPosition := expandWith(func(req *eksconfig.Request) {
		if req.Live != nil {
			mergeByPosition(req.Config.Groups(), req.Live.Current.Groups())
		}
	}, nil)

	for name, fault := range map[string]struct {
		property string
		glue     eksconfigtest.Glue
	}{
		"prior state merged by position": {"prior state does not affect the result", flattenWith(func(out, prior *eksconfig.Cluster) {
			mergeByPosition(out.Groups(), prior.Groups())
		})},
		"live groups merged by position, on an edit":    {"an edit affects only its group", mergeLiveByPosition},
		"live groups merged by position, on reordering": {"reordering changes nothing", mergeLiveByPosition},
		"empties skipped in flattening": {"a round trip adds only defaults", flattenWith(func(out, _ *eksconfig.Cluster) {
			if len(out.Tags.OrZero()) == 0 {
				out.Tags.SetUnset()
			}
		})},
		"empties skipped in favour of prior state": {"prior state does not affect the result", flattenWith(func(out, prior *eksconfig.Cluster) {
			if len(out.LoggingTypes.OrZero()) == 0 {
				out.LoggingTypes = prior.LoggingTypes.Or(out.LoggingTypes)
			}
		})},
		"empties skipped in expanding": {"an applied edit converges", expandWith(nil, func(_ eksconfig.Request, spec *eksv1.EKSClusterConfigSpec) {
			for i := range spec.NodeGroups {
				if len(spec.NodeGroups[i].Labels) == 0 {
					spec.NodeGroups[i].Labels = nil
				}
			}
		})},
		"template version defaults to 1": {"a template version is never defaulted", expandWith(func(req *eksconfig.Request) {
			for i, group := range req.Config.Groups() {
				if ref, ok := group.LaunchTemplate.Get(); ok && !ref.Version.IsKnown() {
					ref.Version = eksconfig.Known(eksconfig.VersionNumber(1))
					req.Config.Groups()[i].LaunchTemplate = eksconfig.Known(ref)
				}
			}
		}, nil)},
		"template fields sent as null": {"a flattened cluster changes nothing", expandWith(nil, func(_ eksconfig.Request, spec *eksv1.EKSClusterConfigSpec) {
			for i := range spec.NodeGroups {
				spec.NodeGroups[i].UserData = nil
			}
		})},
		"a map shared with the input": {"inputs are neither modified nor shared", expandWith(nil, func(req eksconfig.Request, spec *eksv1.EKSClusterConfigSpec) {
			spec.Tags = req.Config.Tags.OrZero()
		})},
		"arm omitted": {"every operator field is mapped both ways", flattenWith(func(out, _ *eksconfig.Cluster) {
			out.Groups()[0].Arm.SetUnset()
		})},
	} {
		t.Run(name, func(t *testing.T) {
			properties := eksconfigtest.Properties()
			property := properties[slices.IndexFunc(properties, func(l eksconfigtest.Property) bool { return l.Name == fault.property })]
			broken := func(glue eksconfigtest.Glue, seed int) error {
				return rapid.Custom(func(t *rapid.T) error { return property.Check(t, glue) }).Example(seed)
			}
			for seed := range 2000 {
				if broken(fault.glue, seed) == nil {
					continue
				}
				if err := broken(eksconfigtest.Glue{}, seed); err != nil {
					t.Fatalf("the property fails without the fault too: %v", err)
				}
				return
			}
			t.Fatalf("%q did not detect the fault", property.Name)
		})
	}
}
