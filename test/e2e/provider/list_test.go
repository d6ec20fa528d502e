package provider_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

func TestList_ReturnsEKSClustersWithEndpointAndCA(t *testing.T) {
	env := newTestEnv(t)
	env.writeFile("list.tf", `data "drover_eks_clusters" "all" { depends_on = [drover_eks_cluster.shop] }`)
	env.configureCreated(web + "\nrancher_name = \"store\"").applyAndVerify()
	cluster, err := env.newEKSClient().DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: new("shop")})
	assert.NoError(t, err)
	assert.Equal(t, toJSON(t, map[string]any{"c-00001": map[string]any{
		"rancher_name": "store", "name": "shop", "region": fakeaws.Region, "imported": false, "kubernetes_version": "1.33",
		"api_endpoint": cluster.Cluster.Endpoint, "ca_cert": cluster.Cluster.CertificateAuthority.Data,
	}}), env.getStateJSON("all.clusters"))
}
