package decl

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// Publication is a job that a minion asks its master to send.
type Publication struct {
	// Target is nil for a function of the master's, which has a name such as "runner.manage.up".
	Target     value.Value
	TargetType string
	Function   string
	Args       value.Args
	// Timeout is how long to wait for results.
	Timeout time.Duration
	// Via names one of the minion's masters, or is "" for the job's own.
	Via string
	// Returners get a copy of the result from each minion that runs it.
	Returners []string
}

// Publisher sends jobs for a minion, as far as the master's peer and peer_run allow.
type Publisher interface {
	// Publish returns the results that came in time, by minion. They are nil if the target matches nobody.
	Publish(context.Context, Publication) (map[string]Result, error)
}
