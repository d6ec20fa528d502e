package awsrules

import (
	"regexp"
	"strings"
	"sync"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

const maxSpotTypes = 20

var (
	instanceTypePattern = regexp.MustCompile(`^[a-z][a-z0-9-]*\.[a-z0-9-]+$`)
	// EC2 marks its ARM processors with a g after the generation (m7g, c7gn, p6e-gb200). The a1
	// family and Apple silicon are the exceptions.
	armFamilyPattern = regexp.MustCompile(`^(a1$|mac2|mac-m|[a-z]+[0-9]+(g|[a-z]*-gb[0-9]))`)

	getSDKInstanceTypes = sync.OnceValue(func() map[string]bool {
		values := ec2types.InstanceType("").Values()
		set := make(map[string]bool, len(values))
		for _, value := range values {
			set[string(value)] = true
		}
		return set
	})
)

func isARMFamily(family string) bool { return armFamilyPattern.MatchString(family) }

// IsARMInstanceType reports whether an instance type, in any letter case, has an ARM processor.
func IsARMInstanceType(instanceType string) bool {
	family, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(instanceType)), ".")
	return isARMFamily(family)
}

// Capacity is the instance types of a group or pool. An empty field is not checked. Names
// are accepted in any letter case, because they are sent in lower case.
type Capacity struct {
	InstanceType string
	SpotTypes    []string
}

// Check checks the name of each instance type, and the number of spot types.
func (c Capacity) Check() (vs Violations) {
	if c.InstanceType != "" {
		vs.add(checkInstanceType(c.InstanceType).inField("instance_type"))
	}
	if len(c.SpotTypes) > maxSpotTypes {
		vs.add(errorf(codeOutOfRange, "expected at most %d instance types, got %d", maxSpotTypes, len(c.SpotTypes)).inField("spot_instance_types"))
	}
	for _, instanceType := range c.SpotTypes {
		vs.add(checkInstanceType(instanceType).inField("spot_instance_types").forItem(instanceType))
	}
	return vs
}

func checkInstanceType(instanceType string) Violations {
	switch name := strings.ToLower(instanceType); {
	case getSDKInstanceTypes()[name]:
		return nil
	case instanceTypePattern.MatchString(name):
		return warnf(codeUnrecognized, "instance type %s is not in this release's AWS SDK: check the spelling, unless it is new", instanceType)
	}
	return errorf(codeInvalid, "expected an instance type such as m6i.large, got %q", instanceType)
}

// CheckPurchaseOption checks that only the field for spot or for on-demand instances is set.
// requiresSpotTypes is false where an empty SpotTypes stands for a live or unknown value.
func (c Capacity) CheckPurchaseOption(isSpot, requiresSpotTypes bool) (vs Violations) {
	if !isSpot && len(c.SpotTypes) > 0 {
		vs.add(warnf(codeNoEffect, "spot_instance_types has no effect while request_spot_instances is false: use instance_type for on-demand nodes").inField("spot_instance_types"))
	}
	if isSpot && requiresSpotTypes && len(c.SpotTypes) == 0 {
		vs.add(errorf(codeRequired, "expected 1 to %d instance types when request_spot_instances is true, got none", maxSpotTypes).inField("spot_instance_types"))
	}
	if isSpot && c.InstanceType != "" {
		vs.add(errorf(codeConflict, `expected no instance_type when request_spot_instances is true, got %s: set it to "" and use spot_instance_types`, c.InstanceType).inField("instance_type"))
	}
	return vs
}

// CheckSupport checks the instance types in use, spot or on-demand, against platform.
func (c Capacity) CheckSupport(isSpot bool, platform Platform) (vs Violations) {
	if !isSpot {
		return platform.CheckInstanceType(c.InstanceType).inField("instance_type")
	}
	for _, instanceType := range c.SpotTypes {
		vs.add(platform.CheckInstanceType(instanceType).inField("spot_instance_types").forItem(instanceType))
	}
	return vs
}
