package launchtemplate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/launchtemplate"
)

const (
	dataA   = "data: {" + validSettings + ", KeyName: a}"
	dataB   = "data: {" + validSettings + ", KeyName: b}"
	newData = "data: {" + validSettings + ", KeyName: fresh}"
)

// Versions 1 and 4 of hardened contain dataA, 2 is the default, and 3 was deleted.
var accountListing = formatPage(
	formatRow("lt-1", "hardened", 1, validSettings+", KeyName: a"), formatRow("lt-1", "hardened", 2, validSettings+", KeyName: b"),
	formatRow("lt-1", "hardened", 4, validSettings+", KeyName: a"), formatRow("lt-1", "hardened", 5, validSettings+", KeyName: c"),
	formatRow("lt-2", "other", 2, validSettings), formatRow("lt-2", "other", 3, validSettings), formatRow("lt-3", operatormodel.ManagedTemplatePrefix+"shop", 2, validSettings),
)

// newRequest returns a request whose group web runs liveVersion of hardened, or is new if liveVersion
// is 0.
func newRequest(t testing.TB, liveVersion int, groups ...string) eksconfig.Request {
	req := eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: 1.33, "+fixture.Groups(groups...))}
	if liveVersion > 0 {
		live := fmt.Sprintf("%s, launch_template: {id: lt-1, name: hardened, version: %d}", fixture.CustomGroup, liveVersion)
		req.Live = flatten.Live(fixture.Server(t, fixture.Groups(live)))
	}
	return req
}

func webGroup(ref string) string { return "name: web, launch_template: {" + ref + "}" }

// formatReferences formats each group's reference as "id name version", with ? for unknown and - for
// unset.
func formatReferences(resolution launchtemplate.Resolution) string {
	var all []string
	for _, group := range resolution.Config.Groups() {
		ref := group.LaunchTemplate.OrZero()
		all = append(all, formatValue(ref.ID)+" "+formatValue(ref.Name)+" "+formatValue(ref.Version))
	}
	return strings.Join(all, "; ")
}

func formatValue[T ~string](v eksconfig.Value[T]) string {
	if v.IsUnknown() {
		return "?"
	}
	return string(v.Or(eksconfig.Known(T("-"))).OrZero())
}

func formatDiagnostics(diags eksconfig.Diagnostics) string {
	return strings.ReplaceAll(fixture.FormatDiagnostics(diags), "web.launch_template.", "")
}

func TestResolve(t *testing.T) {
	for _, c := range []struct {
		ref             string
		live            int
		expected, diags string
	}{
		{ref: "name: hardened", expected: "lt-1 hardened 2"},
		{ref: "id: lt-1, version: 4", expected: "lt-1 hardened 4"},
		{ref: "id: lt-1, version: $Latest", expected: "lt-1 hardened 5"},
		{ref: "id: lt-1, version: $Default", live: 4, expected: "lt-1 hardened 2"},
		{ref: "name: hardened", live: 4, expected: "lt-1 hardened 4"},
		{ref: "version: $Latest", live: 4, expected: "lt-1 hardened 5"},
		{ref: "name: other", live: 4, expected: "lt-2 other 2"},
		{ref: "name: hardened, " + dataA, expected: "lt-1 hardened 4"},
		{ref: "name: hardened, " + dataA, live: 1, expected: "lt-1 hardened 1"},
		{ref: "name: hardened, version: $Created, " + dataB, live: 1, expected: "lt-1 hardened 2"},
		{ref: "name: hardened, " + newData, live: 1, expected: "lt-1 hardened ?"},
		{ref: "name: absent, " + newData, expected: "? absent ?"},
		{ref: "id: UNKNOWN", expected: "? ? ?"},
		{ref: "name: hardened, data: UNKNOWN", live: 1, expected: "lt-1 hardened ?"},

		{ref: "name: absent", expected: "- absent -", diags: "error template-not-found name"},
		{ref: "id: lt-9, " + newData, expected: "lt-9 - -", diags: "error template-not-found id"},
		{ref: "id: lt-1, version: 3", expected: "lt-1 hardened 3", diags: "error template-not-found version"},
		{ref: "id: lt-1", live: 3, expected: "lt-1 hardened 3", diags: "warning template-not-found version"},
		{ref: "id: lt-1, name: other", expected: "lt-1 other -", diags: "error conflict name"},
		{ref: "id: lt-3", expected: "lt-3 rancher-managed-lt-shop -", diags: "error reserved id"},
	} {
		t.Run(fmt.Sprint(c.ref, " on ", c.live), func(t *testing.T) {
			listing := parseListing(t, accountListing)
			for _, source := range []launchtemplate.Source{listing, &recordingSource{Source: listing}, launchtemplate.Cached(&recordingSource{Source: listing})} {
				req := newRequest(t, c.live, webGroup(c.ref))
				configured := formatReferences(launchtemplate.Resolution{Config: req.Config})
				resolution, diags := launchtemplate.Resolve(t.Context(), req, source)
				assert.Equal(t, c.expected, formatReferences(resolution))
				assert.Equal(t, c.diags, formatDiagnostics(diags))
				assert.Equal(t, strings.HasSuffix(c.expected, " 2") || c.expected == "? absent ?", resolution.OnDefaultVersion["web"])
				assert.Equal(t, configured, formatReferences(launchtemplate.Resolution{Config: req.Config}))
			}
		})
	}
}

