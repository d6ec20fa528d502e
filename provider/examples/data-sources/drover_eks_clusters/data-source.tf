data "drover_eks_clusters" "all" {}

output "endpoints" {
  value = { for cluster in data.drover_eks_clusters.all.clusters : cluster.rancher_name => cluster.api_endpoint }
}
