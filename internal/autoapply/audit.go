package autoapply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/sqldb"
)

const (
	auditPage = 1000
	// One query asks for at most this many spans, which is well within SQLite's limit on an expression's depth.
	spansPerQuery = 250
)

// auditSource makes a cause of each new row of an audit table.
type auditSource struct {
	settings auditSettings
	table    *sqldb.AuditTable // nil until it has been opened
}

func (a *auditSource) close() {
	if a.table != nil {
		a.table.Close()
	}
}

// poll returns what came after a position. Without a position it starts from now.
func (a *auditSource) poll(ctx context.Context, stored []byte) (found harvest, err error) {
	if a.table == nil {
		if a.table, err = a.settings.open(); err != nil {
			return harvest{}, err
		}
	}
	var at auditPosition
	lost := stored != nil && json.Unmarshal(stored, &at) != nil
	if stored != nil && !lost {
		if found, lost, err = a.advance(ctx, &at); err != nil {
			return harvest{}, err
		}
	}
	if lost {
		found = harvest{causes: []ledger.Cause{{Kind: ledger.CauseAudit, Subject: a.settings.Name + " was restored or rewritten"}}}
	}
	if stored == nil || lost {
		if at, err = a.now(ctx); err != nil {
			return harvest{}, err
		}
	}
	found.position, err = json.Marshal(at)
	return found, err
}

// now is the position after the rows that are there. It has gaps too, for a transaction that is still open.
func (a *auditSource) now(ctx context.Context) (auditPosition, error) {
	generation, err := a.table.Generation(ctx)
	if err != nil {
		return auditPosition{}, err
	}
	rows, err := a.table.Newest(ctx, auditPage)
	at := auditPosition{Generation: generation, Last: math.MinInt64}
	for _, row := range slices.Backward(rows) {
		if row.ID.Valid {
			at.take(row)
		}
	}
	if len(rows) == auditPage && len(at.Gaps) > 0 && at.Gaps[0].From == math.MinInt64+1 {
		at.Gaps = at.Gaps[1:] // the older rows are in it
	}
	return at, err
}

// advance takes the rows that the position has not seen, unless it is lost: the table is not the one that it describes.
func (a *auditSource) advance(ctx context.Context, at *auditPosition) (found harvest, lost bool, _ error) {
	rows, err := a.table.Stray(ctx)
	if err != nil {
		return harvest{}, false, err
	}
	for spans := range slices.Chunk(at.unseen(), spansPerQuery) {
		page, err := a.table.Within(ctx, auditPage, spans...)
		if err != nil {
			return harvest{}, false, err
		}
		rows, found.more = append(rows, page...), found.more || len(page) == auditPage && page[auditPage-1].ID.Valid
	}
	// This comes second, so that rows from a restored table are never taken for the next ones.
	if lost, err := a.isLost(ctx, *at); lost || err != nil {
		return harvest{}, lost, err
	}
	for _, row := range rows {
		if row.ID.Valid {
			at.take(row)
		}
		cause, err := a.causeOf(row)
		if found.skipped = cmp.Or(found.skipped, err); err == nil {
			found.causes = append(found.causes, cause)
		}
	}
	return found, false, nil
}

func (a *auditSource) isLost(ctx context.Context, at auditPosition) (bool, error) {
	generation, err := a.table.Generation(ctx)
	if err != nil {
		return false, err
	}
	rows, err := a.table.Within(ctx, auditPage, at.marked()...)
	return generation != at.Generation || !at.fits(rows), err
}

func (a *auditSource) causeOf(row sqldb.AuditRow) (ledger.Cause, error) {
	if !row.ID.Valid {
		return ledger.Cause{}, fmt.Errorf("a row of %s is skipped: its '%s' is not an integer", a.settings.Name, a.settings.ID)
	}
	setting, node := strings.TrimSpace(row.Setting), strings.TrimSpace(row.Node)
	err := cmp.Or(checkText(a.settings.Setting, setting), checkText(a.settings.Node, node))
	if setting == "" {
		err = errors.New("it names no setting")
	}
	name := fmt.Sprintf("%s row %d", a.settings.Name, row.ID.Int64)
	if err != nil {
		return ledger.Cause{}, fmt.Errorf("%s is skipped: %w", name, err)
	}
	return ledger.Cause{Kind: ledger.CauseAudit, Subject: name + ": " + setting, Node: node, App: appOf(setting)}, nil
}

func checkText(column, text string) error {
	switch {
	case utf8.RuneCountInString(text) > sqldb.MaxAuditText:
		return fmt.Errorf("its '%s' is longer than %d characters", column, sqldb.MaxAuditText)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("its '%s' is not one line of text", column)
	}
	return nil
}
