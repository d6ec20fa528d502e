package eksconfig

import (
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/specfield"
)

// Cluster is the spec of an EKS cluster, under the attribute names of the rancher2 provider's
// eks_config_v2 block.
//
// The tags are the only description of each field. File reading, the JSON Schema, the provider's
// schema and the reference tables are derived from them.
type Cluster struct {
	Name                Value[string]            `json:"name,omitzero" operator:"displayName" required:"true" doc:"The cluster's name in EKS."`
	CloudCredentialID   Value[string]            `json:"cloud_credential_id,omitzero" operator:"amazonCredentialSecret" required:"true" doc:"The Rancher cloud credential, such as cattle-global-data:cc-abcde."`
	Region              Value[string]            `json:"region,omitzero" operator:"region" doc:"The AWS region. Default: us-west-2."`
	Imported            Value[bool]              `json:"imported,omitzero" operator:"imported" doc:"Whether the cluster exists in EKS already. Rancher never deletes an imported cluster."`
	KubernetesVersion   Value[string]            `json:"kubernetes_version,omitzero" operator:"kubernetesVersion" doc:"The control plane's version as major.minor. Required for a new cluster."`
	IPFamily            Value[string]            `json:"ip_family,omitzero" operator:"ipFamily" lowercase:"true" doc:"ipv4 or ipv6. EKS uses ipv4 when it is unset."`
	PublicAccess        Value[bool]              `json:"public_access,omitzero" operator:"publicAccess" doc:"Whether the API endpoint is reachable from the internet. Default: true."`
	PrivateAccess       Value[bool]              `json:"private_access,omitzero" operator:"privateAccess" doc:"Whether the API endpoint is reachable inside the VPC. Default: true if public_access is false or public_access_sources is restricted, otherwise false."`
	PublicAccessSources Value[[]string]          `json:"public_access_sources,omitzero" operator:"publicAccessSources" doc:"The CIDR blocks that may reach the public endpoint. An empty list allows every address."`
	Subnets             Value[[]string]          `json:"subnets,omitzero" operator:"subnets" doc:"At least two subnet ids. If empty, Rancher creates a VPC."`
	SecurityGroups      Value[[]string]          `json:"security_groups,omitzero" operator:"securityGroups" doc:"Security group ids for the control plane. Requires subnets."`
	ServiceRole         Value[string]            `json:"service_role,omitzero" operator:"serviceRole" doc:"The name, not the ARN, of the control plane's IAM role. If empty, Rancher creates one."`
	SecretsEncryption   Value[bool]              `json:"secrets_encryption,omitzero" operator:"secretsEncryption" doc:"Whether Kubernetes secrets are encrypted with kms_key. Default: false."`
	KMSKey              Value[string]            `json:"kms_key,omitzero" operator:"kmsKey" doc:"The ARN of the KMS key for secrets_encryption."`
	LoggingTypes        Value[[]string]          `json:"logging_types,omitzero" operator:"loggingTypes" lowercase:"true" camelcase:"controllerManager" doc:"The control plane logs to send to CloudWatch. An empty list disables logging."`
	EBSCSIDriver        Value[bool]              `json:"ebs_csi_driver,omitzero" operator:"ebsCSIDriver" doc:"Whether to install the EBS CSI add-on. Rancher never removes it."`
	Tags                Value[map[string]string] `json:"tags,omitzero" operator:"tags" doc:"Tags on the EKS cluster."`
	NodeGroups          Value[[]NodeGroup]       `json:"node_groups,omitzero" operator:"nodeGroups" doc:"The managed node groups. On a cluster that Rancher created, a live group that is missing from the list is deleted."`
	Allow               Value[[]string]          `json:"allow,omitzero" lowercase:"true" doc:"The risks to accept: capacity-loss, endpoint-unreachable, endpoint-exposure, template-version-loss, cluster-destroy, replace or multi-version-upgrade. Never sent to Rancher."`
}

