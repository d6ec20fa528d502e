//go:build unix

package terraform

import (
	"syscall"
	"time"
)

// getCPUTime returns the user and system time of this process.
func getCPUTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}
