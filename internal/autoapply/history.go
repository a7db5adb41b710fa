package autoapply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
)

type historyArgs struct {
	Count    int `arg:"count,alias=limit" default:"20" doc:"How many revisions to list."`
	Revision int `arg:"revision" doc:"The only revision to list."`
}

type revisionRecord struct {
	Revision int64         `value:"revision"`
	At       string        `value:"at"`
	Causes   []causeStatus `value:"causes"`
	Counts   *value.Map    `value:"counts"`
	// Minions holds a verdictRecord for each that was nominated.
	Minions *value.Map `value:"minions"`
}

// verdictRecord is one minion's part in one revision.
type verdictRecord struct {
	Verdict  ledger.Verdict `value:"verdict"`
	Reason   string         `value:"reason"`
	Since    int64          `value:"since"`
	At       string         `value:"at"`
	Detail   string         `value:"detail,omitempty"`
	SLS      []string       `value:"sls,omitempty"`
	JID      job.ID         `value:"jid,omitempty"`
	JobState job.State      `value:"job_state,omitempty"`
	Wave     int            `value:"wave,omitempty"`
	Canary   bool           `value:"canary,omitempty"`
}

func (c *Controller) history(ctx context.Context, _ decl.Reader, a historyArgs) (records []revisionRecord, _ error) {
	c.catchUp(ctx)
	revisions, err := c.revisionsFor(a)
	if err != nil {
		return nil, err
	}
	jobs := c.newJobStates()
	for _, revision := range revisions {
		causes, err1 := c.Ledger.CausesOf(revision.Seq)
		nominations, err2 := c.Ledger.Nominations(revision.Seq)
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		record := revisionRecord{revision.Seq, stamp(revision.At), showCauses(causes), value.NewMap(), value.NewMap()}
		for _, n := range nominations {
			record.Minions.Set(n.Minion, value.Of(recordOf(n, jobs)))
			countOne(record.Counts, string(n.Verdict))
		}
		records = append(records, record)
	}
	return records, jobs.err
}

func (c *Controller) revisionsFor(a historyArgs) ([]ledger.Revision, error) {
	if a.Count < 1 {
		return nil, errors.New("the count must be at least 1")
	} else if a.Revision == 0 {
		return c.Ledger.Revisions(a.Count)
	}
	all, err := c.Ledger.Revisions(math.MaxInt32)
	for i, revision := range all {
		if revision.Seq == int64(a.Revision) {
			return all[i : i+1], err
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("there is no revision %d", a.Revision))
}

func recordOf(n ledger.Nomination, jobs *jobStates) verdictRecord {
	return verdictRecord{
		Verdict: n.Verdict, Reason: n.Reason, Since: n.Since, At: stamp(n.At), Detail: n.Detail, SLS: n.Due,
		JID: n.JID, JobState: jobs.of(n), Wave: n.Wave, Canary: n.Canary,
	}
}

func countOne(counts *value.Map, name string) {
	count, _ := counts.Get(name).(value.Int)
	counts.Set(name, count+1)
}

// jobStates tells a run that failed from one that was interrupted, lost or is stuck. It reads each job once.
type jobStates struct {
	ledger *ledger.Ledger
	known  map[job.ID]map[string]job.State
	err    error
}

func (c *Controller) newJobStates() *jobStates {
	return &jobStates{ledger: c.Ledger, known: map[job.ID]map[string]job.State{}}
}

// of is empty unless the nomination failed, and its job is still in the ledger.
func (j *jobStates) of(n ledger.Nomination) job.State {
	if n.Verdict != ledger.Failed || n.JID == "" {
		return ""
	}
	if j.known[n.JID] == nil {
		targets, err := j.ledger.Targets(n.JID, 0)
		j.known[n.JID], j.err = map[string]job.State{}, cmp.Or(j.err, err)
		for _, target := range targets {
			j.known[n.JID][target.Minion] = target.State
		}
	}
	return j.known[n.JID][n.Minion]
}
