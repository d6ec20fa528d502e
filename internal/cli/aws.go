package cli

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/awsconfig"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool/deploy"
	"github.com/drover/drover/pkg/plan"
)

func addRegion(cmd *cobra.Command) *string {
	return cmd.Flags().String("region", "", "the AWS `REGION` (default: AWS_REGION, or the profile's)")
}

// loadAWS returns the SDK's default configuration, with region unless that is "".
// Credentials are not loaded until the first call.
func loadAWS(ctx context.Context, region string) (aws.Config, eksconfig.Diagnostics) {
	var diags eksconfig.Diagnostics
	cfg, err := awsconfig.Load(ctx, "", region)
	if err != nil {
		diags.Errorf(eksconfig.CodeAWSConfig, eksconfig.Path{}, "%v", err)
	} else if cfg.Region == "" {
		diags.Errorf(eksconfig.CodeAWSConfig, eksconfig.Path{}, "no AWS region is set: pass --region or set AWS_REGION")
	}
	return cfg, diags
}

// checkPoolRoles returns an error if a group that p deletes is the last one that maps a pool's
// role in aws-auth. It checks nothing without AWS credentials.
func checkPoolRoles(ctx context.Context, cluster *clusterIdentity, p plan.Plan) eksconfig.Diagnostics {
	var deletedGroups []string
	for _, step := range p.Steps {
		deletedGroups = append(deletedGroups, step.Deletes...)
	}
	if len(deletedGroups) == 0 {
		return nil
	}
	cfg, err := awsconfig.Load(ctx, "", cluster.Region)
	if err == nil {
		_, err = cfg.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil
	}
	return deploy.New(cfg).CheckGroupDeletions(ctx, cluster.Name, deletedGroups)
}
