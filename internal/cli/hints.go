package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/rancher/client"
)

// flagHint is the advice for one diagnostic code. It applies to the commands that have flag.
type flagHint struct{ flag, text string }

// hints names the flags that resolve a diagnostic, since library messages name none.
var hints = map[eksconfig.Code]flagHint{
	eksconfig.CodeWhichCluster: {"cluster", "select a cluster with --cluster"},
	eksconfig.CodeLiveNeeded:   {"live", "drover apply imports a cluster in two steps; otherwise pass --live"},
	plan.CodeCapacityGap:       {"live", stepsHint},
	plan.CodeSeveralSteps:      {"step", stepsHint},
	eksconfig.CodeUnknownValue: {"step", "set Terraform variables with --var; for launch_template.data, run drover template apply and pass --aws"},
	apply.CodeStalePlan:        {"approved", "drover plan --aws also sees changes in EKS since Rancher's last refresh"},
	eksconfig.CodeVariable:     {"var", "set variables with --var or --var-file"},
	eksconfig.CodeUnresolved:   {"aws", "look up launch templates with --aws or --templates, or create a version with drover template apply"},
}

// errorHints names the settings that resolve a failed call to Rancher. The first match applies.
var errorHints = []struct {
	err  error
	text string
}{
	{errNoRancherURL, "set RANCHER_URL or pass --rancher-url"},
	{client.ErrInvalidURL, urlHint},
	{client.ErrPlainHTTP, "use an https URL, or pass --rancher-insecure"},
	{client.ErrInvalidToken, "set RANCHER_TOKEN_KEY, or RANCHER_ACCESS_KEY and RANCHER_SECRET_KEY"},
	{client.ErrInvalidCACerts, "set RANCHER_CA_CERTS to PEM text, or pass a PEM file as --rancher-ca-file"},
	{client.ErrUntrustedCertificate, "check the host name, or trust its CA with --rancher-ca-file or RANCHER_CA_CERTS"},
	{client.ErrConnection, urlHint},
	{rancher.ErrNotRancher, urlHint},
	{rancher.ErrUnauthorized, "check RANCHER_TOKEN_KEY, or RANCHER_ACCESS_KEY and RANCHER_SECRET_KEY"},
}

const (
	urlHint   = "check RANCHER_URL or --rancher-url"
	stepsHint = "drover apply writes the steps in order, and drover expand --step N prints one"
)

func formatHint(text string) string { return " (hint: " + text + ")" }

// formatErrorHint returns the suffix for the message of err, or "".
func formatErrorHint(err error) string {
	for _, hint := range errorHints {
		if errors.Is(err, hint.err) {
			return formatHint(hint.text)
		}
	}
	return ""
}

// addHints returns a copy of diags with the hints for cmd appended to the messages.
func addHints(cmd *cobra.Command, diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	diags = slices.Clone(diags)
	for i, d := range diags {
		hint := hints[d.Code]
		if d.Allow != "" {
			hint = flagHint{"allow", "--allow " + d.Allow}
		}
		if cmd.Flags().Lookup(hint.flag) != nil {
			diags[i].Message += formatHint(hint.text)
		}
	}
	return diags
}
