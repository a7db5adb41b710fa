package sqldb

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Replace gives a database that has the source's tables their content too, in one transaction. That starts with
// permit, which no other writer can come after. No trigger fires, and no table's counter goes back.
func Replace(ctx context.Context, at Address, from Source, permit func(Reader) error) error {
	s, err := connect(ctx, at)
	if err != nil {
		return err
	}
	defer s.Close()
	if err = s.statements.begin(s.Tx); err == nil && s.shared {
		err = s.script(untimed + `; SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`)
	}
	if err == nil {
		err = permit(s.Reader)
	}
	if err != nil {
		return err
	}
	tables := from.Tables()
	before, after, err := s.triggerSwitches(tables)
	for _, table := range slices.Backward(tables) {
		before = append(before, `DELETE FROM `+quote(table.Name))
	}
	if err == nil {
		err = s.long(strings.Join(before, ";"))
	}
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err = s.fill(table, from.Rows(table)); err == nil {
			err = s.raiseCounter(table)
		}
		if err != nil {
			return fmt.Errorf("the table %s: %w", table.Name, s.statements.explain(err))
		}
	}
	if len(after) > 0 {
		if err := s.long(strings.Join(after, ";")); err != nil {
			return err
		}
	}
	return s.statements.commit(s.Tx)
}

// triggerSwitches returns the statements that turn the tables' triggers off, and those that turn them on again.
func (s *session) triggerSwitches(tables []Table) (off, on []string, _ error) {
	if s.shared {
		for _, table := range tables {
			off = append(off, `ALTER TABLE `+quote(table.Name)+` DISABLE TRIGGER USER`)
			on = append(on, `ALTER TABLE `+quote(table.Name)+` ENABLE TRIGGER USER`, `ANALYZE `+quote(table.Name))
		}
		return off, on, nil
	}
	triggers, err := All(s.Reader, `SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' ORDER BY rowid`, nil,
		func(t *[2]string) []any { return []any{&t[0], &t[1]} })
	for _, trigger := range triggers {
		off, on = append(off, `DROP TRIGGER `+quote(trigger[0])), append(on, trigger[1])
	}
	return off, on, err
}

func (s *session) fill(table Table, rows iter.Seq2[[]any, error]) error {
	if s.shared {
		next, stop := iter.Pull2(rows)
		defer stop()
		return s.conn.Raw(func(raw any) error {
			_, err := raw.(*stdlib.Conn).Conn().CopyFrom(s.ctx, pgx.Identifier{table.Name}, table.Columns, pgx.CopyFromFunc(func() ([]any, error) {
				row, err, _ := next()
				return s.statements.arguments(row), err
			}))
			return err
		})
	}
	insert := `INSERT INTO ` + quote(table.Name) + ` (` + table.columnList() + `) VALUES (?` + strings.Repeat(", ?", len(table.Columns)-1) + `)`
	for row, err := range rows {
		if err = errors.Join(err, s.ctx.Err()); err == nil {
			err = s.Do(insert, row...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) raiseCounter(table Table) error {
	switch {
	case table.Counter == 0:
		return nil
	case s.shared:
		// A failure does not undo this, which only leaves a gap in the numbers.
		return s.Do(`SELECT setval(counter, greatest($3, pg_sequence_last_value(counter))) FROM pg_get_serial_sequence($1, $2) AS counter`,
			table.Name, table.Serial, table.Counter)
	}
	raised, err := s.Exec(`UPDATE sqlite_sequence SET seq = max(seq, $2) WHERE name = $1`, table.Name, table.Counter)
	if err != nil || raised > 0 {
		return err
	}
	return s.Do(`INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)`, table.Name, table.Counter)
}
