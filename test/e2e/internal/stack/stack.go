// Package stack runs the programs that end-to-end tests need, all on loopback.
//
// Every test package calls [Main] from its TestMain.
package stack

import (
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// shared is the state that the tests of one package share.
var shared struct {
	emulator      *fakeaws.Emulator
	tempDirectory string
	// buildEnv is the environment from before Main, in which the go command can download modules.
	buildEnv []string
	// motoProcess outlives the test that starts it.
	motoProcess *Process
}

// Main runs a package's tests in the environment of [StartIsolatedEmulator], and exits.
func Main(m *testing.M) {
	exitCode, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "stack:", err)
		exitCode = 1
	}
	os.Exit(exitCode)
}

func runTests(m *testing.M) (exitCode int, err error) {
	debug.SetGCPercent(400) // The AWS SDK allocates heavily, and CPU is scarcer than memory.
	shared.buildEnv = os.Environ()
	if shared.tempDirectory, err = os.MkdirTemp("", "drover-e2e-"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(shared.tempDirectory)
	if shared.emulator, err = StartIsolatedEmulator(shared.tempDirectory); err != nil {
		return 0, err
	}
	defer shared.emulator.Close()
	defer func() {
		if shared.motoProcess != nil {
			shared.motoProcess.Stop()
		}
	}()
	return m.Run(), nil
}

func requireMain(t testing.TB) {
	t.Helper()
	if shared.emulator == nil {
		t.Fatal("expected this package's TestMain to call stack.Main")
	}
}
