package fakeaws

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// EC2 stores a template without validating most of it, so EKS applies these rules when a group uses it.

var (
	imageIDPattern      = regexp.MustCompile(`^ami-([0-9a-f]{8}|[0-9a-f]{17})$`)
	instanceTypePattern = regexp.MustCompile(`^[a-z][a-z0-9-]*\.[a-z0-9-]+$`)
)

// limits is an inclusive range. The zero value means that the parameter is not supported.
type limits struct{ minimum, maximum int }

// volumeTypes has the ranges in the SDK's comments on LaunchTemplateEbsBlockDeviceRequest.
var volumeTypes = map[string]struct {
	size, iops, throughput limits
	requiresIOPS           bool
}{
	"gp2":      {size: limits{1, 16_384}},
	"gp3":      {size: limits{1, 65_536}, iops: limits{3_000, 80_000}, throughput: limits{125, 2_000}},
	"io1":      {size: limits{4, 16_384}, iops: limits{100, 64_000}, requiresIOPS: true},
	"io2":      {size: limits{4, 65_536}, iops: limits{100, 256_000}, requiresIOPS: true},
	"st1":      {size: limits{125, 16_384}},
	"sc1":      {size: limits{125, 16_384}},
	"standard": {size: limits{1, 1_024}},
}

// checkForManagedGroup rejects the template contents that EKS does not accept.
func (d templateData) checkForManagedGroup(groupInstanceTypes []string) error {
	fields := d.splitByField()
	errs := []error{
		d.checkForbiddenFields(),
		require(d["InstanceType"] == "" || len(groupInstanceTypes) == 0, "instance types cannot be specified both in the launch template and for the node group"),
		require(d["ImageId"] == "" || imageIDPattern.MatchString(d["ImageId"]), "The image id %q is not valid", d["ImageId"]),
		d.checkRange("MetadataOptions.HttpPutResponseHopLimit", limits{1, 64}),
		d.checkEnum("MetadataOptions.HttpTokens", "optional", "required"),
		d.checkEnum("MetadataOptions.HttpEndpoint", "enabled", "disabled"),
		d.checkEnum("MetadataOptions.HttpProtocolIpv6", "enabled", "disabled"),
		d.checkEnum("MetadataOptions.InstanceMetadataTags", "enabled", "disabled"),
	}
	for _, mapping := range d.getItems("BlockDeviceMapping") {
		errs = append(errs, mapping.checkVolume())
	}
	for _, specification := range d.getItems("TagSpecification") {
		errs = append(errs, specification.checkTagSpecification(d["MetadataOptions.InstanceMetadataTags"] == "enabled"))
	}
	hasInstanceGroups := fields["SecurityGroupId"]["1"] != "" || fields["SecurityGroup"]["1"] != ""
	errs = append(errs, require(!hasInstanceGroups || len(d.getItems("NetworkInterface")) == 0,
		"Network interfaces and an instance-level security groups may not be specified on the same request"))
	return cmp.Or(errs...)
}

func (d templateData) checkForbiddenFields() error {
	for key, value := range d {
		switch field, _, _ := strings.Cut(key, "."); {
		case field == "IamInstanceProfile", field == "HibernationOptions", field == "InstanceInitiatedShutdownBehavior",
			field == "NetworkInterface" && strings.HasSuffix(key, ".SubnetId"),
			key == "InstanceMarketOptions.MarketType" && value != "capacity-block":
			return newInvalidError("a node group's launch template cannot contain %s", key)
		}
	}
	return nil
}

// checkVolume validates one block device mapping. Without a VolumeType, the AMI's applies: gp3.
func (d templateData) checkVolume() error {
	name := cmp.Or(d["Ebs.VolumeType"], "gp3")
	volumeType, ok := volumeTypes[name]
	return cmp.Or(
		require(ok, "%q is not a volume type", name),
		require(!volumeType.requiresIOPS || d["Ebs.Iops"] != "", "The parameter iops must be specified for %s volumes", name),
		require(d["Ebs.KmsKeyId"] == "" || d["Ebs.Encrypted"] != "false", "The parameter KmsKeyId requires the parameter Encrypted to be true"),
		d.checkRange("Ebs.VolumeSize", volumeType.size),
		d.checkRange("Ebs.Iops", volumeType.iops),
		d.checkRange("Ebs.Throughput", volumeType.throughput),
		d.checkRange("Ebs.VolumeInitializationRate", limits{100, 300}),
	)
}

