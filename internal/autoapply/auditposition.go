package autoapply

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/brine-cm/brine/internal/sqldb"
)

const (
	maxGaps  = 1000
	maxMarks = 32
)

// auditPosition says which rows of an audit table have been taken. Its JSON is a stored format.
type auditPosition struct {
	Generation string `json:"generation"`
	// Every id up to Last has been taken, except those in Gaps. Ids are drawn before
	// their rows commit, so a gap may be filled later, however long that takes.
	Last int64        `json:"last"`
	Gaps []sqldb.Span `json:"gaps"`
	// Marks are the newest rows, by which the table is recognised.
	Marks []mark `json:"marks"`
}

type mark struct {
	ID  int64  `json:"id"`
	Sum uint32 `json:"sum"`
}

func markOf(row sqldb.AuditRow) mark {
	return mark{row.ID.Int64, crc32.ChecksumIEEE([]byte(row.Setting + "\x00" + row.Node))}
}

func newest[T any](list []T, count int) []T { return list[max(0, len(list)-count):] }

// span returns the ids that lie strictly between two others, if there are any.
func span(below, above int64) []sqldb.Span {
	if below+1 >= above {
		return nil
	}
	return []sqldb.Span{{From: below + 1, To: above - 1}}
}

func (p *auditPosition) unseen() []sqldb.Span {
	if p.Last == math.MaxInt64 {
		return p.Gaps
	}
	return append(slices.Clone(p.Gaps), sqldb.Span{From: p.Last + 1, To: math.MaxInt64})
}

func (p *auditPosition) take(row sqldb.AuditRow) {
	id := row.ID.Int64
	if id > p.Last {
		p.Gaps = newest(append(p.Gaps, span(p.Last, id)...), maxGaps)
		p.Last, p.Marks = id, newest(append(p.Marks, markOf(row)), maxMarks)
	} else if i := slices.IndexFunc(p.Gaps, func(gap sqldb.Span) bool { return gap.From <= id && id <= gap.To }); i >= 0 {
		p.Gaps = slices.Replace(p.Gaps, i, i+1, append(span(p.Gaps[i].From-1, id), span(id, p.Gaps[i].To+1)...)...)
	}
}

func (p *auditPosition) marked() (spans []sqldb.Span) {
	for _, m := range p.Marks {
		spans = append(spans, sqldb.Span{From: m.ID, To: m.ID})
	}
	return spans
}

// fits reports whether the marked rows are as they were. Any but the newest may have been pruned.
func (p *auditPosition) fits(rows []sqldb.AuditRow) bool {
	present, same := map[int64]bool{}, map[mark]bool{}
	for _, row := range rows {
		present[row.ID.Int64], same[markOf(row)] = true, true
	}
	return !slices.ContainsFunc(p.Marks, func(m mark) bool { return !same[m] && (present[m.ID] || m.ID == p.Last) })
}
