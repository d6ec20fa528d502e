package apply

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

// BenchmarkStepOverhead reports the seconds that an apply adds, for each step, to the time in which
// the operator is updating. Rancher and the operator have their real intervals, and EKS takes 3 s.
func BenchmarkStepOverhead(b *testing.B) {
	edits := []struct {
		name      string
		stepCount int
		// format returns the group for an iteration.
		format       func(iteration int) string
		isAutoscaled bool
	}{
		{"Scale", 1, func(i int) string { return fmt.Sprintf("%s, max_size: %d", web, 10+i) }, false},
		{"ScaleAfterAutoscaler", 1, func(i int) string { return fmt.Sprintf("%s, max_size: %d", web, 10+i) }, true},
		{"Rename", 2, func(i int) string { return fmt.Sprintf("%s, name: web%d", web, i) }, false},
	}
	for _, user := range []user{administrator, standardUserWithAWS} {
		for _, edit := range edits {
			b.Run(user.name+"/"+edit.name, func(b *testing.B) {
				env := newTestEnv(b, user, fakerancher.Options{Timing: fakerancher.RealTiming()})
				env.setUp(created, web)
				env.account.SetLatency(3 * time.Second)
				var overhead time.Duration
				for i := 0; b.Loop(); i++ {
					if edit.isAutoscaled {
						assert.NoError(b, env.account.SetDesiredSize(region, clusterName, "web", 3+i%2))
					}
					overhead += env.measureOverhead(func() { assert.NoError(b, env.tryApply(created, edit.format(i)).Diagnostics.Err()) })
					env.waitUntilIdle()
				}
				b.ReportMetric(overhead.Seconds()/float64(b.N*edit.stepCount), "s/step")
			})
		}
	}
}

// measureOverhead returns the part of run's duration in which the operator was not updating.
func (e *testEnv) measureOverhead(run func()) (overhead time.Duration) {
	ctx, finish := context.WithCancel(e.tb.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for cluster, last := e.getCluster(), time.Now(); ctx.Err() == nil; {
			time.Sleep(10 * time.Millisecond)
			now := time.Now()
			if cluster.OperatorStatus().Phase != "updating" {
				overhead += now.Sub(last)
			}
			last = now
		}
	}()
	run()
	finish()
	<-done
	return overhead
}
