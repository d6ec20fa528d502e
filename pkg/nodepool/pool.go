// Package nodepool renders a self-managed EKS node pool as a CloudFormation stack, and plans changes
// to it.
//
// [Render] and [NewPlan] convert a [Pool] to a stack, and [Flatten] converts a stack's parameters
// back. This package opens no connection: package deploy calls AWS.
package nodepool

import (
	"github.com/drover/drover/pkg/eksconfig"
)

// Pool is the spec of a self-managed node pool. A field that [eksconfig.NodeGroup] also has means the
// same here. An unset field gets its default in a new pool, and keeps its value in a live one.
//
// The parameter tag names the stack parameter that stores the field. Later releases read existing
// stacks, so a parameter's name and meaning never change.
type Pool struct {
	Name    eksconfig.Value[string] `json:"name,omitzero" parameter:"PoolName" required:"true" doc:"The pool's name. A different name is a different pool."`
	Cluster eksconfig.Value[string] `json:"cluster,omitzero" parameter:"ClusterName" required:"true" doc:"The cluster's name in EKS."`
	Region  eksconfig.Value[string] `json:"region,omitzero" parameter:"Region" required:"true" doc:"The cluster's region."`

	ClusterEndpoint      eksconfig.Value[string] `json:"cluster_endpoint,omitzero" parameter:"ClusterEndpoint" change:"roll" doc:"The URL of the cluster's API. Required only by render."`
	ClusterCA            eksconfig.Value[string] `json:"cluster_ca,omitzero" parameter:"ClusterCA" change:"roll" doc:"The cluster's certificate authority, in base64. Required only by render."`
	ServiceCIDR          eksconfig.Value[string] `json:"service_cidr,omitzero" parameter:"ServiceCIDR" change:"roll" doc:"The cluster's service CIDR block. Required only by render."`
	ClusterSecurityGroup eksconfig.Value[string] `json:"cluster_security_group,omitzero" parameter:"ClusterSecurityGroup" change:"roll" doc:"The security group that EKS created for the cluster. Required only by render."`

	MinSize     eksconfig.Value[int32] `json:"min_size,omitzero" parameter:"MinSize" doc:"The minimum number of nodes. Default: 2, clamped so that min_size <= desired_size <= max_size."`
	DesiredSize eksconfig.Value[int32] `json:"desired_size,omitzero" parameter:"InitialSize" doc:"The number of nodes at creation, and each time this value changes. Default: 2, clamped so that min_size <= desired_size <= max_size."`
	MaxSize     eksconfig.Value[int32] `json:"max_size,omitzero" parameter:"MaxSize" doc:"The maximum number of nodes. Default: 2, clamped so that min_size <= desired_size <= max_size."`

	InstanceType         eksconfig.Value[string]   `json:"instance_type,omitzero" parameter:"InstanceType" change:"roll" doc:"The instance type of an on-demand pool. Default: t3.medium, or t4g.medium with arm."`
	RequestSpotInstances eksconfig.Value[bool]     `json:"request_spot_instances,omitzero" parameter:"RequestSpotInstances" change:"roll" doc:"Whether the nodes are spot instances. Default: false."`
	SpotInstanceTypes    eksconfig.Value[[]string] `json:"spot_instance_types,omitzero" parameter:"SpotInstanceTypes" change:"roll" doc:"The instance types of a spot pool, 1 to 20."`
	SpotPrice            eksconfig.Value[string]   `json:"spot_price,omitzero" parameter:"SpotPrice" change:"roll" doc:"The maximum spot price, in dollars per hour. Default: the on-demand price."`

	Version eksconfig.Value[string] `json:"version,omitzero" parameter:"KubernetesVersion" change:"image" doc:"The Kubernetes version of the EKS-optimized AMI. Default: the cluster's when the pool is created."`
	Arm     eksconfig.Value[bool]   `json:"arm,omitzero" parameter:"Arm" change:"image" doc:"Whether to use the ARM EKS-optimized AMI. Default: false."`
	GPU     eksconfig.Value[bool]   `json:"gpu,omitzero" parameter:"GPU" change:"image" doc:"Whether to use the NVIDIA EKS-optimized AMI. Default: false."`
	ImageID eksconfig.Value[string] `json:"image_id,omitzero" parameter:"CustomImageId" change:"image" doc:"A custom AMI, built on the EKS-optimized AL2023 AMI."`

	RootDevice eksconfig.Value[string] `json:"root_device,omitzero" parameter:"RootDevice" change:"roll" doc:"The device name of image_id's root disk, such as /dev/sda1. Required only by render."`

	DiskSize        eksconfig.Value[int32]  `json:"disk_size,omitzero" parameter:"DiskSize" change:"roll" doc:"The root volume size in GiB. Default: 20."`
	VolumeType      eksconfig.Value[string] `json:"volume_type,omitzero" parameter:"VolumeType" change:"roll" doc:"gp3, gp2, io1, io2 or standard. Default: gp3."`
	VolumeIOPS      eksconfig.Value[int32]  `json:"volume_iops,omitzero" parameter:"VolumeIops" change:"roll" doc:"The disk's IOPS, required for io1 and io2. Default: 0, the volume type's baseline."`
	VolumeEncrypted eksconfig.Value[bool]   `json:"volume_encrypted,omitzero" parameter:"VolumeEncrypted" change:"roll" doc:"Whether the disk is encrypted. Default: true."`
	VolumeKMSKey    eksconfig.Value[string] `json:"volume_kms_key,omitzero" parameter:"VolumeKmsKey" change:"roll" doc:"The KMS key that encrypts the disk. Default: the account's key for EBS."`

	NodeRole       eksconfig.Value[string]   `json:"node_role,omitzero" parameter:"NodeRole" change:"roll" doc:"The ARN of the nodes' IAM role. Required for a new pool."`
	Subnets        eksconfig.Value[[]string] `json:"subnets,omitzero" parameter:"Subnets" change:"roll" doc:"Subnet IDs for the nodes. Default: the cluster's."`
	SecurityGroups eksconfig.Value[[]string] `json:"security_groups,omitzero" parameter:"SecurityGroups" change:"roll" doc:"Security group IDs for the nodes, in addition to the cluster's."`
	EC2SSHKey      eksconfig.Value[string]   `json:"ec2_ssh_key,omitzero" parameter:"KeyName" change:"roll" doc:"The name of an EC2 key pair. No port is opened for it."`
	IMDSv1         eksconfig.Value[bool]     `json:"imds_v1,omitzero" parameter:"AllowIMDSv1" change:"roll" doc:"Whether instance metadata responds without a token. Default: false."`
	UserData       eksconfig.Value[string]   `json:"user_data,omitzero" secret:"true" change:"roll" doc:"A MIME multipart document as plain text. Its parts follow the two that join the node."`

	Labels       eksconfig.Value[map[string]string] `json:"labels,omitzero" parameter:"Labels" change:"roll" doc:"Kubernetes labels on the nodes."`
	Taints       eksconfig.Value[[]Taint]           `json:"taints,omitzero" parameter:"Taints" change:"roll" doc:"Kubernetes taints on the nodes, each with key, effect and an optional value."`
	Tags         eksconfig.Value[map[string]string] `json:"tags,omitzero" parameter:"Tags" doc:"Tags on the Auto Scaling group only."`
	ResourceTags eksconfig.Value[map[string]string] `json:"resource_tags,omitzero" parameter:"ResourceTags" change:"roll" doc:"Tags on the instances and their volumes."`

	MaxSurge         eksconfig.Value[int32] `json:"max_surge,omitzero" parameter:"MaxSurge" doc:"The number of nodes to keep in service during a roll, at most max_size - 1. Default: -1, which keeps the current size."`
	MaxBatchSize     eksconfig.Value[int32] `json:"max_batch_size,omitzero" parameter:"MaxBatchSize" doc:"The number of nodes to replace at a time, 1 to 100. Default: 1."`
	RecreateOnChange eksconfig.Value[bool]  `json:"recreate_on_change,omitzero" parameter:"RecreateOnChange" doc:"Whether a roll creates a complete new group before it deletes the old one. Default: false."`
	DrainTimeout     eksconfig.Value[int32] `json:"drain_timeout,omitzero" parameter:"DrainTimeout" change:"drain" doc:"The maximum time in seconds to drain a node before it is terminated: 30 to 7200, or 0 for no draining. Default: 300."`
}

// Taint is a Kubernetes taint, with the string fields Key, Value and Effect. Effect is NoSchedule,
// PreferNoSchedule or NoExecute, in any letter case or in EKS's spelling, such as NO_SCHEDULE.
type Taint = eksconfig.Taint

func (p *Pool) drainsNodes() bool { return p.DrainTimeout.OrZero() > 0 }

func (p *Pool) isSpot() bool { return p.RequestSpotInstances.OrZero() }

func (p *Pool) usesOptimizedAMI() bool { return !p.ImageID.IsUnknown() && p.ImageID.OrZero() == "" }
