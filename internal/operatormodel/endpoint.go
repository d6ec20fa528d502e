package operatormodel

import (
	"slices"

	"github.com/drover/drover/internal/specfield"
)

const (
	allIPv4 = "0.0.0.0/0"
	allIPv6 = "::/0"
)

// EffectiveSources returns the public access sources that the operator sends to EKS. An empty list
// admits every address.
func EffectiveSources(sources []string, ipv6 bool) []string {
	switch {
	case len(sources) > 0:
		return sources
	case ipv6:
		return []string{allIPv4, allIPv6}
	}
	return []string{allIPv4}
}

// IsRestricted reports whether public access sources exclude any IPv4 address.
func IsRestricted(sources []string) bool {
	return len(sources) > 0 && !slices.Contains(sources, allIPv4)
}

// CausesEndpointUpdateLoop reports whether non-null sources make the operator update the endpoint
// on every reconcile and do nothing else. It normalizes an open list by the spec's IP family on one
// side of its comparison and by AWS's on the other, so the two never match on an IPv6 cluster that
// was imported without ip_family. Rancher does not allow that field to be set later.
func CausesEndpointUpdateLoop(sources []string, specIsIPv6, upstreamIsIPv6 bool) bool {
	if !upstreamIsIPv6 || specIsIPv6 {
		return false
	}
	return len(sources) == 0 || specfield.EqualSets(sources, []string{allIPv4}) || specfield.EqualSets(sources, []string{allIPv4, allIPv6})
}
