package eksconfigtest_test

import (
	"encoding/json"
	"fmt"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/flatten"
)

// In a test, eksconfigtest.Check(t, glue) runs every property on many cases.
func ExampleGlue() {
	// An embedder that stores its state as JSON.
	glue := eksconfigtest.Glue{Flatten: func(spec *eksv1.EKSClusterConfigSpec, _ eksconfig.Cluster) (state eksconfig.Cluster) {
		stored, err := json.Marshal(flatten.Spec(spec))
		if err == nil {
			err = json.Unmarshal(stored, &state)
		}
		if err != nil {
			panic(err)
		}
		return state
	}}

	property := eksconfigtest.Properties()[0]
	err := rapid.Custom(func(t *rapid.T) error { return property.Check(t, glue) }).Example(1)
	fmt.Printf("%s: %v\n", property.Name, err)
	// Output: a round trip adds only defaults: <nil>
}
