package nodeconfig

import (
	"cmp"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const (
	// DefaultVolumeType is the default of volume_type.
	DefaultVolumeType = "gp3"
	// RootDevice is the root device of every EKS-optimized AMI.
	RootDevice = "/dev/xvda"

	bottlerocketDataDevice = "/dev/xvdb"
	// A container is one network hop further from instance metadata than its node.
	metadataHopLimit = 2
)

// DataDevice returns the device that stores container images and pod data.
func (f Family) DataDevice() string {
	if f == Bottlerocket {
		return bottlerocketDataDevice
	}
	return RootDevice
}

// Volume is a node's data volume. The zero value is an encrypted gp3 volume of the AMI's size.
type Volume struct {
	// Device defaults to the family's [Family.DataDevice]. Set it for a custom AMI.
	Device                 string
	Type                   string
	Size, IOPS, Throughput int32
	IsUnencrypted          bool
	KMSKey                 string
}

// BuildBlockDeviceMappings returns the mapping of the data volume. For Bottlerocket it is followed
// by that of the operating system's volume, which gets the same encryption and keeps its size.
func (v Volume) BuildBlockDeviceMappings(family Family) []ec2types.LaunchTemplateBlockDeviceMappingRequest {
	v.Device = cmp.Or(v.Device, family.DataDevice())
	mappings := []ec2types.LaunchTemplateBlockDeviceMappingRequest{v.buildMapping()}
	if family == Bottlerocket {
		mappings = append(mappings, Volume{Device: RootDevice, IsUnencrypted: v.IsUnencrypted, KMSKey: v.KMSKey}.buildMapping())
	}
	return mappings
}

func (v Volume) buildMapping() ec2types.LaunchTemplateBlockDeviceMappingRequest {
	return ec2types.LaunchTemplateBlockDeviceMappingRequest{DeviceName: &v.Device, Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{
		VolumeType: ec2types.VolumeType(cmp.Or(v.Type, DefaultVolumeType)),
		VolumeSize: omitZero(v.Size), Iops: omitZero(v.IOPS), Throughput: omitZero(v.Throughput),
		Encrypted: new(!v.IsUnencrypted), KmsKeyId: omitZero(v.KMSKey), DeleteOnTermination: new(true),
	}}
}

func omitZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// BuildMetadataOptions returns the instance metadata options for a node of cluster. They require
// IMDSv2 unless allowsIMDSv1 is true.
func BuildMetadataOptions(cluster Cluster, allowsIMDSv1 bool) *ec2types.LaunchTemplateInstanceMetadataOptionsRequest {
	options := &ec2types.LaunchTemplateInstanceMetadataOptionsRequest{
		HttpEndpoint:            ec2types.LaunchTemplateInstanceMetadataEndpointStateEnabled,
		HttpTokens:              ec2types.LaunchTemplateHttpTokensStateRequired,
		HttpPutResponseHopLimit: new(int32(metadataHopLimit)),
	}
	if allowsIMDSv1 {
		options.HttpTokens = ec2types.LaunchTemplateHttpTokensStateOptional
	}
	if cluster.isIPv6() {
		options.HttpProtocolIpv6 = ec2types.LaunchTemplateInstanceMetadataProtocolIpv6Enabled
	}
	return options
}
