// Command sandbox runs the fake Rancher, the real eks-operator and emulated AWS on loopback, and
// prints the variables that point drover at them. See docs/sandbox.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/sandbox"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func main() {
	options := fakerancher.Options{
		Timing:          fakerancher.RealTiming(),
		OnOperatorPanic: func(err error) { fmt.Fprintln(os.Stderr, "sandbox:", err) },
	}
	envFile := flag.String("env-file", "", "also write the export lines to `PATH` when the sandbox is ready, and delete it on exit")
	flag.Func("refresh-interval", "how often Rancher reads AWS, as a `DURATION` such as 10s or in seconds (default 300)", func(text string) (err error) {
		options.RefreshInterval, err = parseRefreshInterval(text)
		return err
	})
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "sandbox: expected only flags, got the argument %q\n", flag.Arg(0))
		os.Exit(2)
	}
	if err := runSandbox(options, *envFile); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func parseRefreshInterval(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	interval, err := time.ParseDuration(text)
	if err != nil || interval < time.Second || interval%time.Second != 0 {
		return 0, errors.New("expected a whole number of seconds, at least 1, such as 10s, 5m or 300")
	}
	return interval, nil
}

// runSandbox returns after SIGINT, SIGTERM or SIGHUP.
func runSandbox(options fakerancher.Options, envFile string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	directory, err := os.MkdirTemp("", "drover-sandbox-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	emulator, err := stack.StartIsolatedEmulator(directory)
	if err != nil {
		return err
	}
	defer emulator.Close()
	running, err := sandbox.Start(emulator.NewAccount(""), options)
	if err != nil {
		return err
	}
	defer running.Rancher.Close()

	exports, err := formatExports(running.Variables(), directory)
	if err != nil {
		return err
	}
	instruction := "paste the lines above"
	if envFile != "" {
		path, err := writeEnvFile(envFile, exports)
		if err != nil {
			return fmt.Errorf("--env-file %s: %w", envFile, err)
		}
		defer os.Remove(path)
		instruction = "run\n\n    . " + quoteForShell(path) + "\n\nor " + instruction
	}
	fmt.Print(exports)
	fmt.Fprintf(os.Stderr, "\nThe sandbox is ready. In another terminal, %s. Then try `drover apply examples/cluster.yaml`.\n", instruction)
	fmt.Fprintf(os.Stderr, "EKS has a cluster to import: %s in %s. Ctrl-C stops the sandbox and discards its state.\n", sandbox.ImportableCluster, sandbox.Region)
	<-ctx.Done()
	return nil
}