func TestResolve_NilSourceUsesOnlyLiveGroup(t *testing.T) {
	for ref, expected := range map[string]string{
		"name: hardened":                   "lt-1 hardened 4",
		"name: hardened, version: $Latest": "lt-1 hardened $Latest",
		"name: hardened, " + dataA:         "lt-1 hardened $Created",
		"name: other":                      "- other -",
	} {
		resolution, diags := launchtemplate.Resolve(t.Context(), newRequest(t, 4, webGroup(ref)), nil)
		assert.Equal(t, expected, formatReferences(resolution))
		assert.Equal(t, "", formatDiagnostics(diags))
	}
}

func TestResolve_AliasIsUnknownUntilPendingVersionExists(t *testing.T) {
	for _, c := range []struct{ aliasRef, dataRef, expected string }{
		{"id: lt-1, version: $Latest", "name: hardened, " + dataA, "lt-1 hardened 5; lt-1 hardened 4"},
		{"id: lt-1, version: $Latest", "name: hardened, " + newData, "lt-1 hardened ?; lt-1 hardened ?"},
		{"id: lt-1, version: $Default", "name: hardened, " + newData, "lt-1 hardened 2; lt-1 hardened ?"},
		{"name: absent", "name: absent, " + newData, "? absent ?; ? absent ?"},
	} {
		req := newRequest(t, 0, webGroup(c.aliasRef), "name: maker, launch_template: {"+c.dataRef+"}")
		resolution, diags := launchtemplate.Resolve(t.Context(), req, &recordingSource{Source: parseListing(t, accountListing)})
		assert.Equal(t, c.expected, formatReferences(resolution))
		assert.Equal(t, "", formatDiagnostics(diags))
	}
}

func TestResolve_PartialListingIsError(t *testing.T) {
	one, two := formatRow("lt-1", "hardened", 1, validSettings+", KeyName: a"), formatRow("lt-1", "hardened", 2, validSettings+", KeyName: b")
	for name, c := range map[string]struct {
		listing, ref string
		live         int
	}{
		"truncated":             {formatPage(one, two) + "NextToken: more", "id: lt-1, version: $Latest", 0},
		"no default":            {formatPage(one), "id: lt-1", 0},
		"older than the group":  {formatPage(one, two), "id: lt-1, version: $Latest", 7},
		"data, older":           {formatPage(one, two), "id: lt-1, " + dataA, 7},
		"data, no live version": {formatPage(one), "id: lt-1, " + dataA, 7},
	} {
		t.Run(name, func(t *testing.T) {
			_, diags := launchtemplate.Resolve(t.Context(), newRequest(t, c.live, webGroup(c.ref)), parseListing(t, c.listing))
			assert.Equal(t, "error partial-listing version", formatDiagnostics(diags))
		})
	}
}

func TestResolve_FailedLookupIsNotReportedAsNotFound(t *testing.T) {
	source := &recordingSource{beforeCall: func() error { return errors.New("denied") }}
	_, diags := launchtemplate.Resolve(t.Context(), newRequest(t, 0, webGroup("name: hardened, "+newData)), source)
	assert.Equal(t, "error template-call-failed name", formatDiagnostics(diags))
}

func TestResolve_ReportsChangedSettings(t *testing.T) {
	for _, c := range []struct {
		ref      string
		live     int
		expected string
	}{
		{"name: hardened", 2, "from 2: "},
		{"name: hardened, " + dataA, 1, "from 1: "},
		{"name: hardened, " + dataA, 0, "from 0: "},
		{"name: other", 2, "from 0: "},
		{"name: hardened, version: 5", 2, `from 2: KeyName: "b" -> "c"`},
		{"name: hardened, " + dataA, 2, `from 2: KeyName: "b" -> "a"`},
		{"name: hardened, " + newData, 1, `from 1: KeyName: "a" -> "fresh"`},
	} {
		resolution, _ := launchtemplate.Resolve(t.Context(), newRequest(t, c.live, webGroup(c.ref)), parseListing(t, accountListing))
		resolved := resolution.Templates["web"]
		assert.Equal(t, c.expected, fmt.Sprintf("from %d: %s", resolved.FromVersion, formatDifferences(resolved.Differences)), c.ref)
	}
}

func TestResolve_ReportsImageIDAndRedactsUserData(t *testing.T) {
	listing := parseListing(t, formatPage(formatRow("lt-1", "hardened", 1, "KeyName: k"), formatRow("lt-1", "hardened", 2, "ImageId: ami-1, UserData: czNjcmV0")))
	req := newRequest(t, 1, webGroup("version: 2"))

	resolution, _ := launchtemplate.Resolve(t.Context(), req, listing)
	resolved := resolution.Templates["web"]
	assert.Equal(t, eksconfig.Known(true), resolved.HasImageID)
	assert.Equal(t, eksconfig.Known(false), resolved.LiveHasImageID)
	assert.True(t, resolved.HasErrors, "expected an error for adding an ImageId")
	assert.Contains(t, formatDifferences(resolved.Differences), `UserData: (unset) -> "6 bytes, sha256:`)

	resolution, _ = launchtemplate.Resolve(t.Context(), req, nil)
	assert.Equal(t, launchtemplate.ResolvedTemplate{}, resolution.Templates["web"])
}
