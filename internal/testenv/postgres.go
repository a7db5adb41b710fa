package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// PostgresPassword is what a Postgres asks for.
const PostgresPassword = "pg-s3cret"

// Postgres is a test's own PostgreSQL server, which listens only on a socket in a temporary folder.
type Postgres struct {
	// Synced makes the server sync its commits, from its next start.
	Synced bool

	t        testing.TB
	bin, dir string
	owner    *syscall.Credential // nil unless the test is root, as which the server refuses to run
	server   *exec.Cmd
}

// NeedPostgres starts a server from Debian's binaries, or ends the test.
func NeedPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := newPostgres(t)
	Check(t, p.initialise())
	p.Start()
	return p
}

// newPostgres makes a server's folder, without its data.
func newPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{t: t}
	t.Cleanup(func() {
		p.Crash()
		Check(t, os.RemoveAll(p.dir))
	})
	err := p.layOut()
	if errors.Is(err, errNoPostgres) {
		Lacks(t, "%v", err)
	}
	Check(t, err)
	return p
}

var errNoPostgres = errors.New("needs the package postgresql")

func (p *Postgres) layOut() (err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return errNoPostgres
	}
	p.bin = filepath.Dir(found[len(found)-1])
	// Only its owner can reach the folder of t.TempDir.
	if p.dir, err = os.MkdirTemp("", "brine-pg-"); err != nil || os.Geteuid() != 0 {
		return err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	uid, err1 := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, err2 := strconv.ParseUint(nobody.Gid, 10, 32)
	p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return errors.Join(err1, err2, p.own(p.dir))
}

// own gives a file to the user who runs the server.
func (p *Postgres) own(path string) error {
	if p.owner == nil {
		return nil
	}
	return os.Chown(path, int(p.owner.Uid), int(p.owner.Gid))
}

// Connection is the string that a client connects with.
func (p *Postgres) Connection() string { return connection(p.dir) }

// SocketDir is the host in Connection.
func (p *Postgres) SocketDir() string { return p.dir }

func connection(hosts ...string) string {
	return fmt.Sprintf("host='%s' port=5432 user=brine password=%s dbname=postgres", strings.Join(hosts, ","), PostgresPassword)
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.bin, program), args...)
	command.Dir, command.Env = p.dir, []string{"LC_ALL=C"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: p.owner, Pdeathsig: syscall.SIGQUIT}
	return command
}

// Run runs one of PostgreSQL's programs in the server's folder, and returns what it printed.
func (p *Postgres) Run(program string, args ...string) string {
	p.t.Helper()
	output, err := p.command(program, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return string(output)
}

// Exec runs SQL statements in one transaction, and returns their rows, one a line.
func (p *Postgres) Exec(statements string) string {
	p.t.Helper()
	return strings.TrimSpace(p.Run("psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--dbname", p.Connection(), "--command", statements))
}

// Start starts the server, and waits until it answers.
func (p *Postgres) Start() {
	p.t.Helper()
	p.server = p.command("postgres", "-D", "data", "-k", p.dir, "-h", "", "-p", "5432", "-c", "fsync="+strconv.FormatBool(p.Synced))
	Check(p.t, p.server.Start())
	Eventually(p.t, "PostgreSQL answers", func() bool { return p.command("pg_isready", "--dbname", p.Connection()).Run() == nil })
}

// Stop shuts the server down, and drops its clients.
func (p *Postgres) Stop() { p.end(syscall.SIGINT) }

// Crash ends all the server's processes at once, with no checkpoint and no wait for a standby.
func (p *Postgres) Crash() { p.end(syscall.SIGQUIT) }

func (p *Postgres) end(signal syscall.Signal) {
	if p.server != nil && p.server.Process != nil {
		Check(p.t, errors.Join(p.server.Process.Signal(signal), p.server.Wait()))
	}
	p.server = nil
}
