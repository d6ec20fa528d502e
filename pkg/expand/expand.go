// Package expand converts a spec to the operator's spec.
//
// It does not validate, look up launch templates or reject changes that the operator cannot make:
// package translate does those.
package expand

import (
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Spec returns the operator's spec for a request: [Complete], then [Encode]. The spec is nil if
// there is an error. It shares no memory with the request.
func Spec(req eksconfig.Request) (*eksv1.EKSClusterConfigSpec, eksconfig.Diagnostics) {
	cluster, diags := complete(&req)
	spec, encodeDiags := (&encoder{normalizes: true}).encodeOwned(&cluster)
	if diags = append(diags, encodeDiags...); diags.HasErrors() {
		return nil, diags
	}
	return spec, diags
}

// Complete returns the cluster to send, in which unset means null and unknown values stay unknown.
// It shares no memory with the request.
//
// An unset value gets its default on a new cluster or group, stays null on an imported cluster that
// Rancher has not read, and keeps its value on a live one. Strings are trimmed, as Rancher's /v3 API
// trims them, and enum values are spelled as AWS spells them. The listed groups keep their indexes, and any that
// are carried over follow them.
func Complete(req eksconfig.Request) (eksconfig.Cluster, eksconfig.Diagnostics) {
	cluster, diags := complete(&req)
	normalizeGroups(&cluster)
	return cluster.Clone(), diags
}

// complete is [Complete] with a result that shares lists of strings and maps with the request, and
// whose groups may not be normalized yet.
func complete(req *eksconfig.Request) (eksconfig.Cluster, eksconfig.Diagnostics) {
	var diags eksconfig.Diagnostics
	if !req.Config.NodeGroups.IsUnset() && (req.Live == nil || !req.Live.Current.NodeGroups.IsKnown()) && req.Imported() == knownTrue {
		diags.Errorf(eksconfig.CodeLiveNeeded, eksconfig.At("node_groups"),
			"the operator deletes every group that is not listed, and the groups of this imported cluster are not known: import it without node_groups, then plan against the live cluster once Rancher has read it")
	}
	cluster := req.Config
	cluster.Allow.SetUnset()
	if cluster.NodeGroups.IsKnown() {
		cluster.NodeGroups = eksconfig.Known(slices.Clone(cluster.Groups()))
	}
	specfield.Normalize(&cluster)
	for i := range cluster.Groups() {
		group := &cluster.Groups()[i]
		instanceTypeField.Normalize(&group.InstanceType)
		if group.Replaces.IsUnknown() && req.Live != nil || req.Live.BaselineGroup(group.Replaces.OrZero()) != nil {
			diags.Errorf(eksconfig.CodeUnknownValue, eksconfig.GroupAt(i, group.Name.OrZero()).Child("replaces"),
				"the group's inherited fields are not known: replaces must be a known name, and the request must go through package translate")
		}
		group.Replaces.SetUnset()
		group.SplitTaints()
		group.InstanceType, group.LaunchTemplate = group.ConfiguredInstanceType(), group.ConfiguredTemplate()
	}
	switch {
	case req.AsSent:
		completeAsSent(&cluster, req)
	case req.Live != nil:
		completeLive(&cluster, req)
	default:
		completeNew(&cluster)
	}
	return cluster, diags
}

func normalizeGroups(cluster *eksconfig.Cluster) {
	for i := range cluster.Groups() {
		specfield.Normalize(&cluster.Groups()[i])
	}
}

// completeAsSent changes nothing that the operator distinguishes, except for the two template
// fields that it rejects as null on a new cluster.
func completeAsSent(cluster *eksconfig.Cluster, req *eksconfig.Request) {
	if req.Live != nil {
		cluster.Region = cluster.Region.Or(req.Live.Current.Region)
		cluster.Imported = cluster.Imported.Or(req.Live.Current.Imported)
	}
	if !req.CreatesCluster() {
		return
	}
	for i := range cluster.Groups() {
		if group := &cluster.Groups()[i]; group.LaunchTemplate.IsUnset() {
			group.EC2SSHKey = group.EC2SSHKey.Or(emptyString)
			group.ResourceTags = group.ResourceTags.Or(emptyMap)
		}
	}
}
