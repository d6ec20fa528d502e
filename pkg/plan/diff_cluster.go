package plan

import (
	"strings"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

type clusterPair struct{ pair[eksconfig.Cluster] }

func newClusterPair(live *eksconfig.Live, to, config *eksconfig.Cluster) *clusterPair {
	from := specfield.FillUnset(*live.Baseline(), live.Current)
	var upstream eksconfig.Cluster
	if live.Upstream != nil {
		upstream = *live.Upstream
	}
	// The operator's own upstream spec always has imported set to true.
	from.Imported, upstream.Imported = live.Current.Imported, live.Current.Imported
	return &clusterPair{pair[eksconfig.Cluster]{from: &from, to: to, upstream: &upstream, config: config}}
}

// compare returns the cluster's own fields that differ.
func (p *clusterPair) compare() []fieldChange {
	var changes []fieldChange
	fields := specfield.All[eksconfig.Cluster]()
	for i := range fields {
		class := operatormodel.ClusterClass(fields[i].Name)
		if class != operatormodel.InPlace && class != operatormodel.Immutable {
			continue
		}
		change := p.newChange(&fields[i], class)
		if change.isIdentical() || change.to.IsKnown() && p.isEquivalent(&change) {
			continue
		}
		if p.isLiveValueHidden(&change) {
			change.from = specfield.NewLike(change.from)
		}
		change.classify(false)
		changes = append(changes, change)
	}
	return changes
}

// isEquivalent reports whether two different values have the same effect.
func (p *clusterPair) isEquivalent(change *fieldChange) bool {
	from, to := p.from, p.to
	switch change.Name {
	case "public_access_sources":
		return from.PublicAccessSources.IsKnown() && specfield.EqualSets(p.listLiveSources(), p.listPlannedSources())
	case "subnets", "security_groups":
		return from.Imported.OrZero() && specfield.IsEmpty(change.to)
	case "service_role":
		return from.Imported.OrZero() && specfield.IsEmpty(change.to) || isSameResource(from.ServiceRole, to.ServiceRole)
	case "kms_key":
		return from.SecretsEncryption == eksconfig.Known(false) || isSameResource(from.KMSKey, to.KMSKey)
	case "ip_family":
		return from.IPFamily.IsKnown() && to.IsIPv6() == from.IsIPv6()
	case "ebs_csi_driver":
		return !from.EBSCSIDriver.IsKnown() && !to.EBSCSIDriver.OrZero()
	}
	return false
}

// isLiveValueHidden reports whether the live value is known but cannot be compared with the new one.
func (p *clusterPair) isLiveValueHidden(change *fieldChange) bool {
	switch change.Name {
	case "subnets", "security_groups", "service_role":
		// Rancher reports these as they were registered, so empty is no information about an import.
		return p.from.Imported.OrZero() && specfield.IsEmpty(change.from)
	case "kms_key":
		// AWS reports the key that an alias refers to.
		return strings.Contains(p.to.KMSKey.OrZero(), "alias/") && strings.Contains(p.from.KMSKey.OrZero(), ":key/")
	}
	return false
}

func (p *clusterPair) listLiveSources() []string {
	return operatormodel.EffectiveSources(p.from.PublicAccessSources.OrZero(), p.from.IsIPv6())
}

func (p *clusterPair) listPlannedSources() []string {
	return operatormodel.EffectiveSources(p.to.PublicAccessSources.Or(p.from.PublicAccessSources).OrZero(), p.from.IsIPv6())
}

// isSameResource reports whether one value is the ARN of the resource that the other names.
func isSameResource(a, b eksconfig.Value[string]) bool {
	isARNOf := func(arn, name string) bool {
		return strings.HasPrefix(arn, "arn:") && name != "" && strings.HasSuffix(arn, "/"+name)
	}
	return isARNOf(a.OrZero(), b.OrZero()) || isARNOf(b.OrZero(), a.OrZero())
}
