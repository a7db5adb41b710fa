package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	// maxSkew is how far ahead of this clock another master's jid may be, and still be kept.
	maxSkew = time.Hour
	// copyPatience ends the pending targets of a job from below whose syndic has gone. A later word replaces that.
	copyPatience = time.Hour
)

// fromBelow starts the origin of a job that a syndic copied up. No minion's id starts with a slash.
func fromBelow(syndic string) string { return "/below/" + syndic + "/" }

// adoptID keeps another master's jid unless that clashes.
func adoptID(tx sqldb.Tx, jid job.ID) (job.ID, error) {
	if taken, err := jidTaken(tx, jid); err != nil || !taken && time.Until(jid.Time()) < maxSkew {
		return jid, err
	}
	return nextID(tx)
}

// Hear commits what a syndic says, together with its position. What it says of minions that are not below it
// is left out. It returns the ids that the syndic was refused, and what batches can send as a consequence.
func (l *Ledger) Hear(ctx context.Context, link Link, up *wire.Upward, maxMinions int) (refused []string, offers []Offer, err error) {
	err = l.db.Write(ctx, func(tx sqldb.Tx) error {
		h := hearing{l: l, tx: tx, link: link}
		if err := link.check(tx.Reader); err != nil {
			return err
		}
		if refused, err = h.members(up, maxMinions); err != nil {
			return err
		}
		for _, news := range up.GetNews() {
			switch news := news.GetNews().(type) {
			case *wire.News_Job:
				err = h.job(news.Job)
			case *wire.News_Event:
				err = h.event(news.Event)
			}
			if err != nil {
				return err
			}
		}
		offers = h.offers
		return errors.Join(l.markBusy(tx), tx.Do(`UPDATE syndics SET last_event = $2 WHERE id = $1`, link.ID, up.GetPosition()))
	})
	return refused, offers, err
}

// hearing is one transaction on a syndic's word.
type hearing struct {
	tx     sqldb.Tx
	l      *Ledger
	link   Link
	offers []Offer
}

// speaksFor needs no error: a statement that fails fails the whole transaction.
func (h *hearing) speaksFor(minion string) bool {
	syndic, _ := routeOf(h.tx.Reader, minion)
	return syndic == h.link.ID
}

func (h *hearing) members(up *wire.Upward, room int) (refused []string, _ error) {
	for _, minion := range up.GetGone() {
		if h.speaksFor(minion) {
			if err := unroute(h.tx, minion); err != nil {
				return nil, err
			}
		}
	}
	if len(up.GetMembers()) == 0 {
		return nil, nil
	}
	var routed int
	_, err := h.tx.Get(`SELECT count(*) FROM routes WHERE syndic = $1`, sqldb.Args(h.link.ID), &routed)
	room -= routed
	for _, member := range up.GetMembers() {
		granted := h.speaksFor(member.GetId())
		if !granted && member.Grains != nil && err == nil { // a claim comes with grains, so a refusal also asks for them
			granted, err = claim(h.tx, h.link.ID, member.GetId(), &room)
		}
		if granted {
			err = cmp.Or(err, h.noteMember(member))
		} else {
			refused = append(refused, member.GetId())
		}
	}
	return refused, err
}

func (h *hearing) job(news *wire.JobNews) error {
	targets := slices.DeleteFunc(slices.Clone(news.GetTargets()), func(t *wire.TargetNews) bool { return !h.speaksFor(t.GetMinion()) })
	jid := job.ID(news.GetRef().GetJid())
	var err error
	if !news.GetRef().GetRelayed() {
		if jid, err = h.copyJob(news, targets); jid == "" || err != nil {
			return err
		}
	}
	if news.GetUnknown() {
		return h.lose(jid, news.GetRef().GetRelayed())
	}
	for _, target := range targets {
		err = cmp.Or(err, h.target(jid, target))
	}
	var inBatch bool
	if _, getErr := h.tx.Get(`SELECT batch_size > 0 FROM jobs WHERE jid = $1`, sqldb.Args(jid), &inBatch); !inBatch || err != nil {
		return cmp.Or(err, getErr)
	}
	offers, err := h.l.release(h.tx, jid)
	h.offers = append(h.offers, offers...)
	return err
}

