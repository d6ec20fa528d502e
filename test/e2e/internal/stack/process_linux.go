package stack

import (
	"os/exec"
	"syscall"
)

// killOnParentExit prevents orphaned processes when a test panics or times out.
func killOnParentExit(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
