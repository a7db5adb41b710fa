package autoapply

import (
	"context"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	reportPage      = 500
	catchUpPatience = 10 * time.Second
)

// learn takes in the state runs that have ended, with or without auto-apply, so that it can be switched on at any time.
func (c *Controller) learn(ctx context.Context) error {
	for {
		reports, err := c.Ledger.Reports(reportPage)
		if err != nil || len(reports) == 0 {
			return err
		}
		err = c.step(ctx, func(s *rollout.Step) error {
			for _, report := range reports {
				if flight := s.Standings[report.Minion].Flight; flight != nil && flight.JID == report.JID {
					c.damper.ran(flight.Sent, s.Now)
				}
				s.Learn(report, c.faultOf(report))
			}
			return nil
		})
		if err != nil || len(reports) < reportPage {
			return err
		}
	}
}

// catchUp waits until the loop has learnt of the runs that have returned, so that whoever
// asks straight after a highstate gets an answer that knows of it. A busy loop is not waited for long.
func (c *Controller) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	_, awaited, err := c.Ledger.ReportSpan()
	for err == nil && awaited > 0 {
		changed := c.Ledger.Changed()
		var oldest int64
		if oldest, _, err = c.Ledger.ReportSpan(); oldest == 0 || oldest > awaited {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// faultOf explains a run that failed without findings that do.
func (c *Controller) faultOf(report ledger.Report) string {
	if report.JID == "" || report.State == job.Succeeded || report.Findings.GetFailure() != "" {
		return ""
	}
	result, err := c.Ledger.Result(report.JID, report.Minion)
	if err != nil || result == nil {
		return "the minion did not report"
	}
	return oneLine(value.Str(wire.Readable(result.GetValue())))
}
