package launchtemplate

import (
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

// reference is one group's launch template reference during resolution.
type reference struct {
	eksconfig.LaunchTemplate
	group   *eksconfig.NodeGroup
	index   int
	path    eksconfig.Path
	request *eksconfig.Request
	asSent  bool
	// fingerprint is the fingerprint of Data, or "".
	fingerprint string
	// pendingVersionData is the data of the version that has yet to be created, or nil.
	pendingVersionData *eksconfig.TemplateData
	// mayBeForeign is true for a group that may have been created outside Rancher, with settings that
	// the operator cannot request: another operating system, or a capacity block.
	mayBeForeign bool
	// live is nil for a new group.
	live *eksconfig.NodeGroup
	// liveRef is the reference in the live spec, and upstreamRef the one last observed in AWS.
	liveRef, upstreamRef eksconfig.LaunchTemplate
	template             *lookup
	diags                eksconfig.Diagnostics
}

func newReference(req *eksconfig.Request, group *eksconfig.NodeGroup, index int) *reference {
	name := group.Name.OrZero()
	r := &reference{
		LaunchTemplate: group.LaunchTemplate.OrZero(),
		group:          group, index: index, request: req, asSent: req.AsSent,
		path: eksconfig.GroupAt(index, name).Child("launch_template"),
		live: req.Live.BaselineGroup(name),
	}
	r.mayBeForeign = r.live != nil || req.Live == nil && req.Imported() != eksconfig.Known(false)
	if data := r.Data.OrZero(); data != nil {
		r.fingerprint = templatedata.Fingerprint(data)
	}
	if r.live != nil {
		r.liveRef = r.live.LaunchTemplate.OrZero()
		if upstream := req.Live.Groups[name].Upstream; upstream != nil && upstream.LaunchTemplate.OrZero().ID == r.liveRef.ID {
			r.upstreamRef = upstream.LaunchTemplate.OrZero()
		}
	}
	return r
}

func (r *reference) hasUnknown() bool {
	return r.ID.IsUnknown() || r.Name.IsUnknown() || r.Version.IsUnknown() || r.Data.IsUnknown() ||
		r.group.Name.IsUnknown()
}

// namesLiveTemplate reports whether the configured reference is to the live group's template.
func (r *reference) namesLiveTemplate() bool {
	if r.live == nil || !r.live.LaunchTemplate.IsKnown() {
		return false
	}
	if !r.ID.IsUnset() {
		return r.ID == r.liveRef.ID
	}
	return r.Name.Or(r.liveRef.Name) == r.liveRef.Name
}

// sourceRef returns the reference to request from a source.
func (r *reference) sourceRef() Ref {
	switch {
	case r.ID.IsKnown():
		return Ref{ID: r.ID.OrZero()}
	case r.Name.IsKnown():
		return Ref{Name: r.Name.OrZero()}
	}
	return Ref{ID: r.liveRef.ID.OrZero(), Name: r.liveRef.Name.OrZero()}
}

func (r *reference) fillFromLive() {
	if !r.namesLiveTemplate() {
		return
	}
	if r.Name.IsKnown() && r.liveRef.Name.IsKnown() && r.Name != r.liveRef.Name {
		r.reportNameMismatch(eksconfig.Error, r.liveRef.ID.OrZero(), r.liveRef.Name.OrZero())
	}
	r.ID, r.Name = r.ID.Or(r.liveRef.ID), r.Name.Or(r.liveRef.Name)
	if !r.Data.IsUnset() {
		r.Version = r.Version.Or(eksconfig.Known(eksconfig.Created))
	}
	// A spec from another client is sent as it is, so an unset version stays unset.
	if !r.asSent {
		r.Version = r.Version.Or(r.liveRef.Version)
	}
}

func (r *reference) reportNameMismatch(severity eksconfig.Severity, id, name string) {
	r.diags.Addf(severity, eksconfig.CodeConflict, r.path.Child("name"), "launch template %s is named %s, got %q: correct or remove the name", id, name, r.Name.OrZero())
}

// skipLookup handles a reference that cannot be looked up. Fields that depend on an unknown value
// become unknown.
func (r *reference) skipLookup() {
	hasUnknown := r.hasUnknown()
	r.fillFromLive()
	r.diags = nil
	if !hasUnknown {
		return
	}
	r.ID, r.Name = r.ID.Or(eksconfig.Unknown[string]()), r.Name.Or(eksconfig.Unknown[string]())
	if r.Version.OrZero().IsAlias() || r.Version.IsUnset() && !r.asSent {
		r.Version.SetUnknown()
	}
}

// runningData returns the data of the version that the live group's nodes run, or nil.
func (r *reference) runningData() *eksconfig.TemplateData {
	if version := r.template.Find(r.upstreamRef.Version.Or(r.liveRef.Version).OrZero()); version != nil {
		return version.Data
	}
	return nil
}

// keepsLiveVersion reports whether a live group keeps its version, or reverts to the upstream one.
func (r *reference) keepsLiveVersion() bool {
	return r.namesLiveTemplate() && r.Version.IsKnown() && (r.Version == r.liveRef.Version || r.Version == r.upstreamRef.Version)
}

// getSeverity returns the severity of a problem in the version. A group that already runs the version
// must remain editable.
func (r *reference) getSeverity() eksconfig.Severity {
	if r.keepsLiveVersion() {
		return eksconfig.Warning
	}
	return eksconfig.Error
}