func (d templateData) checkTagSpecification(areTagsInMetadata bool) error {
	errs := []error{
		d.checkEnum("ResourceType", "instance", "volume", "network-interface", "spot-instances-request"),
		require(len(d.getItems("Tag")) <= maxTags, "a resource has at most %d tags", maxTags),
	}
	for _, tag := range d.getItems("Tag") {
		key := tag["Key"]
		errs = append(errs, checkTagLengths(key, tag["Value"]),
			require(!strings.HasPrefix(key, "aws:"), "Tag keys starting with 'aws:' are reserved for internal use"),
			require(!areTagsInMetadata || d["ResourceType"] != "instance" || !strings.ContainsAny(key, " /"), "%q is not a valid tag key with InstanceMetadataTags enabled", key))
	}
	return cmp.Or(errs...)
}

func (d templateData) checkRange(key string, allowed limits) error {
	if d[key] == "" {
		return nil
	}
	value, err := strconv.Atoi(d[key])
	return cmp.Or(
		require(allowed != limits{}, "The parameter %s is not supported for this volume type", key),
		require(err == nil && value >= allowed.minimum && value <= allowed.maximum, "%s is %s, expected %d to %d", key, d[key], allowed.minimum, allowed.maximum),
	)
}

func (d templateData) checkEnum(key string, allowed ...string) error {
	return require(d[key] == "" || slices.Contains(allowed, d[key]), "%s is %q, expected one of %q", key, d[key], allowed)
}

// amazonLinuxSnapshotSize is the size in GiB of the root snapshot of an EKS-optimized Amazon Linux AMI.
const amazonLinuxSnapshotSize = 20

var joinFailure = Issue{"NodeCreationFailure", "Instances failed to join the kubernetes cluster"}

// findLaunchIssues returns why a group's nodes would not start after EKS has accepted it, or nil.
func (g *group) findLaunchIssues(r *request, c *cluster, data templateData) []Issue {
	if data["MetadataOptions.HttpEndpoint"] == "disabled" {
		return []Issue{joinFailure}
	}
	if customAMI, isKnown := r.region.images[data["ImageId"]]; isKnown {
		instanceTypes := g.InstanceTypes
		if len(instanceTypes) == 0 {
			instanceTypes = []string{cmp.Or(data["InstanceType"], "t3.medium")}
		}
		return customAMI.findLaunchIssues(c, instanceTypes, data)
	}
	if !strings.HasPrefix(g.AMIType, "AL2") {
		return nil
	}
	if userData := data.decodeUserData(); userData != "" && !strings.Contains(strings.ToLower(userData), "multipart/mixed") {
		return []Issue{{"Ec2LaunchTemplateInvalidConfiguration", "User data was not in the MIME multipart format."}}
	}
	return data.findRootVolumeIssues(*cmp.Or(g.DiskSize, new(amazonLinuxSnapshotSize)))
}

// findRootVolumeIssues checks an Amazon Linux root volume, whose size is size unless d sets it.
func (d templateData) findRootVolumeIssues(size int) []Issue {
	for _, mapping := range d.getItems("BlockDeviceMapping") {
		if mapped, err := strconv.Atoi(mapping["Ebs.VolumeSize"]); err == nil && mapping["DeviceName"] == "/dev/xvda" {
			size = mapped
		}
	}
	if size < amazonLinuxSnapshotSize {
		return []Issue{{"AsgInstanceLaunchFailures", "Volume of size " + strconv.Itoa(size) + "GB is smaller than snapshot, expect size >= 20GB"}}
	}
	return nil
}

func (d templateData) decodeUserData() string {
	userData, _ := base64.StdEncoding.DecodeString(d["UserData"]) // readTemplateData has validated it.
	return string(userData)
}