// NodeGroup is the spec of a managed node group. Its identity is its name, never its position.
type NodeGroup struct {
	Name                 Value[string]            `json:"name,omitzero" operator:"nodegroupName" required:"true" doc:"The group's name. A different name is a different group."`
	Replaces             Value[string]            `json:"replaces,omitzero" doc:"The live group that this new one replaces. It supplies the size and the unset fields, and is deleted once this group is healthy. Never sent to Rancher."`
	Version              Value[string]            `json:"version,omitzero" operator:"version" doc:"The nodes' Kubernetes version. Default: kubernetes_version. Set it to pin the group to an earlier version."`
	MinSize              Value[int32]             `json:"min_size,omitzero" operator:"minSize" doc:"The minimum number of nodes. Default: 2, clamped so that min_size <= desired_size <= max_size."`
	DesiredSize          Value[int32]             `json:"desired_size,omitzero" operator:"desiredSize" doc:"The number of nodes. Default: 2, clamped so that min_size <= desired_size <= max_size. Leave it unset under an autoscaler."`
	MaxSize              Value[int32]             `json:"max_size,omitzero" operator:"maxSize" doc:"The maximum number of nodes. Default: 2, clamped so that min_size <= desired_size <= max_size."`
	InstanceType         Value[string]            `json:"instance_type,omitzero" operator:"instanceType" lowercase:"true" doc:"The instance type of an on-demand group. Default: t3.medium, or t4g.medium with arm."`
	RequestSpotInstances Value[bool]              `json:"request_spot_instances,omitzero" operator:"requestSpotInstances" doc:"Whether the nodes are spot instances. Default: false."`
	SpotInstanceTypes    Value[[]string]          `json:"spot_instance_types,omitzero" operator:"spotInstanceTypes" lowercase:"true" doc:"The instance types of a spot group, 1 to 20."`
	Arm                  Value[bool]              `json:"arm,omitzero" operator:"arm" doc:"Whether the nodes use the ARM AMI."`
	GPU                  Value[bool]              `json:"gpu,omitzero" operator:"gpu" doc:"Whether the nodes use the NVIDIA AMI. Default: false."`
	ImageID              Value[string]            `json:"image_id,omitzero" operator:"imageId" doc:"A custom AMI. Its user_data must join the cluster."`
	DiskSize             Value[int32]             `json:"disk_size,omitzero" operator:"diskSize" doc:"The root volume size in GiB. Default: 20."`
	EC2SSHKey            Value[string]            `json:"ec2_ssh_key,omitzero" operator:"ec2SshKey" doc:"The name of an EC2 key pair."`
	UserData             Value[string]            `json:"user_data,omitzero" operator:"userData" secret:"true" doc:"A MIME multipart document as plain text, at most 16 KiB."`
	Taints               Value[[]Taint]           `json:"taints,omitzero" storedin:"user_data" doc:"Kubernetes taints on the nodes, each with key, effect and an optional value. Requires AL2023, and no custom launch template."`
	Subnets              Value[[]string]          `json:"subnets,omitzero" operator:"subnets" doc:"Subnet ids for the nodes. If empty, the cluster's are used."`
	NodeRole             Value[string]            `json:"node_role,omitzero" operator:"nodeRole" doc:"The ARN of the nodes' IAM role. If empty, Rancher creates one."`
	Labels               Value[map[string]string] `json:"labels,omitzero" operator:"labels" doc:"Kubernetes labels on the nodes."`
	Tags                 Value[map[string]string] `json:"tags,omitzero" operator:"tags" doc:"Tags on the EKS node group only. They do not propagate to instances: see resource_tags."`
	ResourceTags         Value[map[string]string] `json:"resource_tags,omitzero" operator:"resourceTags" doc:"Tags on the instances, their volumes and their spot requests."`
	LaunchTemplate       Value[LaunchTemplate]    `json:"launch_template,omitzero" operator:"launchTemplate" doc:"A custom launch template, instead of the one that Rancher manages."`

	// The node settings. For a group that sets any, drover generates a launch template.
	AMIType          Value[string]   `json:"ami_type,omitzero" nodesetting:"true" doc:"An AL2023 or Bottlerocket AMI type, by its name in EKS. Default: AL2023, for arm and gpu."`
	AMIRelease       Value[string]   `json:"ami_release,omitzero" nodesetting:"true" doc:"The AMI's release, such as v20260710. Default: the recommended one at creation and at each upgrade."`
	VolumeType       Value[string]   `json:"volume_type,omitzero" nodesetting:"true" lowercase:"true" doc:"The EBS type of the volume that disk_size sizes. Default with node settings: gp3."`
	VolumeIOPS       Value[int32]    `json:"volume_iops,omitzero" nodesetting:"true" doc:"The volume's provisioned IOPS."`
	VolumeThroughput Value[int32]    `json:"volume_throughput,omitzero" nodesetting:"true" doc:"The throughput of a gp3 volume in MiB/s."`
	VolumeEncrypted  Value[bool]     `json:"volume_encrypted,omitzero" nodesetting:"true" doc:"Whether the volumes are encrypted. Default with node settings: true."`
	VolumeKMSKey     Value[string]   `json:"volume_kms_key,omitzero" nodesetting:"true" doc:"The KMS key that encrypts the volumes. If empty, the account's default key is used."`
	IMDSv1           Value[bool]     `json:"imds_v1,omitzero" nodesetting:"true" doc:"Whether instance metadata can be read without a token. Default with node settings: false."`
	SecurityGroups   Value[[]string] `json:"security_groups,omitzero" nodesetting:"true" doc:"Security group ids for the nodes, in addition to the cluster's security group."`
}

