// Package provider connects package lifecycle to Terraform's plugin framework.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/rancher/client"
	"github.com/drover/drover/provider/internal/lifecycle"
)

// Address is the provider's source address.
const Address = "registry.terraform.io/drover/drover"

const typeName = "drover_eks_cluster"

type droverProvider struct {
	version string
	// service has no Rancher client until the provider's settings are known.
	service lifecycle.Service
}

type settings struct {
	APIURL     types.String `tfsdk:"api_url"`
	TokenKey   types.String `tfsdk:"token_key"`
	AccessKey  types.String `tfsdk:"access_key"`
	SecretKey  types.String `tfsdk:"secret_key"`
	CACerts    types.String `tfsdk:"ca_certs"`
	Insecure   types.Bool   `tfsdk:"insecure"`
	AWSProfile types.String `tfsdk:"aws_profile"`
}

func (p *droverProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "drover", p.version
}

func (p *droverProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: "Manages the EKS clusters of a Rancher server, and shows in each plan which nodes a change replaces.",
		Attributes: map[string]schema.Attribute{
			"api_url":     schema.StringAttribute{Optional: true, Description: "Rancher's URL. Default: RANCHER_URL."},
			"token_key":   schema.StringAttribute{Optional: true, Sensitive: true, Description: "A Rancher API token. Default: RANCHER_TOKEN_KEY."},
			"access_key":  schema.StringAttribute{Optional: true, Sensitive: true, Description: "The access key of an API token, instead of token_key. Default: RANCHER_ACCESS_KEY."},
			"secret_key":  schema.StringAttribute{Optional: true, Sensitive: true, Description: "The secret key of an API token, instead of token_key. Default: RANCHER_SECRET_KEY."},
			"ca_certs":    schema.StringAttribute{Optional: true, Description: "PEM certificates to trust in addition to the system's. Default: RANCHER_CA_CERTS."},
			"insecure":    schema.BoolAttribute{Optional: true, Description: "Whether to skip verifying Rancher's certificate, and to allow http. Default: RANCHER_INSECURE, or false."},
			"aws_profile": schema.StringAttribute{Optional: true, Description: "The AWS profile for launch templates and for reading EKS. Default: the AWS SDK's default credentials."},
		},
	}
}

func (p *droverProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	// Rancher itself may not exist yet. A new cluster can still be planned.
	if !req.Config.Raw.IsFullyKnown() {
		return
	}
	var s settings
	if resp.Diagnostics.Append(req.Config.Get(ctx, &s)...); resp.Diagnostics.HasError() {
		return
	}
	config, err := s.buildClientConfig()
	var rancherClient *client.Client
	if err == nil {
		config.UserAgent = "terraform-provider-drover/" + p.version
		rancherClient, err = client.New(config)
	}
	if err != nil {
		resp.Diagnostics.AddError("Cannot configure the drover provider", lifecycle.FormatError(err))
		return
	}
	p.service.Engine = apply.Engine{Rancher: rancherClient, AWS: awsaccess.New(s.AWSProfile.ValueString())}
}

// buildClientConfig returns the environment's settings, overridden by the configured ones.
func (s *settings) buildClientConfig() (client.Config, error) {
	config, err := client.ConfigFromEnv()
	if !s.Insecure.IsNull() {
		// RANCHER_INSECURE is the only variable that can be invalid.
		config.Insecure, err = s.Insecure.ValueBool(), nil
	}
	if !s.AccessKey.IsNull() || !s.SecretKey.IsNull() {
		config.Token = ""
	}
	for target, value := range map[*string]types.String{
		&config.URL: s.APIURL, &config.Token: s.TokenKey, &config.AccessKey: s.AccessKey, &config.SecretKey: s.SecretKey, &config.CACerts: s.CACerts,
	} {
		if !value.IsNull() {
			*target = value.ValueString()
		}
	}
	return config, err
}

func (p *droverProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return &clusterResource{&p.service} }}
}

func (p *droverProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &clusterDataSource{&p.service} },
		func() datasource.DataSource { return &listDataSource{&p.service} },
	}
}
