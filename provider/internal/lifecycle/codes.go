package lifecycle

import "github.com/drover/drover/pkg/eksconfig"

// The codes of the Terraform provider.
const (
	// Applying the plan replaces every node of a group.
	CodeGroupRolled eksconfig.Code = "group-rolled"
	// Applying the plan deletes a group and creates it again under the same name.
	CodeGroupReplaced eksconfig.Code = "group-replaced"
	// The plan replaces a group or upgrades over several minor versions, in the listed steps.
	CodeStepsPlanned eksconfig.Code = "steps-planned"
	// A group of an imported cluster is in Terraform's state without being listed, and is left running.
	CodeGroupUnmanaged eksconfig.Code = "group-left"
	// Rancher has not imported the cluster yet, so the plan cannot show what the configured values change.
	CodeImportUnplanned eksconfig.Code = "import-unplanned"
	// An import left groups in state that are not listed, and only unknown values determine whether they are removed from it.
	CodeImportIndeterminate eksconfig.Code = "import-unsettled"
	// The keys of node_groups are unknown until apply, so the plan approves no deletion or roll.
	CodeGroupsUnknown eksconfig.Code = "groups-unknown"
	// A create did not finish. Terraform plans to replace the cluster, and the provider resumes it instead.
	CodeCreateIncomplete eksconfig.Code = "create-incomplete"
	// An apply was interrupted or failed, and the plan has an update that finishes it.
	CodeApplyUnfinished eksconfig.Code = "apply-unfinished"
	// Destroying or replacing the resource deletes the cluster in EKS, with its nodes.
	CodeClusterDeleted eksconfig.Code = "cluster-deleted"
)
