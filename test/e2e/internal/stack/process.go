package stack

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
)

// waitTimeout limits every wait. It is long because test packages share the machine.
const waitTimeout = 2 * time.Minute

// AllocateAddress returns 127.0.0.1 with an unused port.
func AllocateAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Process is a program that runs in the background.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start runs cmd until the test ends, and logs the end of its output if the test fails.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	requireMain(t)
	p, err := startProcess(cmd)
	assert.NoError(t, err)
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("last output of %s:\n%s", cmd.Path, p.readOutputTail())
		}
	})
	return p
}

func startProcess(cmd *exec.Cmd) (*Process, error) {
	logFile, err := os.CreateTemp(shared.tempDirectory, filepath.Base(cmd.Path)+"-*.log")
	if err != nil {
		return nil, err
	}
	defer logFile.Close()
	cmd.Stdout, cmd.Stderr = logFile, logFile
	killOnParentExit(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, logPath: logFile.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Stop kills it, so an error is expected.
		close(p.exited)
	}()
	return p, nil
}

// Stop kills the process and waits for it to exit.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // It may have exited already.
	<-p.exited
}

// Interrupt sends SIGINT and returns the exit code, or fails the test if the process does not exit.
func (p *Process) Interrupt(t testing.TB) int {
	t.Helper()
	assert.NoError(t, p.cmd.Process.Signal(os.Interrupt))
	select {
	case <-p.exited:
	case <-time.After(waitTimeout):
		t.Fatalf("%s is still running %v after SIGINT", p.cmd.Path, waitTimeout)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Output returns the standard output and standard error so far.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(output)
}

func (p *Process) readOutputTail() string {
	output := p.Output()
	return output[max(0, len(output)-4000):]
}

// WaitUntilListening returns when address accepts connections, and fails the test if the process exits first.
func (p *Process) WaitUntilListening(t testing.TB, address string) {
	t.Helper()
	assert.NoError(t, p.waitUntilListening(address))
}

func (p *Process) waitUntilListening(address string) error {
	deadline := time.After(waitTimeout)
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%s exited with %v:\n%s", p.cmd.Path, p.cmd.ProcessState, p.readOutputTail())
		case <-deadline:
			return fmt.Errorf("%s is not listening on %s after %v:\n%s", p.cmd.Path, address, waitTimeout, p.readOutputTail())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// WaitUntil calls check until it returns nil, and fails the test with its last error after two minutes.
func WaitUntil(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("timeout after %v: %v", waitTimeout, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
