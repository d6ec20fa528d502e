package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/lifecycle"
	"github.com/drover/drover/provider/internal/model"
)

type clusterDataSource struct{ service *lifecycle.Service }

func (d *clusterDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = typeName
}

func (d *clusterDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = model.DataSourceSchema()
}

func (d *clusterDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config := decodeResource(&resp.Diagnostics, req.Config.Raw)
	if !checkConfigured(d.service, &resp.Diagnostics) {
		return
	}
	cluster, err := d.findCluster(ctx, config.ID.OrZero(), config.Cluster.Name.OrZero())
	if err != nil {
		resp.Diagnostics.AddError("Cannot find the cluster", lifecycle.FormatError(err))
		return
	}
	state := lifecycle.Describe(cluster)
	state.Cluster.Name = config.Cluster.Name.Or(state.Cluster.Name)
	resp.State.Raw = state.Encode(model.DataSourceType())
}

func (d *clusterDataSource) findCluster(ctx context.Context, id, name string) (*rancher.Cluster, error) {
	if (id == "") == (name == "") {
		return nil, errors.New("expected exactly one of id and name")
	}
	if id != "" {
		return d.service.Engine.Read(ctx, id)
	}
	named, err := d.service.Engine.Rancher.List(ctx, name)
	if err != nil {
		return nil, err
	}
	if len(named) != 1 {
		return nil, fmt.Errorf("expected one EKS cluster named %q in Rancher, found %d: check name, or set id", name, len(named))
	}
	return named[0], nil
}
