package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

const noGroupHasData = "No group has launch_template.data.\n"

func newTemplateDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff {FILE | TEMPLATE FROM [TO]}",
		Short: "Show the versions that a spec needs, or the differences between two versions",
		Long: `With a spec, show which version matches each group's launch_template.data, or how a new version
would differ. With a template, show the differences between two versions. TO defaults to the latest.

User data is shown as its size and hash. Nothing is written.`,
		Example: `  drover template diff cluster.yaml
  drover template diff hardened default latest`,
		Args: validateTemplateArgs(cobra.RangeArgs(1, 3)),
	}
	in, region, out := addSpecInput(cmd), addRegion(cmd), addOutput(cmd, "text", "json")
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit 3 when something differs")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		var differs bool
		switch {
		case len(args) > 1 && in.live != "":
			return errors.New("--live applies to a spec, not to two versions")
		case len(args) > 1:
			differs, err = diffVersions(out, in.source, *region, args)
		case *region != "":
			return errors.New("--region applies to two versions: a spec sets its own region")
		default:
			differs, err = diffSpec(out, in, args)
		}
		if err == nil && differs && *detailed {
			return exitError(exitChanges)
		}
		return err
	}
	return cmd
}

type versionsDiff struct {
	ID          string                      `json:"id"`
	Name        string                      `json:"name"`
	From        int64                       `json:"from"`
	To          int64                       `json:"to"`
	Differences []launchtemplate.Difference `json:"differences"`
}

func diffVersions(out output, flags *sourceFlags, region string, args []string) (differs bool, err error) {
	versions := []eksconfig.TemplateVersion{eksconfig.Latest, eksconfig.Latest}
	for i, arg := range args[1:] {
		if versions[i], err = parseTemplateVersion(arg); err != nil {
			return false, err
		}
	}
	source, diags := flags.openListingOrEC2(region)
	if diags.HasErrors() {
		return false, out.fail(diags)
	}
	history, err := templatesource.RequireVersions(out.cmd.Context(), source, launchtemplate.ParseRef(args[0]), versions...)
	if err != nil {
		return false, out.fail(templatesource.Diagnose(err, eksconfig.Path{}))
	}
	from, to := history.Find(versions[0]), history.Find(versions[1])
	if from.Data == nil || to.Data == nil {
		diags.Errorf(launchtemplate.CodePartialListing, eksconfig.Path{}, "the saved listing omits LaunchTemplateData: save it again, without --query")
		return false, out.fail(diags)
	}
	differences := append([]launchtemplate.Difference{}, launchtemplate.Compare(from.Data, to.Data)...)
	text := fmt.Sprintf("%s, from version %d to %d:\n%s", history.Name, from.Number, to.Number, formatDifferences(differences))
	if len(differences) == 0 {
		text = fmt.Sprintf("Versions %d and %d of %s have the same data.\n", from.Number, to.Number, history.Name)
	}
	return len(differences) > 0, out.printReport(versionsDiff{history.ID, history.Name, from.Number, to.Number, differences}, text, nil)
}

// groupDiff relates one group's launch_template.data to the versions of its template.
type groupDiff struct {
	Group string `json:"group"`
	// ID is "" for a template that does not exist yet.
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	// Version matches the data. It is 0 if a new version is needed.
	Version int64 `json:"version,omitzero"`
	// From is the version that Differences are relative to: the live group's, else Version, else the
	// latest. It is 0 for a new template.
	From        int64                       `json:"from,omitzero"`
	Differences []launchtemplate.Difference `json:"differences"`
}

func diffSpec(out output, in *input, paths []string) (differs bool, err error) {
	ctx := in.cmd.Context()
	in.source.aws = !in.cmd.Flags().Changed("templates")
	clusterJob, diags := in.readJob(paths)
	if !diags.HasErrors() {
		diags = append(diags, clusterJob.Validate(ctx)...)
	}
	if diags.HasErrors() {
		return false, out.fail(diags)
	}
	groupDiffs := diffGroups(ctx, clusterJob.Request(), clusterJob.Source)
	var text strings.Builder
	for _, diff := range groupDiffs {
		fmt.Fprintf(&text, "node group %q: %s\n%s", diff.Group, diff.formatSummary(), formatDifferences(diff.Differences))
		differs = differs || diff.Version == 0 || diff.Version != diff.From
	}
	if len(groupDiffs) == 0 {
		text.WriteString(noGroupHasData)
	}
	return differs, out.printReport(struct {
		Groups []groupDiff `json:"groups"`
		job.Report
	}{groupDiffs, out.newReport(diags)}, text.String(), diags)
}

// diffGroups expects a request that was validated against source, which is cached or a listing.
func diffGroups(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) []groupDiff {
	resolution, _ := launchtemplate.Resolve(ctx, req, source)
	groupDiffs := []groupDiff{}
	for _, group := range resolution.Config.Groups() {
		name, ref := group.Name.OrZero(), group.LaunchTemplate.OrZero()
		if !ref.Data.IsKnown() || !ref.Name.IsKnown() {
			continue
		}
		resolved := resolution.Templates[name]
		diff := groupDiff{Group: name, ID: ref.ID.OrZero(), Name: ref.Name.OrZero()}
		diff.Version, _ = ref.Version.OrZero().Number()
		diff.From = cmp.Or(resolved.FromVersion, diff.Version)
		if diff.From == 0 {
			var latestData *eksconfig.TemplateData
			history, _ := source.Versions(ctx, launchtemplate.Ref{ID: diff.ID, Name: diff.Name}, eksconfig.Latest) // A new template has no history.
			if latest := history.Find(eksconfig.Latest); latest != nil {
				diff.From, latestData = latest.Number, latest.Data
			}
			resolved.Differences = launchtemplate.Compare(latestData, ref.Data.OrZero())
		}
		diff.Differences = append([]launchtemplate.Difference{}, resolved.Differences...)
		groupDiffs = append(groupDiffs, diff)
	}
	return groupDiffs
}

func (d groupDiff) formatSummary() string {
	text := fmt.Sprintf("version %d of %s matches the data", d.Version, d.Name)
	switch {
	case d.ID == "":
		return "needs a new template, " + d.Name
	case d.Version == 0:
		text = "needs a new version of " + d.Name
	}
	if d.From > 0 && d.From != d.Version {
		text += fmt.Sprintf("; from version %d:", d.From)
	}
	return text
}
