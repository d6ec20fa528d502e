package expand_test

import (
	"fmt"
	"log"

	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

func ExampleBlock() {
	// As d.Get("eks_config_v2") returns it.
	block := []any{map[string]any{
		"name": "shop", "cloud_credential_id": "cattle-global-data:cc-abcde", "imported": true,
		"public_access_sources": []any{}, "node_groups": []any{},
	}}
	spec, diags := expand.Block(block, nil)
	if err := diags.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("null:", spec.PublicAccessSources == nil, spec.NodeGroups == nil)

	state := flatten.Block(spec, nil)
	fmt.Println(state[0].(map[string]any)["region"])
	// Output:
	// null: true true
	// us-west-2
}
