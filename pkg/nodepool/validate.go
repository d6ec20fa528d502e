package nodepool

import (
	"encoding/base64"
	"math"
	"net/netip"
	"regexp"
	"strconv"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	maxBatchSize = 100
	// The limits of a lifecycle hook's heartbeat timeout, in seconds.
	minDrainTimeout, maxDrainTimeout = 30, 7200
	// EC2 rejects a spot price of this or less.
	spotPriceFloor = 0.001
)

var (
	endpointPattern = regexp.MustCompile(`^https://[A-Za-z0-9.:\[\]-]+/?$`)
	imagePattern    = regexp.MustCompile(`^ami-[0-9a-f]+$`)
	devicePattern   = regexp.MustCompile(`^(/dev/)?[a-z][a-z0-9]*$`)
	// CloudFormation splits a list parameter at commas, and trims spaces.
	identifierPattern = regexp.MustCompile(`^[\w:/-]+$`)
	keyNamePattern    = regexp.MustCompile(`^[!-~]([ -~]{0,253}[!-~])?$`)
)

// Validate checks the configured values of a pool, independently of the cluster and the live pool.
// [Render] and [NewPlan] apply these rules and the rest.
func Validate(p Pool) eksconfig.Diagnostics {
	p.normalize()
	v := validator{Pool: &p}
	v.validateValues()
	v.Sort()
	return v.Diagnostics
}

// ValidateIdentity is [Validate] for the name, cluster and region, which identify a pool. An error
// in another field must not prevent its deletion.
func ValidateIdentity(p Pool) eksconfig.Diagnostics {
	return Validate(Pool{Name: p.Name, Cluster: p.Cluster, Region: p.Region})
}

type validator struct {
	eksconfig.Diagnostics
	*Pool
	// isComplete is true for a pool with its defaults and live values.
	isComplete bool
}

// report adds the violations of a field, or of the whole pool if field is "".
func (v *validator) report(field string, violations awsrules.Violations) {
	awsrules.Report(v.Addf, eksconfig.At(field), violations)
}

// requireString reports value if it is unset or "", and returns whether there is a value to check.
func (v *validator) requireString(value eksconfig.Value[string], field, expected string) bool {
	if !value.IsUnknown() && value.OrZero() == "" {
		v.Errorf(eksconfig.CodeRequired, eksconfig.At(field), "%s is required: expected %s", field, expected)
	}
	return value.OrZero() != ""
}

// requireMatch reports text unless it is "" or matches pattern, which expected describes.
func (v *validator) requireMatch(text string, pattern *regexp.Regexp, path eksconfig.Path, expected string) {
	if text != "" && !pattern.MatchString(text) {
		v.Errorf(eksconfig.CodeInvalid, path, "expected %s, got %.100q", expected, text)
	}
}

func (v *validator) requireRange(value eksconfig.Value[int32], field string, minimum, maximum int32) {
	if n, ok := value.Get(); ok {
		v.report(field, awsrules.CheckRange(n, minimum, maximum))
	}
}

func (v *validator) validateValues() {
	v.validateIdentity()
	v.validateClusterValues()
	v.validateCapacity()
	v.validateResources()
	v.validateUserData()
	v.report("taints", awsrules.CheckTaints(v.Taints.OrZero()))
	v.report("labels", awsrules.CheckKubeletLabels(v.Labels.OrZero()))
	v.report("tags", awsrules.CheckTags(v.Tags.OrZero(), nil, awsrules.AutoScalingTags))
	v.report("resource_tags", awsrules.CheckTags(v.ResourceTags.OrZero(), nil, awsrules.EC2Tags))
}

func (v *validator) validateIdentity() {
	if v.requireString(v.Name, "name", "the pool's name") {
		v.report("name", awsrules.CheckName(v.Name.OrZero(), awsrules.MaxGroupNameLength))
	}
	if v.requireString(v.Cluster, "cluster", "the cluster's name in EKS") {
		v.report("cluster", awsrules.CheckName(v.Cluster.OrZero(), awsrules.MaxClusterNameLength))
	}
	if v.requireString(v.Region, "region", "the cluster's region, such as eu-west-1") {
		v.report("region", awsrules.CheckRegion(v.Region.OrZero()))
	}
}

