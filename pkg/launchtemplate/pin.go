package launchtemplate

import (
	"errors"
	"strings"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

// pin completes the reference from its lookup.
func (r *reference) pin() {
	switch t := r.template; {
	case t.err != nil:
		r.handleLookupError(t.err)
	case !r.fillIdentity(&t.Template):
	case r.Data.IsKnown():
		r.pinToData(r.Data.OrZero())
	default:
		r.pinToVersion()
	}
}

func (r *reference) isOnDefault() bool {
	t := r.template
	if t != nil && r.ID.IsUnknown() {
		// The first version of a new template is its default.
		return r.pendingVersionData == t.pendingData[0]
	}
	number, pinned := r.Version.OrZero().Number()
	return pinned && t != nil && number == t.DefaultVersion
}

func (r *reference) handleLookupError(err error) {
	path := r.path.Child("name")
	if r.sourceRef().ID != "" {
		path = r.path.Child("id")
	}
	mayBeNew := r.ID.IsUnset() && !r.namesLiveTemplate()
	alias, pendingData := r.Version.Or(eksconfig.Known(eksconfig.Default)).OrZero(), r.template.pendingData
	switch {
	case !errors.Is(err, ErrNotFound):
		r.diags.Errorf(CodeCallFailed, path, "%v", err)
	case mayBeNew && r.Data.IsKnown():
		r.ID.SetUnknown()
		r.requestNewVersion()
	case mayBeNew && alias == eksconfig.Default && len(pendingData) > 0:
		r.ID.SetUnknown()
		r.pinToPendingVersion(pendingData[0])
	case mayBeNew && alias == eksconfig.Latest && len(pendingData) > 0:
		r.ID.SetUnknown()
		r.pinToPendingVersion(pendingData[len(pendingData)-1])
	default:
		r.fillFromLive()
		r.diags.Addf(r.getSeverity(), CodeNotFound, path, "%v: check the %s and the region", err, strings.TrimPrefix(path.Field(), "launch_template."))
	}
}

// requestNewVersion records that the reference's data needs a new version, which other references may
// share.
func (r *reference) requestNewVersion() {
	t := r.template
	if t.pendingByFingerprint[r.fingerprint] == nil {
		t.pendingByFingerprint[r.fingerprint], t.pendingData = r.Data.OrZero(), append(t.pendingData, r.Data.OrZero())
	}
	r.pinToPendingVersion(t.pendingByFingerprint[r.fingerprint])
}

func (r *reference) pinToPendingVersion(data *eksconfig.TemplateData) {
	r.Version.SetUnknown()
	r.pendingVersionData = data
	r.checkVersionData(data, r.runningData())
}

// fillIdentity sets the ID and name, and reports whether the reference may use the template.
func (r *reference) fillIdentity(t *Template) bool {
	id, name := eksconfig.Known(t.ID), eksconfig.Known(t.Name)
	if id != r.liveRef.ID {
		r.liveRef, r.upstreamRef = eksconfig.LaunchTemplate{}, eksconfig.LaunchTemplate{}
	}
	switch {
	case r.Name.Or(name) != name && r.Name == r.liveRef.Name:
		// The operator never reads the name, so a live group can have a wrong one.
		r.reportNameMismatch(eksconfig.Warning, t.ID, t.Name)
	case r.Name.Or(name) != name:
		r.reportNameMismatch(eksconfig.Error, t.ID, t.Name)
	case strings.HasPrefix(t.Name, operatormodel.ManagedTemplatePrefix) && id != r.liveRef.ID:
		r.diags.Errorf(eksconfig.CodeReserved, r.path.Child("id"), "%s is Rancher's managed launch template, whose versions the operator deletes: remove launch_template to use it, or reference a custom template", t.Name)
	}
	r.ID, r.Name = id, r.Name.Or(name)
	return !r.diags.HasErrors()
}

func (r *reference) pinToVersion() {
	t := r.template
	r.Version = r.Version.Or(r.liveRef.Version).Or(eksconfig.Known(eksconfig.Default))
	desired, path := r.Version.OrZero(), r.path.Child("version")
	version := t.Find(desired)
	switch {
	case desired == eksconfig.Latest && len(t.pendingData) > 0:
		r.pinToPendingVersion(t.pendingData[len(t.pendingData)-1])
	case version == nil && desired.IsAlias():
		r.diags.Errorf(CodePartialListing, path, "the saved listing does not determine which version of %s is %s: %s, or set a version number", t.Name, desired, completeListingHint)
	case desired.IsAlias() && r.isLiveVersionNewerThanListing():
		r.reportMissingLiveVersion()
	case version == nil && t.Saved:
		r.diags.Addf(r.getSeverity(), CodeNotFound, path, "version %s of %s is not in the saved listing: set a listed version, or %s", desired, t.Name, completeListingHint)
	case version == nil:
		r.diags.Addf(r.getSeverity(), CodeNotFound, path, "launch template %s has no version %s: expected an existing version, the latest of which is %d", t.Name, desired, t.LatestVersion)
	default:
		r.Version = eksconfig.Known(eksconfig.VersionNumber(version.Number))
		r.checkVersionData(version.Data, r.runningData())
	}
}

func (r *reference) pinToData(data *eksconfig.TemplateData) {
	switch number, _ := r.template.findMatchingVersion(r); {
	case r.isLiveVersionNewerThanListing() || r.isLiveVersionOmittedFromListing():
		r.reportMissingLiveVersion()
	case number == 0:
		r.requestNewVersion()
	default:
		r.Version = eksconfig.Known(eksconfig.VersionNumber(number))
		r.checkVersionData(data, r.runningData())
	}
}

const completeListingHint = "save the listing again, without the AWS CLI's --versions and --max-items"

// isLiveVersionNewerThanListing reports whether the live version was created after the listing was
// saved.
func (r *reference) isLiveVersionNewerThanListing() bool {
	number, _ := r.liveRef.Version.OrZero().Number()
	return r.template.Saved && r.template.LatestVersion > 0 && number > r.template.LatestVersion
}

// isLiveVersionOmittedFromListing reports whether an incomplete listing omits the live version or its
// data.
func (r *reference) isLiveVersionOmittedFromListing() bool {
	t := r.template
	if !t.Saved || !r.liveRef.Version.IsKnown() {
		return false
	}
	if live := t.Find(r.liveRef.Version.OrZero()); live != nil {
		return live.Data == nil
	}
	return t.LatestVersion == 0
}

func (r *reference) reportMissingLiveVersion() {
	r.diags.Errorf(CodePartialListing, r.path.Child("version"), "the group runs version %s of %s, which is not in the saved listing, so the result could change its version by mistake: %s",
		r.liveRef.Version.OrZero(), r.template.Name, completeListingHint)
}
