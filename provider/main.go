// Command terraform-provider-drover manages Rancher's EKS clusters from Terraform and OpenTofu.
package main

import (
	"log"
	"runtime/debug"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/drover/drover/provider/internal/provider"
)

//go:generate go test ./internal/provider -run TestDocsAreCurrent -update

// version is set by the linker for a release.
var version = "dev"

func main() {
	// A plan has a small live heap and allocates heavily, so the default would collect constantly.
	debug.SetGCPercent(400)
	err := tf6server.Serve(provider.Address, func() tfprotov6.ProviderServer { return provider.NewServer(version) })
	if err != nil {
		log.Fatal(err)
	}
}
