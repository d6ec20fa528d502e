package launchtemplate_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// validSettings is template data that passes every check.
const validSettings = "ImageId: ami-1, UserData: am9pbg=="

// parseData parses a YAML flow map, written without its braces.
func parseData(t testing.TB, settings string) *eksconfig.TemplateData {
	t.Helper()
	data, diags := templatedata.Read(strings.NewReader("# YAML\n{"+settings+"}"), "data")
	if err := diags.Err(); err != nil {
		t.Fatal(err)
	}
	return data
}

// formatRow returns one version of a saved listing. Version 2 is the default.
func formatRow(id, name string, number int, settings string) string {
	return fmt.Sprintf("{LaunchTemplateId: %s, LaunchTemplateName: %s, VersionNumber: %d, DefaultVersion: %t, LaunchTemplateData: {%s}}",
		id, name, number, number == 2, settings)
}

func formatPage(rows ...string) string {
	return "LaunchTemplateVersions: [" + strings.Join(rows, ", ") + "]\n"
}

func parseListing(t testing.TB, text string) *launchtemplate.Listing {
	t.Helper()
	listing, diags := launchtemplate.ReadListing(strings.NewReader(text), "listing")
	if err := diags.Err(); err != nil {
		t.Fatal(err)
	}
	return listing
}

// recordingSource responds like EC2 from a complete listing, and records its calls.
type recordingSource struct {
	launchtemplate.Source
	beforeCall func() error
	mu         sync.Mutex
	calls      []string
}

func (r *recordingSource) Versions(ctx context.Context, ref launchtemplate.Ref, only ...eksconfig.TemplateVersion) (launchtemplate.History, error) {
	r.mu.Lock()
	r.calls = append(r.calls, fmt.Sprint(ref, only))
	r.mu.Unlock()
	if r.beforeCall != nil {
		if err := r.beforeCall(); err != nil {
			return launchtemplate.History{}, err
		}
	}
	history, err := r.Source.Versions(ctx, ref, only...)
	history.Saved = false
	return history, err
}

func formatDifferences(differences []launchtemplate.Difference) string {
	var text []string
	for _, d := range differences {
		text = append(text, d.String())
	}
	return strings.Join(text, "; ")
}
