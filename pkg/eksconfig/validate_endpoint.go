package eksconfig

import (
	"slices"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
)

func (v *validator) validateEndpoint() {
	c := &v.req.Config
	public, private := c.PublicAccess.Or(v.live.PublicAccess), c.PrivateAccess.Or(v.live.PrivateAccess)
	v.validateSources(public)
	switch {
	case private != Known(false):
	case public != Known(false):
		v.validateNodeAccess(public)
	case v.edit.PublicAccess.IsKnown():
		v.reportNoEndpoint(At("public_access"))
	case v.edit.PrivateAccess.IsKnown():
		v.reportNoEndpoint(At("private_access"))
	}
}

func (v *validator) reportNoEndpoint(path Path) {
	v.Errorf(CodeConflict, path, "expected public_access or private_access to be true, got both false: nothing could reach the cluster")
}

func (v *validator) validateSources(public Value[bool]) {
	path, liveSources := At("public_access_sources"), v.live.PublicAccessSources.value
	// The operator also compares the lengths of these lists, so a duplicate is an update that no plan shows.
	duplicates := awsrules.CheckDistinct(v.req.Config.PublicAccessSources.value)
	if slices.Equal(v.req.Config.PublicAccessSources.value, liveSources) {
		duplicates.AsWarnings()
	}
	v.report(path, duplicates)

	sources, ok := v.edit.PublicAccessSources.Get()
	if !ok {
		return
	}
	v.report(path, awsrules.CheckPublicAccessSources(sources, liveSources, v.isIPv4()))
	if len(sources) == 0 && v.req.Live == nil && v.req.Imported() == Known(true) {
		v.Warnf(CodeEndpointOpened, path, "an empty list opens the imported cluster's public endpoint to all addresses: list the allowed CIDR blocks")
	}
	if public == Known(false) && v.live.PublicAccessSources.IsKnown() &&
		!specfield.EqualSets(operatormodel.EffectiveSources(sources, v.isIPv6()), operatormodel.EffectiveSources(liveSources, v.isIPv6())) {
		v.Errorf(CodeConflict, path, "expected the live value %v while public_access is false, got %v: EKS does not apply the change, and the operator retries it indefinitely", liveSources, sources)
	}
}

// validateNodeAccess checks a cluster whose private endpoint is off. Its nodes connect to the public
// endpoint from their public or NAT addresses, which a spec does not show.
func (v *validator) validateNodeAccess(public Value[bool]) {
	c, liveSources := &v.req.Config, v.live.PublicAccessSources.value
	sources, isKnown := c.PublicAccessSources.Or(v.live.PublicAccessSources).Get()
	if !isKnown || public.IsUnknown() {
		return
	}
	path := At("private_access")
	if v.edit.PrivateAccess.IsUnset() {
		path = At("public_access_sources")
	}
	const format = "expected private_access to be true when public_access_sources is restricted, got false: " +
		"nodes cannot join or stay connected unless their public or NAT addresses are in the list: set private_access to true"
	switch {
	case !operatormodel.IsRestricted(sources):
		if v.edit.PrivateAccess.IsKnown() && operatormodel.IsRestricted(liveSources) {
			v.AddRiskf(c, AllowEndpointUnreachable, CodeEndpointUnreachable, path, "the operator turns private_access off before it widens public_access_sources, so nodes may disconnect in between: change the sources in an earlier edit")
		}
	// Nodes that connect now also connect after the list is widened.
	case v.edit.PrivateAccess.IsUnset() && awsrules.CoversSources(sources, operatormodel.EffectiveSources(liveSources, false)):
	case v.mayBeLive() || v.req.Live == nil && !v.req.CreatesCluster():
		if !c.Allows(AllowEndpointUnreachable) {
			v.Warnf(CodeEndpointUnreachable, path, "unless the cluster already has these settings: "+format)
		}
	default:
		v.AddRiskf(c, AllowEndpointUnreachable, CodeEndpointUnreachable, path, format)
	}
}

// isIPv6 reports whether the cluster is known to use IPv6.
func (v *validator) isIPv6() bool {
	return v.req.Config.IsIPv6() || v.live.IsIPv6() || v.req.Live != nil && v.req.Live.Upstream != nil && v.req.Live.Upstream.IsIPv6()
}

// isIPv4 reports whether the cluster is known to use IPv4. An unset ip_family means that only for
// a cluster that Rancher creates, and not where it may stand for a live value.
func (v *validator) isIPv4() bool {
	family := v.req.Config.IPFamily.Or(v.live.IPFamily)
	return !v.isIPv6() && !family.IsUnknown() && (family.value != "" || v.req.Imported() == Known(false) && !v.mayBeLive())
}
