package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/pkg/rancher/client"
)

// rancherHelp ends the help of each command that calls Rancher.
const rancherHelp = `

The token is read from RANCHER_TOKEN_KEY, or from RANCHER_ACCESS_KEY and RANCHER_SECRET_KEY.`

var errNoRancherURL = errors.New("no Rancher URL is configured")

// rancherFlags contains the flags that override the RANCHER_* variables. The token has no flag,
// because other users can read the process list.
type rancherFlags struct {
	cmd         *cobra.Command
	url, caFile string
	insecure    bool
}

func addRancherFlags(cmd *cobra.Command) *rancherFlags {
	f, flags := &rancherFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&f.url, "rancher-url", "", "Rancher's `URL` (default: RANCHER_URL)")
	flags.StringVar(&f.caFile, "rancher-ca-file", "", "also trust the CA certificates in this PEM `FILE` (default: the PEM text in RANCHER_CA_CERTS)")
	flags.BoolVar(&f.insecure, "rancher-insecure", false, "skip verification of Rancher's certificate, and allow http (default: RANCHER_INSECURE)")
	return f
}

// isConfigured is true for an empty --rancher-url too, so that an unset shell variable is an error
// and not a plan for a new cluster.
func (f *rancherFlags) isConfigured() bool {
	config, _ := client.ConfigFromEnv() // newClient reports the error
	return config.URL != "" || f.cmd.Flags().Changed("rancher-url")
}

func (f *rancherFlags) newClient() (*client.Client, error) {
	flags := f.cmd.Flags()
	config, err := client.ConfigFromEnv()
	if flags.Changed("rancher-insecure") {
		config.Insecure = f.insecure
	} else if err != nil {
		return nil, err
	}
	if flags.Changed("rancher-url") {
		config.URL = f.url
	}
	if config.URL == "" {
		return nil, errNoRancherURL
	}
	if flags.Changed("rancher-ca-file") {
		certificates, _, err := document.ReadFile(f.caFile, f.cmd.InOrStdin())
		if err != nil {
			return nil, fmt.Errorf("reading --rancher-ca-file: %w", err)
		}
		if config.CACerts = string(certificates); config.CACerts == "" {
			return nil, client.ErrInvalidCACerts
		}
	}
	config.UserAgent = "drover/" + getVersion()
	return client.New(config)
}

// newEngine returns an engine that has the caller's default AWS credentials, if there are any.
func (f *rancherFlags) newEngine() (*apply.Engine, error) {
	rancherClient, err := f.newClient()
	if err != nil {
		return nil, err
	}
	return &apply.Engine{Rancher: rancherClient, AWS: awsaccess.New("")}, nil
}

// lookUpCluster reads the cluster that has this id, name in Rancher or name in EKS.
func (f *rancherFlags) lookUpCluster(idOrName string) (*apply.Engine, *rancher.Cluster, error) {
	engine, err := f.newEngine()
	if err != nil {
		return nil, nil, err
	}
	cluster, err := engine.Lookup(f.cmd.Context(), idOrName)
	return engine, cluster, err
}

// readLive sets clusterJob.Live from Rancher. It stays nil only if Rancher does not have the cluster.
// fromEKS also reads EKS directly, as an apply does.
func readLive(ctx context.Context, engine *apply.Engine, clusterJob *job.Job, fromEKS bool) error {
	config := &clusterJob.Document.Config
	clusterJob.RancherURL = engine.Rancher.URL()
	// Expansion trims these values, so Rancher has them trimmed.
	trim := func(value eksconfig.Value[string]) string { return strings.TrimSpace(value.OrZero()) }
	cluster, err := engine.Find(ctx, trim(config.Name), trim(config.Region), trim(config.CloudCredentialID))
	if errors.Is(err, apply.ErrNoCluster) {
		return nil
	}
	if err == nil && fromEKS {
		cluster, err = engine.ReadWithDetails(ctx, cluster.ID)
	}
	if err != nil {
		return err
	}
	clusterJob.Live = toServerObject(cluster)
	return nil
}

func toServerObject(cluster *rancher.Cluster) *document.ServerObject {
	return &document.ServerObject{Server: *cluster.Server(), Name: cluster.ID, RancherName: cluster.Name}
}

func diagnoseRancherError(err error) (diags eksconfig.Diagnostics) {
	code := apply.CodeRancherFailed
	if errors.Is(err, apply.ErrNoCluster) {
		code = eksconfig.CodeNoCluster
	}
	diags.Errorf(code, eksconfig.Path{}, "%v%s", err, formatErrorHint(err))
	return diags
}

// checkCredentialChange guards a spec that was matched to its cluster by name and region alone. Its
// cloud credential may be for another account, whose cluster of that name the plan does not describe.
func checkCredentialChange(cluster *clusterIdentity, p plan.Plan) (diags eksconfig.Diagnostics) {
	path := eksconfig.At("cloud_credential_id")
	switch {
	case cluster.RancherURL == "" || !slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Path == path && c.Action == plan.Update }):
	case len(p.Changes) > 1:
		diags.Errorf(plan.CodeCannotCompare, path, "the spec matches %v, which has another cloud credential and may be in another AWS account: if it is this cluster, apply the change of cloud_credential_id alone first", cluster)
	default:
		diags.Warnf(plan.CodeCannotCompare, path, "the spec matches %v, which has another cloud credential: check that both are for the same AWS account, or the operator will reconcile another cluster", cluster)
	}
	return diags
}
