package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/sandbox"
)

// terminalSession is a drover process whose standard streams are a pseudo-terminal.
type terminalSession struct {
	t      *testing.T
	cmd    *exec.Cmd
	master *os.File
}

func (e *testEnv) startOnTerminal(args ...string) terminalSession {
	e.t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	assert.NoError(e.t, err)
	e.t.Cleanup(func() { master.Close() })
	assert.NoError(e.t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	assert.NoError(e.t, err)
	slave, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	assert.NoError(e.t, err)
	defer slave.Close()

	cmd := e.newCommand(args...)
	cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	assert.NoError(e.t, cmd.Start())
	return terminalSession{e.t, cmd, master}
}

// readUntil returns the output up to suffix, or if suffix is "" up to the exit of the process.
func (s terminalSession) readUntil(suffix string) string {
	s.t.Helper()
	var text strings.Builder
	for buffer := make([]byte, 1); suffix == "" || !strings.HasSuffix(text.String(), suffix); text.Write(buffer) {
		if _, err := s.master.Read(buffer); err != nil && suffix == "" {
			break
		} else if err != nil {
			s.t.Fatalf("drover exited before printing %q:\n%s", suffix, &text)
		}
	}
	return text.String()
}

func (s terminalSession) readPrompt() string { return s.readUntil("[y/N] ") }

func (s terminalSession) send(keys string) {
	_, err := s.master.WriteString(keys)
	assert.NoError(s.t, err)
}

func (s terminalSession) requireExitCode(expected int) string {
	s.t.Helper()
	text := s.readUntil("")
	if code := getExitCode(s.t, s.cmd.Wait()); code != expected {
		s.t.Fatalf("exit code %d, expected %d:\n%s", code, expected, text)
	}
	return text
}

func TestTerminal_ApplyAndDeletePrompt(t *testing.T) {
	env := newTestEnv(t)
	spec := env.writeSpec("[{name: web}]")
	const endOfFile = "\x04"
	for _, response := range []string{"\n", "no\n", endOfFile} {
		session := env.startOnTerminal("apply", spec)
		assert.Contains(t, session.readPrompt(), "\x1b[32m+ create", "Apply this plan?")
		session.send(response)
		assert.Contains(t, session.requireExitCode(1), "not-confirmed")
	}
	assert.Equal(t, 0, len(env.Rancher.Clusters()))

	session := env.startOnTerminal("apply", spec)
	session.readPrompt()
	session.send("yes\n")
	assert.Contains(t, session.requireExitCode(0), "\r\x1b[K  [", "Step 1 of 1 finished", "matches the spec")

	for _, test := range []struct {
		response               string
		exitCode, clusterCount int
	}{{"n\n", 1, 1}, {"y\n", 0, 0}} {
		session = env.startOnTerminal("delete", "shop")
		assert.Contains(t, session.readPrompt(), `DELETE node group "web"`)
		session.send(test.response)
		session.requireExitCode(test.exitCode)
		assert.Equal(t, test.clusterCount, len(env.Rancher.Clusters()))
	}
}

func TestTerminal_ImportPromptsAgainBeforeChangingAWS(t *testing.T) {
	env := newTestEnv(t)
	spec := env.writeFile(importHeader + "node_groups: [{name: general, max_size: 9}]")
	session := env.startOnTerminal("apply", spec)
	assert.Contains(t, session.readPrompt(), "Register this cluster")
	session.send("y\n")
	assert.Contains(t, session.readPrompt(), "max_size: 4 -> 9")
	assert.Equal(t, 0, len(env.Account.TakeCalls()))
	session.send("y\n")
	session.requireExitCode(0)
	assert.Equal(t, 9, env.getGroup(sandbox.ImportableCluster, "general").MaxSize)
}

func TestTerminal_ControlCAtSecondPromptChangesNothing(t *testing.T) {
	env := newTestEnv(t)
	session := env.startOnTerminal("apply", env.writeFile(importHeader+"tags: {team: data}"))
	session.readPrompt()
	session.send("y\n")
	session.readPrompt()
	session.send("\x03")
	const killedBySignal = -1
	session.requireExitCode(killedBySignal)
	assert.Equal(t, 0, len(env.Account.TakeCalls()))
}

func TestTerminal_FleetPromptsOnce(t *testing.T) {
	env := newTestEnv(t)
	session := env.startOnTerminal("apply", env.writeFleet("[{name: web}]", "[{name: web}]"))
	assert.Contains(t, session.readPrompt(), `== cluster "fleet-0"`, `== cluster "fleet-1"`, "Apply these plans to 2 clusters?")
	session.send("y\n")
	assert.Contains(t, session.requireExitCode(0), "Clusters: 2 applied")
}
