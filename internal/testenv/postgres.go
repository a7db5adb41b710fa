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
	p.Run("initdb", "--pgdata=data", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=brine", "--auth=scram-sha-256", "--pwfile=password")
	p.Start()
	return p
}

// newPostgres makes a server's folder, without its data.
func newPostgres(t testing.TB) *Postgres {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		Lacks(t, "needs the package postgresql")
	}
	// Only its owner can reach the folder of t.TempDir.
	p := &Postgres{t: t, bin: filepath.Dir(found[len(found)-1]), dir: Must(os.MkdirTemp("", "brine-pg-"))(t)}
	t.Cleanup(func() {
		p.Crash()
		Check(t, os.RemoveAll(p.dir))
	})
	passwordFile := filepath.Join(p.dir, "password")
	Check(t, os.WriteFile(passwordFile, []byte(PostgresPassword), 0o600))
	if os.Geteuid() == 0 {
		nobody := Must(user.Lookup("nobody"))(t)
		uid, gid := Must(strconv.Atoi(nobody.Uid))(t), Must(strconv.Atoi(nobody.Gid))(t)
		Check(t, errors.Join(os.Chown(p.dir, uid, gid), os.Chown(passwordFile, uid, gid)))
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	return p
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