// copyJob stores a job that started below, once, and adds the targets to it. Without any it stores nothing.
func (h *hearing) copyJob(news *wire.JobNews, targets []*wire.TargetNews) (job.ID, error) {
	origin, spec := fromBelow(h.link.ID)+news.GetRef().GetJid(), proto.CloneOf(news.GetJob())
	jid, err := jobByOrigin(h.tx.Reader, origin)
	if err != nil || len(targets) == 0 || spec == nil {
		return jid, err
	}
	isNew := jid == ""
	if isNew {
		jid, err = adoptID(h.tx, job.ID(news.GetRef().GetJid()))
		spec.Jid = string(jid)
		encoded, encodeErr := proto.Marshal(spec)
		err = errors.Join(err, encodeErr, h.tx.Do(`INSERT INTO jobs (jid, spec, timeout, origin, changed_at) VALUES ($1, $2, $3, $4, $5)`,
			jid, encoded, max(0, min(spec.GetTimeoutMs(), copyPatience.Milliseconds())), origin, now()))
	}
	var minions []string
	for _, target := range targets {
		minions = append(minions, target.GetMinion())
		_, addErr := addTarget(h.tx, jid, target.GetMinion(), time.Now(), time.Now().Add(copyPatience), 0)
		err = cmp.Or(err, addErr)
	}
	if isNew && news.GetPublished() {
		err = cmp.Or(err, announceJob(h.tx, spec, minions, nil))
	}
	return jid, err
}

// addTarget adds a released target to a job, unless the job has it.
func addTarget(tx sqldb.Tx, jid job.ID, minion string, released, deliverBy time.Time, releasedIn int64) (added bool, _ error) {
	count, err := tx.Exec(`INSERT INTO targets (jid, minion, state, released_at, deliver_by, released_in)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		jid, minion, job.Pending, released.UnixMilli(), deliverBy.UnixMilli(), releasedIn)
	if count == 0 {
		return false, err
	}
	return true, touch(tx, jid, minion)
}

// lose ends the targets of a job that the lower ledger has lost. A relayed one that is pending has only not got there yet.
func (h *hearing) lose(jid job.ID, relayed bool) error {
	minions, err := sqldb.Column[string](h.tx.Reader, `SELECT minion FROM targets JOIN routes USING (minion)
		WHERE jid = $1 AND syndic = $2 AND ended_at IS NULL AND (state <> 'pending' OR NOT $3)`, jid, h.link.ID, relayed)
	for _, minion := range minions {
		err = cmp.Or(err, giveUp(h.tx, jid, minion, job.Lost))
	}
	return err
}

// target follows the rules for a minion's own word: a return is final, and replaces any guess.
func (h *hearing) target(jid job.ID, news *wire.TargetNews) error {
	minion, state := news.GetMinion(), news.GetResult().Outcome().State
	var before job.State
	awaited, err := h.tx.Get(`SELECT state FROM targets WHERE jid = $1 AND minion = $2 AND `+isAwaited, sqldb.Args(jid, minion), &before)
	switch {
	case !awaited:
		return err
	case news.GetReturned():
		err = record(h.tx, jid, minion, news.GetResult(), returnTag(jid, minion))
		if state == job.Interrupted { // auto-apply is its own master's business
			err = errors.Join(err, h.tx.Do(`DELETE FROM reports WHERE minion = $1 AND jid = $2`, minion, jid))
		}
		return err
	case state == before || state == job.Pending || state == job.Queued && before == job.Running:
		return nil
	case state.Open():
		return errors.Join(touch(h.tx, jid, minion), h.tx.Do(
			`UPDATE targets SET state = $3, pid = $4, retcode = 0, ended_at = NULL WHERE jid = $1 AND minion = $2`, jid, minion, state, news.GetPid()))
	}
	return giveUp(h.tx, jid, minion, state)
}

// event stores an event under the syndic's prefix. That of a minion below it also keeps its own tag.
func (h *hearing) event(news *wire.EventNews) error {
	minion, tag := news.GetMinion(), news.GetTag()
	data, err := wire.UnpackMap(news.GetData(), wire.MaxUnpacked)
	if data = data.Clone(); err == nil && minion != "" && h.speaksFor(minion) {
		if !strings.HasPrefix(tag, "salt/beacon/") {
			wrapped := minionEvent(minion, tag, data.Get("data"))
			if grains := data.Map("grains"); grains != nil {
				wrapped.Set("grains", grains)
			}
			data = wrapped
		}
		data.Set("id", value.String(minion))
		err = addEventOnce(h.tx, fmt.Sprintf("%s/%s/%d", minion, h.link.name, news.GetSeq()), tag, data)
	}
	return errors.Join(err, addEvent(h.tx, "syndic/"+h.link.ID+"/"+tag, data))
}
