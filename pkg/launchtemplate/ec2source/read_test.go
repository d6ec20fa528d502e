package ec2source_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

var hardened = launchtemplate.Ref{Name: "hardened"}

func failOperation(operation, code string) func(string, int) string {
	return func(called string, _ int) string { return map[string]string{operation: code}[called] }
}

// newRequest returns a new cluster with a group for each reference, named g0, g1 and so on.
func newRequest(t testing.TB, refs ...string) eksconfig.Request {
	var groups []string
	for i, ref := range refs {
		groups = append(groups, fmt.Sprintf("name: g%d, launch_template: {%s}", i, ref))
	}
	return eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: 1.33, "+fixture.Groups(groups...))}
}

// formatData is [newDataWithKey] in spec syntax.
func formatData(key string) string {
	return "data: {ImageId: ami-1, UserData: am9pbg==, KeyName: " + key + "}"
}

func TestResolve_MakesAtMostTwoCallsPerTemplate(t *testing.T) {
	for name, c := range map[string]struct {
		forms []string
		calls int
	}{
		"numbers": {[]string{"id: lt-T, version: N"}, 3},
		"aliases": {[]string{"name: tplT", "id: lt-T, version: $Latest"}, 3},
		"data":    {[]string{"name: tplT, " + formatData("kN")}, 6},
		"a mix":   {[]string{"name: tplT, version: N", "id: lt-T, version: N", "id: lt-T, " + formatData("kN"), "name: tplT, " + formatData("newN")}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := newFake()
			var refs []string
			for i := range 100 {
				refs = append(refs, strings.NewReplacer("lt-T", fmt.Sprint("lt-", i%3+1), "tplT", fmt.Sprint("tpl", i%3+1), "N}", fmt.Sprint(i+1, "}"), " N", fmt.Sprint(" ", i+1)).
					Replace(c.forms[i%len(c.forms)]))
			}
			for i := range 3 {
				fake.seed(fmt.Sprint("tpl", i+1), 150)
			}
			_, diags := launchtemplate.Resolve(t.Context(), newRequest(t, refs...), client)
			assert.Equal(t, "", fixture.FormatDiagnostics(diags))
			assert.Equal(t, map[string]int{"DescribeLaunchTemplateVersions": c.calls}, fake.calls)
		})
	}
}

func TestVersions_TemplateAtVersionQuota(t *testing.T) {
	fake, client := newFake()
	fake.seed("hardened", 10_000).defaultVersion = 7
	expected := launchtemplate.Template{ID: "lt-1", Name: "hardened", DefaultVersion: 7, LatestVersion: 10_000}

	few, err := client.Versions(t.Context(), hardened, "5000")
	assert.NoError(t, err)
	assert.Equal(t, expected, few.Template)
	assert.Equal(t, "k5000", *few.Find("5000").Data.KeyName)
	assert.Equal(t, 1, fake.calls["DescribeLaunchTemplateVersions"])

	var steps []string
	client.Progress = func(step string) { steps = append(steps, step) }
	all, err := client.Versions(t.Context(), hardened)
	assert.NoError(t, err)
	assert.Equal(t, expected, all.Template)
	assert.Equal(t, []int{10_000, 1, 1 + 50, 49}, []int{len(all.Versions), int(all.Versions[0].Number), fake.calls["DescribeLaunchTemplateVersions"], len(steps)})
}

func TestVersions_OmitsOnlyMissingVersions(t *testing.T) {
	fake, client := newFake()
	fake.seed("hardened", 5)
	history, err := client.Versions(t.Context(), hardened, "2", "9", "3", "77")
	assert.NoError(t, err)
	assert.Equal(t, []bool{true, true, false}, []bool{history.Find("2") != nil, history.Find("3") != nil, history.Find("9") != nil})
	assert.Equal(t, 5, history.LatestVersion)
}

func TestVersions_OnlyMissingTemplateIsNotFound(t *testing.T) {
	fake, client := newFake()
	_, err := client.Versions(t.Context(), hardened)
	assert.Equal(t, true, errors.Is(err, launchtemplate.ErrNotFound))

	fake.injectError = failOperation("DescribeLaunchTemplateVersions", "UnauthorizedOperation")
	_, err = client.Versions(t.Context(), hardened)
	assert.Equal(t, false, errors.Is(err, launchtemplate.ErrNotFound))
	assert.ErrorContains(t, err, "ec2:DescribeLaunchTemplateVersions was denied")
}

func TestTemplates_SortedAcrossPages(t *testing.T) {
	fake, client := newFake()
	for i := range 450 {
		fake.seed(fmt.Sprint("tpl", 999-i), 1)
	}
	templates, err := client.Templates(t.Context())
	assert.NoError(t, err)
	assert.Equal(t, 450, len(templates))
	assert.Equal(t, launchtemplate.Template{ID: "lt-450", Name: "tpl550", DefaultVersion: 1, LatestVersion: 1}, templates[0])
}
