package ledger

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Master is the one target of a job that runs on the master. No minion can have this id.
const Master = "/"

// OnMaster orders a runner or wheel function.
func OnMaster(spec *wire.Job) Order { return Order{Job: spec, Minions: []string{Master}} }

func (o Order) onMaster() bool { return slices.Equal(o.Minions, []string{Master}) }

// Runs lists the master's own jobs that are in the given open state, oldest first.
func (l *Ledger) Runs(state job.State) ([]job.ID, error) {
	return sqldb.Column[job.ID](l.db.Read(), `SELECT jid FROM targets INDEXED BY targets_open
		WHERE minion = $1 AND ended_at IS NULL AND state = $2 ORDER BY jid`, Master, state)
}

func (l *Ledger) ownerOf(order Order) int64 {
	if order.onMaster() && !order.OnLeader {
		return l.term
	}
	return 0
}

// Run is an open job of the masters' own.
type Run struct {
	JID   job.ID
	State job.State
}

// OwnRuns lists the open jobs that are this master's to run, oldest first. The leader also has those of masters that are gone.
func (l *Ledger) OwnRuns() ([]Run, error) {
	return sqldb.All(l.db.Read(), `SELECT jid, state FROM targets INDEXED BY targets_open JOIN jobs USING (jid)
		WHERE minion = $1 AND ended_at IS NULL AND (owner = $2 OR $3 AND owner NOT IN (SELECT term FROM masters)) ORDER BY jid`,
		sqldb.Args(Master, l.term, l.Leading()), func(r *Run) []any { return []any{&r.JID, &r.State} })
}

// StartRun notes that the master is starting one of its own jobs.
func (l *Ledger) StartRun(ctx context.Context, jid job.ID) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return errors.Join(tx.Do(`UPDATE targets SET state = $3 WHERE jid = $1 AND minion = $2`, jid, Master, job.Running), touch(tx, jid, Master))
	})
}

// FinishRun stores the result of one of the master's own jobs, unless it has one.
func (l *Ledger) FinishRun(ctx context.Context, spec *wire.Job, result *wire.Result) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		jid := job.ID(spec.GetJid())
		if open, err := tx.Get(`SELECT 1 FROM targets WHERE jid = $1 AND minion = $2 AND ended_at IS NULL`, sqldb.Args(jid, Master), new(int)); !open {
			return err
		}
		return errors.Join(
			record(tx, jid, Master, result, runTag(spec, "ret")),
			tx.Do(`DELETE FROM plans WHERE jid = $1`, jid),
			tx.Do(`DELETE FROM steps WHERE jid = $1`, jid))
	})
}

func runTag(spec *wire.Job, suffix string) string {
	if strings.HasPrefix(value.Str(spec.Fun()), "wheel.") {
		return "salt/wheel/" + spec.GetJid() + "/" + suffix
	}
	return "salt/run/" + spec.GetJid() + "/" + suffix
}

// DescribeRun is a job of the master's, as the event of its start shows it.
func DescribeRun(spec *wire.Job) *value.Map {
	return value.MapOf("fun", spec.Fun(), "jid", spec.GetJid(), "user", spec.GetUser(), "fun_args", spec.RunnerArg())
}

// RunRecord is a finished job of the master's, as Salt's job cache and its events show it.
func RunRecord(spec *wire.Job, result *wire.Result) *value.Map {
	record := DescribeRun(spec)
	record.Update(value.MapOf("_stamp", stamp(job.ID(spec.GetJid()).Time()),
		"return", wire.Readable(result.GetValue()), "success", result.Outcome().State == job.Succeeded))
	return record
}
