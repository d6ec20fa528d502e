package status

import "github.com/drover/drover/pkg/eksconfig"

// The codes of the findings about a live cluster.
const (
	// EKS reports a health issue for a node group.
	CodeGroupUnhealthy eksconfig.Code = "group-unhealthy"
	// The cluster's Kubernetes version is in extended support, or past its end.
	CodeVersionSupport eksconfig.Code = "version-support"
	// A node group runs, or may run, Amazon Linux 2.
	CodeAmazonLinux2 eksconfig.Code = "amazon-linux-2"
	// A node group's AMI release is older than the one that AWS recommends, or could not be checked.
	CodeAMIOutdated eksconfig.Code = "ami-outdated"
	// The cluster's public endpoint accepts connections from every address.
	CodeEndpointOpen eksconfig.Code = "endpoint-open"
	// The cluster differs from its spec, or does not exist.
	CodeDrift eksconfig.Code = "spec-drift"
	// None of the given specs describes the cluster.
	CodeNoSpec eksconfig.Code = "no-spec"
)
