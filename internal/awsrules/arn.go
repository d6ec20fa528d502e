package awsrules

import (
	"regexp"
	"strings"
)

const maxRoleNameLength = 64

var (
	accountPattern  = regexp.MustCompile(`^[0-9]{12}$`)
	roleNamePattern = regexp.MustCompile(`^[\w+=,.@-]+$`)
	keyIDPattern    = regexp.MustCompile(`^(mrk-)?[0-9a-f-]{32,36}$`)
)

type arn struct{ partition, service, region, account, resource string }

func parseARN(text string) (arn, bool) {
	parts := strings.SplitN(text, ":", 6)
	if len(parts) != 6 || parts[0] != "arn" || !accountPattern.MatchString(parts[4]) || strings.ContainsFunc(text, isNotPrintableASCII) {
		return arn{}, false
	}
	return arn{parts[1], parts[2], parts[3], parts[4], parts[5]}, true
}

func isNotPrintableASCII(r rune) bool { return r <= ' ' || r > '~' }

// getPartition returns the partition of region, or "" if it is not known.
func getPartition(region string) string {
	geography, rest, _ := strings.Cut(region, "-")
	switch {
	case geography == "cn":
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	case len(geography) == 2 && strings.Count(rest, "-") == 1:
		return "aws"
	}
	return ""
}

func checkPartition(text string, parsed arn, region string) Violations {
	if expected := getPartition(region); expected != "" && parsed.partition != expected {
		return errorf(codeInvalid, "expected an ARN in the partition of region %s, got %q", region, text)
	}
	return nil
}

// CheckRoleARN checks the ARN of an IAM role for use in region, which may be "".
func CheckRoleARN(text, region string) Violations {
	parsed, ok := parseARN(text)
	name := parsed.resource[strings.LastIndex(parsed.resource, "/")+1:]
	if !ok || parsed.service != "iam" || parsed.region != "" || !strings.HasPrefix(parsed.resource, "role/") || !isRoleName(name) {
		return errorf(codeInvalid, "expected a role ARN, arn:PARTITION:iam::ACCOUNT:role/NAME with an account of 12 digits, got %q", text)
	}
	return checkPartition(text, parsed, region)
}

// CheckRoleName checks the name of an IAM role.
func CheckRoleName(name string) Violations {
	if !isRoleName(name) {
		return errorf(codeInvalid, "expected a role name of at most %d letters, digits and + = , . @ - _, without an ARN prefix or a path, got %q", maxRoleNameLength, name)
	}
	return nil
}

func isRoleName(name string) bool {
	return len(name) <= maxRoleNameLength && roleNamePattern.MatchString(name)
}

// CheckKMSKey checks the ARN, alias or id of a KMS key for use in region, which may be "".
func CheckKMSKey(key, region string) Violations {
	if !strings.HasPrefix(key, "arn:") {
		if key == "" || strings.HasPrefix(key, "alias/") || keyIDPattern.MatchString(key) {
			return nil
		}
		return warnf(codeUnrecognized, "expected the ARN of a KMS key, its id or alias/NAME, got %q", key)
	}
	switch parsed, ok := parseARN(key); {
	case !ok || parsed.service != "kms" || !strings.HasPrefix(parsed.resource, "key/") && !strings.HasPrefix(parsed.resource, "alias/"):
		return errorf(codeInvalid, "expected a KMS ARN, arn:PARTITION:kms:REGION:ACCOUNT:key/ID or one that ends in alias/NAME, got %q", key)
	case region != "" && parsed.region != region:
		return errorf(codeInvalid, "expected a KMS key in region %s, got %q", region, key)
	default:
		return checkPartition(key, parsed, region)
	}
}
