package autoapply

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

const minPoll = 10 * time.Millisecond

// auditSettings is one entry of sources.
type auditSettings struct {
	Postgres secret  `arg:"postgres"`
	SQLite   string  `arg:"sqlite"`
	Schema   string  `arg:"schema"`
	Table    string  `arg:"table"`
	ID       string  `arg:"id_column" default:"id"`
	Setting  string  `arg:"setting_column" default:"setting"`
	Node     string  `arg:"node_column"`
	Name     string  `arg:"name"`
	Poll     seconds `arg:"poll_seconds" default:"1"`
}

// secret is text that no error repeats.
type secret string

func (s *secret) Parse(v value.Value) error {
	text, ok := v.(value.String)
	if *s = secret(text); !ok {
		return errors.New("must be a connection string")
	}
	return nil
}

func parseSources(entries []value.Value) (tables []auditSettings, _ error) {
	for i, entry := range entries {
		table, err := parseSource(entry)
		if err == nil && slices.ContainsFunc(tables, func(other auditSettings) bool { return other.Name == table.Name }) {
			err = fmt.Errorf("'name': an earlier entry is also called '%s'; give each its own", table.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("'sources': entry %d: %w", i+1, err)
		}
		tables = append(tables, table)
	}
	return tables, nil
}

func parseSource(entry value.Value) (auditSettings, error) {
	fields, ok := entry.(*value.Map)
	if !ok {
		return auditSettings{}, errors.New("must be a mapping, such as {sqlite: /srv/settings.db, table: audit}")
	}
	a, err := decl.Bind[auditSettings](value.Args{Named: fields})
	if err != nil {
		return a, err
	}
	a.Name = cmp.Or(a.Name, a.Table)
	return a, a.check()
}

func (a auditSettings) check() error {
	switch {
	case (a.Postgres == "") == (a.SQLite == ""):
		return errors.New("give either 'postgres' or 'sqlite'")
	case a.SQLite != "" && !filepath.IsAbs(a.SQLite):
		return errors.New("'sqlite': must be an absolute path")
	case a.Poll.Duration < minPoll:
		return fmt.Errorf("'poll_seconds': must be at least %v", minPoll.Seconds())
	}
	for _, name := range []struct {
		key, text string
		required  bool
	}{
		{"table", a.Table, true}, {"id_column", a.ID, true}, {"setting_column", a.Setting, true},
		{"schema", a.Schema, false}, {"node_column", a.Node, false},
	} {
		if name.required && name.text == "" || strings.ContainsRune(name.text, 0) {
			return fmt.Errorf("'%s': must be a name in the database", name.key)
		}
	}
	return nil
}

func (a auditSettings) open() (*sqldb.AuditTable, error) {
	names := sqldb.AuditNames{Schema: a.Schema, Table: a.Table, ID: a.ID, Setting: a.Setting, Node: a.Node}
	if a.SQLite != "" {
		return sqldb.OpenSQLiteAudit(a.SQLite, names)
	}
	table, err := sqldb.OpenPostgresAudit(string(a.Postgres), names)
	if err != nil {
		return nil, fmt.Errorf("'postgres': %w", err)
	}
	return table, nil
}
