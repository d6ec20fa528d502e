package eksconfig

import "github.com/drover/drover/internal/awsrules"

// The operator generates a VPC and IAM roles in CloudFormation stacks that it names after the
// cluster, and CloudFormation accepts fewer names than EKS.

func (v *validator) validateClusterStacks() {
	c := &v.req.Config
	if v.generatesVPC() {
		v.requireStackName(At("subnets"), "the VPC", "set subnets, or change the name")
	}
	if v.req.CreatesCluster() && isBlank(c.ServiceRole) {
		v.requireStackName(At("service_role"), "this role", "set service_role, or change the name")
	}
	if c.EBSCSIDriver == Known(true) && v.live.EBSCSIDriver != Known(true) {
		v.requireStackName(At("ebs_csi_driver"), "the add-on's role", "remove ebs_csi_driver, and install the add-on in EKS")
	}
}

func (v *validator) validateGroupStack(g *groupScope) {
	if g.isNew && isBlank(g.NodeRole) {
		v.requireStackName(g.path.Child("node_role"), "this role", "set node_role")
	}
}

func (v *validator) requireStackName(path Path, resource, hint string) {
	if name := v.req.Config.Name.value; awsrules.IsInvalidStackName(name) {
		v.reportCreateOnly(path, "the operator generates %s in a CloudFormation stack named after the cluster: expected a cluster name without _ or a leading digit, got %q: %s", resource, name, hint)
	}
}
