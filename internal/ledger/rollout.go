package ledger

import (
	"time"

	"github.com/brine-cm/brine/internal/job"
)

// The JSON names in this file are a stored format.

// View names a snapshot of the file roots and one of the pillar roots.
type View struct {
	Files  string `json:"files"`
	Pillar string `json:"pillar"`
}

// Revision is the roots at one moment. It never changes.
type Revision struct {
	Seq int64
	At  time.Time
	View
	// Routed says that the map chose its minions, and nobody's reads were looked at.
	Routed bool
}

// Standing is what is known of one minion's baseline.
type Standing struct {
	// Reads is the digest of what its highstate read. A minion without one is unmanaged.
	Reads  string   `json:"reads,omitempty"`
	Mine   []string `json:"mine,omitempty"`
	Opaque string   `json:"opaque,omitempty"`
	// View is what it last saw. It is nil once a later revision has found it up to date, and then follows the revisions.
	View *View `json:"view,omitempty"`
	// PillarReads is the digest of what compiling its pillar read, if that is known.
	PillarReads  string `json:"pillar_reads,omitempty"`
	PillarOpaque bool   `json:"pillar_opaque,omitempty"`

	Failure     string    `json:"failure,omitempty"`
	Strayed     bool      `json:"strayed,omitempty"` // a run of some states, or one that died, has moved its baseline
	Held        []string  `json:"held,omitempty"`
	HighstateAt time.Time `json:"highstate_at,omitzero"`
	Flight      *Flight   `json:"flight,omitempty"`
	Highstate   Highstate `json:"highstate,omitzero"`
}

// Highstate is a minion's last run of all its states.
type Highstate struct {
	JID   job.ID    `json:"jid"`
	State job.State `json:"state"`
}

// Flight is a job that auto-apply has sent to a minion, and that has not ended.
type Flight struct {
	JID  job.ID    `json:"jid"`
	Sent time.Time `json:"sent"`
	View View      `json:"view"`
	// For is the nomination that it serves, as it was sent. It is nil for a scheduled highstate.
	For   *Nomination `json:"for,omitempty"`
	Stuck bool        `json:"stuck,omitempty"`
}

// Verdict is where a minion stands in a revision.
type Verdict string

// The verdicts.
const (
	Applied    Verdict = "applied"
	Unchanged  Verdict = "unchanged"
	Failed     Verdict = "failed"
	Pending    Verdict = "pending"
	Held       Verdict = "held"
	Superseded Verdict = "superseded"
	Unmanaged  Verdict = "unmanaged"
)

// Behind reports whether there is still work to do.
func (v Verdict) Behind() bool { return v == Pending || v == Failed }

// Work is what a nominated minion is to do.
type Work struct {
	// Diff runs what differs from the baseline. The other fields come from the map.
	Diff      bool           `json:"diff,omitempty"`
	SLS       []string       `json:"sls,omitempty"`
	Highstate bool           `json:"highstate,omitempty"`
	Batch     string         `json:"batch,omitempty"`
	BatchWait *time.Duration `json:"batch_wait_ns,omitempty"`
}

// Nomination is one minion's part in one revision.
type Nomination struct {
	Revision int64   `json:"revision"`
	Minion   string  `json:"minion"`
	Verdict  Verdict `json:"verdict"`
	// Reason names the read that nominated it, in the revision Since.
	Reason string `json:"reason"`
	Since  int64  `json:"since"`
	Work   Work   `json:"work"`
	// Good is what it was up to date with before then.
	Good View `json:"good"`
	// Due lists the SLS files that it is known to have to run, or did run.
	Due    []string  `json:"due,omitempty"`
	JID    job.ID    `json:"jid,omitempty"`
	Wave   int       `json:"wave,omitempty"`
	Canary bool      `json:"canary,omitempty"`
	Detail string    `json:"detail,omitempty"` // why it failed or waits
	At     time.Time `json:"at,omitzero"`      // of its last change
}

// Progress is how far the newest revision's rollout has come.
type Progress struct {
	Paused bool `json:"paused,omitempty"`
	// Opened says that the first canary has been sent.
	Opened bool      `json:"opened,omitempty"`
	Wave   int       `json:"wave,omitempty"`
	Rest   time.Time `json:"rest,omitzero"` // no wave starts before then
}

// Rollout is all that auto-apply decides from.
type Rollout struct {
	// Revision is the newest. Its Seq is 0 if there is none.
	Revision Revision
	// Base is the view of the newest revision that was not Routed.
	Base        View
	Progress    Progress
	Standings   map[string]Standing
	Nominations map[string]Nomination // of the newest revision
}
