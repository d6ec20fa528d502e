package awsrules

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// MaxVersionSkew is the number of minor versions by which nodes may trail the control plane.
const MaxVersionSkew = 3

// KubernetesVersion is a version in EKS's format, major.minor.
type KubernetesVersion struct{ Major, Minor int }

// ParseKubernetesVersion parses major.minor only: the operator rejects a patch level, a leading v
// and leading zeros.
func ParseKubernetesVersion(text string) (KubernetesVersion, bool) {
	majorText, minorText, _ := strings.Cut(text, ".")
	major, majorOK := parseVersionPart(majorText)
	minor, minorOK := parseVersionPart(minorText)
	return KubernetesVersion{major, minor}, majorOK && minorOK
}

func parseVersionPart(text string) (int, bool) {
	if text == "" || len(text) > 1 && text[0] == '0' {
		return 0, false
	}
	n, err := strconv.ParseUint(text, 10, 16)
	return int(n), err == nil
}

// MinorsAheadOf returns the number of minor versions by which v is ahead of other, or behind it if
// negative. A major version counts as more than any number of minor versions.
func (v KubernetesVersion) MinorsAheadOf(other KubernetesVersion) int {
	return (v.Major-other.Major)*(2*math.MaxUint16) + v.Minor - other.Minor
}

func (v KubernetesVersion) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// CheckVersionFormat checks the format of a Kubernetes version.
func CheckVersionFormat(text string) Violations {
	switch version, ok := ParseKubernetesVersion(text); {
	case !ok:
		return errorf(codeInvalid, `expected a version in the format major.minor, such as "1.33", got %q`, text)
	case version.Major == 1 && version.Minor < 10:
		// EKS began at 1.10. Terraform and JSON encoders turn the number 1.30 into 1.3.
		return errorf(codeInvalid, "expected version 1.10 or later, got %s: quote a version that ends in 0, so that it is not read as a number", text)
	}
	return nil
}

// CheckVersionSkew checks the version of nodes against the control plane's. It skips a malformed version.
func CheckVersionSkew(nodeVersion, clusterVersion string) Violations {
	nodes, nodesOK := ParseKubernetesVersion(nodeVersion)
	cluster, clusterOK := ParseKubernetesVersion(clusterVersion)
	switch skew := cluster.MinorsAheadOf(nodes); {
	case !nodesOK || !clusterOK:
	case skew < 0:
		return errorf(codeVersionSkew, "expected a node version no later than the control plane's %s, got %s: upgrade the cluster first", cluster, nodes)
	case skew > MaxVersionSkew:
		return errorf(codeVersionSkew, "expected a node version at most %d minor versions behind the control plane's %s, got %s: upgrade the nodes first", MaxVersionSkew, cluster, nodes)
	}
	return nil
}
