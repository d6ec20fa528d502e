package plan

import (
	"slices"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	newClusterHint       = "restore the live value, or create a new cluster"
	ebsNeedsGroupMessage = "the operator never installs the EBS CSI add-on while node_groups is null"
)

func (p *planner) planNewCluster() {
	cluster := *p.sent
	cluster.NodeGroups.SetUnset()
	// The plan shows what an empty list of sources means, once the values that determine that are known.
	switch sources := &cluster.PublicAccessSources; {
	case !specfield.IsEmpty(sources):
	case cluster.PublicAccess.IsUnknown() || cluster.IPFamily.IsUnknown() || cluster.Imported.IsUnknown():
		sources.SetUnknown()
	case cluster.PublicAccess.OrZero():
		*sources = eksconfig.Known(operatormodel.EffectiveSources(nil, cluster.IsIPv6()))
	}
	p.Changes = append(p.Changes, Change{Action: Create, Reason: ReasonNew, To: specfield.DisplayFields(&cluster)})
	recordUnknownFields(p, p.sent, eksconfig.Path{})
	p.checkImportedSources()
	if p.sent.EBSCSIDriver.OrZero() && p.sent.NodeGroups.IsUnset() {
		p.diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At("ebs_csi_driver"), "%s: once Rancher has read the cluster, list its groups and plan again", ebsNeedsGroupMessage)
	}
}

func (p *planner) planClusterFields() {
	cluster := newClusterPair(p.live, p.sent, &p.req.Config)
	changes := cluster.compare()
	if p.live.CausesEndpointUpdateLoop(p.sent.PublicAccessSources) {
		p.rejectEndpointUpdateLoop(cluster)
		changes = slices.DeleteFunc(changes, func(c fieldChange) bool { return c.Name == sourcesField })
	}
	for i := range changes {
		switch c := &changes[i]; {
		case c.class == operatormodel.Immutable:
			p.rejectImmutableClusterField(c)
		case c.kind == ValueUnknown || c.kind == noDifference:
			p.recordChange(c, Update, ReasonInPlace)
		default:
			p.planClusterUpdate(c, cluster)
		}
	}
}

func (p *planner) planClusterUpdate(c *fieldChange, cluster *clusterPair) {
	switch c.Name {
	case "kubernetes_version":
		p.planUpgrade(c, cluster.from.KubernetesVersion.OrZero())
	case "public_access":
		p.planPublicAccess(c, cluster)
	case sourcesField:
		p.planSources(c, cluster)
	case "tags":
		p.planTags(c, cluster.from.Tags, p.sent.Tags)
	case "ebs_csi_driver":
		p.planEBSDriver(c)
	default:
		p.recordChange(c, Update, ReasonInPlace)
	}
}

func (p *planner) planEBSDriver(c *fieldChange) {
	switch {
	case !p.sent.EBSCSIDriver.OrZero():
		p.rejectChange(c, ReasonIgnored, "the operator never removes the EBS CSI add-on: delete it in EKS, or set ebs_csi_driver to true")
	case p.sent.NodeGroups.IsUnset():
		p.rejectChange(c, ReasonIgnored, "%s: also list the groups in node_groups", ebsNeedsGroupMessage)
	default:
		p.recordChange(c, Update, ReasonInPlace)
	}
}

func (p *planner) rejectImmutableClusterField(c *fieldChange) {
	switch c.Name {
	case "name":
		p.rejectIfComparable(c, ReasonImmutable, "EKS cannot rename a cluster, and the operator would modify whichever cluster has the new name: %s", newClusterHint)
	case "imported":
		p.rejectIfComparable(c, ReasonImmutable, "imported determines whether removing the cluster from Rancher deletes it in EKS, and Rancher ignores a change: restore the live value")
	default:
		p.rejectIfComparable(c, ReasonImmutable, "the operator reads %s only when it creates a cluster: %s", c.Name, newClusterHint)
	}
}
