package minion

import (
	"sync"

	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/wire"
)

// Once the minion has said that a job did not start, the job must never start, whether or not the master heard.

// bury returns the result of a job that died. For one that was still
// queued it journals that result first, or the next daemon would queue it again.
func (d *daemon) bury(key journal.Key, record *journal.Record) (*wire.Result, error) {
	if record.GetStarted() || key.Ledger == "" {
		return resultOfDeath(record), nil
	}
	run, record, err := d.book.TakeOver(key)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	if record.GetResult() != nil {
		return record.GetResult(), nil
	}
	result := resultOfDeath(record)
	return result, run.Finish(result)
}

// refusals are the results of the jobs that the minion would not or could not journal,
// until they are acknowledged. A master may offer such a job again while its refusal is on the way.
type refusals struct{ results sync.Map }

func (r *refusals) add(key journal.Key, result *wire.Result) { r.results.Store(key, result) }

func (r *refusals) forget(key journal.Key) { r.results.Delete(key) }

// of returns nil if the job was not refused.
func (r *refusals) of(key journal.Key) *wire.Result {
	stored, _ := r.results.Load(key)
	result, _ := stored.(*wire.Result)
	return result
}

func (r *refusals) keys() (keys []journal.Key) {
	for key := range r.results.Range {
		keys = append(keys, key.(journal.Key))
	}
	return keys
}
