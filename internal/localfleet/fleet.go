// Package localfleet runs real masters and minions on this machine, as
// any user, in a temporary folder and on loopback ports.
package localfleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/identity"
)

// Fleet is one or more masters and their minions. One goroutine at a time adds, starts and stops them.
type Fleet struct {
	// Dir holds salt/ and pillar/, which the master serves, bin/ with Salt's commands, and a folder for each node.
	Dir string
	// Master is the first of Masters. Each accepts every key, unless it is configured otherwise.
	Master                 *Node
	Masters, Minions, APIs []*Node
}

// New lays out a fleet that runs the given brine binary, and starts nothing. The caller closes it.
func New(binary string) (*Fleet, error) { return NewIn("", binary) }

// NewIn is New with the temporary folder inside parent, unless that is "".
func NewIn(parent, binary string) (*Fleet, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	f := &Fleet{}
	if f.Dir, err = os.MkdirTemp(parent, "brine-"); err != nil {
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
	if err := os.Mkdir(f.Path("bin"), 0o755); err != nil {
		return err
	}
	for _, name := range []string{"brine", "salt", "salt-call", "salt-cp", "salt-key", "salt-run"} {
		if err := os.Symlink(binary, f.Path("bin", name)); err != nil {
			return err
		}
	}
	f.Master, err = f.addMaster("master")
	return err
}

func (f *Fleet) addMaster(name string) (n *Node, err error) {
	n = &Node{Name: name, role: "master", fleet: f}
	f.Masters = append(f.Masters, n)
	if n.port, err = reservePort(); err != nil {
		return nil, err
	}
	return n, n.create(fmt.Sprintf(`interface: 127.0.0.1
ret_port: %d
auto_accept: True
file_roots: {base: [%q]}
pillar_roots: {base: [%q]}
`, n.port.number, f.Path("salt"), f.Path("pillar")))
}

// AddMaster lays out one more master with the first one's roots and cluster key, and does not start it.
// It has a ledger of its own, unless it is configured otherwise.
func (f *Fleet) AddMaster(name string) (*Node, error) {
	n, err := f.addMaster(name)
	if err != nil {
		return nil, err
	}
	key := f.Master.Path("pki", identity.ClusterKeyFile)
	if _, err := identity.LoadKey(key); err != nil {
		return nil, err
	}
	return n, errors.Join(os.Mkdir(n.Path("pki"), 0o700), os.Link(key, n.Path("pki", identity.ClusterKeyFile)))
}

// Address is where the first master listens for minions.
func (f *Fleet) Address() string { return f.Master.Address() }

// Path returns a path in the fleet's folder.
func (f *Fleet) Path(parts ...string) string { return filepath.Join(f.Dir, filepath.Join(parts...)) }

// Copy adds a tree of files, such as salt/ and pillar/, to the fleet's folder.
func (f *Fleet) Copy(tree fs.FS) error { return os.CopyFS(f.Dir, tree) }

// AddMinion lays out a minion of the first master, whose id is its name, and does not start it.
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
	for _, n := range slices.Concat(f.APIs, f.Minions, f.Masters) {
		n.Crash()
		if n.port != nil {
			n.port.reservation.Close()
		}
	}
	return os.RemoveAll(f.Dir)
}
