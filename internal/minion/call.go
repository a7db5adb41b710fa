package minion

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// How long salt-call waits for a master to take its result. After that the daemon delivers it.
const reportPatience = 2 * time.Second

// Caller describes a salt-call.
type Caller struct {
	Config *config.Minion
	Log    *slog.Logger
	User   string
	// Returners also get the result.
	Returners *wire.Returners
	// Patience is how long to wait for a master that has not answered yet.
	Patience time.Duration
	// Profile asks for Return.Timings.
	Profile bool
	// Unrecorded keeps the call out of the journal, the baseline and the master's ledger.
	Unrecorded bool
}

// Call runs one function in this process. It shares the daemon's queue of state runs.
func (c Caller) Call(ctx context.Context, function string, args value.Args) (Return, error) {
	a, err := newAgent(c.Config, c.Log)
	if err != nil {
		return Return{}, err
	}
	defer a.close()
	a.isCommand = true
	for _, n := range a.nodes {
		if n.link != nil {
			n.link.serveCommand(c.Patience)
		}
	}
	n := a.firstToAnswer(ctx)
	spec, err := ownJob(c.Config, c.User, function, args)
	if err != nil {
		return Return{}, err
	}
	spec.Returners, spec.Profile = c.Returners, c.Profile
	needs := a.needsOf(spec)
	if c.Unrecorded || n.link == nil && needs.stateRun == nil {
		// Nobody waits for its result or its turn, so it needs no journal, nor the right to write one.
		return n.execute(ctx, journal.Key{}, spec, nil), nil
	}
	book, err := a.journal()
	if err != nil {
		return Return{}, err
	}
	record := &journal.Record{
		Job: spec, Master: n.master(), Deliver: n.link != nil, Started: true,
		Pid: int64(os.Getpid()), StateRun: needs.stateRun != nil,
	}
	run, err := book.Begin(record)
	for errors.Is(err, journal.ErrSeen) {
		spec.Jid = string(job.NextID(time.Now(), job.ID(spec.GetJid())))
		run, err = book.Begin(record)
	}
	if err != nil {
		return Return{}, err
	}
	defer run.Close()
	returned := n.execute(ctx, run.Key, spec, nil)
	if needs.stateRun != nil {
		// Whoever asks for a value on the machine itself gets it, but the output of a run ends up in mail and in logs.
		returned.Value = c.Config.Secrets.HideValue(returned.Value)
	}
	if n.link != nil && !n.deliver(ctx, run, returned.result(c.Config.Secrets), spec) {
		return returned, nil
	}
	if err := errors.Join(book.Acknowledge(run.Key), a.dropUnwanted(book)); err != nil {
		c.Log.Warn("cannot tidy the journal", "error", err)
	}
	return returned, nil
}

// ownJob describes a job that the minion starts itself.
func ownJob(c *config.Minion, user, function string, args value.Args) (*wire.Job, error) {
	call, err1 := wire.NewCall(function, args)
	self, err2 := wire.Pack(value.String(c.ID))
	secrets := c.Secrets.In(value.ListOf(value.ListOf(args.Positional...), args.Named.Clone()))
	return &wire.Job{
		Secrets: wire.SecretBytes(secrets),
		Jid:     string(job.NextID(time.Now(), "")), Calls: []*wire.Call{call}, Target: self, TargetType: "glob", User: user,
	}, errors.Join(err1, err2)
}

// deliver journals the result, and reports whether the master took it at once.
func (n *node) deliver(ctx context.Context, run *journal.Run, result *wire.Result, spec *wire.Job) bool {
	n.finish(run, result)
	ctx, cancel := context.WithTimeout(ctx, reportPatience)
	defer cancel()
	err := cmp.Or(n.link.standIn.Load(), n.link).attempt(ctx, func(fleet wire.FleetClient) error { return n.link.report(ctx, fleet, spec, result) })
	if err != nil {
		n.link.complain(context.WithoutCancel(ctx), "the master has not taken the result; the minion daemon will deliver it", err)
		_ = n.notify(context.WithoutCancel(ctx), request{Changed: &run.Key}) // else it does when it next connects
	}
	return err == nil
}
