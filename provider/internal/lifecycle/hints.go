package lifecycle

import (
	"errors"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/rancher/client"
)

// resourceAddress is a placeholder: Terraform does not tell a provider a resource's address.
const resourceAddress = "drover_eks_cluster.NAME"

func formatImportCommand(id string) string { return "tofu import " + resourceAddress + " " + id }

var hints = []struct {
	err  error
	text string
}{
	{client.ErrInvalidURL, "set api_url or RANCHER_URL"},
	{client.ErrPlainHTTP, "use https in api_url, or set insecure"},
	{client.ErrInvalidToken, "set token_key or RANCHER_TOKEN_KEY"},
	{client.ErrInvalidCACerts, "set ca_certs = file(PATH)"},
	{client.ErrUntrustedCertificate, "set ca_certs to Rancher's certificate authority"},
	{client.ErrConnection, "check api_url"},
	{rancher.ErrNotRancher, "check api_url, and that Rancher is running"},
	{rancher.ErrUnauthorized, "check token_key"},
	{rancher.ErrForbidden, "check the token's permissions. A standard user also gets 403 for a deleted cluster: remove that with tofu state rm"},
}

// formatHint returns the suffix that names the provider's setting or command for an error, or "".
func formatHint(err error) string {
	if conflict, ok := errors.AsType[*apply.ExistsError](err); ok {
		return ". Hint: set another rancher_name, or manage that cluster with " + formatImportCommand(conflict.ID) + ". If this resource has it as a tainted object, run tofu untaint " + resourceAddress
	}
	for _, hint := range hints {
		if errors.Is(err, hint.err) {
			return ". Hint: " + hint.text
		}
	}
	return ""
}

// FormatError returns the message of an error from the client or the engine, with any hint.
func FormatError(err error) string { return err.Error() + formatHint(err) }

func toDiagnostics(err error) (diags eksconfig.Diagnostics) {
	if err != nil {
		diags.Errorf(apply.CodeRancherFailed, eksconfig.Path{}, "%s", FormatError(err))
	}
	return diags
}

func addHint(result apply.Result) apply.Result {
	if result.Cause != nil {
		result.Diagnostics[len(result.Diagnostics)-1].Message += formatHint(result.Cause)
	}
	return result
}
