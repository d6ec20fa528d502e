//go:build !linux

package stack

import "os/exec"

// killOnParentExit needs Linux. On other systems a test that panics leaves its child processes running.
func killOnParentExit(*exec.Cmd) {}
