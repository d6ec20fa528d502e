package launchtemplate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/launchtemplate"
)

const exampleListing = "../../examples/templates.json"

func TestReadListing_AcceptsCLIAndJqOutput(t *testing.T) {
	one, two, three := formatRow("lt-1", "a", 1, validSettings), formatRow("lt-1", "a", 2, validSettings), formatRow("lt-1", "a", 3, validSettings+", NewSetting: 1")
	for name, c := range map[string]struct {
		text                            string
		expectedDefault, expectedLatest int64
	}{
		"any order":          {formatPage(three, one, two), 2, 3},
		"pages":              {formatPage(three) + "NextToken: x\n---\n" + formatPage(two, one), 2, 3},
		"a list of versions": {"# YAML\n[" + two + ", " + one + "]", 2, 2},
		"a created version":  {formatPage(one, two) + "---\nLaunchTemplateVersion: " + three, 2, 3},
		"saved twice":        {formatPage(one, two, one, two), 2, 2},
		"truncated":          {formatPage(one, two) + "NextToken: x", 2, 0},
		"the default alone":  {formatPage(two), 2, 0},
		"no default":         {formatPage(one, three), 0, 0},
		"two defaults":       {formatPage(two, strings.Replace(three, "false", "true", 1)), 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			templates, err := parseListing(t, c.text).Templates(t.Context())
			assert.NoError(t, err)
			assert.Equal(t, []launchtemplate.Template{{ID: "lt-1", Name: "a", DefaultVersion: c.expectedDefault, LatestVersion: c.expectedLatest}}, templates)
		})
	}
}

func TestReadListing_RejectsOtherFiles(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                   "error bad-listing",
		`{"LaunchTemplates": []}`:            "error bad-listing",
		"LAUNCHTEMPLATEVERSIONS\tlt-1":       "error bad-listing",
		formatPage("{VersionNumber: 1}"):     "error bad-listing",
		formatPage("{VersionNumber: first}"): "error wrong-type VersionNumber",
		`{"LaunchTemplateVersions": [{`:      "error syntax",
	} {
		listing, diags := launchtemplate.ReadListing(strings.NewReader(text), "listing")
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))
		assert.Equal(t, true, listing == nil)
	}
}

func TestListing_AmbiguousNameIsError(t *testing.T) {
	listing := parseListing(t, formatPage(formatRow("lt-1", "a", 2, validSettings), formatRow("lt-2", "a", 2, validSettings)))
	if _, err := listing.Versions(t.Context(), launchtemplate.Ref{Name: "a"}); err == nil || errors.Is(err, launchtemplate.ErrNotFound) {
		t.Errorf("got %v, expected an error that the name is ambiguous", err)
	}
}

func FuzzReadListing(f *testing.F) {
	example, err := os.ReadFile(exampleListing)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add([]byte(accountListing))
	f.Add([]byte(formatPage(formatRow("lt-1", "hardened", 2, strings.ReplaceAll(baseSettings, "\n", "")+", InstanceRequirements: {MemoryGiBPerVCpu: {Min: 0.5}}"))))
	req := newRequest(f, 2, webGroup("name: hardened, "+dataA), "name: b, launch_template: {id: lt-1, version: $Latest}")
	f.Fuzz(func(t *testing.T, text []byte) {
		listing, diags := launchtemplate.ReadListing(bytes.NewReader(text), "listing")
		assert.Equal(t, diags.HasErrors(), listing == nil)
		if listing == nil {
			return
		}
		launchtemplate.Resolve(t.Context(), req, listing)
		templates, _ := listing.Templates(t.Context())
		for _, template := range templates {
			history, err := listing.Versions(t.Context(), launchtemplate.Ref{ID: template.ID})
			if _, jsonErr := json.Marshal(history); err != nil || jsonErr != nil {
				t.Fatal(err, jsonErr)
			}
			for i, version := range history.Versions {
				if i > 0 && history.Versions[i-1].Number >= version.Number {
					t.Fatalf("version %d is out of order", version.Number)
				}
				first := history.Versions[0].Data
				same := templatedata.Fingerprint(first) == templatedata.Fingerprint(version.Data)
				if differences := launchtemplate.Compare(first, version.Data); same != (len(differences) == 0) {
					t.Fatalf("equal fingerprints: %t, differences: %v", same, differences)
				}
			}
		}
	})
}

func TestReadListing_AcceptsTimeZoneFormats(t *testing.T) {
	for _, timestamp := range []string{"2026-01-20T09:30:45.000Z", "2026-01-20T09:30:45+00:00", "2026-01-20T09:30:45+0000", "2026-01-20T10:30:45.000+0100"} {
		listing := parseListing(t, `{"LaunchTemplateId": "lt-1", "LaunchTemplateName": "a", "VersionNumber": 1, "CreateTime": "`+timestamp+`"}`)
		history, err := listing.Versions(t.Context(), launchtemplate.Ref{ID: "lt-1"})
		assert.NoError(t, err)
		assert.Equal(t, "2026-01-20 09:30:45 +0000 UTC", history.Versions[0].CreatedAt.String(), timestamp)
	}
}
