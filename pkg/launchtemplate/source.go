// Package launchtemplate resolves and compares launch template versions.
//
// It opens no connection. [ReadListing] returns a [Source] backed by saved AWS CLI output, and package
// ec2source provides one backed by EC2.
package launchtemplate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

// ErrNotFound is wrapped by the error for a template or version that a source does not have.
var ErrNotFound = errors.New("not found")

// Source looks up the launch templates of one region. It is safe for concurrent use. Callers must not
// modify the data that it returns.
type Source interface {
	// Templates returns every template, sorted by name.
	Templates(ctx context.Context) ([]Template, error)
	// Versions returns a template with the versions in only, given as numbers or aliases, or with all
	// versions if only is empty. It may add the default and the latest. A missing version is omitted,
	// and a missing template is an error that wraps [ErrNotFound].
	Versions(ctx context.Context, ref Ref, only ...eksconfig.TemplateVersion) (History, error)
}

// Ref identifies a template by ID, or by Name if ID is "".
type Ref struct{ ID, Name string }

// ParseRef treats text as a template ID if it has that form, and otherwise as a name.
func ParseRef(text string) Ref {
	const minIDDigits = 8
	if digits, ok := strings.CutPrefix(text, "lt-"); ok && len(digits) >= minIDDigits && strings.Trim(digits, "0123456789abcdef") == "" {
		return Ref{ID: text}
	}
	return Ref{Name: text}
}

func (r Ref) String() string { return cmp.Or(r.ID, r.Name) }

// Template is a launch template. A version number is 0 if a saved listing does not determine it.
type Template struct {
	ID             string `json:"id"`
	Name           string `json:"name"`
	DefaultVersion int64  `json:"default_version,omitzero"`
	LatestVersion  int64  `json:"latest_version,omitzero"`
}

// Version is one version of a template.
type Version struct {
	Number      int64     `json:"version"`
	Description string    `json:"description,omitzero"`
	CreatedAt   time.Time `json:"created_at,omitzero"`
	CreatedBy   string    `json:"created_by,omitzero"`
	// Data may contain user data. It is nil if a saved listing omits it.
	Data *eksconfig.TemplateData `json:"-"`
}

// MarshalJSON writes Data under "data", with user data replaced by its size and hash.
func (v Version) MarshalJSON() ([]byte, error) {
	type fields Version
	return json.Marshal(struct {
		fields
		Data map[string]any `json:"data,omitzero"`
	}{fields(v), templatedata.Redact(v.Data)})
}

// History is a template with some or all of its versions.
type History struct {
	Template
	// Versions is sorted by ascending number.
	Versions []Version `json:"versions"`
	// Saved is true for a history from a saved listing, which may lack versions that EC2 has.
	Saved bool `json:"-"`
}

// Number resolves a number, $Latest or $Default. It returns 0 if the number is not known.
func (t Template) Number(version eksconfig.TemplateVersion) int64 {
	switch version {
	case eksconfig.Latest:
		return t.LatestVersion
	case eksconfig.Default:
		return t.DefaultVersion
	}
	number, _ := version.Number()
	return number
}

// Find returns the version for a number, $Latest or $Default, or nil.
func (h *History) Find(version eksconfig.TemplateVersion) *Version {
	number := h.Number(version)
	i, ok := slices.BinarySearchFunc(h.Versions, number, func(v Version, n int64) int { return cmp.Compare(v.Number, n) })
	if !ok {
		return nil
	}
	return &h.Versions[i]
}

// Add merges versions into the history and keeps it sorted. Of two with the same number, the first is
// kept.
func (h *History) Add(versions ...Version) {
	h.Versions = append(h.Versions, versions...)
	slices.SortStableFunc(h.Versions, func(a, b Version) int { return cmp.Compare(a.Number, b.Number) })
	h.Versions = slices.CompactFunc(h.Versions, func(a, b Version) bool { return a.Number == b.Number })
}

// MatchesData reports whether the version contains data, or its description records that it was
// created from data.
func (v *Version) MatchesData(data *eksconfig.TemplateData) bool {
	return slices.Contains(v.listFingerprints(), templatedata.Fingerprint(data))
}

func (v *Version) listFingerprints() []string {
	var fingerprints []string
	if v.Data != nil {
		fingerprints = append(fingerprints, templatedata.Fingerprint(v.Data))
	}
	if recorded, ok := templatedata.ParseDescription(v.Description, v.Number); ok {
		fingerprints = append(fingerprints, recorded)
	}
	return fingerprints
}
