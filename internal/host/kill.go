package host

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// KillTree signals a process and all its descendants. A process group cannot
// serve here, because commands stay in the group of the daemon that runs them.
func KillTree(pid int, signal syscall.Signal) error {
	tree := []int{pid}
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		return fmt.Errorf("%w: %w", os.ErrProcessDone, err)
	}
	// Each is stopped before its children are listed, so that none can fork away.
	for frontier := tree; len(frontier) > 0; {
		children := childrenByParent()
		var next []int
		for _, parent := range frontier {
			for _, child := range children[parent] {
				_ = syscall.Kill(child, syscall.SIGSTOP)
				next = append(next, child)
			}
		}
		tree, frontier = append(tree, next...), next
	}
	for _, member := range tree {
		_ = syscall.Kill(member, signal)
		_ = syscall.Kill(member, syscall.SIGCONT)
	}
	return nil
}

// Ancestors returns this process's parent, its parent, and so on.
func Ancestors() (pids []int) {
	for pid := os.Getppid(); pid > 0; pid = parentOf(pid) {
		pids = append(pids, pid)
	}
	return pids
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid := number(entry.Name()); pid > 0 && pid != os.Getpid() {
			parent := parentOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

// parentOf returns -1 for a process that has ended.
func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The format is "pid (name) state ppid ...", and the name may hold anything.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 2 {
		return -1
	}
	return number(fields[1])
}
