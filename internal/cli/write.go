package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
)

const defaultWriteTimeout = 2 * time.Hour

// writeFlags contains what apply and delete share.
type writeFlags struct {
	*confirmation
	rancher *rancherFlags
	out     output
	timeout time.Duration
}

func addWriteFlags(cmd *cobra.Command) *writeFlags {
	f := &writeFlags{confirmation: addConfirmation(cmd), rancher: addRancherFlags(cmd), out: addOutput(cmd, "text", "json")}
	cmd.Flags().DurationVar(&f.timeout, "timeout", defaultWriteTimeout, "stop waiting for a cluster after this long")
	return f
}

// validate rejects a command that could not be confirmed, before it sends any request. Piped input
// does not count: a script must opt out of the review explicitly.
func (f *writeFlags) validate(alternatives string) error {
	if f.timeout <= 0 {
		return fmt.Errorf("--timeout must be positive, got %v", f.timeout)
	}
	if !f.yes && !isTerminal(f.cmd.InOrStdin()) {
		var diags eksconfig.Diagnostics
		diags.Errorf(eksconfig.CodeNotConfirmed, eksconfig.Path{}, "cannot prompt for confirmation, because standard input is not a terminal: pass %s", alternatives)
		return f.out.fail(diags)
	}
	return nil
}

// runEngine runs one call of engine with progress output, until it returns, times out or is interrupted.
func (f *writeFlags) runEngine(engine apply.Engine, label string, call func(context.Context, *apply.Engine) apply.Result) apply.Result {
	ctx, stopSignals := notifyInterrupt(f.cmd.Context())
	defer stopSignals()
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("--timeout of %v exceeded", f.timeout))
	defer cancel()
	progress := newProgressPrinter(f.cmd.ErrOrStderr(), label)
	defer progress.start()()
	engine.Progress = progress.handleEvent

	result := call(ctx, &engine)
	if result.Diagnostics.HasErrors() {
		last := &result.Diagnostics[len(result.Diagnostics)-1]
		last.Message += formatErrorHint(result.Cause)
		if ctx.Err() != nil {
			last.Message += formatHint("Rancher continues with what was already written; run the same command to resume")
		}
	}
	return result
}
