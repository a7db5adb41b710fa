package simulate

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// spareFiles is what a process needs besides its minions' connections.
	spareFiles = 200
	// clockTick is the unit of times in /proc, on every architecture that Go supports.
	clockTick = 10 * time.Millisecond
)

// raiseFileLimit takes the soft limit to the hard one, as a master does for itself.
func raiseFileLimit(minions int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	if needed := uint64(minions + spareFiles); limit.Max < needed {
		return fmt.Errorf("%d minions need %d open files, and the hard limit is %d; raise it with ulimit -n as root, or simulate fewer",
			minions, needed, limit.Max)
	}
	limit.Cur = limit.Max
	return os.NewSyscallError("setrlimit", syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
}

// usage is what a process has used. Memory is its resident set, in millions of bytes.
type usage struct {
	memory, peak float64
	processor    time.Duration
}

func usageOf(pid int) (u usage, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return u, err
	}
	for line := range strings.Lines(string(status)) {
		var kibibytes float64
		if _, err := fmt.Sscanf(line, "VmRSS: %f", &kibibytes); err == nil {
			u.memory = kibibytes * 1024 / 1e6
		} else if _, err := fmt.Sscanf(line, "VmHWM: %f", &kibibytes); err == nil {
			u.peak = kibibytes * 1024 / 1e6
		}
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return u, err
	}
	// The fields that follow the program's name start with the third. User and system time are the 14th and 15th.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 13 || u.peak == 0 {
		return u, fmt.Errorf("the process %d has ended", pid)
	}
	for _, field := range fields[11:13] {
		ticks, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return u, err
		}
		u.processor += time.Duration(ticks) * clockTick
	}
	return u, nil
}
