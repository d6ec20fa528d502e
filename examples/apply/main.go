// Command apply shows the apply engine as a library. It creates the cluster of a spec file, or
// updates it, with no prompt. Try it against `make sandbox`:
//
//	go run ./examples/apply examples/cluster.yaml
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher/client"
	"github.com/drover/drover/pkg/translate"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: apply SPEC_FILE")
	}
	if err := applyFile(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func applyFile(path string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	spec, diags := translate.ParseSpec(text)
	if err := diags.Err(); err != nil {
		return err
	}
	config, err := client.ConfigFromEnv()
	if err != nil {
		return err
	}
	rancherClient, err := client.New(config)
	if err != nil {
		return err
	}
	engine := apply.Engine{Rancher: rancherClient, AWS: awsaccess.New(""), Progress: func(event apply.Event) {
		fmt.Printf("%s %d/%d %q\n", event.Kind, event.Step, event.StepCount, event.WaitingFor)
	}}

	request := apply.Request{Request: eksconfig.Request{Config: *spec}}
	cluster, err := engine.Find(ctx, spec.Name.OrZero(), spec.Region.OrZero(), spec.CloudCredentialID.OrZero())
	if err == nil {
		request.ID = cluster.ID
	} else if !errors.Is(err, apply.ErrNoCluster) {
		return err
	}
	planned := engine.Plan(ctx, request)
	if err := planned.Diagnostics.Err(); err != nil {
		return err
	}
	fmt.Print(planned.Plan.Text(plan.TextOptions{}))
	return engine.Apply(ctx, request, planned.Plan).Diagnostics.Err()
}
