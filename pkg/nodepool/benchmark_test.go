package nodepool_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/nodepool"
)

// largestPool is near every limit at once.
func largestPool(t assert.T) nodepool.Pool {
	return newPool(t, spotPool, `"labels": `+formatMapJSON(26, 63), `"tags": `+formatMapJSON(20, 190), `"resource_tags": `+formatMapJSON(46, 78),
		userDataMember(script+strings.Repeat("x", 10500)))
}

func BenchmarkPlan(b *testing.B) {
	for name, p := range map[string]nodepool.Pool{"smallest": newPool(b), "largest": largestPool(b)} {
		for kind, live := range map[string]*nodepool.Live{"create": nil, "update": createLivePool(b, newPool(b, `"disk_size": 30, "max_surge": 1`))} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					mustPlan(b, newRequest(p, live))
				}
			})
		}
	}
}
