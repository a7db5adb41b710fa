package file

import (
	"os"
	"syscall"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestRename(t *testing.T) {
	s := newScene(t, tree{"a": "a", "d/f": "f", "alias": "-> d"}, nil)
	s.refuses("rename", "name: $/d, source: $/alias/f, force: True", "which is in it")
	s.refuses("rename", "name: $/d/in, source: $/d", "rename")
	s.converge("rename", "name: $/d, source: $/a, force: True")
	s.holds(tree{"d": "a", "alias": "-> d"})
}

func TestRenameOntoItselfLosesNothing(t *testing.T) {
	s := newScene(t, tree{"p/d/f": "f", "alias": "-> p"}, nil)
	s.refuses("rename", "name: $/alias/d, source: $/p/d, force: True", "which is in it")
}

func TestRenameIntoItselfLosesNothing(t *testing.T) {
	s := newScene(t, tree{"d/in/f": "f"}, nil)
	s.refuses("rename", "name: $/d/in, source: $/d, force: True", "cannot be moved into itself")
	s.refuses("symlink", "name: $/d, target: x, backupname: $/d/in, force: True", "cannot be moved into itself")
}

func TestAMoveAcrossFileSystemsIsWholeOrNothing(t *testing.T) {
	s := newScene(t, tree{"old/f": "old"}, nil)
	far, err := os.MkdirTemp("/dev/shm", "brine-")
	if err != nil {
		testenv.Lacks(t, "needs /dev/shm: %v", err)
	}
	defer os.RemoveAll(far)
	if h := s.env.Host(); testenv.Must(h.Stat(far))(t).Device == testenv.Must(h.Stat(s.dir))(t).Device {
		testenv.Lacks(t, "needs /dev/shm on a file system of its own")
	}
	s.must(os.WriteFile(far+"/a", []byte("a"), 0o644))
	s.must(syscall.Mkfifo(far+"/pipe", 0o600))
	s.refuses("rename", "name: $/new, source: "+far, "special file")
	s.refuses("rename", "name: $/old, force: True, source: "+far, "special file")
	s.must(os.Remove(far + "/pipe"))
	s.converge("rename", "name: $/old, force: True, source: "+far)
	s.holds(tree{"old/a": "a"})
}
