package terraform

import (
	"syscall"
	"time"
)

// getCPUTime returns the user and kernel time of this process.
func getCPUTime() (time.Duration, error) {
	process, err := syscall.GetCurrentProcess()
	if err != nil {
		return 0, err
	}
	var creation, exit, kernel, user syscall.Filetime
	err = syscall.GetProcessTimes(process, &creation, &exit, &kernel, &user)
	toDuration := func(t syscall.Filetime) time.Duration {
		return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100 * time.Nanosecond
	}
	return toDuration(kernel) + toDuration(user), err
}
