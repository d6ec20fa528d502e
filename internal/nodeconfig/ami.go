// Package nodeconfig is the one implementation of node configuration, for managed groups and
// pools: AMI parameters, volumes, metadata options, bootstrap user data and taints.
//
// It performs no I/O and takes plain values, so package eksconfig can import it. Its output is
// stored in launch templates, so a change to the output rolls nodes. No error contains user data.
package nodeconfig

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Family is the operating system of an EKS-optimized AMI.
type Family string

// The supported families.
const (
	AL2023       Family = "AL2023"
	Bottlerocket Family = "Bottlerocket"
)

// AMIType is one of EKS's AMI types.
type AMIType struct {
	// Name is EKS's name, such as AL2023_x86_64_STANDARD.
	Name   string
	Family Family
	// architecture and variant are spelled as in the family's SSM parameters.
	architecture, variant string
}

var amiTypes = []AMIType{
	{"AL2023_x86_64_STANDARD", AL2023, "x86_64", "standard"},
	{"AL2023_x86_64_NVIDIA", AL2023, "x86_64", "nvidia"},
	{"AL2023_x86_64_NEURON", AL2023, "x86_64", "neuron"},
	{"AL2023_ARM_64_STANDARD", AL2023, "arm64", "standard"},
	{"AL2023_ARM_64_NVIDIA", AL2023, "arm64", "nvidia"},
	{"BOTTLEROCKET_x86_64", Bottlerocket, "x86_64", ""},
	{"BOTTLEROCKET_x86_64_FIPS", Bottlerocket, "x86_64", "-fips"},
	{"BOTTLEROCKET_x86_64_NVIDIA", Bottlerocket, "x86_64", "-nvidia"},
	{"BOTTLEROCKET_x86_64_NVIDIA_FIPS", Bottlerocket, "x86_64", "-nvidia-fips"},
	{"BOTTLEROCKET_ARM_64", Bottlerocket, "arm64", ""},
	{"BOTTLEROCKET_ARM_64_FIPS", Bottlerocket, "arm64", "-fips"},
	{"BOTTLEROCKET_ARM_64_NVIDIA", Bottlerocket, "arm64", "-nvidia"},
	{"BOTTLEROCKET_ARM_64_NVIDIA_FIPS", Bottlerocket, "arm64", "-nvidia-fips"},
}

// ListAMITypeNames returns the names that [ParseAMIType] accepts.
func ListAMITypeNames() []string {
	names := make([]string, len(amiTypes))
	for i, amiType := range amiTypes {
		names[i] = amiType.Name
	}
	return names
}

// ParseAMIType returns the AMI type with name, in any letter case.
func ParseAMIType(name string) (AMIType, bool) {
	for _, amiType := range amiTypes {
		if strings.EqualFold(amiType.Name, name) {
			return amiType, true
		}
	}
	return AMIType{}, false
}

// SelectAL2023Type returns the AMI type for the spec fields arm and gpu.
func SelectAL2023Type(isARM, isNVIDIA bool) AMIType {
	architecture, variant := "x86_64", "STANDARD"
	if isARM {
		architecture = "ARM_64"
	}
	if isNVIDIA {
		variant = "NVIDIA"
	}
	amiType, _ := ParseAMIType("AL2023_" + architecture + "_" + variant) // All four exist.
	return amiType
}

// IsARM reports whether the AMI runs on ARM instance types.
func (t AMIType) IsARM() bool { return t.architecture == "arm64" }

// IsNeuron reports whether the image has the drivers for Inferentia and Trainium.
func (t AMIType) IsNeuron() bool { return t.variant == "neuron" }

// IsNVIDIA reports whether the AMI contains NVIDIA's drivers.
func (t AMIType) IsNVIDIA() bool { return strings.Contains(t.variant, "nvidia") }

var (
	al2023ReleasePattern       = regexp.MustCompile(`^(?:v|\d+\.\d+\.\d+-)?(\d{8})$`)
	bottlerocketReleasePattern = regexp.MustCompile(`^v?(\d+\.\d+\.\d+)(?:-[0-9a-f]+)?$`)
)

// ParseRelease returns the canonical form of a release: v20250620 for AL2023, and 1.40.0 for
// Bottlerocket. It also accepts the values of the release parameter, such as 1.33.0-20250620.
func (t AMIType) ParseRelease(release string) (string, error) {
	pattern, prefix, example := al2023ReleasePattern, "v", "v20250620"
	if t.Family == Bottlerocket {
		pattern, prefix, example = bottlerocketReleasePattern, "", "1.40.0"
	}
	match := pattern.FindStringSubmatch(release)
	if match == nil {
		return "", fmt.Errorf("expected a release of %s such as %s, got %q", t.Family, example, release)
	}
	return prefix + match[1], nil
}

// SSMParameters is the names of the public SSM parameters of one AMI.
type SSMParameters struct {
	// ImageID contains the AMI's ID, and Release a value for [AMIType.ParseRelease].
	ImageID, Release string
}

// GetSSMParameters returns the parameters for a Kubernetes minor version and a release from
// [AMIType.ParseRelease]. For the release "" they follow AWS's recommendation, so read Release
// first, and then the ImageID of that release.
func (t AMIType) GetSSMParameters(kubernetesVersion, release string) SSMParameters {
	if t.Family == Bottlerocket {
		prefix := fmt.Sprintf("/aws/service/bottlerocket/aws-k8s-%s%s/%s/%s/", kubernetesVersion, t.variant, t.architecture, cmp.Or(release, "latest"))
		return SSMParameters{ImageID: prefix + "image_id", Release: prefix + "image_version"}
	}
	name := "recommended"
	if release != "" {
		name = strings.Join([]string{"amazon-eks-node-al2023", t.architecture, t.variant, kubernetesVersion, release}, "-")
	}
	prefix := fmt.Sprintf("/aws/service/eks/optimized-ami/%s/amazon-linux-2023/%s/%s/%s/", kubernetesVersion, t.architecture, t.variant, name)
	return SSMParameters{ImageID: prefix + "image_id", Release: prefix + "release_version"}
}