// LaunchTemplate refers to one version of an EC2 launch template. The user sets an id or a name.
// Id, name and a numeric version are required in all that is written, and computed when omitted.
type LaunchTemplate struct {
	ID      Value[string]          `json:"id,omitzero" operator:"id" doc:"The template's id. Computed from name."`
	Name    Value[string]          `json:"name,omitzero" operator:"name" doc:"The template's name. Computed from id."`
	Version Value[TemplateVersion] `json:"version,omitzero" operator:"version" doc:"A number, $Latest, $Default or $Created. Default: $Created if data is set, otherwise the live group's version, otherwise the template's default version."`
	Data    Value[*TemplateData]   `json:"data,omitzero" secret:"true" doc:"The template's contents: EC2's LaunchTemplateData as the AWS CLI writes it."`
}

// TemplateData is the contents of a launch template version.
type TemplateData = ec2types.RequestLaunchTemplateData

// Clone returns a deep copy of the cluster.
func (c Cluster) Clone() Cluster { return specfield.Clone(c) }

// Groups returns the listed groups, or nil when the list is unset or unknown.
func (c *Cluster) Groups() []NodeGroup { return c.NodeGroups.value }

// IsIPv6 reports whether ip_family is ipv6, in any letter case, as the operator reads it.
func (c *Cluster) IsIPv6() bool { return strings.EqualFold(c.IPFamily.value, "ipv6") }

// ConfiguredTemplate returns the group's launch template, reading the empty reference that other
// clients send for "none" as unset.
func (g *NodeGroup) ConfiguredTemplate() Value[LaunchTemplate] {
	if g.LaunchTemplate.IsKnown() && g.LaunchTemplate.value == (LaunchTemplate{}) {
		return Value[LaunchTemplate]{}
	}
	return g.LaunchTemplate
}

// ConfiguredInstanceType returns the group's instance type, reading the "" that other clients send for
// "none" as unset.
func (g *NodeGroup) ConfiguredInstanceType() Value[string] {
	if g.InstanceType == Known("") {
		return Value[string]{}
	}
	return g.InstanceType
}
