package translate_test

import (
	"context"
	"fmt"
	"log"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

func newCluster(groups ...eksconfig.NodeGroup) eksconfig.Cluster {
	return eksconfig.Cluster{
		Name:              eksconfig.Known("shop"),
		CloudCredentialID: eksconfig.Known("cattle-global-data:cc-abcde"),
		KubernetesVersion: eksconfig.Known("1.33"),
		NodeGroups:        eksconfig.Known(groups),
	}
}

func ExampleExpand() {
	config := newCluster(eksconfig.NodeGroup{Name: eksconfig.Known("web"), DesiredSize: eksconfig.Known[int32](5)})

	result := translate.Expand(context.Background(), eksconfig.Request{Config: config}, nil)
	if err := result.Diagnostics.Err(); err != nil {
		log.Fatal(err)
	}
	web := result.Spec.NodeGroups[0]
	fmt.Println(web.InstanceType, *web.MinSize, *web.DesiredSize, *web.MaxSize)
	// Output: t3.medium 2 5 5
}

func ExampleValidate() {
	config := newCluster(eksconfig.NodeGroup{Name: eksconfig.Known("web"), MinSize: eksconfig.Known[int32](5), MaxSize: eksconfig.Known[int32](3)})

	for _, d := range translate.Validate(context.Background(), eksconfig.Request{Config: config}, nil) {
		fmt.Println(d.Severity, d.Code, d.Path)
	}
	// Output: error size-order node_groups["web"].min_size
}

func ExamplePlan() {
	ctx := context.Background()
	before := newCluster(eksconfig.NodeGroup{Name: eksconfig.Known("web")}, eksconfig.NodeGroup{Name: eksconfig.Known("old")})
	// A real caller reads the spec, and Rancher's status, from the server.
	live := flatten.Live(&flatten.Server{Spec: *translate.Expand(ctx, eksconfig.Request{Config: before}, nil).Spec})

	after := newCluster(eksconfig.NodeGroup{Name: eksconfig.Known("web"), MaxSize: eksconfig.Known[int32](6), DiskSize: eksconfig.Known[int32](50)})
	result := translate.Plan(ctx, eksconfig.Request{Config: after, Live: live}, nil)
	fmt.Print(result.Plan.Text(plan.TextOptions{}))
	// Output:
	// node group "web"
	//   ~ update max_size: 2 -> 6
	//   ! ROLL disk_size: 20 -> 50  (replaces every node)
	//
	// node group "old"
	//   - DELETE  (removes every node, currently 2)
	//
	// Steps, each written after the previous one has converged:
	//   1. create and change groups, and delete none; wait until ["web"] are active
	//   2. delete groups ["old"]
	//
	// Plan: 0 to create, 1 to update, 1 to roll, 1 to delete, 0 unsupported.
}
