package ec2source_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/translate"
)

// ensureKeys calls Ensure with one group per key, and returns each group's action and version.
func ensureKeys(t *testing.T, client *ec2source.Client, keys ...string) (string, error) {
	var refs, outcomes []string
	for _, key := range keys {
		refs = append(refs, "name: hardened, "+formatData(key))
	}
	ensured, diags := client.Ensure(t.Context(), newRequest(t, refs...))
	for _, g := range ensured.Groups {
		outcomes = append(outcomes, fmt.Sprint(g.Action, " ", g.Version))
	}
	return strings.Join(outcomes, ", "), diags.Err()
}

func assertEnsure(t *testing.T, client *ec2source.Client, keys, expected string) {
	t.Helper()
	actual, err := ensureKeys(t, client, strings.Fields(keys)...)
	assert.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestEnsure_CreatesOnlyMissingVersions(t *testing.T) {
	fake, client := newFake()
	assertEnsure(t, client, "a", "created-template 1")
	assertEnsure(t, client, "a", "unchanged 1")
	assertEnsure(t, client, "b", "created-version 2")
	assertEnsure(t, client, "a", "unchanged 1")
	assertEnsure(t, client, "c b c d", "created-version 3, unchanged 2, created-version 3, created-version 4")
	assert.Equal(t, []int64{1, 2, 3, 4}, fake.templates[0].listVersionNumbers())
	assert.Equal(t, 1, fake.templates[0].defaultVersion)
}

func TestEnsure_ConfigExpandsToStableSpec(t *testing.T) {
	_, client := newFake()
	req := newRequest(t, "name: hardened", "name: hardened, version: $Latest", "name: hardened, "+formatData("a"), "name: hardened, "+formatData("b"))
	ensured, diags := client.Ensure(t.Context(), req)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	later := translate.Expand(t.Context(), req, client)

	req.Config = ensured.Config
	result := translate.Expand(t.Context(), req, nil)
	if err := result.Diagnostics.Err(); err != nil {
		t.Fatal(err)
	}
	var versions []int64
	for _, group := range result.Spec.NodeGroups {
		versions = append(versions, *group.LaunchTemplate.Version)
	}
	assert.Equal(t, []int64{1, 2, 1, 2}, versions)
	assert.Equal(t, result.Spec, later.Spec)
}

func TestEnsure_PrefersIDToMismatchedLiveName(t *testing.T) {
	fake, client := newFake()
	first, second := fake.seed("first", 1), fake.seed("second", 1)
	const misnamed = "id: lt-1, name: second"
	req := eksconfig.Request{
		Config: fixture.Spec(t, fixture.Groups(
			"name: web, launch_template: {"+misnamed+", "+formatData("a")+"}", "name: other, launch_template: {id: lt-2, "+formatData("b")+"}")),
		Live: flatten.Live(fixture.Server(t, fixture.Groups(fixture.CustomGroup+", launch_template: {"+misnamed+", version: 1}"))),
	}
	_, diags := client.Ensure(t.Context(), req)
	assert.NoError(t, diags.Err())
	assert.Equal(t, [][]int64{{1, 2}, {1, 2}}, [][]int64{first.listVersionNumbers(), second.listVersionNumbers()})
}

func TestEnsure_InvalidRequestWritesNothing(t *testing.T) {
	for ref, expected := range map[string]string{
		"name: other, data: {ImageId: ami-1, UserData: am9pbg==, IamInstanceProfile: {Name: n}}": "error template-forbidden g1.launch_template.data.IamInstanceProfile",
		"name: absent":                  "error template-not-found g1.launch_template.name",
		"name: other, version: $Newest": "error invalid g1.launch_template.version",
		"name: other, data: UNKNOWN":    "error unknown-value g1.launch_template",
	} {
		fake, client := newFake()
		_, diags := client.Ensure(t.Context(), newRequest(t, "name: hardened, "+formatData("a"), ref))
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))
		assert.Equal(t, 0, len(fake.templates))
	}
}

func TestEnsure_ReportsVersionsCreatedBeforeFailure(t *testing.T) {
	fake, client := newFake()
	fake.injectError = failOperation("CreateLaunchTemplateVersion", "UnauthorizedOperation")
	actual, err := ensureKeys(t, client, "a", "b", "c")
	assert.Equal(t, "created-template 1", actual)
	assert.ErrorContains(t, err, "ec2:CreateLaunchTemplateVersion was denied")

	fake.injectError = nil
	assertEnsure(t, client, "a b c", "unchanged 1, created-version 2, created-version 3")
}

func TestEnsure_WaitsUntilVersionIsVisible(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, client := newFake()
		fake.lag = 5 * time.Second
		assertEnsure(t, client, "a b", "created-template 1, created-version 2")
		assertEnsure(t, client, "a b", "unchanged 1, unchanged 2")
	})
}

func TestEnsure_VisibilityTimeoutCreatesNoDuplicateVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, client := newFake()
		template := fake.seed("hardened", 1)
		fake.lag = 30 * time.Second
		start := time.Now()
		_, err := ensureKeys(t, client, "a")
		assert.ErrorContains(t, err, "version 2 of hardened was created, but ec2:DescribeLaunchTemplateVersions does not return it yet")
		assert.Equal(t, 20*time.Second, time.Since(start))

		// An immediate retry gets the same version, and waits for it.
		assertEnsure(t, client, "a", "created-version 2")
		assertEnsure(t, client, "a", "unchanged 2")
		assert.Equal(t, []int64{1, 2}, template.listVersionNumbers())
	})
}

func TestEnsure_StopsWaitingWhenContextExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, client := newFake()
		fake.lag = time.Minute
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, diags := client.Ensure(ctx, newRequest(t, "name: hardened, "+formatData("a")))
		assert.Equal(t, true, diags.HasErrors())
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestEnsure_ConcurrentRunsCreateOneVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, client := newFake()
		fake.lag = 5 * time.Second
		for _, key := range []string{"a", "b"} {
			var runs sync.WaitGroup
			for range 3 {
				runs.Go(func() {
					_, err := ensureKeys(t, client, key)
					assert.NoError(t, err)
				})
				time.Sleep(2 * time.Second)
			}
			runs.Wait()
		}
		assert.Equal(t, []int64{1, 2}, fake.templates[0].listVersionNumbers())
	})
}

func TestEnsure_NeverReturnsDeletedVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, client := newFake()
		template := fake.seed("hardened", 1)
		for _, expected := range []string{"created-version 2", "created-version 3", "created-version 4"} {
			assertEnsure(t, client, "b", expected)
			time.Sleep(5 * time.Second)
			template.rows = template.rows[:1]
		}
	})
}

func TestEnsure_NormalizedDataCreatesNoDuplicateVersion(t *testing.T) {
	fake, client := newFake()
	fake.store = func(stored *ec2types.ResponseLaunchTemplateData) { stored.EbsOptimized = new(false) }
	assertEnsure(t, client, "a b", "created-template 1, created-version 2")
	assertEnsure(t, client, "a b", "unchanged 1, unchanged 2")
}

func TestEnsure_ReportsEC2Warning(t *testing.T) {
	fake, client := newFake()
	fake.warning = &ec2types.ValidationWarning{Errors: []ec2types.ValidationError{{Code: new("InvalidKeyPair.NotFound")}}}
	_, diags := client.Ensure(t.Context(), newRequest(t, "name: hardened, "+formatData("a"), "name: hardened, "+formatData("a")))
	assert.Equal(t, "warning template-ec2-warning g0.launch_template.data", fixture.FormatDiagnostics(diags))
}
