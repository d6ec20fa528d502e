// Command drover translates between node-group specs and Rancher's EKSClusterConfig, predicts what
// a change will do, and applies it.
package main

import (
	"context"
	"os"

	"github.com/drover/drover/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
