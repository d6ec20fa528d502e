package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

func newTemplateListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [TEMPLATE]",
		Short: "List the region's launch templates, or the versions of one",
		Args:  validateTemplateArgs(cobra.MaximumNArgs(1)),
	}
	flags, region, out := addSource(cmd), addRegion(cmd), addOutput(cmd, "text", "json")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		source, diags := flags.openListingOrEC2(*region)
		if diags.HasErrors() {
			return out.fail(diags)
		}
		if len(args) == 0 {
			return listTemplates(out, source)
		}
		return listVersions(out, source, launchtemplate.ParseRef(args[0]))
	}
	return cmd
}

func listTemplates(out output, source launchtemplate.Source) error {
	templates, err := source.Templates(out.cmd.Context())
	if err != nil {
		return out.fail(templatesource.Diagnose(err, eksconfig.Path{}))
	}
	formatVersion := func(number int64) string { return strings.TrimPrefix(fmt.Sprint(number), "0") }
	rows := [][]string{{"NAME", "ID", "DEFAULT", "LATEST"}}
	for _, t := range templates {
		rows = append(rows, []string{t.Name, t.ID, formatVersion(t.DefaultVersion), formatVersion(t.LatestVersion)})
	}
	return out.printReport(map[string]any{"templates": templates}, formatTable(rows), nil)
}

func listVersions(out output, source launchtemplate.Source, ref launchtemplate.Ref) error {
	history, err := source.Versions(out.cmd.Context(), ref)
	if err != nil {
		return out.fail(templatesource.Diagnose(err, eksconfig.Path{}))
	}
	rows := [][]string{{"VERSION", "ALIAS", "CREATED", "DESCRIPTION"}}
	for _, version := range history.Versions {
		var aliases []string
		for _, alias := range []eksconfig.TemplateVersion{eksconfig.Default, eksconfig.Latest} {
			if history.Number(alias) == version.Number {
				aliases = append(aliases, string(alias))
			}
		}
		var created string
		if !version.CreatedAt.IsZero() {
			created = version.CreatedAt.UTC().Format(time.RFC3339)
		}
		rows = append(rows, []string{fmt.Sprint(version.Number), strings.Join(aliases, ","), created, version.Description})
	}
	return out.printReport(history, formatTable(rows), nil)
}
