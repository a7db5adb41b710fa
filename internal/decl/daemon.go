package decl

import (
	"context"
	"errors"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// ErrNoDaemon says that a request found no minion daemon to answer it.
var ErrNoDaemon = errors.New("the minion daemon is not running")

// Table names a mapping that the minion daemon starts with from its configuration, and that jobs may change.
type Table string

const (
	// ScheduleTable holds the scheduled jobs.
	ScheduleTable Table = "schedule"
	// BeaconTable holds the beacons.
	BeaconTable Table = "beacons"
)

// JobTimes says when a scheduled job last started, and when it is next due. Either is zero for never.
type JobTimes struct{ Last, Next time.Time }

// Daemon is what a job may ask of the minion daemon. Any error may be ErrNoDaemon.
type Daemon interface {
	// Table returns a table without the pillar's entries. The caller owns it.
	Table(context.Context, Table) (*value.Map, error)
	// SetTable returns once the daemon works by the new table.
	SetTable(context.Context, Table, *value.Map) error
	// RunScheduled starts a scheduled job now.
	RunScheduled(ctx context.Context, name string) error
	// ScheduledTimes looks up a scheduled job.
	ScheduledTimes(ctx context.Context, name string) (JobTimes, error)
}
