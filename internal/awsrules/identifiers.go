package awsrules

import (
	"regexp"
	"strings"
)

// The maximum lengths of names in EKS.
const (
	MaxClusterNameLength = 100
	MaxGroupNameLength   = 63
)

var (
	namePattern         = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]*$`)
	stackNamePattern    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	regionPattern       = regexp.MustCompile(`^[a-z]{2,}(-[a-z]+)+-[0-9]+$`)
	templateNamePattern = regexp.MustCompile(`^[A-Za-z0-9()./_-]+$`)
)

// CheckName checks the name of a cluster or node group.
func CheckName(name string, maxLength int) Violations {
	switch {
	case !namePattern.MatchString(name):
		return errorf(codeInvalid, "expected a name of letters, digits, - and _ that starts with a letter or digit, got %q", name)
	case len(name) > maxLength:
		return errorf(codeOutOfRange, "expected a name of at most %d characters, got %d", maxLength, len(name))
	}
	return nil
}

// IsInvalidStackName reports whether name is valid in EKS but not in CloudFormation.
func IsInvalidStackName(name string) bool {
	return !stackNamePattern.MatchString(name) && namePattern.MatchString(name)
}

// CheckRegion checks the format of a region name.
func CheckRegion(region string) Violations {
	const maxRegionLength = 64
	if len(region) > maxRegionLength || !regionPattern.MatchString(region) {
		return errorf(codeInvalid, "expected a region such as eu-west-1, got %q", region)
	}
	return nil
}

// CheckTemplateID checks the format of a launch template id.
func CheckTemplateID(id string) Violations {
	if !strings.HasPrefix(id, "lt-") {
		return errorf(codeInvalid, "expected a launch template id that starts with lt-, got %q", id)
	}
	return nil
}

// CheckTemplateName checks the format of a launch template name.
func CheckTemplateName(name string) Violations {
	if len(name) < 3 || len(name) > 128 || !templateNamePattern.MatchString(name) {
		return errorf(codeInvalid, "expected a launch template name of 3 to 128 letters, digits and ( ) . - / _, got %q", name)
	}
	return nil
}

// CheckID checks a resource id that starts with a prefix such as sg-.
func CheckID(id, prefix string) Violations {
	switch {
	case id == "":
		return errorf(codeInvalid, "expected an id that starts with %s, got an empty string", prefix)
	case !strings.HasPrefix(id, prefix):
		return warnf(codeUnrecognized, "expected an id that starts with %s, got %q: check that it is not a name", prefix, id)
	}
	return nil
}

// CheckIDs checks a list of resource ids.
func CheckIDs(ids []string, prefix string) Violations {
	vs := CheckDistinct(ids).AsWarnings()
	for _, id := range ids {
		vs.add(CheckID(id, prefix).forItem(id))
	}
	return vs
}

// CheckDistinct reports each repeated element of list.
func CheckDistinct(list []string) (vs Violations) {
	seen := make(map[string]bool, 8)
	for _, item := range list {
		if seen[item] {
			vs.add(errorf(codeDuplicate, "expected distinct elements, got %q twice", item).forItem(item))
		}
		seen[item] = true
	}
	return vs
}
