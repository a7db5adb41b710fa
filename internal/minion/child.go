package minion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"syscall"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// ChildCommand is the hidden subcommand that runs one job for the daemon.
const ChildCommand = "run-job"

// The child inherits its job's journal file and its ticket with their locks, so
// that there is no moment at which the job looks dead.
const (
	recordDescriptor = 3
	ticketDescriptor = 4
)

// startChild hands the job to a new process. It takes the job's place in the
// queue first, so that state runs keep the order in which they arrived.
func (d *daemon) startChild(n *node, run *journal.Run, needs needs) {
	ended := d.track(run.Key)
	var queued place
	var err error
	if needs.stateRun != nil {
		queued, err = d.joinQueue(run.Key, needs.stateRun, needs.args)
	}
	var child *exec.Cmd
	if err == nil && queued.refusal == nil {
		child, err = d.spawn(n, run, queued)
	}
	if queued.refusal != nil {
		d.finish(run, wire.NewResult(job.Returned(job.RetcodeError), queued.refusal, needs.stateRun.Output))
	} else if err != nil {
		d.finish(run, wire.Ended(job.Failed, "The minion could not start the job: %v", err))
	}
	queued.ticket.Close()
	run.Close()
	if child == nil {
		ended()
		return
	}
	// Not one of the daemon's tasks, because the job may outlive it.
	go func() {
		defer ended()
		if err := child.Wait(); err != nil {
			d.log.Warn("a job's process died", "jid", run.Key.JID, "error", err)
			// A process that it was just starting may hold the job a moment longer, and it would be reported as running.
			d.book.Await(run.Key)
		}
	}()
}

func (d *daemon) spawn(n *node, run *journal.Run, queued place) (*exec.Cmd, error) {
	grains, err := d.Grains(context.Background())
	if err != nil {
		return nil, err
	}
	source := d.config.Source()
	brief := value.MapOf("product", source.Product, "dir", source.Dir, "overrides", source.Overrides,
		"opts", d.config.Opts, "grains", grains, "wait", queued.mustWait, "secrets", d.config.Secrets.All())
	if pillar := n.pillar.Load(); pillar != nil {
		brief.Set("pillar", pillar)
	}
	// This is the daemon's own program, even after an upgrade has replaced the file.
	child := exec.Command("/proc/self/exe", ChildCommand, string(run.Key.JID))
	child.Args[0], child.Stderr, child.ExtraFiles = "brine", os.Stderr, []*os.File{run.File()}
	if queued.ticket != nil {
		brief.Set("ticket", value.String(queued.ticket.Name()))
		child.ExtraFiles = append(child.ExtraFiles, queued.ticket.File())
	}
	encoded, err := value.Encode(brief)
	if err != nil {
		return nil, err
	}
	input, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	// The child waits for its brief, so its pid is in the journal before it does anything.
	if err = run.Note(&journal.Record{Pid: int64(child.Process.Pid)}); err == nil {
		_, err = input.Write(encoded)
	}
	input.Close()
	if err != nil {
		return nil, errors.Join(err, child.Wait())
	}
	return child, nil
}

// RunChild is the process that the daemon starts for one job. It writes the
// result to the journal itself, so the job may restart or upgrade the daemon.
func RunChild(ctx context.Context, newLog func(*config.Minion) (*slog.Logger, error)) error {
	encoded, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	decoded, err := value.Decode(encoded)
	brief, ok := decoded.(*value.Map)
	if err != nil || !ok {
		return errors.New("only the minion daemon runs this command")
	}
	run, record, err := journal.Inherit(inherited(recordDescriptor))
	if err != nil {
		return err
	}
	defer run.Close()
	source := config.Source{Product: brief.Text("product"), Dir: brief.Text("dir"), Overrides: brief.Map("overrides")}
	c, err := config.RestoreMinion(source, brief.Map("opts"))
	if err != nil {
		return err
	}
	c.Secrets.AddValue(brief.Get("secrets"))
	log, err := newLog(c)
	if err != nil {
		return err
	}
	a, err := newAgent(c, log)
	if err != nil {
		return err
	}
	defer a.close()
	n := a.nodeFor(record.GetMaster())
	if n.link != nil {
		n.link.borrows.Store(true)
	}
	a.grains = brief.Map("grains")
	n.pillar.Store(brief.Map("pillar"))
	ticket, err := a.awaitTurn(ctx, run, record, brief)
	if err != nil {
		a.finish(run, wire.Ended(job.Failed, "The minion could not start the job: %v", err))
		return nil
	}
	a.finish(run, n.execute(ctx, run.Key, record.GetJob(), ticket).result(c.Secrets))
	return nil
}

func (a *agent) awaitTurn(ctx context.Context, run *journal.Run, record *journal.Record, brief *value.Map) (ticket *journal.Ticket, err error) {
	if name := brief.Text("ticket"); name != "" {
		book, err := a.journal()
		if err != nil {
			return nil, err
		}
		ticket = book.InheritTicket(name, inherited(ticketDescriptor))
	}
	if value.Truthy(brief.Get("wait")) {
		if err := ticket.Wait(ctx); err != nil {
			return nil, err
		}
		// The runs ahead of this one may have changed the grains.
		if _, err := a.reloadGrains(ctx); err != nil {
			return nil, err
		}
	}
	if record.GetStarted() {
		return ticket, nil
	}
	if err := run.Start(); err != nil {
		return nil, err
	}
	return ticket, a.notify(ctx, request{Changed: &run.Key})
}

// inherited keeps the descriptor from the job's commands: a service that they start would hold its lock for ever.
func inherited(descriptor int) *os.File {
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), fmt.Sprint("descriptor ", descriptor))
}
