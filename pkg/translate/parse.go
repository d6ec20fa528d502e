package translate

import (
	"bytes"

	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// ParseSpec parses one drover spec in YAML or JSON, as the command line does. Unlike
// json.Unmarshal, it reports each unknown key, duplicate key and wrong type, with its line.
// It does not validate the values: see [Validate]. The result is nil if there is an error.
func ParseSpec(data []byte) (*eksconfig.Cluster, eksconfig.Diagnostics) {
	cluster, diags := decodeOneCluster(data, decode.Options{})
	if cluster == nil {
		return nil, diags
	}
	if cluster.Server != nil {
		return nil, tree.Diagnose(cluster.Root.Errorf(eksconfig.CodeNoCluster, "expected a drover spec, got an EKSClusterConfig or a Rancher cluster object"), "")
	}
	if diags = append(diags, cluster.Diagnostics...); diags.HasErrors() {
		return nil, diags
	}
	return &cluster.Config, diags
}

// ReadServer parses one EKSClusterConfig, Rancher /v3 cluster or management.cattle.io/v3 Cluster,
// in JSON or YAML. The result is nil if there is an error.
//
// Pass the server's response unchanged. The structs of Rancher's Go client encode an empty list or
// map like null, and the operator distinguishes the two.
func ReadServer(object []byte) (*flatten.Server, eksconfig.Diagnostics) {
	cluster, diags := decodeOneCluster(object, decode.Options{Observed: true})
	if cluster == nil {
		return nil, diags
	}
	if cluster.Server == nil {
		return nil, append(diags, decode.RejectAsServerObject(cluster.Root)...)
	}
	cluster.Diagnostics.Sort()
	if diags = append(diags, cluster.Diagnostics...); diags.HasErrors() {
		return nil, diags
	}
	return &cluster.Server.Server, diags
}

// decodeOneCluster returns nil with an error unless data contains exactly one cluster.
func decodeOneCluster(data []byte, opts decode.Options) (*decode.Cluster, eksconfig.Diagnostics) {
	text, err := tree.ReadText(bytes.NewReader(data), "")
	if err != nil {
		return nil, tree.Diagnose(err, "")
	}
	var clusters []*decode.Cluster
	diags := decode.Text(text, "", opts, func(cluster *decode.Cluster) { clusters = append(clusters, cluster) })
	if len(clusters) > 1 && !diags.HasErrors() {
		diags.Errorf(eksconfig.CodeWhichCluster, eksconfig.Path{}, "expected one cluster, got %d", len(clusters))
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return clusters[0], diags
}
