// Package awsaccess gives package apply the caller's own access to EKS and to launch templates.
//
// Reading a cluster needs eks:DescribeCluster, eks:ListNodegroups, eks:DescribeNodegroup,
// eks:DescribeAddon and ec2:DescribeLaunchTemplateVersions. Watching updates needs eks:ListUpdates
// and eks:DescribeUpdate.
package awsaccess

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/awsconfig"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/rancher"
)

// Access implements apply.AWS. It is safe for concurrent use.
type Access struct {
	loadConfig func(ctx context.Context, region string) (aws.Config, error)
	// regions maps a region to a func() (*clients, error).
	regions sync.Map
}

// New returns access with the SDK's default credentials, or with a profile's if that is not "".
// Nothing is loaded until the first call.
func New(profile string) *Access {
	return &Access{loadConfig: func(ctx context.Context, region string) (aws.Config, error) {
		return awsconfig.Load(ctx, profile, region)
	}}
}

// NewFromConfig returns access with cfg, in the region of each cluster.
func NewFromConfig(cfg aws.Config) *Access {
	return &Access{loadConfig: func(_ context.Context, region string) (aws.Config, error) {
		regional := cfg.Copy()
		regional.Region = region
		return regional, nil
	}}
}

type eksCall[In, Out any] func(context.Context, *In, ...func(*eks.Options)) (*Out, error)

// clients contains method values rather than the EKS client, so that a Terraform provider, which
// lists methods by reflection, does not link every EKS operation.
type clients struct {
	config            aws.Config
	templates         *ec2source.Client
	tags              tagClient
	describeCluster   eksCall[eks.DescribeClusterInput, eks.DescribeClusterOutput]
	describeAddon     eksCall[eks.DescribeAddonInput, eks.DescribeAddonOutput]
	listNodegroups    eksCall[eks.ListNodegroupsInput, eks.ListNodegroupsOutput]
	describeNodegroup eksCall[eks.DescribeNodegroupInput, eks.DescribeNodegroupOutput]
	listUpdates       eksCall[eks.ListUpdatesInput, eks.ListUpdatesOutput]
	describeUpdate    eksCall[eks.DescribeUpdateInput, eks.DescribeUpdateOutput]
}

// getClients also caches the absence of credentials, which can take seconds to establish.
func (a *Access) getClients(ctx context.Context, region string) (*clients, error) {
	load, _ := a.regions.LoadOrStore(region, sync.OnceValues(func() (*clients, error) {
		cfg, err := a.loadConfig(ctx, region)
		if err != nil {
			return nil, err
		}
		if cfg.Credentials == nil {
			return nil, errors.New("no AWS credentials are configured")
		} else if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("no AWS credentials were found: %w", err)
		}
		client := eks.NewFromConfig(cfg)
		return &clients{
			config: cfg, templates: ec2source.New(cfg), tags: newTagClient(cfg), describeCluster: client.DescribeCluster, describeAddon: client.DescribeAddon,
			listNodegroups: client.ListNodegroups, describeNodegroup: client.DescribeNodegroup,
			listUpdates: client.ListUpdates, describeUpdate: client.DescribeUpdate,
		}, nil
	}))
	regional, err := load.(func() (*clients, error))()
	if err != nil && ctx.Err() != nil {
		a.regions.Delete(region)
	}
	return regional, err
}

// OpenTemplates implements apply.AWS.
func (a *Access) OpenTemplates(ctx context.Context, region string) (launchtemplate.Source, error) {
	regional, err := a.getClients(ctx, region)
	if err != nil {
		return nil, err
	}
	return regional.templates, nil
}

// EnsureTemplates implements apply.AWS.
func (a *Access) EnsureTemplates(ctx context.Context, request eksconfig.Request) (eksconfig.Cluster, eksconfig.Diagnostics) {
	regional, err := a.getClients(ctx, launchtemplate.Region(request))
	if err != nil {
		return request.Config, templatesource.Diagnose(err, eksconfig.At("node_groups"))
	}
	ensured, diags := regional.templates.Ensure(ctx, request)
	return ensured.Config, diags
}

// describeSameCluster fails if the credentials show another cluster of the same name.
func (a *Access) describeSameCluster(ctx context.Context, cluster *rancher.Cluster) (*clients, *ekstypes.Cluster, error) {
	regional, err := a.getClients(ctx, cluster.EKSConfig.Region)
	if err != nil {
		return nil, nil, err
	}
	output, err := regional.describeCluster(ctx, &eks.DescribeClusterInput{Name: &cluster.EKSConfig.DisplayName})
	if err != nil {
		return nil, nil, err
	}
	if endpoint := aws.ToString(output.Cluster.Endpoint); endpoint == "" || endpoint != cluster.APIEndpoint {
		return nil, nil, fmt.Errorf("the AWS credentials show another cluster named %q: expected endpoint %q, got %q", cluster.EKSConfig.DisplayName, cluster.APIEndpoint, endpoint)
	}
	return regional, output.Cluster, nil
}

// listPages calls listPage until it returns no token.
func listPages(listPage func(token *string) (items []string, next *string, err error)) ([]string, error) {
	var all []string
	for token := (*string)(nil); ; {
		items, next, err := listPage(token)
		if all, token = append(all, items...), next; err != nil || aws.ToString(next) == "" {
			return all, err
		}
	}
}
