# A new cluster with an on-demand group and a spot group.
name: shop
cloud_credential_id: cattle-global-data:cc-abcde
region: eu-west-1
kubernetes_version: "1.33"
public_access_sources: [52.94.0.0/24] # Replace with your own public addresses.
private_access: true # Nodes connect inside the VPC, whatever the sources are.
logging_types: [audit]
node_groups:
  - name: web
    instance_type: m6i.large
    min_size: 2
    max_size: 6
    labels: {tier: front}
  - name: batch
    request_spot_instances: true
    spot_instance_types: [m6i.large, m5.large]
    min_size: 0
    max_size: 10
