package awsrules

import (
	"slices"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// rootDeviceName is the root device of the EKS-optimized Amazon Linux and Bottlerocket AMIs.
const rootDeviceName = "/dev/xvda"

// GroupTemplate is the managed node group that a launch template is checked for.
type GroupTemplate struct {
	// Platform describes the AMI that EKS selects for a template without an ImageId.
	Platform Platform
	// SpotTypes is the instance types that are sent together with the template.
	SpotTypes []string
	// MayUseCapacityBlock is true for a group that may have been created outside Rancher.
	MayUseCapacityBlock bool
}

// Check returns what EKS rejects in data, and what prevents nodes from launching or joining.
// It does not check the user data.
func (g GroupTemplate) Check(data *templateData) (vs Violations) {
	vs.add(g.checkForbiddenSettings(data))
	vs.add(checkMetadataOptions(data.MetadataOptions).inField("MetadataOptions"))
	vs.add(checkNodeNetwork(data))
	vs.add(CheckGroupImageID(valueOf(data.ImageId)).inField("ImageId"))

	platform := g.Platform
	platform.IsEKSOptimized = platform.IsEKSOptimized && valueOf(data.ImageId) == ""
	vs.add(platform.CheckInstanceType(string(data.InstanceType)).inField("InstanceType"))
	// The group's own fields are checked against the cluster's network without the template.
	platform.IsIPv6 = false
	for _, instanceType := range g.SpotTypes {
		vs.add(platform.CheckInstanceType(instanceType).inField("InstanceType"))
	}
	if platform.IsEKSOptimized {
		vs.add(checkAmazonLinuxVolumes(data.BlockDeviceMappings).inField("BlockDeviceMappings"))
	}
	return vs
}

// CheckGroupImageID rejects a Systems Manager reference, which EKS has no permission to resolve.
func CheckGroupImageID(imageID string) Violations {
	if IsSSMReference(imageID) {
		return errorf(codeInvalid, "expected an AMI id, got %q: EKS cannot resolve a Systems Manager parameter for a managed group, so use the parameter's value", imageID)
	}
	return nil
}

func (g GroupTemplate) checkForbiddenSettings(data *templateData) (vs Violations) {
	profile, market := valueOf(data.IamInstanceProfile), valueOf(data.InstanceMarketOptions)
	isCapacityBlock := g.MayUseCapacityBlock && market.MarketType == ec2types.MarketTypeCapacityBlock
	hasMarketOptions := market.MarketType != "" || valueOf(market.SpotOptions) != ec2types.LaunchTemplateSpotMarketOptionsRequest{}
	hasSubnet := slices.ContainsFunc(data.NetworkInterfaces, func(n networkInterface) bool { return valueOf(n.SubnetId) != "" })
	for _, rule := range [...]struct {
		setting, description, hint string
		isViolated                 bool
	}{
		{"IamInstanceProfile", "an instance profile", "set the role as node_role", valueOf(profile.Arn) != "" || valueOf(profile.Name) != ""},
		{"InstanceMarketOptions", "market options", "use request_spot_instances for spot", hasMarketOptions && !isCapacityBlock},
		{"InstanceRequirements", "instance requirements", "use InstanceType or spot_instance_types", data.InstanceRequirements != nil},
		{"HibernationOptions", "hibernation", "let EKS manage the nodes", valueOf(valueOf(data.HibernationOptions).Configured)},
		{"InstanceInitiatedShutdownBehavior", "a shutdown behavior", "let EKS manage the nodes", data.InstanceInitiatedShutdownBehavior != ""},
		{"NetworkInterfaces", "a SubnetId", "use the group's subnets", hasSubnet},
		{"SecurityGroupIds", "security groups on both the instance and an interface", "list them all in the interface's Groups", hasInstanceGroups(data) && hasInterfaceGroups(data)},
	} {
		if rule.isViolated {
			vs.add(errorf(codeForbidden, "EKS rejects a launch template with %s: remove that, and %s", rule.description, rule.hint).inField(rule.setting))
		}
	}
	return vs
}

func hasInstanceGroups(data *templateData) bool {
	return len(data.SecurityGroupIds)+len(data.SecurityGroups) > 0
}

func hasInterfaceGroups(data *templateData) bool {
	return slices.ContainsFunc(data.NetworkInterfaces, func(n networkInterface) bool { return len(n.Groups) > 0 })
}

func checkMetadataOptions(options *ec2types.LaunchTemplateInstanceMetadataOptionsRequest) (vs Violations) {
	if options == nil {
		return nil
	}
	if options.HttpEndpoint == ec2types.LaunchTemplateInstanceMetadataEndpointStateDisabled {
		vs.add(errorf(codeInvalid, "expected enabled, got disabled: a node reads its user data and credentials from instance metadata").inField("HttpEndpoint"))
	}
	if options.InstanceMetadataTags == ec2types.LaunchTemplateInstanceMetadataTagsStateEnabled {
		vs.add(errorf(codeInvalid, "expected disabled, got enabled: EC2 then rejects a tag key with a /, and EKS adds kubernetes.io/cluster/NAME to every node").inField("InstanceMetadataTags"))
	}
	return vs
}

func checkNodeNetwork(data *templateData) (vs Violations) {
	const displaced = "EKS does not attach the cluster security group when a template has security groups: expected that group in the list, or rules that let nodes and the control plane connect"
	switch onInstance, onInterface := hasInstanceGroups(data), hasInterfaceGroups(data); {
	case onInstance && onInterface:
	case onInterface:
		vs.add(warnf(codeSecurityGroups, displaced).inField("NetworkInterfaces.Groups"))
	case len(data.SecurityGroups) > 0:
		vs.add(warnf(codeSecurityGroups, "expected ids in SecurityGroupIds, got the names %q, which EC2 resolves only in the default VPC", data.SecurityGroups).inField("SecurityGroups"))
	case onInstance && len(data.NetworkInterfaces) > 0:
		vs.add(warnf(codeSecurityGroups, "expected the security groups, with the cluster's, in the Groups of NetworkInterfaces: EC2 may reject SecurityGroupIds together with an interface").inField("SecurityGroupIds"))
	case onInstance:
		vs.add(warnf(codeSecurityGroups, displaced).inField("SecurityGroupIds"))
	}
	if slices.ContainsFunc(data.NetworkInterfaces, func(n networkInterface) bool {
		return valueOf(n.NetworkInterfaceId) != "" || valueOf(n.PrivateIpAddress) != "" || len(n.PrivateIpAddresses)+len(n.Ipv6Addresses) > 0
	}) {
		vs.add(warnf(codeInvalid, "expected no fixed interface id or IP address, which only one node of the group could use").inField("NetworkInterfaces"))
	}
	return vs
}

// checkAmazonLinuxVolumes checks mappings against the EKS-optimized AMI, which has only a root volume.
func checkAmazonLinuxVolumes(mappings []ec2types.LaunchTemplateBlockDeviceMappingRequest) (vs Violations) {
	for _, mapping := range mappings {
		switch name, ebs := valueOf(mapping.DeviceName), mapping.Ebs; {
		case ebs == nil || name == "":
		case name == rootDeviceName:
			vs.add(CheckRootVolumeSize(valueOf(ebs.VolumeSize)).inField("Ebs.VolumeSize"))
			if limits, ok := limitsByVolumeType[string(ebs.VolumeType)]; ok && !limits.isBootable {
				vs.add(reportRootVolumeType(string(ebs.VolumeType)).inField("Ebs.VolumeType"))
			}
		case name == "/dev/sda1":
			vs.add(warnf(codeNoEffect, "expected %s, the root device of the EKS-optimized AMI, got %s, which does not configure the root volume", rootDeviceName, name).inField("DeviceName"))
		case ebs.VolumeSize == nil && valueOf(ebs.SnapshotId) == "" && "/dev/"+name != rootDeviceName:
			vs.add(errorf(codeRequired, "expected VolumeSize or SnapshotId for device %s, got neither", name).inField("Ebs.VolumeSize"))
		}
	}
	return vs
}