func (v *validator) validateClusterValues() {
	v.requireMatch(v.ClusterEndpoint.OrZero(), endpointPattern, eksconfig.At("cluster_endpoint"), "https:// followed by a host name")
	v.requireMatch(v.ClusterSecurityGroup.OrZero(), identifierPattern, eksconfig.At("cluster_security_group"), "an id such as sg-0123456789abcdef0")
	if _, err := base64.StdEncoding.DecodeString(v.ClusterCA.OrZero()); err != nil {
		v.Errorf(eksconfig.CodeInvalid, eksconfig.At("cluster_ca"), "expected certificateAuthority.data from aws eks describe-cluster, got %v", err)
	}
	if cidr := v.ServiceCIDR.OrZero(); cidr != "" {
		if _, err := netip.ParsePrefix(cidr); err != nil {
			v.Errorf(eksconfig.CodeInvalid, eksconfig.At("service_cidr"), "expected a CIDR block such as 10.100.0.0/16, got %.100q", cidr)
		}
	}
}

func (v *validator) validateCapacity() {
	v.report("", awsrules.Sizes[eksconfig.Value[int32]]{Min: v.MinSize, Desired: v.DesiredSize, Max: v.MaxSize}.Check())
	v.report("", v.getCapacity().Check())
	v.requireRange(v.MaxSurge, "max_surge", keepCurrentSize, math.MaxInt32)
	if v.DrainTimeout.OrZero() != 0 {
		v.requireRange(v.DrainTimeout, "drain_timeout", minDrainTimeout, maxDrainTimeout)
	}
	v.requireRange(v.MaxBatchSize, "max_batch_size", 1, maxBatchSize)
	if text := v.SpotPrice.OrZero(); text != "" {
		if price, err := strconv.ParseFloat(text, 64); err != nil || !(price > spotPriceFloor) || math.IsInf(price, 0) {
			v.Errorf(eksconfig.CodeInvalid, eksconfig.At("spot_price"), "expected a price in dollars per hour above %v, such as 0.05, got %.40q", spotPriceFloor, text)
		}
	}
}

func (v *validator) getCapacity() awsrules.Capacity {
	return awsrules.Capacity{InstanceType: v.InstanceType.OrZero(), SpotTypes: v.SpotInstanceTypes.OrZero()}
}

func (v *validator) validateResources() {
	v.requireRange(v.DiskSize, "disk_size", 1, awsrules.MaxVolumeSize)
	v.requireRange(v.VolumeIOPS, "volume_iops", 0, math.MaxInt32)
	v.validateIDs(v.Subnets.OrZero(), "subnets", "subnet-")
	v.validateIDs(v.SecurityGroups.OrZero(), "security_groups", "sg-")
	v.requireMatch(v.ImageID.OrZero(), imagePattern, eksconfig.At("image_id"), "an AMI id such as ami-0123456789abcdef0")
	v.requireMatch(v.RootDevice.OrZero(), devicePattern, eksconfig.At("root_device"), "a device name such as /dev/sda1")
	v.requireMatch(v.VolumeKMSKey.OrZero(), identifierPattern, eksconfig.At("volume_kms_key"), "the ARN, id or alias of a KMS key")
	v.report("volume_kms_key", awsrules.CheckKMSKey(v.VolumeKMSKey.OrZero(), v.Region.OrZero()))
	v.requireMatch(v.EC2SSHKey.OrZero(), keyNamePattern, eksconfig.At("ec2_ssh_key"), "a key pair name of at most 255 ASCII characters, with no space at either end")
	if role := v.NodeRole.OrZero(); role != "" {
		v.report("node_role", awsrules.CheckRoleARN(role, v.Region.OrZero()))
	}
}

func (v *validator) validateIDs(ids []string, field, prefix string) {
	v.report(field, awsrules.CheckIDs(ids, prefix))
	for _, id := range ids {
		v.requireMatch(id, identifierPattern, eksconfig.At(field).WithItem(id), "one id per list element")
	}
}

func (v *validator) validateUserData() {
	text := v.UserData.OrZero()
	violations := awsrules.UserData{Text: text, IsAL2023: true, HasTaints: len(v.Taints.OrZero()) > 0}.Check()
	// A live pool may have a well-formed document with these problems, and must remain editable.
	if !v.isComplete && awsrules.CheckUserDataSize(text) == nil && awsrules.CheckMultipart(text) == nil {
		violations.AsWarnings()
	}
	v.report("user_data", violations)
}
