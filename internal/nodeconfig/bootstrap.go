package nodeconfig

import "strings"

// Cluster is the values that a node needs to join a cluster.
type Cluster struct {
	Name, Endpoint string
	// CA is the certificate authority, in base64.
	CA          string
	ServiceCIDR string
}

func (c Cluster) isIPv6() bool { return strings.Contains(c.ServiceCIDR, ":") }

// Node is the bootstrap configuration of a node whose launch template has an ImageId. EKS adds
// nothing to such a template's user data.
type Node struct {
	Cluster Cluster
	Labels  map[string]string
	Taints  []Taint
}

// RenderUserData returns user data that joins the cluster, combined with userData. That is "", a
// MIME multipart document for AL2023, or TOML for Bottlerocket. The caller checks the size limit.
func (n Node) RenderUserData(family Family, userData string) (string, error) {
	if family == Bottlerocket {
		return n.renderBottlerocket(userData)
	}
	return InsertParts(userData, n.BuildNodeConfigPart())
}

// SplitUserData returns the userData argument of [Node.RenderUserData] byte for byte, and the
// node's taints in sorted order.
func SplitUserData(family Family, rendered string) (userData string, taints []Taint, err error) {
	if family == Bottlerocket {
		return splitBottlerocket(rendered)
	}
	userData, parts, err := RemoveParts(rendered, 1)
	if err != nil {
		return "", nil, err
	}
	if parts[0].ContentType != nodeConfigContentType {
		return "", nil, errMissingPart
	}
	return userData, parseNodeConfigTaints(parts[0].Body), nil
}
