package eksconfig

import (
	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/specfield"
)

// Validate returns every rule violation in req, in a stable order. A nil Live means that the
// cluster is new. A rule that needs an unknown value is skipped, and a launch template reference
// may be incomplete. A value that the live cluster already has is not checked again.
//
// Package plan decides whether the operator can make a change to a live cluster.
func Validate(req Request) Diagnostics {
	return validate(&req, Error)
}

// ValidateNewOrLive is [Validate] for a caller that does not know whether the cluster exists. With
// a nil Live, the rules that apply only at creation return warnings.
func ValidateNewOrLive(req Request) Diagnostics {
	if req.Live != nil {
		return validate(&req, Error)
	}
	return validate(&req, Warning)
}

const ifNewPrefix = "if this is new: "

type validator struct {
	Diagnostics
	req *Request
	// edit is req.Config without the values that the live cluster already has. A rule reports an
	// error only if one of its fields is set here.
	edit *Cluster
	// region is "" if it is unknown or invalid.
	region string
	// live has the values that unset fields keep. It is empty for a new cluster.
	live               *Cluster
	createOnlySeverity Severity
}

func validate(req *Request, createOnlySeverity Severity) Diagnostics {
	v := validator{req: req, edit: &req.Config, live: &Cluster{}, createOnlySeverity: createOnlySeverity}
	if req.Live != nil {
		v.live = req.Live.Baseline()
		withoutGroups := req.Config
		withoutGroups.NodeGroups.SetUnset()
		v.edit = omitLiveValues(withoutGroups, v.live)
	}
	if region := req.Config.Region.Or(v.live.Region).Or(Known(DefaultRegion)).value; awsrules.CheckRegion(region) == nil {
		v.region = region
	}
	v.validateCluster()
	v.validateGroups()
	if req.AsSent {
		v.validateClusterAsSent()
	}
	v.Sort()
	return v.Diagnostics
}

// omitLiveValues returns config with every field unset whose value equals the one in live.
func omitLiveValues[S any](config S, live *S) *S {
	fields := specfield.All[S]()
	for i := range fields {
		value, liveValue := fields[i].Of(&config), fields[i].Of(live)
		if value.IsKnown() && liveValue.IsKnown() && fields[i].EqualNormalized(value, liveValue) {
			value.SetUnset()
		}
	}
	return &config
}

func (v *validator) report(path Path, violations awsrules.Violations) {
	awsrules.Report(v.Addf, path, violations)
}

// reportCreateOnly reports a rule that applies only while a cluster or group is being created.
func (v *validator) reportCreateOnly(path Path, format string, args ...any) {
	if v.mayBeLive() {
		format = ifNewPrefix + format
	}
	v.Addf(v.createOnlySeverity, CodeCreateOnly, path, format, args...)
}

// reportIfNew is [validator.reportCreateOnly] for violations, which keep their codes.
func (v *validator) reportIfNew(path Path, violations awsrules.Violations) {
	if v.mayBeLive() {
		for i := range violations.AsWarnings() {
			violations[i].Message = ifNewPrefix + violations[i].Message
		}
	}
	v.report(path, violations)
}

// mayBeLive reports whether the cluster may exist although the request has no live cluster.
func (v *validator) mayBeLive() bool { return v.createOnlySeverity == Warning }

// requireString reports value if it is unset or "". expected describes a valid value.
func (v *validator) requireString(value Value[string], path Path, expected string) {
	if isBlank(value) {
		v.Errorf(CodeRequired, path, "%s is required: expected %s", path.Field(), expected)
	}
}

// isEmpty reports whether list is unset or known to be empty.
func isEmpty[T any](list Value[[]T]) bool { return !list.IsUnknown() && len(list.value) == 0 }

// isBlank reports whether value is unset or known to be zero.
func isBlank[T comparable](value Value[T]) bool {
	var zero T
	return !value.IsUnknown() && value.value == zero
}
