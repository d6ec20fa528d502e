package fakeaws

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

// The range of Kubernetes minor versions for a new cluster.
const oldestMinor, newestMinor = 30, 37

const maxTags, maxTaints = 50, 50

var (
	namePattern          = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9\-_]*$`)
	labelPattern         = regexp.MustCompile(`^[0-9A-Za-z]([0-9A-Za-z\-_.]{0,61}[0-9A-Za-z])?$`)
	labelPrefixPattern   = regexp.MustCompile(`^[0-9a-z]([0-9a-z.-]{0,251}[0-9a-z])?$`)
	reservedLabelPattern = regexp.MustCompile(`^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)/`)
	versionPattern       = regexp.MustCompile(`^1\.(\d+)$`)
	roleNamePattern      = regexp.MustCompile(`^[\w+=,.@-]{1,64}$`)
	roleARNPattern       = regexp.MustCompile(`^arn:([a-z-]+):iam::\d{12}:role/[!-~]+$`)
	keyARNPattern        = regexp.MustCompile(`^arn:([a-z-]+):kms:([a-z0-9-]+):\d{12}:(key|alias)/.+$`)
)

// require returns an InvalidParameterException unless condition is true.
func require(condition bool, format string, args ...any) error {
	if condition {
		return nil
	}
	return newInvalidError(format, args...)
}

func checkName(name string, maxLength int) error {
	return require(namePattern.MatchString(name) && len(name) <= maxLength, "%q is not a valid name", name)
}

// parseMinor returns 33 for 1.33, and -1 for an invalid version.
func parseMinor(text string) int {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return -1
	}
	n, _ := strconv.Atoi(match[1]) // The pattern matched only digits.
	return n
}

func isLabelKey(key string) bool {
	if prefix, name, ok := strings.Cut(key, "/"); ok {
		return labelPrefixPattern.MatchString(prefix) && labelPattern.MatchString(name)
	}
	return labelPattern.MatchString(key)
}

func checkLabels(labels map[string]string) error {
	for key, value := range labels {
		if !isLabelKey(key) || !labelPattern.MatchString(value) || reservedLabelPattern.MatchString(key) {
			return newInvalidError("the label %q=%q is not valid", key, value)
		}
	}
	return nil
}

// Taint is a taint in the EKS API, with an effect such as NO_SCHEDULE.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

func checkTaints(taints []Taint) error {
	for _, t := range taints {
		if !isLabelKey(t.Key) || t.Value != "" && !labelPattern.MatchString(t.Value) || !slices.Contains(ekstypes.TaintEffect("").Values(), ekstypes.TaintEffect(t.Effect)) {
			return newInvalidError("the taint %s=%s:%s is not valid", t.Key, t.Value, t.Effect)
		}
	}
	return require(len(taints) <= maxTaints, "a node group has at most %d taints", maxTaints)
}

func checkTags(tags map[string]string) error {
	for key, value := range tags {
		if err := cmp.Or(checkTagLengths(key, value), checkNotReserved(key, value)); err != nil {
			return err
		}
	}
	return require(len(tags) <= maxTags, "a resource has at most %d tags", maxTags)
}

func checkTagLengths(key, value string) error {
	return require(key != "" && utf8.RuneCountInString(key) <= 128 && utf8.RuneCountInString(value) <= 256, "the tag %q=%q is not valid", key, value)
}

// checkIDs validates only the prefix of resource ids, because the emulator has no list of existing resources.
func checkIDs(prefix string, ids []string) error {
	for _, id := range ids {
		if !strings.HasPrefix(id, prefix+"-") {
			return newInvalidError("the ID %q does not exist: expected the prefix %s-", id, prefix)
		}
	}
	return nil
}

func getPartition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

func checkRoleARN(arn, region string) error {
	match := roleARNPattern.FindStringSubmatch(arn)
	return require(match != nil && match[1] == getPartition(region), "%q is not the ARN of a role in the partition %s", arn, getPartition(region))
}

func checkKMSKey(key, region string) error {
	match := keyARNPattern.FindStringSubmatch(key)
	return require(strings.HasPrefix(key, "alias/") || match != nil && match[1] == getPartition(region) && match[2] == region,
		"%q is not the ARN or alias of a KMS key in %s", key, region)
}

func checkAMIType(amiType, version string) error {
	minor := parseMinor(version)
	return cmp.Or(
		require(slices.Contains(ekstypes.AMITypes("").Values(), ekstypes.AMITypes(amiType)), "%q is not an AMI type", amiType),
		require(!strings.HasPrefix(amiType, "AL2_") || minor <= 32, "AMI Type %s is only supported for kubernetes versions 1.32 or earlier", amiType),
		require(!strings.Contains(amiType, "_2025_") || minor >= 35, "AMI Type %s is only supported for kubernetes versions 1.35 or later", amiType),
	)
}

func checkNotReserved(texts ...string) error {
	for _, text := range texts {
		if strings.HasPrefix(strings.ToLower(text), "aws:") {
			return newInvalidError("%q has the reserved prefix aws:", text)
		}
	}
	return nil
}

type scaling struct {
	Min     *int `json:"minSize"`
	Desired *int `json:"desiredSize"`
	Max     *int `json:"maxSize"`
}

func (s scaling) check() error {
	switch {
	case s.Min == nil || s.Desired == nil || s.Max == nil:
		return newInvalidError("minSize, desiredSize and maxSize must all be set or all be omitted")
	case *s.Min < 0 || *s.Max < 1:
		return newInvalidError("the minimum size is at least 0 and the maximum at least 1")
	case *s.Min > *s.Desired:
		return newInvalidError("Minimum capacity %d can't be greater than desired size %d", *s.Min, *s.Desired)
	}
	return require(*s.Desired <= *s.Max, "desired capacity %d can't be greater than max size %d", *s.Desired, *s.Max)
}
