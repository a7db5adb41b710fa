package minion

import (
	"context"
	"strings"
	"sync"
	"syscall"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/value"
)

// jobs is one job's view of the others.
type jobs struct {
	*agent
	self journal.Key

	mu      sync.Mutex
	hasTurn bool
}

type liveJob struct {
	key    journal.Key
	record *journal.Record
}

func (j *jobs) others() ([]liveJob, error) {
	book, err := j.journal()
	if err != nil {
		return nil, err
	}
	keys, err := book.Keys()
	var live []liveJob
	for _, key := range keys {
		if record, held, err := book.Read(key); err == nil && held && record.GetResult() == nil && key != j.self {
			live = append(live, liveJob{key, record})
		}
	}
	return live, err
}

// Running serves decl.Jobs.
func (j *jobs) Running() ([]decl.RunningJob, error) {
	live, err := j.others()
	running := make([]decl.RunningJob, len(live))
	for i, other := range live {
		spec, pid := other.record.GetJob(), int(other.record.GetPid())
		running[i] = decl.RunningJob{
			JID: spec.GetJid(), Function: value.Str(spec.Fun()), PID: pid, StateRun: other.record.GetStateRun(),
			Data: value.MapOf("pid", pid, "fun", spec.Fun(), "arg", spec.Arg(), "tgt", spec.Tgt(), "jid", spec.GetJid(),
				"ret", strings.Join(spec.GetReturners().GetNames(), ","), "tgt_type", spec.GetTargetType(), "user", spec.GetUser()),
		}
	}
	return running, err
}

// Signal serves decl.Jobs.
func (j *jobs) Signal(ctx context.Context, jid string, signal syscall.Signal) (int, error) {
	live, err := j.others()
	for _, other := range live {
		pid := int(other.record.GetPid())
		if string(other.key.JID) != jid || pid <= 0 {
			continue
		}
		fatal := signal == syscall.SIGKILL || signal == syscall.SIGTERM || signal == syscall.SIGINT
		switch {
		case other.record.GetInDaemon() && fatal:
			return pid, j.tell(ctx, request{Cancel: &other.key})
		case other.record.GetInDaemon():
			return 0, errInDaemon
		case !fatal:
			return pid, syscall.Kill(pid, signal)
		}
		if book, err := j.journal(); err == nil {
			_ = book.MarkCancelled(other.key) // without the mark, the job ends as interrupted
		}
		return pid, host.KillTree(pid, signal)
	}
	return 0, err
}

// TakeTurn serves decl.Jobs. A job that has its turn keeps it for the state runs nested in it.
func (j *jobs) TakeTurn(ctx context.Context, function string, args value.Args) (release func(), refusal value.Value, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.hasTurn {
		return func() {}, nil, nil
	}
	f, err := j.registry.Function(function)
	if err != nil {
		return nil, nil, err
	}
	place, err := j.joinQueue(j.self, f, args)
	if err != nil || place.refusal != nil {
		return nil, place.refusal, err
	}
	if place.mustWait {
		if err := place.ticket.Wait(ctx); err != nil {
			place.ticket.Close()
			return nil, nil, err
		}
	}
	j.hasTurn = true
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.hasTurn = false
		place.ticket.Close()
	}, nil, nil
}
