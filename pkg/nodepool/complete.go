package nodepool

import (
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

const defaultDrainTimeout = 300

// completePool returns p with every field set, from the first of cluster, p, live and the defaults
// that has it. live is nil for a new pool.
func completePool(p Pool, cluster Cluster, live *Pool) (Pool, eksconfig.Diagnostics) {
	p.normalize()
	diags := p.fillFromCluster(cluster)
	if live != nil {
		p = specfield.FillUnset(p, inheritFromLive(&p, *live))
	}
	p.setDefaults(cluster)
	for _, f := range fields {
		if f.Of(&p).IsUnset() {
			_ = f.decodeParameter(&p, "") // "" always decodes.
		}
		// CloudFormation would treat a reordered list as a change.
		if live != nil && f.isEqual(&p, live) {
			f.Copy(&p, live)
		}
	}
	return p, diags
}

// normalize converts equivalent values to one form, without modifying the caller's lists.
func (p *Pool) normalize() {
	p.InstanceType, p.VolumeType = toLower(p.InstanceType), toLower(p.VolumeType)
	if types, ok := p.SpotInstanceTypes.Get(); ok {
		types = slices.Clone(types)
		for i := range types {
			types[i] = strings.ToLower(types[i])
		}
		p.SpotInstanceTypes = eksconfig.Known(types)
	}
	for _, value := range []*eksconfig.Value[string]{&p.InstanceType, &p.RootDevice} {
		if isEmpty(*value) {
			value.SetUnset()
		}
	}
	if ca, ok := p.ClusterCA.Get(); ok {
		p.ClusterCA = eksconfig.Known(strings.Join(strings.Fields(ca), ""))
	}
	if price, err := strconv.ParseFloat(p.SpotPrice.OrZero(), 64); err == nil {
		p.SpotPrice = eksconfig.Known(strconv.FormatFloat(price, 'f', -1, 64))
	}
	for _, list := range []*eksconfig.Value[[]string]{&p.SpotInstanceTypes, &p.Subnets, &p.SecurityGroups} {
		if items, ok := list.Get(); ok {
			*list = eksconfig.Known(removeDuplicates(items))
		}
	}
	if taints, ok := p.Taints.Get(); ok {
		p.Taints = eksconfig.Known(nodeconfig.NormalizeTaints(taints))
	}
}

// toLower returns an enum value in its canonical letter case.
func toLower(value eksconfig.Value[string]) eksconfig.Value[string] {
	if text, ok := value.Get(); ok {
		return eksconfig.Known(strings.ToLower(text))
	}
	return value
}

// removeDuplicates keeps the first occurrence of each item.
func removeDuplicates(items []string) []string {
	kept, seen := []string{}, map[string]bool{}
	for _, item := range items {
		if !seen[item] {
			kept, seen[item] = append(kept, item), true
		}
	}
	return kept
}

func (p *Pool) fillFromCluster(cluster Cluster) (diags eksconfig.Diagnostics) {
	fill := func(name string, value *eksconfig.Value[string], actual string) {
		if actual == "" {
			return
		}
		if configured := value.OrZero(); configured != "" && configured != actual {
			diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At(name), "%s differs from the value that EKS reports, which is used instead: check the account and the cluster, then correct or remove the field", name)
		}
		*value = eksconfig.Known(actual)
	}
	fill("cluster_endpoint", &p.ClusterEndpoint, cluster.Endpoint)
	fill("cluster_ca", &p.ClusterCA, cluster.CA)
	fill("service_cidr", &p.ServiceCIDR, cluster.ServiceCIDR)
	fill("cluster_security_group", &p.ClusterSecurityGroup, cluster.SecurityGroup)
	return diags
}

// inheritFromLive returns the live values that p's unset fields inherit: all except those that
// conflict with p.
func inheritFromLive(p *Pool, live Pool) Pool {
	switch spot := p.RequestSpotInstances; {
	case spot == live.RequestSpotInstances || !spot.IsKnown():
	case spot.OrZero():
		live.InstanceType.SetUnset()
	default:
		live.SpotInstanceTypes.SetUnset()
		live.SpotPrice.SetUnset()
	}
	if p.ImageID.Or(live.ImageID) != live.ImageID {
		live.RootDevice.SetUnset()
		// A version stored before the custom AMI does not describe the running nodes.
		if p.usesOptimizedAMI() {
			live.Version.SetUnset()
		}
	}
	if p.VolumeType.Or(live.VolumeType) != live.VolumeType {
		live.VolumeIOPS.SetUnset()
	}
	if p.VolumeEncrypted == eksconfig.Known(false) {
		live.VolumeKMSKey.SetUnset()
	}
	if size, ok := live.DesiredSize.Get(); ok {
		live.DesiredSize = eksconfig.Known(clamp(size, p.MinSize.Or(live.MinSize), p.MaxSize.Or(live.MaxSize)))
	}
	return live
}

func clamp(size int32, minimum, maximum eksconfig.Value[int32]) int32 {
	return min(max(size, minimum.OrZero()), maximum.Or(eksconfig.Known(size)).OrZero())
}

func (p *Pool) setDefaults(cluster Cluster) {
	sizes := eksconfig.NodeGroup{MinSize: p.MinSize, DesiredSize: p.DesiredSize, MaxSize: p.MaxSize}
	sizes.SetSizeDefaults()
	p.MinSize, p.DesiredSize, p.MaxSize = sizes.MinSize, sizes.DesiredSize, sizes.MaxSize

	if isEmpty(p.InstanceType) && !p.isSpot() {
		p.InstanceType = eksconfig.Known(eksconfig.DefaultInstanceType)
		if p.Arm.OrZero() {
			p.InstanceType = eksconfig.Known(eksconfig.DefaultARMInstanceType)
		}
	}
	if p.usesOptimizedAMI() && isEmpty(p.Version) {
		p.Version = eksconfig.Known(cluster.Version)
	}
	if !p.Subnets.IsUnknown() && len(p.Subnets.OrZero()) == 0 {
		p.Subnets = eksconfig.Known(append([]string{}, cluster.Subnets...))
	}
	p.DiskSize = p.DiskSize.Or(eksconfig.Known[int32](eksconfig.DefaultDiskSize))
	if isEmpty(p.VolumeType) {
		p.VolumeType = eksconfig.Known(nodeconfig.DefaultVolumeType)
	}
	p.VolumeEncrypted = p.VolumeEncrypted.Or(eksconfig.Known(true))
	p.MaxSurge = p.MaxSurge.Or(eksconfig.Known[int32](keepCurrentSize))
	p.DrainTimeout = p.DrainTimeout.Or(eksconfig.Known[int32](defaultDrainTimeout))
	p.MaxBatchSize = p.MaxBatchSize.Or(eksconfig.Known[int32](1))
}

func isEmpty(value eksconfig.Value[string]) bool { return !value.IsUnknown() && value.OrZero() == "" }
