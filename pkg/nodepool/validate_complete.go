package nodepool

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// validateComplete checks a pool that has its defaults and live values. A clusterVersion of "" is
// not compared.
func validateComplete(p *Pool, clusterVersion string) eksconfig.Diagnostics {
	v := validator{Pool: p, isComplete: true}
	v.validateValues()
	v.validateNodes(clusterVersion)
	v.validateRequiredValues()
	v.validateVolume()
	v.validateOptions()
	v.validateMergedTags("tags", generateGroupTags(p), p.Tags.OrZero())
	v.validateMergedTags("resource_tags", generateInstanceTags(p), p.ResourceTags.OrZero())
	for _, f := range fields {
		v.validateParameter(f)
	}
	return v.Diagnostics
}

// downgradeLiveErrors changes an error to a warning if the live pool has the same error and the same
// value in that field, so that it does not block an unrelated edit.
func downgradeLiveErrors(diags eksconfig.Diagnostics, p, live *Pool, clusterVersion string) {
	if live == nil || !diags.HasErrors() {
		return
	}
	liveDiags := validateComplete(live, clusterVersion)
	for _, f := range fields {
		if !specfield.EqualContents(f.Of(p), f.Of(live)) {
			continue
		}
		for i, d := range diags {
			if d.Path.Field() == f.Name && slices.Contains(liveDiags, d) {
				diags[i].Severity = eksconfig.Warning
			}
		}
	}
}

func (v *validator) validateNodes(clusterVersion string) {
	// A pool with a custom AMI records no version.
	if version := v.Version.OrZero(); version != "" {
		v.report("version", awsrules.CheckVersionFormat(version))
		v.report("version", awsrules.CheckVersionSkew(version, clusterVersion))
	}
	if !v.RequestSpotInstances.IsUnknown() {
		v.report("", v.getCapacity().CheckPurchaseOption(v.isSpot(), !v.SpotInstanceTypes.IsUnknown()))
	}
	v.report("", v.getCapacity().CheckSupport(v.isSpot(), awsrules.Platform{
		IsEKSOptimized: v.usesOptimizedAMI() && !v.Arm.IsUnknown(),
		IsARM:          v.Arm.OrZero(), IsNVIDIA: v.GPU.OrZero(), IsAcceleratorUnknown: v.GPU.IsUnknown(),
		IsIPv6:  strings.Contains(v.ServiceCIDR.OrZero(), ":"),
		ARMHint: "set arm to true", NVIDIAHint: "set gpu to true", CustomHint: "set image_id to a suitable AMI",
	}))
}

// validateRequiredValues checks the values that planning reads from AWS, and rendering cannot.
func (v *validator) validateRequiredValues() {
	const fromEKS = "the value from aws eks describe-cluster, because the cluster was not read"
	v.requireString(v.ClusterEndpoint, "cluster_endpoint", fromEKS)
	v.requireString(v.ClusterCA, "cluster_ca", fromEKS)
	v.requireString(v.ServiceCIDR, "service_cidr", fromEKS)
	if v.SecurityGroups.IsKnown() && len(v.SecurityGroups.OrZero()) == 0 {
		v.requireString(v.ClusterSecurityGroup, "cluster_security_group", fromEKS)
	}
	if v.usesOptimizedAMI() {
		v.requireString(v.Version, "version", fromEKS)
	} else if v.ImageID.IsKnown() {
		v.requireString(v.RootDevice, "root_device", "the RootDeviceName from aws ec2 describe-images, because the AMI was not read")
	}
	if v.Subnets.IsKnown() && len(v.Subnets.OrZero()) == 0 {
		v.Errorf(eksconfig.CodeRequired, eksconfig.At("subnets"), "subnets is required: expected at least one subnet id, because the cluster was not read")
	}
	v.requireString(v.NodeRole, "node_role", "the ARN of an IAM role that the cluster authorizes as a node")
}

