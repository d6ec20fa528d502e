// Package cli is drover's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
	exitChanges = 3
)

// version is set when a release is linked.
var version string

// exitError is the exit code of a command that has printed its own errors. Any other error is a usage error.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args if this is nil
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(&escapingWriter{raw: stderr})

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitSuccess
	}
	if code, ok := errors.AsType[exitError](err); ok {
		return int(code)
	}
	root.PrintErrf("drover: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
	return exitUsage
}

// newRootCommand returns the command tree.
func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "drover",
		Short:         "Translate node-group specs to Rancher's EKSClusterConfig and back, and plan and apply changes",
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newGetCommand(),
		newStatusCommand(),
		newApplyCommand(),
		newDeleteCommand(),
		newValidateCommand(),
		newExpandCommand(),
		newFlattenCommand(),
		newPlanCommand(),
		newTemplateCommand(),
		newPoolCommand(),
		newServeCommand(),
		newSchemaCommand(),
	)
	return root
}

// notifyInterrupt returns a context that the first SIGINT or SIGTERM cancels. The second one ends the process.
func notifyInterrupt(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return version
}
