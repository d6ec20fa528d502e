package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

func newTemplateCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create-version TEMPLATE",
		Short: "Create a template version, from complete data or from a source version with overrides",
		Long: `Create a template version. It contains only --data, or with --source-version that version's
settings merged with --data. Disks, interfaces and tags merge by key; other lists are replaced.

Nothing is created if the latest version already matches the result.

With --set-default and no --source-version, the differences from the current default version are
shown first, and removing any of its settings requires a confirmation or --yes.`,
		Example: `  drover template create-version hardened --data data.json
  echo 'InstanceType: m7i.large' | drover template create-version hardened --source-version latest --data -`,
		Args: validateTemplateArgs(cobra.ExactArgs(1)),
	}
	var desired ec2source.NewVersion
	region, out := addRegion(cmd), addOutput(cmd, "text", "json")
	file := cmd.Flags().String("data", "", "EC2's LaunchTemplateData, in a JSON or YAML `FILE` or -")
	source := cmd.Flags().String("source-version", "", "start from this `VERSION`: a number, latest or default")
	cmd.Flags().StringSliceVar(&desired.Unset, "unset", nil, "remove a `SETTING` of the source version, such as KeyName or MetadataOptions.HttpTokens")
	cmd.Flags().StringVar(&desired.Description, "description", "", "the version's description")
	setDefault := cmd.Flags().Bool("set-default", false, "make it the template's default version")
	confirm := addConfirmation(cmd)
	cmd.MarkFlagsOneRequired("data", "source-version")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if cmd.Flags().Changed("source-version") {
			if desired.Source, err = parseTemplateVersion(*source); err != nil {
				return err
			}
		} else if len(desired.Unset) > 0 {
			return errors.New("--unset requires --source-version")
		}
		client, diags := newTemplateClient(cmd, *region)
		if cmd.Flags().Changed("data") {
			var more eksconfig.Diagnostics
			desired.Data, more = readFileWith(cmd, *file, templatedata.Read)
			diags = append(more, diags...)
		}
		if diags.HasErrors() {
			return out.fail(diags)
		}
		ref := launchtemplate.ParseRef(args[0])
		if *setDefault && desired.Source == "" {
			if diags := confirmNewDefault(confirm, client, ref, desired.Data); diags.HasErrors() {
				return out.fail(diags)
			}
		}
		return createVersion(out, client, ref, desired, *setDefault)
	}
	return cmd
}

// confirmNewDefault prints how data differs from the template's default version, and prompts if it
// removes a setting. Data without a source version inherits nothing, which is easy to overlook.
func confirmNewDefault(confirm *confirmation, source launchtemplate.Source, ref launchtemplate.Ref, data *eksconfig.TemplateData) eksconfig.Diagnostics {
	history, err := templatesource.RequireVersions(confirm.cmd.Context(), source, ref, eksconfig.Default)
	if err != nil {
		return templatesource.Diagnose(err, eksconfig.Path{})
	}
	differences := launchtemplate.Compare(history.Find(eksconfig.Default).Data, data)
	if len(differences) > 0 {
		confirm.cmd.PrintErr(terminal.EscapeLines(fmt.Sprintf("%s, from default version %d:\n%s", history.Name, history.DefaultVersion, formatDifferences(differences))))
	}
	if !slices.ContainsFunc(differences, launchtemplate.Difference.IsRemoval) {
		return nil
	}
	confirm.cmd.PrintErrln("The new default version would remove settings. To keep them, pass --source-version default.")
	return confirm.prompt("Remove these settings?")
}

func createVersion(out output, client *ec2source.Client, ref launchtemplate.Ref, desired ec2source.NewVersion, setDefault bool) error {
	created, diags := client.CreateVersion(out.cmd.Context(), ref, desired)
	if created.Version == 0 {
		return out.fail(diags)
	}
	text := formatOutcome(created.Outcome) + "\n"
	if created.Action != ec2source.Unchanged && len(created.Differences) > 0 {
		text = fmt.Sprintf("%s; from version %d:\n%s", formatOutcome(created.Outcome), created.From, formatDifferences(created.Differences))
	}
	var template launchtemplate.Template
	if setDefault && !diags.HasErrors() {
		var err error
		if template, err = client.SetDefault(out.cmd.Context(), launchtemplate.Ref{ID: created.ID}, eksconfig.VersionNumber(created.Version)); err == nil {
			text += formatDefaultVersion(template)
		}
		diags = append(diags, templatesource.Diagnose(err, eksconfig.Path{})...)
	}
	return out.printReport(struct {
		ec2source.Created
		DefaultVersion int64 `json:"default_version,omitzero"`
		job.Report
	}{created, template.DefaultVersion, out.newReport(diags)}, text, diags)
}

func newTemplateSetDefaultCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set-default TEMPLATE VERSION",
		Short: "Make a version the template's default",
		Long: `Make a version the template's default. An Auto Scaling group that references $Default uses it
immediately. A node group keeps its version number until its spec changes.`,
		Args: validateTemplateArgs(cobra.ExactArgs(2)),
	}
	region, out := addRegion(cmd), addOutput(cmd, "text", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		version, err := parseTemplateVersion(args[1])
		if err != nil {
			return err
		}
		client, diags := newTemplateClient(cmd, *region)
		if diags.HasErrors() {
			return out.fail(diags)
		}
		template, err := client.SetDefault(cmd.Context(), launchtemplate.ParseRef(args[0]), version)
		if err != nil {
			return out.fail(templatesource.Diagnose(err, eksconfig.Path{}))
		}
		return out.printReport(template, formatDefaultVersion(template), nil)
	}
	return cmd
}

func formatDefaultVersion(t launchtemplate.Template) string {
	return fmt.Sprintf("version %d is the default of %s\n", t.DefaultVersion, t.Name)
}
