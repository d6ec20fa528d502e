package plan

import (
	"net/netip"
	"slices"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

const sourcesField = "public_access_sources"

func (p *planner) planPublicAccess(c *fieldChange, cluster *clusterPair) {
	p.recordChange(c, Update, ReasonInPlace)
	if !p.sent.PublicAccess.OrZero() {
		return
	}
	// A null live value may be true already.
	if exposed := listUncovered(cluster.listLiveSources(), cluster.listPlannedSources()); len(exposed) > 0 && c.kind == ValueChanged {
		p.reportExposure(c.path, "the operator enables the public endpoint before it changes public_access_sources, so %v can reach it until that second update ends: make both changes in one update in EKS", exposed)
	} else {
		p.diags.Warnf(eksconfig.CodeEndpointOpened, c.path, "this enables the public endpoint for %v: restrict public_access_sources if that is too wide", cluster.listPlannedSources())
	}
}

func (p *planner) planSources(c *fieldChange, cluster *clusterPair) {
	p.recordChange(c, Update, ReasonInPlace)
	if p.sent.PublicAccess.Or(cluster.from.PublicAccess) == eksconfig.Known(false) {
		return
	}
	var before []string
	if c.kind == ValueChanged {
		before = cluster.listLiveSources()
	}
	switch added := listUncovered(cluster.listPlannedSources(), before); {
	case len(added) == 0:
	case specfield.IsEmpty(c.to) && (c.kind == ValueChanged || !p.req.AsSent):
		p.reportExposure(c.path, "an empty list opens the public endpoint to %v: list the CIDR blocks that may reach it", added)
	default:
		p.diags.Warnf(eksconfig.CodeEndpointOpened, c.path, "this opens the public endpoint to %v: list only the CIDR blocks that may reach it", added)
	}
}

// checkImportedSources rejects an empty list in an import, whose live sources are not known yet.
func (p *planner) checkImportedSources() {
	if p.sent.Imported.OrZero() && specfield.IsEmpty(&p.sent.PublicAccessSources) && p.sent.PublicAccess != eksconfig.Known(false) && !p.opts.DeferImport {
		p.reportExposure(eksconfig.At(sourcesField), "an empty list opens the imported cluster's public endpoint to every address: remove public_access_sources to keep the live value")
	}
}

func (p *planner) reportExposure(path eksconfig.Path, format string, args ...any) {
	p.diags.AddRiskf(&p.req.Config, eksconfig.AllowEndpointExposure, CodeEndpointExposure, path, format, args...)
}

// rejectEndpointUpdateLoop applies even to the live value, which package expand sends as null.
func (p *planner) rejectEndpointUpdateLoop(cluster *clusterPair) {
	c := cluster.newChange(specfield.ByName[eksconfig.Cluster](sourcesField), operatormodel.InPlace)
	p.recordChange(&c, Unsupported, ReasonOperatorIssue)
	p.diags.Errorf(CodeUnsupported, c.path, "this IPv6 cluster was imported without ip_family, so with sources that allow every address the operator updates the endpoint indefinitely "+
		"and does nothing else: list narrower CIDR blocks, or send null and open the endpoint in EKS")
}

// listUncovered returns the CIDR blocks that no allowed block contains.
func listUncovered(blocks, allowed []string) []string {
	covering := make(map[netip.Prefix]bool, len(allowed))
	for _, block := range allowed {
		if prefix, err := netip.ParsePrefix(block); err == nil {
			covering[prefix.Masked()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(blocks), func(block string) bool {
		prefix, err := netip.ParsePrefix(block)
		for bits := 0; err == nil && bits <= prefix.Bits(); bits++ {
			if covering[netip.PrefixFrom(prefix.Addr(), bits).Masked()] {
				return true
			}
		}
		return err != nil
	})
}
