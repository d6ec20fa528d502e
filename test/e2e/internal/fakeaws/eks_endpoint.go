package fakeaws

import (
	"cmp"
	"net/netip"
	"slices"
)

const maxPublicCIDRs = 40

// reservedRanges are the special-purpose blocks. The EKS guide excludes them from publicAccessCidrs.
var reservedRanges = []string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
	"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/4", "240.0.0.0/4",
	"::1/128", "2001:db8::/32", "fc00::/7", "fe80::/10", "ff00::/8",
}

type vpcConfig struct {
	Subnets              []string `json:"subnetIds"`
	SecurityGroups       []string `json:"securityGroupIds"`
	Public               *bool    `json:"endpointPublicAccess"`
	Private              *bool    `json:"endpointPrivateAccess"`
	PublicCIDRs          []string `json:"publicAccessCidrs"`
	ID                   string   `json:"vpcId"`
	ClusterSecurityGroup string   `json:"clusterSecurityGroupId"`
}

func (v vpcConfig) hasAccessSettings() bool {
	return v.Public != nil || v.Private != nil || len(v.PublicCIDRs) > 0
}

// withAccess returns v with the endpoint settings that are set in update, and defaults for those unset in both.
func (v vpcConfig) withAccess(update vpcConfig, isIPv6 bool) vpcConfig {
	v.Public, v.Private = cmp.Or(update.Public, v.Public, new(true)), cmp.Or(update.Private, v.Private, new(false))
	switch {
	case len(update.PublicCIDRs) > 0:
		v.PublicCIDRs = update.PublicCIDRs
	case len(v.PublicCIDRs) > 0:
	case isIPv6:
		v.PublicCIDRs = []string{"0.0.0.0/0", "::/0"}
	default:
		v.PublicCIDRs = []string{"0.0.0.0/0"}
	}
	return v
}

func (v vpcConfig) checkAccess(isIPv6 bool) error {
	for _, cidr := range v.PublicCIDRs {
		if err := checkPublicCIDR(cidr, isIPv6); err != nil {
			return err
		}
	}
	return cmp.Or(
		require(*v.Public || *v.Private, "endpointPublicAccess and endpointPrivateAccess cannot both be false"),
		require(len(v.PublicCIDRs) <= maxPublicCIDRs, "publicAccessCidrs has %d blocks, and the maximum is %d", len(v.PublicCIDRs), maxPublicCIDRs),
	)
}

// checkAccessChange rejects an update from v to updated that EKS does not apply.
func (v vpcConfig) checkAccessChange(updated vpcConfig) error {
	hasSameCIDRs := slices.Equal(slices.Sorted(slices.Values(v.PublicCIDRs)), slices.Sorted(slices.Values(updated.PublicCIDRs)))
	return cmp.Or(
		require(!hasSameCIDRs || *v.Public != *updated.Public || *v.Private != *updated.Private, "Cluster is already at the desired configuration"),
		require(hasSameCIDRs || *updated.Public, "publicAccessCidrs cannot be changed while endpointPublicAccess is false"),
	)
}

func checkPublicCIDR(cidr string, isIPv6 bool) error {
	prefix, err := netip.ParsePrefix(cidr)
	if err != nil {
		return newInvalidError("The following CIDRs are invalid in publicAccessCidrs: [%s]", cidr)
	}
	isReserved := slices.ContainsFunc(reservedRanges, func(text string) bool {
		reserved := netip.MustParsePrefix(text)
		return prefix.Bits() >= reserved.Bits() && reserved.Contains(prefix.Addr())
	})
	return cmp.Or(
		require(!isReserved, "The following CIDRs are not allowed in publicAccessCidrs: [%s]", cidr),
		require(isIPv6 || prefix.Addr().Is4(), "the IPv6 block %s in publicAccessCidrs requires an IPv6 cluster", cidr),
	)
}
