package awsrules

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

const (
	maxLabelLength      = 63
	expectedLabelPrefix = "expected the prefix node.kubernetes.io/, or one outside kubernetes.io and k8s.io"
	labelSyntax         = "at most 63 letters, digits, - _ and ., with a letter or digit at each end"
)

// The labels under kubernetes.io and k8s.io that a kubelet may set on its own node.
var kubeletLabelPattern = regexp.MustCompile(`^(.+\.)?(node|kubelet)\.kubernetes\.io/|^(topology|failure-domain\.beta)\.kubernetes\.io/(region|zone)$|^(beta\.)?kubernetes\.io/(arch|os)$|^beta\.kubernetes\.io/instance-type$|^kubernetes\.io/hostname$`)

// CheckKubeletLabels checks the labels that a kubelet registers its node with.
func CheckKubeletLabels(labels map[string]string) (vs Violations) {
	for key, value := range labels {
		vs.add(checkKubeletLabelKey(key).forItem(key))
		vs.add(checkLabelValue(key, value).forItem(key))
	}
	return vs
}

// CheckGroupLabels checks the labels of a managed node group, except those that are in live.
func CheckGroupLabels(labels, live map[string]string) (vs Violations) {
	for key, value := range labels {
		if liveValue, ok := live[key]; ok && liveValue == value {
			continue
		}
		vs.add(checkGroupLabelKey(key).forItem(key))
		if value == "" {
			vs.add(errorf(codeInvalid, "expected a value for label %q, got an empty string, which Kubernetes accepts but EKS rejects", key).forItem(key))
		}
		vs.add(checkLabelValue(key, value).forItem(key))
	}
	return vs
}

func checkGroupLabelKey(key string) Violations {
	domain, _, hasDomain := strings.Cut(key, "/")
	if hasDomain && (domain == "kubernetes.io" || domain == "k8s.io" || domain == "eks.amazonaws.com") {
		return errorf(codeReserved, "EKS rejects label %q: expected a prefix other than kubernetes.io/, k8s.io/ and eks.amazonaws.com/", key)
	}
	vs := checkKubeletLabelKey(key)
	if vs == nil && len(key) > maxLabelLength {
		return warnf(codeOutOfRange, "EKS may reject label %q: expected at most %d characters including the prefix, got %d", key, maxLabelLength, len(key))
	}
	return vs
}

func checkKubeletLabelKey(key string) Violations {
	switch {
	case len(content.IsLabelKey(key)) > 0:
		return errorf(codeInvalid, "expected a label key of %s, after an optional prefix such as example.com/, got %q", labelSyntax, key)
	case isForbiddenByKubelet(key):
		return errorf(codeReserved, "the kubelet does not start with label %q: %s", key, expectedLabelPrefix)
	}
	return nil
}

func checkLabelValue(key, value string) Violations {
	if len(content.IsLabelValue(value)) > 0 {
		return errorf(codeInvalid, "expected a value of %s for label %q, got %q", labelSyntax, key, value)
	}
	return nil
}

func isForbiddenByKubelet(key string) bool {
	return hasKubernetesPrefix(key) && !kubeletLabelPattern.MatchString(key)
}

func hasKubernetesPrefix(key string) bool {
	domain, _, hasDomain := strings.Cut(key, "/")
	return hasDomain && (domain == "kubernetes.io" || domain == "k8s.io" || strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io"))
}
