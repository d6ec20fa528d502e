package eksconfigtest

import (
	"context"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/translate"
)

// Glue is a translation under test: drover's, wrapped in an embedder's own conversions. A nil
// function is drover's own.
type Glue struct {
	// Expand returns what would be sent for a request.
	Expand func(req eksconfig.Request) (*eksv1.EKSClusterConfigSpec, error)
	// Flatten returns what would be stored for a server's spec. prior is what was stored before,
	// which a provider has and which must not affect the result.
	Flatten func(spec *eksv1.EKSClusterConfigSpec, prior eksconfig.Cluster) eksconfig.Cluster
}

func (g Glue) expand(req eksconfig.Request) (*eksv1.EKSClusterConfigSpec, error) {
	if g.Expand != nil {
		return g.Expand(req)
	}
	result := translate.Expand(context.Background(), req, nil)
	return result.Spec, result.Diagnostics.Err()
}

func (g Glue) flatten(spec *eksv1.EKSClusterConfigSpec, prior eksconfig.Cluster) eksconfig.Cluster {
	if g.Flatten != nil {
		return g.Flatten(spec, prior)
	}
	return flatten.Spec(spec)
}

// Property is an invariant of every translation.
type Property struct {
	Name string
	// Check draws one case, and returns an error if the glue violates the property.
	Check func(t *rapid.T, glue Glue) error
}

// Check runs every property against the glue, each as a subtest.
func Check(t *testing.T, glue Glue) {
	for _, property := range Properties() {
		t.Run(property.Name, rapid.MakeCheck(func(t *rapid.T) {
			if err := property.Check(t, glue); err != nil {
				t.Fatal(err)
			}
		}))
	}
}

// Diff compares specs, or values that contain them, with go-cmp and returns "" if they are equal. Unset,
// unknown and known differ, and order counts.
func Diff[T any](expected, actual T) string {
	specPackage := reflect.TypeFor[eksconfig.Cluster]().PkgPath()
	isValue := func(path cmp.Path) bool {
		return path.Index(-2).Type() != nil && path.Index(-2).Type().PkgPath() == specPackage
	}
	return cmp.Diff(expected, actual,
		cmp.Exporter(func(reflect.Type) bool { return true }),
		// Inside a Value the state distinguishes unset from empty. In the operator's types nil does.
		cmp.FilterPath(isValue, cmpopts.EquateEmpty()),
	)
}
