package sqldb

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectTimeout = 3 * time.Second
	// statementTimeout turns a server that has frozen, or cannot be reached any more, into an error.
	statementTimeout = 15 * time.Second

	// The keys of advisory locks. The first makes all writers take turns, as on SQLite.
	// So no transaction conflicts with another, and rows are numbered in the order of their commits.
	writeLock   = "7093848307657368001"
	migrateLock = "7093848307657368002"
)

// OpenPostgres is Open for the database that a URL or a keyword string names. No error shows that string.
// The server ends a transaction whose client has been silent for stall, because it holds up every other writer.
func OpenPostgres(ctx context.Context, connection string, stall time.Duration, migrations fs.FS) (*DB, error) {
	settings, err := parsePrimary(connection)
	if err != nil {
		return nil, fmt.Errorf("the ledger's %w", err)
	}
	settings.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		// A table may grow from nothing to 10,000 rows before the planner hears of it, so it is told to use the indexes.
		return conn.Exec(ctx, `SET enable_seqscan = off; SET jit = off; SET default_transaction_isolation = 'read committed';
			SET idle_in_transaction_session_timeout = `+strconv.FormatInt(stall.Milliseconds(), 10)+`;
			SET tcp_user_timeout = `+strconv.FormatInt(stall.Milliseconds(), 10)+`;
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`).Close()
	}
	engine, pool := &postgres{settings: &settings.Config, token: rand.Text()}, stdlib.OpenDB(*settings)
	if err := migratePostgres(ctx, pool, migrations); err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the database %s: %w", settings.Database, engine.explain(err))
	}
	return start(pool, engine), nil
}

// parsePrimary gives settings that connect only to a server which takes writes.
func parsePrimary(connection string) (*pgx.ConnConfig, error) {
	settings, err := pgx.ParseConfig(connection)
	if err != nil {
		return nil, errors.New("connection string is not valid, or names a file that cannot be read")
	}
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, connectTimeout)
	settings.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	return settings, nil
}

type postgres struct {
	settings *pgconn.Config
	// token tells this process's notifications from those of others.
	token string
}

var indexHint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` INDEXED BY \w+`) })

func (*postgres) translate(query string) string { return indexHint().ReplaceAllString(query, "") }

// arguments replaces what PostgreSQL's text cannot hold, as in an odd file name. Exact data is always stored as bytes.
func (*postgres) arguments(args []any) []any {
	for i, arg := range args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.String && (!utf8.ValidString(v.String()) || strings.Contains(v.String(), "\x00")) {
			args[i] = strconv.Quote(v.String())
		}
	}
	return args
}

func (*postgres) bound() (context.Context, func()) {
	return context.WithTimeout(context.Background(), statementTimeout)
}

func (*postgres) explain(err error) error {
	var outage bool
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes of connections, resources, shutdowns and the system; then a standby, and a stalled transaction.
		outage = slices.ContainsFunc([]string{"08", "53", "57", "58", "25006", "25P03"}, func(code string) bool { return strings.HasPrefix(refusal.Code, code) })
	} else {
		_, network := errors.AsType[net.Error](err)
		_, connecting := errors.AsType[*pgconn.ConnectError](err)
		outage = network || connecting || pgconn.SafeToRetry(err) || slices.ContainsFunc(
			[]error{driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.EOF, io.ErrUnexpectedEOF}, func(lost error) bool { return errors.Is(err, lost) })
	}
	if outage {
		return fmt.Errorf("%w: %s", ErrUnavailable, strings.Join(strings.Fields(withoutAddress(err).Error()), " "))
	}
	return withoutAddress(err)
}

func (*postgres) begin(tx Tx) error {
	return tx.script("BEGIN; SELECT pg_advisory_xact_lock(" + writeLock + ")")
}

func (p *postgres) commit(tx Tx) error {
	err := tx.script("NOTIFY brine, '" + p.token + "'; COMMIT")
	if errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%w; %w", err, ErrInDoubt)
	}
	return err
}

func (*postgres) now(r Reader) (millis int64, err error) {
	_, err = r.Get(`SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint`, nil, &millis)
	return millis, err
}
