package apply

import "github.com/drover/drover/pkg/eksconfig"

// The codes of an apply.
const (
	// The cluster has changed since the plan, and applying would now make a change that the plan did not show.
	CodeStalePlan eksconfig.Code = "stale-plan"
	// The operator has finished with a change, and AWS does not have a configured value, or a changed group is unhealthy.
	CodeNotConverged eksconfig.Code = "not-landed"
	// Rancher rejected a request, reported a failure, or did not finish in time.
	CodeRancherFailed eksconfig.Code = "rancher-failed"
	// Rancher already has a cluster with this name, which this request did not create.
	CodeClusterExists eksconfig.Code = "cluster-exists"
	// Rancher cannot reach the cluster's API endpoint, so it cannot confirm that the operator has finished.
	CodeClusterUnreachable eksconfig.Code = "cluster-unreachable"
	// EKS accepted an update and then failed it.
	CodeUpdateFailed eksconfig.Code = "eks-update-failed"
	// Rancher cannot read the cluster from AWS, so its groups are not known to be current.
	CodeRefreshFailed eksconfig.Code = "refresh-failed"
	// This release of Rancher would silently drop a configured field.
	CodeRancherTooOld eksconfig.Code = "rancher-too-old"
)
