resource "drover_eks_cluster" "shop" {
  name                = "shop"
  cloud_credential_id = "cattle-global-data:cc-abcde"
  region              = "eu-west-1"
  kubernetes_version  = "1.33"

  node_groups = {
    # desired_size is unset, so an autoscaler controls it.
    web = {
      instance_type = "m6i.large"
      min_size      = 2
      max_size      = 6
      labels        = { tier = "web" }
    }
    batch = {
      request_spot_instances = true
      spot_instance_types    = ["m6i.large", "m5.large"]
    }
    # The template must exist in EC2. $Latest is resolved on each refresh.
    hardened = {
      launch_template = { name = "hardened", version_alias = "$Latest" }
    }
  }

  timeouts {
    update = "3h"
  }
}

# A cluster that already exists in EKS. Its unlisted groups are not changed.
resource "drover_eks_cluster" "warehouse" {
  name                = "warehouse"
  cloud_credential_id = "cattle-global-data:cc-abcde"
  region              = "eu-west-1"
  imported            = true

  node_groups = {
    reports = { max_size = 10 }
  }
}
