package ec2source_test

import (
	"context"
	"fmt"
	"log"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/launchtemplate/ec2source/inuse"
)

func ExampleClient_Ensure() {
	req := eksconfig.Request{Config: eksconfig.Cluster{
		Name:              eksconfig.Known("shop"),
		Region:            eksconfig.Known("eu-west-1"),
		CloudCredentialID: eksconfig.Known("cattle-global-data:cc-abcde"),
		KubernetesVersion: eksconfig.Known("1.33"),
		NodeGroups: eksconfig.Known([]eksconfig.NodeGroup{{
			Name: eksconfig.Known("web"),
			LaunchTemplate: eksconfig.Known(eksconfig.LaunchTemplate{
				Name: eksconfig.Known("shop-web"),
				Data: eksconfig.Known(&eksconfig.TemplateData{InstanceType: "m6i.large"}),
			}),
		}}),
	}}
	ctx := context.Background()
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(launchtemplate.Region(req)))
	if err != nil {
		log.Fatal(err)
	}

	ensured, diags := ec2source.New(cfg).Ensure(ctx, req)
	if err := diags.Err(); err != nil {
		log.Fatal(err)
	}
	for _, group := range ensured.Groups {
		fmt.Println(group.Group, group.Action, group.Version)
	}
}

func ExamplePruner() {
	ctx := context.Background()
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion("eu-west-1"))
	if err != nil {
		log.Fatal(err)
	}
	pruner := ec2source.New(cfg).Pruner(inuse.New(cfg))

	deletion, diags := pruner.PlanPrune(ctx, launchtemplate.Ref{Name: "shop-web"}, 2)
	if err := diags.Err(); err != nil {
		log.Fatal(err)
	}
	result, diags := pruner.Delete(ctx, deletion)
	fmt.Println("deleted:", result.Deleted, "protected:", deletion.Protected, "error:", diags.Err())
}
