package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"

	"github.com/jackc/pgx/v5/stdlib"
)

// ErrEmpty says that no migration has been applied to a database, or that its file is not there.
var ErrEmpty = errors.New("it has not been created")

// Address names a database: PostgreSQL's if that is set, or else the SQLite file.
type Address struct{ Path, Postgres string }

// session is one connection for one long transaction, which closing it undoes.
type session struct {
	Tx
	ctx    context.Context
	pool   *sql.DB
	conn   *sql.Conn
	shared bool
}

// connect creates and migrates nothing.
func connect(ctx context.Context, at Address) (s *session, err error) {
	s = &session{ctx: ctx, shared: at.Postgres != ""}
	var e engine = sqlite{}
	if s.shared {
		settings, err := parsePrimary(at.Postgres)
		if err != nil {
			return nil, fmt.Errorf("the %w", err)
		}
		e, s.pool = &postgres{}, stdlib.OpenDB(*settings)
	} else if _, err := os.Stat(at.Path); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrEmpty
	} else {
		// Also a reader opens it for writing, because only then does SQLite tidy its other files away afterwards.
		options := url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(10000)", "synchronous(FULL)", "foreign_keys(ON)"}}
		if s.pool, err = openFile(at.Path, options); err != nil {
			return nil, err
		}
	}
	if s.conn, err = s.pool.Conn(ctx); err != nil {
		s.pool.Close()
		return nil, e.explain(err)
	}
	s.statements = &statements{engine: e, on: s.conn}
	return s, nil
}

// Close ends the transaction.
func (s *session) Close() {
	(&writer{conn: s.conn, tx: s.Tx}).disconnect()
	s.pool.Close()
}

// long runs a statement that may take as long as the tables are large.
func (s *session) long(statement string) error {
	if _, err := s.conn.ExecContext(s.ctx, statement); err != nil {
		return s.statements.explain(err)
	}
	return nil
}

// untimed lifts limits that a server may have set for short transactions.
const untimed = `SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0`
