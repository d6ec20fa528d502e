package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/terraform"
)

// addVariables adds the flags that set a Terraform module's variables, in command-line order.
func addVariables(cmd *cobra.Command, variables *terraform.Variables) {
	cmd.Flags().Func("var", "set a Terraform variable, as `NAME=VALUE`; may be repeated", variables.Set)
	cmd.Flags().Func("var-file", "read Terraform variables from a .tfvars or .tfvars.json `FILE`; may be repeated", variables.AddFile)
}
