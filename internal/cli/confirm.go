package cli

import (
	"bufio"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/pkg/eksconfig"
)

// confirmation is the --yes flag of a destructive command.
type confirmation struct {
	cmd *cobra.Command
	yes bool
}

func addConfirmation(cmd *cobra.Command) *confirmation {
	c := &confirmation{cmd: cmd}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "skip the confirmation prompt")
	return c
}

// prompt prints question on standard error, unless --yes is set. It returns an error for any
// response other than yes, including end of input.
func (c *confirmation) prompt(question string) (diags eksconfig.Diagnostics) {
	if c.yes {
		return nil
	}
	c.cmd.PrintErrf("%s [y/N] ", question)
	scanner := bufio.NewScanner(c.cmd.InOrStdin())
	if !scanner.Scan() {
		c.cmd.PrintErrln()
	}
	if response := strings.ToLower(strings.TrimSpace(scanner.Text())); response != "y" && response != "yes" {
		diags.Errorf(eksconfig.CodeNotConfirmed, eksconfig.Path{}, "nothing was changed: enter yes at the prompt, or pass --yes")
	}
	return diags
}
