package server_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/server"
)

// newBlockingHandler returns a handler with one worker, whose template lookups block until release is closed.
func newBlockingHandler(release <-chan struct{}, lookupCount *atomic.Int32) http.Handler {
	opts := withSource(failingSource(func(context.Context) error {
		lookupCount.Add(1)
		<-release
		return errors.New("throttled")
	}))
	opts.MaxConcurrentRequests = 1
	return server.New(opts)
}

func TestConcurrency_FullQueueReturns503(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, lookupCount := make(chan struct{}), new(atomic.Int32)
		handler := newBlockingHandler(release, lookupCount)
		for range 16 {
			go func() {
				assert.Equal(t, http.StatusUnprocessableEntity, post(t, handler, "/v1/plan", templateByNameBody).Code)
			}()
		}
		synctest.Wait()
		assert.Equal(t, 1, lookupCount.Load(), "running requests")
		assert.Equal(t, "1", post(t, handler, "/v1/form", validBody).expect(503, "busy body").Header().Get("Retry-After"))
		get(t, handler, "/healthz").expect(200, "")

		close(release)
		synctest.Wait()
		assert.Equal(t, 16, lookupCount.Load(), "completed requests")
		post(t, handler, "/v1/form", validBody).expect(200, "")
	})
}

func TestConcurrency_QueuedRequestTimesOutWith503(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		handler := newBlockingHandler(release, new(atomic.Int32))
		go post(t, handler, "/v1/plan", templateByNameBody)
		synctest.Wait()
		assert.Equal(t, "1", post(t, handler, "/v1/plan", validBody).expect(503, "busy body").Header().Get("Retry-After"))
	})
}

func TestConcurrency_SlowUploadUsesNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := server.New(server.Options{MaxConcurrentRequests: 1})
		body, writer := io.Pipe()
		defer writer.Close()
		go send(t, handler, httptest.NewRequest(http.MethodPost, "/v1/plan", body))
		synctest.Wait()
		post(t, handler, "/v1/plan", validBody).expect(200, "")
	})
}

func TestRequest_LongNameIsNotRepeatedPerKey(t *testing.T) {
	longName := strings.Repeat("g", 500_000)
	var keys strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&keys, `"k%d":1,`, i)
	}
	handler := server.New(server.Options{})
	for name, group := range map[string]string{
		"group name": `{` + keys.String() + `"name": "` + longName + `"}`,
		"parent key": `{"name": "web", "` + longName + `": {` + keys.String() + `"k": 1}}`,
	} {
		for _, path := range postPaths {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			response := post(t, handler, path, `{"config": {`+specHeader+`, "node_groups": [`+group+`]}}`)
			runtime.ReadMemStats(&after)
			allocatedMiB := (after.TotalAlloc - before.TotalAlloc) >> 20
			assert.True(t, response.Code < 500 && response.Body.Len() < 4<<20 && allocatedMiB < 256,
				"%s, %s: status %d, %d bytes in the response, %d MiB allocated", name, path, response.Code, response.Body.Len(), allocatedMiB)
		}
	}
}
