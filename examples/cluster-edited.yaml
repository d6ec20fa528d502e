# cluster.yaml with larger nodes for web, and without batch.
name: shop
cloud_credential_id: cattle-global-data:cc-abcde
region: eu-west-1
kubernetes_version: "1.33"
public_access_sources: [52.94.0.0/24] # Replace with your own public addresses.
private_access: true # Nodes connect inside the VPC, whatever the sources are.
logging_types: [audit]
node_groups:
  - name: web
    instance_type: m6i.xlarge
    min_size: 2
    max_size: 8
    labels: {tier: front}
