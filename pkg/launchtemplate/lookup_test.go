package launchtemplate_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

func TestResolve_RequestsOnlyRequiredVersions(t *testing.T) {
	for _, c := range []struct {
		ref      string
		live     int
		expected []string
	}{
		{"id: lt-1, version: 4", 0, []string{"lt-1 [$Default $Latest 4]"}},
		{"name: hardened, " + dataA, 1, []string{"hardened [$Default $Latest 1]"}},
		{"name: hardened, data: {" + validSettings + ", KeyName: c}", 0, []string{"hardened [$Default $Latest]"}},
		{"name: hardened, " + dataA, 0, []string{"hardened [$Default $Latest]", "hardened []"}},
		{"id: UNKNOWN", 0, nil},
		{"id: lt-1, version: newest", 0, nil},
	} {
		source := &recordingSource{Source: parseListing(t, accountListing)}
		launchtemplate.Resolve(t.Context(), newRequest(t, c.live, webGroup(c.ref)), source)
		assert.Equal(t, c.expected, source.calls)
	}
}

func TestResolve_RunsFourLookupsConcurrently(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var groups []string
		for i := range 12 {
			groups = append(groups, fmt.Sprintf("name: g%d, launch_template: {name: template%[1]d}", i))
		}
		source := &recordingSource{Source: parseListing(t, accountListing), beforeCall: func() error {
			time.Sleep(time.Second)
			return nil
		}}
		start := time.Now()
		launchtemplate.Resolve(t.Context(), newRequest(t, 0, groups...), source)
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}

func TestCached_SharesRequestsBetweenGoroutines(t *testing.T) {
	for name, c := range map[string]struct {
		failure  error
		expected []string
	}{
		"responses": {nil, []string{"hardened [$Default $Latest]", "hardened []"}},
		"errors":    {errors.New("denied"), []string{"hardened [$Default $Latest]"}},
	} {
		t.Run(name, func(t *testing.T) {
			source := &recordingSource{Source: parseListing(t, accountListing), beforeCall: func() error { return c.failure }}
			cached, req := launchtemplate.Cached(source), newRequest(t, 0, webGroup("name: hardened, "+dataA))
			var clusters sync.WaitGroup
			for range 20 {
				clusters.Go(func() {
					_, diags := launchtemplate.Resolve(t.Context(), req, cached)
					assert.Equal(t, c.failure != nil, diags.HasErrors())
				})
			}
			clusters.Wait()
			assert.Equal(t, c.expected, source.calls)
		})
	}
}

func TestCached_SharesEntryBetweenNameAndID(t *testing.T) {
	source := &recordingSource{Source: parseListing(t, accountListing)}
	cached := launchtemplate.Cached(source)
	for _, ref := range []launchtemplate.Ref{{Name: "hardened"}, {ID: "lt-1"}} {
		history, err := cached.Versions(t.Context(), ref, eksconfig.Latest, "3")
		if err != nil || len(history.Versions) != 1 || history.Versions[0].Number != 5 {
			t.Errorf("got %+v and %v, expected version 5 alone", history, err)
		}
	}
	assert.Equal(t, []string{"hardened [$Latest 3]"}, source.calls)
}

func TestParseRef(t *testing.T) {
	assert.Equal(t, launchtemplate.Ref{ID: "lt-0a1b2c3d4e5f60718"}, launchtemplate.ParseRef("lt-0a1b2c3d4e5f60718"))
	assert.Equal(t, launchtemplate.Ref{Name: "lt-web-nodes"}, launchtemplate.ParseRef("lt-web-nodes"))
}
