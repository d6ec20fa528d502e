package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/apply"
)

// printStep returns the output for one step that waits for duration.
func printStep(t *testing.T, getWidth func() int, waitingFor string, duration time.Duration) string {
	var text strings.Builder
	synctest.Test(t, func(*testing.T) {
		printer := &progressPrinter{w: &text, getWidth: getWidth}
		defer printer.start()()
		printer.handleEvent(apply.Event{Kind: apply.StepStarted, Step: 1, StepCount: 2, Summary: "create groups"})
		printer.handleEvent(apply.Event{Kind: apply.Waiting, Step: 1, StepCount: 2, WaitingFor: waitingFor})
		time.Sleep(duration)
		printer.handleEvent(apply.Event{Kind: apply.StepFinished, Step: 1, StepCount: 2, Elapsed: duration})
	})
	return text.String()
}

func TestProgress_PlainLinesRepeatEachMinute(t *testing.T) {
	assert.Equal(t, `Step 1 of 2: create groups
  [0s] waiting for EKS\u001b[2J
  [1m0s] waiting for EKS\u001b[2J
Step 1 of 2 finished in 1m30s
`, printStep(t, nil, "EKS\x1b[2J", 90*time.Second))
}

func TestProgress_TerminalLineIsRedrawnAndTruncated(t *testing.T) {
	assert.Equal(t, "Step 1 of 2: create groups\n"+
		"  [0s] waiting for the operator\n"+
		clearLine+"  [0s] waiting for the"+
		clearLine+"  [1s] waiting for the"+
		clearLine+"Step 1 of 2 finished in 1s\n", printStep(t, func() int { return 23 }, "the operator", 1200*time.Millisecond))
}
