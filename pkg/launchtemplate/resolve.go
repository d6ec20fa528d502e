package launchtemplate

import (
	"cmp"
	"context"
	"slices"

	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

// Resolution is a spec with its launch template references computed as far as possible.
type Resolution struct {
	Config eksconfig.Cluster
	// OnDefaultVersion names the groups that are pinned to their template's default version.
	OnDefaultVersion map[string]bool
	// Templates has an entry for each group with a launch template, keyed by group name.
	Templates map[string]ResolvedTemplate
}

// ResolvedTemplate describes the template version that one group is pinned to.
type ResolvedTemplate struct {
	// HasImageID reports whether the version has an ImageId, and LiveHasImageID whether the version that
	// the live group runs has one. Each is unset if the data was not read.
	HasImageID, LiveHasImageID eksconfig.Value[bool]
	// InstanceType is the version's InstanceType, or "". It is unset if the data was not read.
	InstanceType eksconfig.Value[string]
	// FromVersion is the live group's version of the same template, or 0 if that was not read.
	FromVersion int64
	// Differences lists the settings that change from FromVersion, with user data redacted.
	Differences []Difference
	// HasErrors is true if Resolve reported an error for the reference.
	HasErrors bool
}

// Resolve computes the ID, name and numeric version of each launch template reference, and checks the
// template's data against the group. It never writes: a $Created version that does not exist yet is
// unknown, as are another group's $Latest on that template and the ID of a missing template.
//
// Omitted fields come from source, or from the live group if it uses the same template, and never from
// a default. With a nil source, a field that cannot be computed is left unchanged for expansion to
// report. A reference that is invalid or contains an unknown value causes no call and no diagnostic.
// Template data is never an error for a live group that keeps its version.
func Resolve(ctx context.Context, req eksconfig.Request, source Source) (Resolution, eksconfig.Diagnostics) {
	resolution := Resolution{Config: req.Config}
	if !slices.ContainsFunc(req.Config.Groups(), func(g eksconfig.NodeGroup) bool { return g.ConfiguredTemplate().IsKnown() }) {
		return resolution, nil
	}
	var diags eksconfig.Diagnostics
	groups := slices.Clone(req.Config.Groups())
	resolution.Templates = map[string]ResolvedTemplate{}
	for _, r := range resolveReferences(ctx, &req, source) {
		groups[r.index].LaunchTemplate = eksconfig.Known(r.LaunchTemplate)
		diags = append(diags, r.diags...)
		resolution.Templates[r.group.Name.OrZero()] = r.describeTemplate()
		if r.isOnDefault() {
			if resolution.OnDefaultVersion == nil {
				resolution.OnDefaultVersion = map[string]bool{}
			}
			resolution.OnDefaultVersion[r.group.Name.OrZero()] = true
		}
	}
	resolution.Config.NodeGroups = eksconfig.Known(groups)
	return resolution, diags
}

func resolveReferences(ctx context.Context, req *eksconfig.Request, source Source) []*reference {
	var all, toLookUp []*reference
	groups, region := req.Config.Groups(), Region(*req)
	for i := range groups {
		if !groups[i].ConfiguredTemplate().IsKnown() {
			continue
		}
		r := newReference(req, &groups[i], i)
		all = append(all, r)
		switch {
		case source == nil:
			r.fillFromLive()
			r.checkConfiguredData()
		case r.hasUnknown() || r.isInvalid(region):
			r.skipLookup()
		default:
			toLookUp = append(toLookUp, r)
		}
	}
	lookUpTemplates(ctx, source, toLookUp)
	// References with data are pinned first, because their new versions change the other references'
	// aliases.
	for _, withData := range []bool{true, false} {
		for _, r := range toLookUp {
			if r.Data.IsKnown() == withData {
				r.pin()
			}
		}
	}
	return all
}

func (r *reference) describeTemplate() ResolvedTemplate {
	data := r.Data.OrZero()
	resolved := ResolvedTemplate{HasImageID: hasImageID(data), InstanceType: getInstanceType(data), HasErrors: r.diags.HasErrors()}
	if r.template == nil {
		return resolved
	}
	data = cmp.Or(data, r.pendingVersionData)
	if pinned := r.template.Find(r.Version.OrZero()); data == nil && pinned != nil {
		data = pinned.Data
	}
	resolved.HasImageID, resolved.LiveHasImageID = hasImageID(data), hasImageID(r.runningData())
	resolved.InstanceType = getInstanceType(data)
	if live := r.template.Find(r.liveRef.Version.OrZero()); live != nil {
		resolved.FromVersion = live.Number
		if r.Version != r.liveRef.Version && live.Data != nil && data != nil {
			resolved.Differences = Compare(live.Data, data)
		}
	}
	return resolved
}

func getInstanceType(data *eksconfig.TemplateData) eksconfig.Value[string] {
	if data == nil {
		return eksconfig.Value[string]{}
	}
	return eksconfig.Known(string(data.InstanceType))
}

func hasImageID(data *eksconfig.TemplateData) eksconfig.Value[bool] {
	if data == nil {
		return eksconfig.Value[bool]{}
	}
	return eksconfig.Known(!templatedata.IsEmpty(data.ImageId))
}

// Region returns the region of a request's templates, or "" if it is unknown.
func Region(req eksconfig.Request) string {
	region := req.Config.Region
	if req.Live != nil {
		region = region.Or(req.Live.Current.Region)
	}
	return region.Or(eksconfig.Known(eksconfig.DefaultRegion)).OrZero()
}
