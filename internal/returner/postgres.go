package returner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

// layout tells Salt's three PostgreSQL returners apart.
type layout struct {
	prefix, passwordKey string
	// localCache says that the tables are those of postgres_local_cache.
	localCache bool
}

func postgresLayout(name string) (layout, bool) {
	l, ok := map[string]layout{
		"postgres":             {"returner.postgres", "passwd", false},
		"pgjsonb":              {"returner.pgjsonb", "pass", false},
		"postgres_local_cache": {"master_job_cache.postgres", "passwd", true},
	}[name]
	return l, ok
}

type postgres struct {
	layout
	env        *decl.Env
	conn       *sqldb.Foreign
	connection string // what conn was made from
}

// row gathers the parameters of one insert, and the first failure to make one.
type row struct {
	cells []string
	err   error
}

func (r row) text(texts ...string) row {
	for _, text := range texts {
		r.cells = append(r.cells, storable(text))
	}
	return r
}

func (r row) json(v value.Value) row {
	text, err := asJSON(v)
	return row{append(r.cells, text), cmp.Or(r.err, err)}
}

func (p *postgres) SaveLoad(ctx context.Context, load *value.Map, _ []string) error {
	jid := row{}.text(load.Text("jid"))
	if !p.localCache {
		return p.insert(ctx, nil, `INSERT INTO jids (jid, load) VALUES ($1, $2) ON CONFLICT DO NOTHING`, jid.json(load))
	}
	for _, key := range []string{"tgt_type", "cmd", "tgt", "kwargs", "ret", "user", "arg", "fun"} {
		jid = jid.text(value.Str(load.Get(key)))
	}
	return p.insert(ctx, nil, `INSERT INTO jids (jid, tgt_type, cmd, tgt, kwargs, ret, username, arg, fun)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`, jid)
}

func (p *postgres) Return(ctx context.Context, ret *value.Map) error {
	success := cmp.Or(ret.Get("success"), ret.Map("return").Get("success")) // a runner's is inside
	r := row{}.text(value.Str(ret.Get("fun")), ret.Text("jid"), ret.Text("id"), strconv.FormatBool(value.Truthy(success)))
	if p.localCache {
		return p.insert(ctx, ret, `INSERT INTO salt_returns (fun, jid, id, success, return) VALUES ($1, $2, $3, $4, $5)`,
			r.json(value.MapOf("return", ret.Get("return"), "retcode", ret.Get("retcode"), "success", success)))
	}
	return p.insert(ctx, ret, `INSERT INTO salt_returns (fun, jid, id, success, return, full_ret) VALUES (left($1, 50), $2, $3, $4, $5, $6)`,
		r.json(ret.Get("return")).json(unconfigured(ret)))
}

func (p *postgres) Events(ctx context.Context, events []*value.Map) error {
	rows := make([]row, len(events))
	for i, event := range events {
		rows[i] = row{}.text(event.Text("tag"), p.env.Config.ID, event.Map("data").Text("_stamp")+"Z").json(event.Get("data"))
	}
	return p.insert(ctx, nil, `INSERT INTO salt_events (tag, master_id, alter_time, data) VALUES ($1, $2, $3, $4)`, rows...)
}

func (p *postgres) insert(ctx context.Context, ret *value.Map, statement string, rows ...row) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var cells [][]string
	for _, r := range rows {
		if cells = append(cells, r.cells); r.err != nil {
			return r.err
		}
	}
	if err := p.connect(ctx, ret); err != nil {
		return err
	}
	err := p.conn.Insert(ctx, statement, cells...)
	if sqldb.IsBadRow(err) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	} else if err != nil {
		p.Close()
	}
	return err
}

func (p *postgres) connect(ctx context.Context, ret *value.Map) error {
	s, err := settingsOf(ctx, p.env, p.prefix, ret)
	if err != nil {
		return err
	}
	connection, err := p.connectionFrom(s)
	if err != nil || p.conn != nil && connection == p.connection {
		return err
	}
	p.Close()
	p.connection = connection
	p.conn, err = sqldb.ConnectPostgres(ctx, connection)
	return err
}

func (l layout) connectionFrom(s settings) (string, error) {
	if s.text("sslcrl", "") != "" {
		return "", errors.New(l.prefix + ".sslcrl is not supported, and ignoring it would weaken security")
	}
	connection := "client_encoding=UTF8 connect_timeout=10"
	for _, option := range []struct{ keyword, key, fallback string }{
		{"host", "host", "salt"}, {"port", "port", "5432"}, {"user", "user", "salt"}, {"password", l.passwordKey, "salt"}, {"dbname", "db", "salt"},
		{"sslmode", "sslmode", ""}, {"sslcert", "sslcert", ""}, {"sslkey", "sslkey", ""}, {"sslrootcert", "sslrootcert", ""},
	} {
		if text := s.text(option.key, option.fallback); text != "" {
			connection += " " + sqldb.Keyword(option.keyword, text)
		}
	}
	return connection, nil
}

func (p *postgres) Close() {
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		p.conn.Close(ctx)
		p.conn = nil
	}
}
