package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

// Each look reads the roots and every minion's standing, so a watch rests this many times as long as a look takes.
const restFactor = 10

func watchCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "watch [flags]",
		Short: "Follow the changes that have been saved until they have arrived, or can go no further",
		Long: "Follow the changes that have been saved until they have arrived, or can go no further.\n" +
			"It exits with 0 if no minion is behind, with 1 if one has failed, and with 3 if something\n" +
			"still waits: for a minion that is offline, or because auto-apply is paused or disabled.",
		Example: "  git -C /srv/salt pull && brine rollout watch\n  brine rollout watch --out=json",
		Args:    cobra.NoArgs,
	}
	all := addAllFlag(command)
	return withConsole(p, command, func(ctx context.Context, c *console, _ []string) error {
		w := &rolloutWatch{console: c, live: newLiveView(), seen: map[string]time.Time{}}
		status, err := w.follow(ctx)
		if w.live.erase(); err != nil {
			return err
		}
		if err := c.show(status.Map, func(p *page) { status.write(p, *all) }); err != nil {
			return err
		}
		return exit(status.exitCode())
	})
}

type rolloutWatch struct {
	*console
	live     *liveView
	reported time.Time
	// A minion that was seen connected, or whose master was away, gets a while to come back.
	seen       map[string]time.Time
	masterAway time.Time
}

// follow returns the status in which the rollout came to rest.
func (w *rolloutWatch) follow(ctx context.Context) (rolloutStatus, error) {
	for answered := time.Now(); ; {
		asked := time.Now()
		status, err := w.status(ctx)
		switch {
		case grpcstatus.Code(err) == codes.Unavailable && time.Since(answered) < w.config.MasterWait:
			w.masterAway = time.Now()
			w.live.show("The master does not answer. Waiting for it to come back.\n")
		case err != nil || !w.moving(status):
			return status, err
		default:
			answered = time.Now()
			w.draw(status)
		}
		if !pause.For(ctx, min(reportInterval, max(redrawInterval, restFactor*time.Since(asked)))) {
			return status, ctx.Err()
		}
	}
}

// moving reports whether the status will change with nobody's help.
func (w *rolloutWatch) moving(status rolloutStatus) bool {
	moving := status.phase() == rollout.Rolling || value.Truthy(status.Get("settling")) && !status.Map.Map("errors").Has("roots")
	for _, s := range status.minions {
		if s.is("connected") {
			w.seen[s.minion] = time.Now()
		}
		expected := min(time.Since(w.seen[s.minion]), time.Since(w.masterAway)) < ledger.ReconnectGrace
		hasWork := s.is("running") && s.label() != "stuck" || status.phase() == rollout.Idle && s.verdict() == ledger.Pending
		moving = moving || s.verdict().Behind() && hasWork && expected
	}
	return moving
}

func (w *rolloutWatch) draw(status rolloutStatus) {
	p := &page{color: w.live.terminal && w.printer.options.Color}
	if w.live.terminal {
		status.write(p, false)
		w.live.show(fitted(p.String()))
		return
	}
	if time.Since(w.reported) < reportInterval {
		return
	}
	if w.reported = time.Now(); status.phase() != rollout.Rolling && value.Truthy(status.Get("settling")) {
		p.line(plain, "Waiting for the changes to come to rest.")
	} else {
		p.line(plain, "%s %s", status.headline(), status.minions.counts())
	}
	w.live.show(p.String())
}

func (s rolloutStatus) exitCode() int {
	switch {
	case s.minions.has(ledger.Failed) || s.phase() == rollout.Halted || s.Map.Map("errors").Has("roots"):
		return job.ExitFailure
	case s.minions.has(ledger.Pending) || value.Truthy(s.Get("waiting")) || !value.Truthy(s.Get("revision")):
		return exitUnfinished
	}
	return 0
}
