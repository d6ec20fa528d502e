package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/drover/drover/provider/internal/lifecycle"
)

const listTypeName = "drover_eks_clusters"

type listDataSource struct{ service *lifecycle.Service }

type clusterList struct {
	Clusters map[string]clusterSummary `tfsdk:"clusters"`
}

type clusterSummary struct {
	RancherName       string `tfsdk:"rancher_name"`
	Name              string `tfsdk:"name"`
	Region            string `tfsdk:"region"`
	Imported          bool   `tfsdk:"imported"`
	KubernetesVersion string `tfsdk:"kubernetes_version"`
	APIEndpoint       string `tfsdk:"api_endpoint"`
	CACert            string `tfsdk:"ca_cert"`
}

func (d *listDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = listTypeName
}

func (d *listDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	newString := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, Description: description}
	}
	resp.Schema = schema.Schema{
		Description: "The EKS clusters in Rancher that the token can see, except those being deleted.",
		Attributes: map[string]schema.Attribute{"clusters": schema.MapNestedAttribute{
			Computed: true, Description: "The clusters, by id in Rancher.",
			NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
				"rancher_name":       newString("The cluster's name in Rancher."),
				"name":               newString("The cluster's name in EKS."),
				"region":             newString("The AWS region."),
				"imported":           schema.BoolAttribute{Computed: true, Description: "Whether the cluster was created outside Rancher."},
				"kubernetes_version": newString("The control plane's version. Empty until Rancher has read an imported cluster."),
				"api_endpoint":       newString("The URL of the Kubernetes API in EKS. Empty until the control plane exists."),
				"ca_cert":            newString("The certificate authority of api_endpoint, as base64 of PEM. Empty until the control plane exists."),
			}},
		}},
	}
}

func (d *listDataSource) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	if !checkConfigured(d.service, &resp.Diagnostics) {
		return
	}
	clusters, err := d.service.Engine.Rancher.List(ctx, "")
	if err != nil {
		resp.Diagnostics.AddError("Cannot list the clusters", lifecycle.FormatError(err))
		return
	}
	list := clusterList{Clusters: map[string]clusterSummary{}}
	for _, cluster := range clusters {
		if cluster.Removed != "" {
			continue
		}
		live := cluster.Live()
		list.Clusters[cluster.ID] = clusterSummary{
			RancherName: cluster.Name, Name: cluster.EKSConfig.DisplayName, Region: cluster.EKSConfig.Region, Imported: cluster.EKSConfig.Imported,
			KubernetesVersion: live.Baseline().KubernetesVersion.Or(live.Current.KubernetesVersion).OrZero(), APIEndpoint: cluster.APIEndpoint, CACert: cluster.CACert,
		}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, list)...)
}
