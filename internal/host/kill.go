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

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid := number(entry.Name())
		if pid < 0 || pid == os.Getpid() {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// The format is "pid (name) state ppid ...", and the name may hold anything.
		afterName := string(stat[strings.LastIndexByte(string(stat), ')')+1:])
		if fields := strings.Fields(afterName); len(fields) > 1 {
			children[number(fields[1])] = append(children[number(fields[1])], pid)
		}
	}
	return children
}
