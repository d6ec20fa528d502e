package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

func newTemplateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "template",
		Short: "List, compare, create and prune EC2 launch template versions",
		Long: `List, compare, create and prune EC2 launch template versions.

TEMPLATE is a name or an ID. Credentials come from the AWS SDK's default configuration.`,
		// Without Args and RunE, cobra prints help and exits 0 for a misspelled subcommand.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newTemplateListCommand(),
		newTemplateDiffCommand(),
		newTemplateApplyCommand(),
		newTemplateCreateCommand(),
		newTemplateSetDefaultCommand(),
		newTemplateDeleteCommand(),
		newTemplatePruneCommand(),
	)
	return cmd
}

func newTemplateClient(cmd *cobra.Command, region string) (*ec2source.Client, eksconfig.Diagnostics) {
	cfg, diags := loadAWS(cmd.Context(), region)
	client := ec2source.New(cfg)
	client.Progress = newProgressLogger(cmd)
	return client, diags
}

// openListingOrEC2 returns the listing if --templates is set, and otherwise EC2.
func (s *sourceFlags) openListingOrEC2(region string) (launchtemplate.Source, eksconfig.Diagnostics) {
	if s.cmd.Flags().Changed("templates") {
		return s.readListing()
	}
	return newTemplateClient(s.cmd, region)
}

// validateTemplateArgs checks the argument count, and that the first argument is not empty.
func validateTemplateArgs(count cobra.PositionalArgs) cobra.PositionalArgs {
	return cobra.MatchAll(count, func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && args[0] == "" {
			return fmt.Errorf("expected a template name or ID, got %q", args[0])
		}
		return nil
	})
}

// parseTemplateVersion also accepts latest and default, which need no shell quoting.
func parseTemplateVersion(text string) (eksconfig.TemplateVersion, error) {
	for _, alias := range []eksconfig.TemplateVersion{eksconfig.Latest, eksconfig.Default} {
		if strings.EqualFold("$"+strings.TrimPrefix(text, "$"), string(alias)) {
			return alias, nil
		}
	}
	if number, ok := eksconfig.TemplateVersion(text).Number(); ok && number > 0 {
		return eksconfig.VersionNumber(number), nil
	}
	return "", fmt.Errorf("invalid version %q: expected a positive integer, latest or default", text)
}
