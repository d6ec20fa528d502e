package awsrules

import (
	"math"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

type (
	templateData     = ec2types.RequestLaunchTemplateData
	networkInterface = ec2types.LaunchTemplateInstanceNetworkInterfaceSpecificationRequest
	ebsVolume        = ec2types.LaunchTemplateEbsBlockDeviceRequest
)

var (
	templateVolumeFields = VolumeFields{"VolumeType", "VolumeSize", "Iops", "Throughput", "KmsKeyId"}
	taggableResources    = []ec2types.ResourceType{"instance", "volume", "network-interface", "spot-instances-request"}
	interfaceTypes       = []string{"interface", "efa", "efa-only"}
)

// CheckTemplateData checks launch template data against the constraints that the EC2 API documents,
// whatever the template is used for. region may be "".
func CheckTemplateData(data *templateData, region string) (vs Violations) {
	vs.add(checkBlockDevices(data.BlockDeviceMappings, region).inField("BlockDeviceMappings"))
	vs.add(checkTagSpecifications(data).inField("TagSpecifications"))
	for i := range data.NetworkInterfaces {
		vs.add(checkNetworkInterface(&data.NetworkInterfaces[i]).inField("NetworkInterfaces"))
	}
	if options := data.MetadataOptions; options != nil {
		vs.add(checkOptionalRange(options.HttpPutResponseHopLimit, 1, 64).inField("MetadataOptions.HttpPutResponseHopLimit"))
	}
	if options := data.CpuOptions; options != nil {
		vs.add(checkOptionalRange(options.CoreCount, 1, math.MaxInt32).inField("CpuOptions.CoreCount"))
		vs.add(checkOptionalRange(options.ThreadsPerCore, 1, 2).inField("CpuOptions.ThreadsPerCore"))
	}
	if placement := data.Placement; placement != nil {
		vs.add(checkPlacement(placement).inField("Placement"))
	}
	if reservation := data.CapacityReservationSpecification; reservation != nil && reservation.CapacityReservationTarget != nil {
		target := reservation.CapacityReservationTarget
		vs.add(checkExclusive("CapacityReservationId", valueOf(target.CapacityReservationId) != "", "CapacityReservationResourceGroupArn", valueOf(target.CapacityReservationResourceGroupArn) != "").
			inField("CapacityReservationSpecification.CapacityReservationTarget"))
	}
	vs.add(checkExclusive("InstanceRequirements", data.InstanceRequirements != nil, "InstanceType", data.InstanceType != ""))
	vs.add(checkExclusive("EnclaveOptions", data.EnclaveOptions != nil && valueOf(data.EnclaveOptions.Enabled), "HibernationOptions", data.HibernationOptions != nil && valueOf(data.HibernationOptions.Configured)))
	vs.add(checkCreditSpecification(data).inField("CreditSpecification"))
	vs.add(checkRetiredAccelerators(len(data.ElasticGpuSpecifications)).inField("ElasticGpuSpecifications"))         //nolint:staticcheck // The rule is about this deprecated field.
	vs.add(checkRetiredAccelerators(len(data.ElasticInferenceAccelerators)).inField("ElasticInferenceAccelerators")) //nolint:staticcheck // The rule is about this deprecated field.
	if imageID := valueOf(data.ImageId); imageID != "" && !IsSSMReference(imageID) {
		vs.add(CheckID(imageID, "ami-").inField("ImageId"))
	}
	return vs
}

// IsSSMReference reports whether imageID names a Systems Manager parameter instead of an AMI.
func IsSSMReference(imageID string) bool { return strings.HasPrefix(imageID, "resolve:ssm:") }

func checkBlockDevices(mappings []ec2types.LaunchTemplateBlockDeviceMappingRequest, region string) (vs Violations) {
	var deviceNames []string
	for _, mapping := range mappings {
		if name := valueOf(mapping.DeviceName); name == "" {
			vs.add(errorf(codeRequired, "expected a device name such as %s, got none", rootDeviceName).inField("DeviceName"))
		} else {
			deviceNames = append(deviceNames, name)
		}
		if mapping.Ebs != nil {
			vs.add(checkEBSVolume(mapping.Ebs, valueOf(mapping.DeviceName), region).inField("Ebs"))
		}
	}
	return append(vs, CheckDistinct(deviceNames).inField("DeviceName")...)
}

func checkEBSVolume(ebs *ebsVolume, deviceName, region string) Violations {
	volume := Volume{
		Type: string(ebs.VolumeType), Size: valueOf(ebs.VolumeSize), IOPS: valueOf(ebs.Iops), Throughput: valueOf(ebs.Throughput),
		KMSKey: valueOf(ebs.KmsKeyId), IsUnencrypted: ebs.Encrypted != nil && !*ebs.Encrypted,
	}
	vs := checkOptionalRange(ebs.VolumeSize, 1, MaxVolumeSize).inField("VolumeSize")
	if vs != nil {
		volume.Size = 0
	}
	vs.add(volume.Check(templateVolumeFields))
	vs.add(CheckKMSKey(volume.KMSKey, region).inField("KmsKeyId"))
	if volume.KMSKey != "" && ebs.Encrypted == nil {
		vs.add(warnf(codeConflict, "expected Encrypted: true together with KmsKeyId, got no value").inField("Encrypted"))
	}
	vs.add(checkOptionalRange(ebs.VolumeInitializationRate, 100, 300).inField("VolumeInitializationRate"))
	for i := range vs {
		vs[i].Message += " (device " + deviceName + ")"
	}
	return vs
}

func checkTagSpecifications(data *templateData) (vs Violations) {
	hasMetadataTags := data.MetadataOptions != nil && data.MetadataOptions.InstanceMetadataTags == "enabled"
	var resourceTypes []string
	for _, specification := range data.TagSpecifications {
		resourceTypes = append(resourceTypes, string(specification.ResourceType))
		if !slices.Contains(taggableResources, specification.ResourceType) {
			vs.add(errorf(codeInvalid, "expected one of %v, got %q", taggableResources, specification.ResourceType).inField("ResourceType"))
		}
		tags, keys := make(map[string]string, len(specification.Tags)), make([]string, len(specification.Tags))
		for i, tag := range specification.Tags {
			keys[i], tags[valueOf(tag.Key)] = valueOf(tag.Key), valueOf(tag.Value)
			if hasMetadataTags && specification.ResourceType == "instance" && strings.ContainsAny(keys[i], " /") {
				vs.add(errorf(codeInvalid, "expected a tag key without a space or / when InstanceMetadataTags is enabled, got %q", keys[i]).inField("Tags"))
			}
		}
		vs.add(CheckDistinct(keys).inField("Tags"))
		vs.add(CheckTags(tags, nil, EC2Tags).inField("Tags"))
	}
	return append(vs, CheckDistinct(resourceTypes).AsWarnings().inField("ResourceType")...)
}

func checkNetworkInterface(n *networkInterface) (vs Violations) {
	if kind := valueOf(n.InterfaceType); kind != "" && !slices.Contains(interfaceTypes, kind) {
		vs.add(warnf(codeUnrecognized, "expected one of %v, got %q", interfaceTypes, kind).inField("InterfaceType"))
	}
	vs.add(checkOptionalRange(n.DeviceIndex, 0, math.MaxInt32).inField("DeviceIndex"))
	vs.add(checkOptionalRange(n.NetworkCardIndex, 0, math.MaxInt32).inField("NetworkCardIndex"))
	vs.add(checkExclusive("Ipv4PrefixCount", valueOf(n.Ipv4PrefixCount) != 0, "Ipv4Prefixes", len(n.Ipv4Prefixes) > 0))
	vs.add(checkExclusive("Ipv6PrefixCount", valueOf(n.Ipv6PrefixCount) != 0, "Ipv6Prefixes", len(n.Ipv6Prefixes) > 0))
	vs.add(checkExclusive("Ipv6AddressCount", valueOf(n.Ipv6AddressCount) != 0, "Ipv6Addresses", len(n.Ipv6Addresses) > 0))
	if tracking := n.ConnectionTrackingSpecification; tracking != nil {
		vs.add(checkOptionalRange(tracking.TcpEstablishedTimeout, 60, 432000).inField("ConnectionTrackingSpecification.TcpEstablishedTimeout"))
		vs.add(checkOptionalRange(tracking.UdpStreamTimeout, 60, 180).inField("ConnectionTrackingSpecification.UdpStreamTimeout"))
		vs.add(checkOptionalRange(tracking.UdpTimeout, 30, 60).inField("ConnectionTrackingSpecification.UdpTimeout"))
	}
	return vs
}

func checkPlacement(placement *ec2types.LaunchTemplatePlacementRequest) Violations {
	vs := checkExclusive("AvailabilityZone", valueOf(placement.AvailabilityZone) != "", "AvailabilityZoneId", valueOf(placement.AvailabilityZoneId) != "")
	if tenancy := placement.Tenancy; valueOf(placement.HostResourceGroupArn) != "" && tenancy != "" && tenancy != ec2types.TenancyHost {
		vs.add(errorf(codeConflict, "expected host or no value together with HostResourceGroupArn, got %q", tenancy).inField("Tenancy"))
	}
	return vs
}

func checkCreditSpecification(data *templateData) Violations {
	if data.CreditSpecification == nil {
		return nil
	}
	switch credits, instanceType := valueOf(data.CreditSpecification.CpuCredits), string(data.InstanceType); {
	case credits == "":
	case credits != "standard" && credits != "unlimited":
		return errorf(codeInvalid, "expected standard or unlimited, got %q", credits).inField("CpuCredits")
	case instanceType != "" && (!strings.HasPrefix(instanceType, "t") || strings.HasPrefix(instanceType, "trn")):
		return warnf(codeNoEffect, "expected a burstable instance type together with CreditSpecification, got %s", instanceType)
	}
	return nil
}

func checkRetiredAccelerators(count int) Violations {
	if count > 0 {
		return errorf(codeInvalid, "expected no accelerators of this kind, which EC2 no longer supports, got %d", count)
	}
	return nil
}

func checkExclusive(field string, isSet bool, otherField string, isOtherSet bool) Violations {
	if isSet && isOtherSet {
		return errorf(codeConflict, "expected either %s or %s, got both", field, otherField).inField(field)
	}
	return nil
}

func checkOptionalRange(n *int32, minimum, maximum int32) Violations {
	if n == nil {
		return nil
	}
	return CheckRange(*n, minimum, maximum)
}

func valueOf[T any](pointer *T) (zero T) {
	if pointer == nil {
		return zero
	}
	return *pointer
}
