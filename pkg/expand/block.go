package expand

import (
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/pkg/eksconfig"
)

// Block is [Spec] for an eks_config_v2 block as Terraform's plugin SDK stores it. live is nil for a
// new cluster. To validate and plan as well, pass the result of [ReadBlock] to package translate.
func Block(block []any, live *eksconfig.Live) (*eksv1.EKSClusterConfigSpec, eksconfig.Diagnostics) {
	config, diags := ReadBlock(block)
	req := eksconfig.Request{Config: config, Live: live}
	if config.Imported == knownFalse && req.Imported() == knownTrue {
		diags.Errorf(eksconfig.CodeRequired, eksconfig.At("imported"), "imported is false but the live cluster is imported, so omitted attributes would be cleared: set imported to true")
	}
	if diags.HasErrors() {
		return nil, diags
	}
	spec, more := Spec(req)
	return spec, append(diags, more...)
}

// ReadBlock returns the spec in an eks_config_v2 block: a list of one map, which contains int, bool,
// string, []any and map[string]any. A value of the wrong type is an error, and is left unknown.
//
// A missing key and nil are unset. The plugin SDK also returns zero for an omitted attribute, so
// zero is unset too: an empty list never deletes groups or opens an endpoint. The exceptions:
//
//   - imported is false unless it is true.
//   - min_size 0 is 0 if max_size is set, and desired_size 0 is 0 if min_size is 0. So both need a
//     default in the schema: [eksconfig.UnsetSize] leaves the size unchanged.
//   - On a cluster that is not imported, zero clears tags and logging_types, and a group's labels,
//     tags, resource_tags and ec2_ssh_key. A group's gpu, arm and request_spot_instances are false,
//     so that a plan can reject the change.
//   - On such a cluster, public_access or private_access is false if the other is true.
//
// During a plan the SDK also returns zero for a value that is not known yet. unknown lists those by
// the SDK's keys, such as eks_config_v2.0.node_groups.1.version or eks_config_v2.0.tags.%.
func ReadBlock(block []any, unknown ...string) (eksconfig.Cluster, eksconfig.Diagnostics) {
	var r blockReader
	var allUnknown bool
	if r.unknown, allUnknown = parseUnknownKeys(unknown); allUnknown {
		return newUnknownCluster(), nil
	}
	cluster := r.readCluster(block)
	if cluster.NodeGroups.IsKnown() {
		groups := make([]eksconfig.NodeGroup, len(r.groups))
		for i := range groups {
			r.readGroup(i, &groups[i])
		}
		cluster.NodeGroups = eksconfig.Known(groups)
	}
	r.diags.Sort()
	return cluster, r.diags
}
