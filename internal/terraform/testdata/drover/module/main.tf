terraform {
  required_providers {
    drover = { source = "drover/drover" }
  }
}

variable "edited" { default = false }

locals {
  user_data = <<-EOT
    MIME-Version: 1.0
    Content-Type: multipart/mixed; boundary="B"

    --B
    Content-Type: text/x-shellscript

    #!/bin/bash
    echo s3cret
    --B--
  EOT
  groups = {
    web = {
      max_size  = 6
      disk_size = var.edited ? 50 : 20
      labels    = var.edited ? null : { tier = "front" }
      user_data = { text = local.user_data }
    }
    small = { min_size = 1, max_size = var.edited ? 1 : 3 }
  }
}

resource "drover_eks_cluster" "shop" {
  name                = "shop"
  description         = "The shop"
  cloud_credential_id = "cattle-global-data:cc-abcde"
  region              = "eu-west-1"
  kubernetes_version  = "1.33"

  node_groups = merge(local.groups, { (var.edited ? "new" : "old") = { desired_size = 2 } })

  timeouts {
    update = "3h"
  }
}

resource "drover_eks_cluster" "warehouse" {
  name                = "warehouse"
  cloud_credential_id = "cattle-global-data:cc-abcde"
  region              = "eu-west-1"
  imported            = true

  node_groups = { for name in var.edited ? ["general"] : ["general", "reports"] : name => { max_size = 9 } }
}
