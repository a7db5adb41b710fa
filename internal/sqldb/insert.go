package sqldb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Insert runs a statement once for each row of bound parameters, all in one transaction.
func (f *Foreign) Insert(ctx context.Context, statement string, rows ...[]string) error {
	batch := &pgconn.Batch{}
	for _, row := range rows {
		bound := make([][]byte, len(row))
		for i, cell := range row {
			bound[i] = []byte(cell)
		}
		batch.ExecParams(statement, bound, nil, nil, nil)
	}
	return f.conn.ExecBatch(ctx, batch).Close()
}

// IsBadRow reports whether PostgreSQL objects to the values themselves, so that sending them again cannot help.
func IsBadRow(err error) bool {
	const dataException, programLimitExceeded, checkViolation, uniqueViolation = "22", "54", "23514", "23505"
	fault, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{dataException, programLimitExceeded, checkViolation, uniqueViolation},
		func(code string) bool { return strings.HasPrefix(fault.Code, code) })
}
