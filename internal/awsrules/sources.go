package awsrules

import (
	"net/netip"
	"slices"
)

const maxPublicAccessSources = 40

// reservedRanges is the special-purpose ranges that are not routed on the internet.
var reservedRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("10.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),
	netip.MustParsePrefix("127.0.0.0/8"),
	netip.MustParsePrefix("169.254.0.0/16"),
	netip.MustParsePrefix("172.16.0.0/12"),
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("192.0.2.0/24"),
	netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("198.51.100.0/24"),
	netip.MustParsePrefix("203.0.113.0/24"),
	netip.MustParsePrefix("224.0.0.0/4"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/127"),
	netip.MustParsePrefix("::ffff:0:0/96"),
	netip.MustParsePrefix("2001:db8::/32"),
	netip.MustParsePrefix("fc00::/7"),
	netip.MustParsePrefix("fe80::/10"),
	netip.MustParsePrefix("ff00::/8"),
}

// CheckPublicAccessSources checks the CIDR blocks of a public endpoint, except those in live.
// isIPv4Only is true if the cluster is known to use IPv4.
func CheckPublicAccessSources(sources, live []string, isIPv4Only bool) (vs Violations) {
	if len(sources) > max(maxPublicAccessSources, len(live)) {
		return errorf(codeOutOfRange, "expected at most %d CIDR blocks, got %d", maxPublicAccessSources, len(sources))
	}
	live = slices.Sorted(slices.Values(live))
	for _, source := range sources {
		if _, isLive := slices.BinarySearch(live, source); !isLive {
			vs.add(checkPublicAccessSource(source, isIPv4Only).forItem(source))
		}
	}
	return vs
}

// The messages name neither the network nor the reserved range, because source may be sensitive.
func checkPublicAccessSource(source string, isIPv4Only bool) Violations {
	switch prefix, err := netip.ParsePrefix(source); {
	case err != nil:
		return errorf(codeInvalid, "expected a CIDR block, ADDRESS/LENGTH, with length 32 for one IPv4 address, got %q", source)
	case prefix.Addr().Is6() && isIPv4Only:
		return errorf(codeInvalid, "expected an IPv4 CIDR block for an IPv4 cluster, got %s", source)
	case isWithinAny(prefix, reservedRanges):
		return errorf(codeInvalid, "expected a CIDR block of public addresses, got %s: EKS rejects private, documentation and other reserved ranges", source)
	case prefix != prefix.Masked():
		return warnf(codeInvalid, "expected a CIDR block whose host bits are zero, got %s", source)
	}
	return nil
}

// CoversSources reports whether every CIDR block in inner is within one in outer. It ignores a
// malformed block in outer, and those beyond EKS's limit.
func CoversSources(outer, inner []string) bool {
	var ranges []netip.Prefix
	for _, source := range outer[:min(len(outer), maxPublicAccessSources)] {
		if prefix, err := netip.ParsePrefix(source); err == nil {
			ranges = append(ranges, prefix)
		}
	}
	return !slices.ContainsFunc(inner, func(source string) bool {
		prefix, err := netip.ParsePrefix(source)
		return err != nil || !isWithinAny(prefix, ranges)
	})
}

func isWithinAny(prefix netip.Prefix, ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Bits() <= prefix.Bits() && r.Contains(prefix.Addr()) })
}
