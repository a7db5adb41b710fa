package sqldb

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/brine-cm/brine/internal/value"
)

// maxForeignResult bounds the bytes of one query's rows.
const maxForeignResult = 64 << 20

// Foreign is a connection to somebody else's PostgreSQL database.
type Foreign struct{ conn *pgconn.PgConn }

// Keyword writes one setting of a keyword string.
func Keyword(name, text string) string {
	return name + "='" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

// ConnectPostgres takes a URL or a keyword string, as psql does. No error shows it.
func ConnectPostgres(ctx context.Context, connection string) (*Foreign, error) {
	parsed, err := pgconn.ParseConfig(connection)
	if err != nil {
		return nil, errors.New("the connection's settings are not valid")
	}
	conn, err := pgconn.ConnectConfig(ctx, parsed)
	if err != nil {
		return nil, withoutAddress(err)
	}
	return &Foreign{conn}, nil
}

// Close ends the connection.
func (f *Foreign) Close(ctx context.Context) { _ = f.conn.Close(ctx) } // it only read

func bind(params []string) [][]byte {
	bound := make([][]byte, len(params))
	for i, param := range params {
		bound[i] = []byte(param)
	}
	return bound
}

// Query runs one statement with bound parameters. A type that Python's values lack becomes text.
func (f *Foreign) Query(ctx context.Context, query string, params ...string) (columns []string, rows [][]value.Value, _ error) {
	result := f.conn.ExecParams(ctx, query, bind(params), nil, nil, nil)
	for _, field := range result.FieldDescriptions() {
		columns = append(columns, field.Name)
	}
	types, size := pgtype.NewMap(), 0
	for result.NextRow() {
		row := make([]value.Value, len(columns))
		for i, cell := range result.Values() {
			var err error
			if size += len(cell) + 16; size > maxForeignResult {
				return nil, nil, fmt.Errorf("the query gives more than %d MiB", maxForeignResult>>20)
			} else if row[i], err = cellValue(types, result.FieldDescriptions()[i].DataTypeOID, cell); err != nil {
				return nil, nil, fmt.Errorf("the column %s: %w", columns[i], err)
			}
		}
		rows = append(rows, row)
	}
	_, err := result.Close()
	return columns, rows, err
}

// cellValue reads PostgreSQL's text format.
func cellValue(types *pgtype.Map, oid uint32, cell []byte) (value.Value, error) {
	if cell == nil {
		return nil, nil
	}
	switch text := string(cell); oid {
	case pgtype.BoolOID:
		return value.Bool(text == "t"), nil
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.JSONOID, pgtype.JSONBOID:
		return value.ParseJSON(text)
	case pgtype.Float4OID, pgtype.Float8OID:
		number, err := strconv.ParseFloat(text, 64)
		return value.Float(number), err
	case pgtype.ByteaOID:
		data, err := hex.DecodeString(strings.TrimPrefix(text, `\x`))
		return value.Bytes(data), err
	}
	if known, ok := types.TypeForOID(oid); ok {
		if array, ok := known.Codec.(*pgtype.ArrayCodec); ok {
			return arrayValue(types, array.ElementType.OID, cell)
		}
	}
	return value.String(cell), nil
}

func arrayValue(types *pgtype.Map, elementOID uint32, cell []byte) (value.Value, error) {
	var array pgtype.Array[pgtype.Text]
	if err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, cell, &array); err != nil {
		return nil, err
	} else if len(array.Dims) > 1 {
		return nil, errors.New("an array has several dimensions; select it with to_json")
	}
	items := make([]value.Value, len(array.Elements))
	for i, element := range array.Elements {
		var err error
		if element.Valid {
			items[i], err = cellValue(types, elementOID, []byte(element.String))
		}
		if err != nil {
			return nil, err
		}
	}
	return value.ListOf(items...), nil
}

// Insert runs a statement once for each row of bound parameters, all in one transaction.
func (f *Foreign) Insert(ctx context.Context, statement string, rows ...[]string) error {
	batch := &pgconn.Batch{}
	for _, row := range rows {
		batch.ExecParams(statement, bind(row), nil, nil, nil)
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
