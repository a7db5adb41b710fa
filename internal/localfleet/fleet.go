// Package localfleet runs a real master and real minions on this machine, as
// any user, in a temporary folder and on a loopback port.
package localfleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// Fleet is a master and its minions. One goroutine at a time adds, starts and stops them.
type Fleet struct {
	// Dir holds salt/ and pillar/, which the master serves, bin/ with Salt's commands, and a folder for each node.
	Dir string
	// Master accepts every key, unless it is configured otherwise.
	Master  *Node
	Minions []*Node

	port        int
	reservation *os.File
}

// New lays out a fleet that runs the given brine binary, and starts nothing. The caller closes it.
func New(binary string) (*Fleet, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	f := &Fleet{}
	if f.Dir, err = os.MkdirTemp("", "brine-"); err != nil {
		return nil, err
	}
	if err := f.layOut(binary); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Fleet) layOut(binary string) (err error) {
	if f.Dir, err = filepath.Abs(f.Dir); err != nil {
		return err
	}
	if err := errors.Join(f.reservePort(), os.Mkdir(f.Path("bin"), 0o755)); err != nil {
		return err
	}
	for _, name := range []string{"brine", "salt", "salt-call", "salt-cp", "salt-key", "salt-run"} {
		if err := os.Symlink(binary, f.Path("bin", name)); err != nil {
			return err
		}
	}
	f.Master = &Node{Name: "master", role: "master", fleet: f}
	return f.Master.create(fmt.Sprintf(`interface: 127.0.0.1
ret_port: %d
auto_accept: True
file_roots: {base: [%q]}
pillar_roots: {base: [%q]}
`, f.port, f.Path("salt"), f.Path("pillar")))
}

// reservePort binds a socket that never listens. The master can bind beside it,
// but the kernel gives the port to nobody else, even while the master is down.
func (f *Fleet) reservePort() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	f.reservation = os.NewFile(uintptr(fd), "port")
	err = errors.Join(
		syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	address, nameErr := syscall.Getsockname(fd)
	if err = errors.Join(err, nameErr); err != nil {
		return fmt.Errorf("finding a free loopback port: %w", err)
	}
	f.port = address.(*syscall.SockaddrInet4).Port
	return nil
}

// Address is where the master listens for minions.
func (f *Fleet) Address() string { return "127.0.0.1:" + strconv.Itoa(f.port) }

// Path returns a path in the fleet's folder.
func (f *Fleet) Path(parts ...string) string { return filepath.Join(f.Dir, filepath.Join(parts...)) }

// Copy adds a tree of files, such as salt/ and pillar/, to the fleet's folder.
func (f *Fleet) Copy(tree fs.FS) error { return os.CopyFS(f.Dir, tree) }

// AddMinion lays out a minion whose id is its name, and does not start it.
func (f *Fleet) AddMinion(name string) (*Node, error) {
	n := &Node{Name: name, role: "minion", fleet: f}
	f.Minions = append(f.Minions, n)
	return n, n.create(fmt.Sprintf(`id: %q
master: %s
acceptance_wait_time: 0.2
recon_default: 50
recon_max: 250
`, name, f.Address()))
}

// Close kills every process that the fleet started, with their jobs, and removes its folder.
func (f *Fleet) Close() error {
	for _, n := range f.Minions {
		n.Crash()
	}
	if f.Master != nil {
		f.Master.Crash()
	}
	if f.reservation != nil {
		f.reservation.Close()
	}
	return os.RemoveAll(f.Dir)
}
