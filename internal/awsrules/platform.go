package awsrules

import (
	"regexp"
	"slices"
	"strings"
)

var (
	nvidiaFamilyPattern = regexp.MustCompile(`^(g|gr|p)[0-9]`)
	neuronFamilyPattern = regexp.MustCompile(`^(inf|trn)[0-9]`)
	// The families that the EKS User Guide lists as unsupported on a non-accelerated AMI.
	acceleratedOnlyPattern = regexp.MustCompile(`^(g3|g4|inf[0-9]|p[0-9])`)

	// xenFamilies predate the Nitro System. No later family uses Xen.
	xenFamilies = []string{
		"c1", "c3", "c4", "cc1", "cc2", "cg1", "cr1", "d2", "f1", "g2", "g3", "g3s", "h1", "hi1", "hs1", "i2", "i3",
		"m1", "m2", "m3", "m4", "p2", "p3", "r3", "r4", "t1", "t2", "x1", "x1e",
	}
)

// Platform is the AMI and the network that an instance type must be compatible with.
type Platform struct {
	// IsEKSOptimized is true if the AMI is known to be the EKS-optimized AL2023 variant that IsARM
	// and IsNVIDIA describe. The rules about the AMI are skipped otherwise.
	IsEKSOptimized  bool
	IsARM, IsNVIDIA bool
	// IsAcceleratorUnknown skips the rules that depend on IsNVIDIA.
	IsAcceleratorUnknown bool
	IsIPv6               bool
	// MayBeRunning is true if the nodes may already run, which they can without a driver.
	MayBeRunning bool
	// The hints say how the caller's input selects the ARM variant, the NVIDIA variant and any other AMI.
	ARMHint, NVIDIAHint, CustomHint string
}

// CheckInstanceType checks that the platform supports instanceType. It skips a malformed name.
func (p Platform) CheckInstanceType(instanceType string) Violations {
	name := strings.ToLower(instanceType)
	family, size, ok := strings.Cut(name, ".")
	switch {
	case !ok:
		return nil
	case p.IsIPv6 && size != "metal" && slices.Contains(xenFamilies, family):
		return errorf(codeArchitecture, "expected a Nitro or bare metal instance type for an IPv6 cluster, got %s", instanceType)
	case !p.IsEKSOptimized:
		return nil
	}
	vs := p.checkProcessor(instanceType, family)
	if vs == nil && !p.IsAcceleratorUnknown {
		vs = p.checkAccelerator(instanceType, family)
	}
	// A family that the SDK does not list may not follow the naming convention.
	if vs != nil && !getSDKInstanceTypes()[name] {
		return vs.AsWarnings()
	}
	return vs
}

func (p Platform) checkProcessor(instanceType, family string) Violations {
	switch isARM := isARMFamily(family); {
	case family == "a1" || family == "p2" || strings.HasPrefix(family, "mac"):
		return errorf(codeArchitecture, "expected an instance type outside the a1, p2 and mac families, which no EKS-optimized AL2023 AMI supports, got %s", instanceType)
	case isARM && !p.IsARM:
		return errorf(codeArchitecture, "expected an x86 instance type for the x86 AMI, got the ARM type %s: use an x86 type, or %s", instanceType, p.ARMHint)
	case !isARM && p.IsARM:
		return errorf(codeArchitecture, "expected an ARM instance type such as m7g.large for the ARM AMI, got the x86 type %s", instanceType)
	}
	return nil
}

func (p Platform) checkAccelerator(instanceType, family string) Violations {
	var hint string
	switch hasNVIDIA := family != "g4ad" && nvidiaFamilyPattern.MatchString(family); {
	case family == "g4ad":
		return warnf(codeArchitecture, "no EKS-optimized AMI has a driver for the AMD GPU of %s: install one in the user data, or %s", instanceType, p.CustomHint)
	case p.IsNVIDIA && !hasNVIDIA:
		// EKS is reported to create such a group, although the guide lists it as unsupported.
		return warnf(codeArchitecture, "expected an instance type with an NVIDIA GPU for the NVIDIA AMI, got %s", instanceType)
	case p.IsNVIDIA:
		return nil
	case hasNVIDIA && !p.IsARM:
		hint = p.NVIDIAHint
	case hasNVIDIA || neuronFamilyPattern.MatchString(family):
		hint = p.CustomHint
	default:
		return nil
	}
	vs := errorf(codeArchitecture, "expected an accelerated AMI for instance type %s, got the standard AMI, which has no driver for it: %s", instanceType, hint)
	if p.MayBeRunning || !acceleratedOnlyPattern.MatchString(family) {
		return vs.AsWarnings()
	}
	return vs
}
