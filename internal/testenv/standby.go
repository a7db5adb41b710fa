package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// PostgresPair is a primary that acknowledges no commit before its standby has it.
type PostgresPair struct{ Primary, Standby *Postgres }

// NeedPostgresPair starts both servers, or ends the test.
func NeedPostgresPair(t testing.TB) *PostgresPair {
	t.Helper()
	p := &PostgresPair{NeedPostgres(t), newPostgres(t)}
	// A standby goes by this name unless it is given another. It inherits the settings with the data.
	p.Primary.Exec(`ALTER SYSTEM SET synchronous_standby_names = 'walreceiver'`)
	p.Primary.Exec(`ALTER SYSTEM SET wal_keep_size = '64MB'`)
	p.Primary.Exec(`SELECT pg_reload_conf()`)
	p.buildStandby()
	return p
}

// Connection names both servers, so it outlasts a failover.
func (p *PostgresPair) Connection() string { return connection(p.Primary.dir, p.Standby.dir) }

// FailOver crashes the primary, promotes the standby, and makes a new standby in the old primary's place.
func (p *PostgresPair) FailOver() {
	p.Primary.t.Helper()
	p.Primary.Crash()
	p.Primary, p.Standby = p.Standby, p.Primary
	p.Primary.Run("pg_ctl", "promote", "--wait", "--pgdata=data")
	p.buildStandby()
}

func (p *PostgresPair) buildStandby() {
	t := p.Standby.t
	t.Helper()
	Check(t, os.RemoveAll(filepath.Join(p.Standby.dir, "data")))
	p.Standby.Run("pg_basebackup", "--dbname", p.Primary.Connection(), "--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest")
	p.Standby.Start()
	Eventually(t, "the standby is synchronous", func() bool {
		return p.Primary.Exec(`SELECT sync_state FROM pg_stat_replication WHERE state = 'streaming'`) == "sync"
	})
}
