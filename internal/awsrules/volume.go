package awsrules

// MaxVolumeSize is the maximum size in GiB of an EBS volume of any type.
const MaxVolumeSize = 65536

// MinRootVolumeSize is the size in GiB of the EKS-optimized Amazon Linux snapshot.
const MinRootVolumeSize = 20

type volumeLimits struct {
	minSize, maxSize int32
	// maxIOPS is 0 for a type that does not accept IOPS.
	minIOPS, maxIOPS, maxIOPSPerGiB int32
	requiresIOPS, isBootable        bool
}

var limitsByVolumeType = map[string]volumeLimits{
	"gp2":      {minSize: 1, maxSize: 16384, isBootable: true},
	"gp3":      {minSize: 1, maxSize: MaxVolumeSize, minIOPS: 3000, maxIOPS: 80000, maxIOPSPerGiB: 500, isBootable: true},
	"io1":      {minSize: 4, maxSize: 16384, minIOPS: 100, maxIOPS: 64000, maxIOPSPerGiB: 50, requiresIOPS: true, isBootable: true},
	"io2":      {minSize: 4, maxSize: MaxVolumeSize, minIOPS: 100, maxIOPS: 256000, maxIOPSPerGiB: 1000, requiresIOPS: true, isBootable: true},
	"st1":      {minSize: 125, maxSize: 16384},
	"sc1":      {minSize: 125, maxSize: 16384},
	"standard": {minSize: 1, maxSize: 1024, isBootable: true},
}

// VolumeFields is the names that an input has for the settings of a [Volume].
type VolumeFields struct{ Type, Size, IOPS, Throughput, KMSKey string }

// SpecVolumeFields is the names in a spec.
var SpecVolumeFields = VolumeFields{"volume_type", "disk_size", "volume_iops", "volume_throughput", "volume_kms_key"}

// Volume is an EBS volume. A zero value is a setting that is left to the AMI or to EC2.
type Volume struct {
	Type                   string
	Size, IOPS, Throughput int32
	KMSKey                 string
	// IsUnencrypted is true if encryption is explicitly off.
	IsUnencrypted bool
	IsRoot        bool
}

// Check checks the settings against the limits of the volume type. EC2 stores a launch template
// that exceeds them, and rejects each launch from it.
func (v Volume) Check(fields VolumeFields) (vs Violations) {
	if v.IsUnencrypted && v.KMSKey != "" {
		vs.add(errorf(codeConflict, "expected encryption to be on when %s is set, got false", fields.KMSKey).inField(fields.KMSKey))
	}
	limits, ok := limitsByVolumeType[v.Type]
	if v.IsRoot && v.Type != "" && !limits.isBootable {
		return append(vs, reportRootVolumeType(v.Type).inField(fields.Type)...)
	}
	vs.add(v.checkThroughput().inField(fields.Throughput))
	if !ok {
		return vs
	}
	if v.Size != 0 && (v.Size < limits.minSize || v.Size > limits.maxSize) {
		vs.add(errorf(codeOutOfRange, "expected %d to %d GiB for volume type %s, got %d", limits.minSize, limits.maxSize, v.Type, v.Size).inField(fields.Size))
	}
	vs.add(v.checkIOPS(limits).inField(fields.IOPS))
	return vs
}

func reportRootVolumeType(volumeType string) Violations {
	return errorf(codeInvalid, "expected gp3, gp2, io1, io2 or standard as the type of a root volume, got %q", volumeType)
}

func (v Volume) checkThroughput() Violations {
	const minThroughput, maxThroughput, minIOPSPerMiB = 125, 2000, 4
	switch iops := max(v.IOPS, limitsByVolumeType["gp3"].minIOPS); {
	case v.Throughput == 0:
	case v.Type != "gp3" && v.Type != "":
		return errorf(codeConflict, "expected no throughput for volume type %s, got %d: remove the setting, or use gp3", v.Type, v.Throughput)
	case v.Throughput < minThroughput || v.Throughput > maxThroughput:
		return errorf(codeOutOfRange, "expected a throughput of %d to %d MiB/s, got %d", minThroughput, maxThroughput, v.Throughput)
	case v.Throughput*minIOPSPerMiB > iops:
		return errorf(codeOutOfRange, "expected a throughput of at most 0.25 MiB/s per IOPS, got %d MiB/s for %d IOPS", v.Throughput, iops)
	}
	return nil
}

func (v Volume) checkIOPS(limits volumeLimits) Violations {
	switch {
	case v.IOPS == 0 && limits.requiresIOPS:
		return errorf(codeRequired, "expected %d to %d IOPS for volume type %s, got none", limits.minIOPS, limits.maxIOPS, v.Type)
	case v.IOPS == 0:
	case limits.maxIOPS == 0:
		return errorf(codeConflict, "expected no IOPS for volume type %s, got %d: remove the setting, or use gp3", v.Type, v.IOPS)
	case v.IOPS < limits.minIOPS || v.IOPS > limits.maxIOPS:
		return errorf(codeOutOfRange, "expected %d to %d IOPS for volume type %s, got %d", limits.minIOPS, limits.maxIOPS, v.Type, v.IOPS)
	case v.IOPS > limits.minIOPS && v.Size > 0 && (v.IOPS-1)/limits.maxIOPSPerGiB >= v.Size:
		return errorf(codeOutOfRange, "expected at most %d IOPS per GiB for volume type %s, got %d IOPS for %d GiB", limits.maxIOPSPerGiB, v.Type, v.IOPS, v.Size)
	}
	return nil
}

// CheckRootVolumeSize checks that the EKS-optimized Amazon Linux AMI fits on a root volume of size
// GiB. It skips a size that no volume can have.
func CheckRootVolumeSize(size int32) Violations {
	if size > 0 && size < MinRootVolumeSize {
		return errorf(codeOutOfRange, "expected a root volume of at least %d GiB, the size of the EKS-optimized AMI's snapshot, got %d", MinRootVolumeSize, size)
	}
	return nil
}
