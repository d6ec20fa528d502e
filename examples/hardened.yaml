# IMDSv2 and encrypted disks, which Rancher's spec has no fields for, from one file:
#
#   drover template apply examples/hardened.yaml
#   drover expand examples/hardened.yaml --aws
name: shop
cloud_credential_id: cattle-global-data:cc-abcde
region: eu-west-1
kubernetes_version: "1.33"
public_access_sources: [52.94.0.0/24] # Replace with your own public addresses.
private_access: true # Nodes connect inside the VPC, whatever the sources are.
node_groups:
  - name: web
    min_size: 2
    max_size: 6
    # Never sent to AWS. With any value here, the operator lets EKS choose its own x86 image;
    # with none, it asks for a custom image, which this template does not name.
    image_id: ami-00000000000000000
    launch_template:
      name: shop-web
      data:
        InstanceType: m6i.large
        MetadataOptions:
          HttpTokens: required
          HttpPutResponseHopLimit: 2
        BlockDeviceMappings:
          - DeviceName: /dev/xvda
            Ebs: {VolumeSize: 40, VolumeType: gp3, Encrypted: true}