func (v *validator) validateVolume() {
	volume := awsrules.Volume{
		Type: v.VolumeType.OrZero(), IOPS: max(0, v.VolumeIOPS.OrZero()), IsRoot: true,
		KMSKey: v.VolumeKMSKey.OrZero(), IsUnencrypted: v.VolumeEncrypted == eksconfig.Known(false),
	}
	if v.VolumeType == eksconfig.Known("") {
		v.Errorf(eksconfig.CodeInvalid, eksconfig.At("volume_type"), "expected a volume type such as gp3, got an empty string")
	}
	// validateValues reports a size that no volume type accepts.
	if size := v.DiskSize.OrZero(); size > 0 && size <= awsrules.MaxVolumeSize {
		volume.Size = size
	}
	v.report("", volume.Check(awsrules.SpecVolumeFields))
	if v.usesOptimizedAMI() {
		v.report("disk_size", awsrules.CheckRootVolumeSize(volume.Size))
	}
}

func (v *validator) validateOptions() {
	if v.SpotPrice.OrZero() != "" && v.RequestSpotInstances == eksconfig.Known(false) {
		v.Errorf(eksconfig.CodeConflict, eksconfig.At("spot_price"), "expected no spot_price while request_spot_instances is false, got %.40q", v.SpotPrice.OrZero())
	}
	switch surge, path := v.MaxSurge.OrZero(), eksconfig.At("max_surge"); {
	case surge <= 0:
	case v.RecreateOnChange.OrZero():
		v.Warnf(eksconfig.CodeNoEffect, path, "max_surge %d has no effect with recreate_on_change, which keeps every old node until its replacement is ready", surge)
	case v.MaxSize.OrZero() > 0 && surge >= v.MaxSize.OrZero():
		v.Warnf(eksconfig.CodeNoEffect, path, "expected max_surge below max_size %d, got %d: a roll keeps only %d nodes in service", v.MaxSize.OrZero(), surge, v.MaxSize.OrZero()-1)
	}
}

// validateMergedTags checks the user's tags together with the generated ones.
func (v *validator) validateMergedTags(field string, generated, configured map[string]string) {
	path := eksconfig.At(field)
	for key, value := range generated {
		if configuredValue, ok := configured[key]; ok && configuredValue != value {
			v.Errorf(eksconfig.CodeReserved, path.WithItem(key), "drover sets tag %q: expected %q or no entry, got %q", key, value, configuredValue)
		}
		if suffix, ok := strings.CutPrefix(key, nodeconfig.AutoscalerTagPrefix); ok && utf8.RuneCountInString(key) > awsrules.MaxTagKeyLength {
			kind, item, _ := strings.Cut(suffix, "/")
			v.Errorf(eksconfig.CodeOutOfRange, eksconfig.At(kind+"s").WithItem(item), "expected a %s key of at most %d characters, so that it fits in the cluster autoscaler's tag, got %q", kind, awsrules.MaxTagKeyLength-len(key)+len(item), item)
		}
	}
	if total := len(mergeTags(v.Pool, generated, configured)); total > awsrules.MaxTags && len(configured) <= awsrules.MaxTags {
		v.Errorf(eksconfig.CodeOutOfRange, path, "expected at most %d tags, got %d, including %d that drover adds for the cluster and its autoscaler: use fewer tags, labels or taints", awsrules.MaxTags, total, total-len(configured))
	}
}

func (v *validator) validateParameter(f field) {
	path := eksconfig.At(f.Name)
	if f.Of(v.Pool).IsUnknown() {
		v.Errorf(eksconfig.CodeUnknownValue, path, "expected a known value to write to the stack, got an unknown one")
	}
	if f.parameter == "" {
		return
	}
	text := f.encodeParameter(v.Pool)
	if len(text) > maxParameterBytes {
		v.Errorf(eksconfig.CodeOutOfRange, path, "expected at most %d bytes as a CloudFormation parameter, got %d", maxParameterBytes, len(text))
	}
	if strings.Contains(text, "{{resolve:") {
		v.Errorf(eksconfig.CodeInvalid, path, "expected a literal value, got one that contains {{resolve:, which CloudFormation substitutes and cannot escape")
	}
}
