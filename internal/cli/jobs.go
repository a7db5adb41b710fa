package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	redrawInterval = 200 * time.Millisecond
	// Without a terminal each report is a new line, so they come less often.
	reportInterval = 2 * time.Second
)

type jobsFlags struct {
	settings    *settingsFlags
	output      *outputFlags
	count       int
	noWait, all bool
}

func jobsCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "jobs [flags] [JID]",
		Short:   "List the recent jobs, or follow each target of one until it ends",
		Example: "  brine jobs\n  brine jobs 20260102030405060708\n  brine jobs --no-wait --out=json 20260102030405060708",
		Args:    cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	f := &jobsFlags{settings: addSettingsFlags(flags, p), output: addOutputFlags(flags)}
	flags.IntVarP(&f.count, "count", "n", 20, "how many jobs to list")
	flags.BoolVar(&f.noWait, "no-wait", false, "show the job as it is now")
	flags.BoolVar(&f.all, "all", false, "give every target its own line, however many there are")
	command.RunE = f.run
	return command
}

func (f *jobsFlags) run(command *cobra.Command, words []string) error {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
	defer stop()
	c, master, err := dialEither(ctx, *f.settings)
	if err != nil {
		return err
	}
	defer master.Close()
	printer, err := f.output.printer(&c.Minion)
	if err != nil {
		return err
	}
	if len(words) > 0 {
		return f.show(ctx, master, printer, words[0], c.ID)
	}
	recent, err := query(ctx, master, "jobs.recent", value.Int(f.count))
	if err != nil {
		return err
	} else if f.output.format != "" {
		return printer.print(recent, "")
	}
	return writeJobList(printer.out, value.Listed(recent))
}

// dialEither also finds a master that was started as salt-master, because this command has no name of Salt's.
func dialEither(ctx context.Context, settings settingsFlags) (*config.Master, *client.Client, error) {
	c, master, err := dialMaster(ctx, settings)
	if errors.Is(err, client.ErrNoMaster) {
		settings.product = "salt"
		if c, master, err := dialMaster(ctx, settings); err == nil {
			return c, master, nil
		}
	}
	return c, master, err
}

func dialMaster(ctx context.Context, settings settingsFlags) (*config.Master, *client.Client, error) {
	c, err := config.LoadMaster(settings.source("salt-run"))
	if err != nil {
		return nil, nil, err
	}
	master, err := client.Dial(ctx, c)
	return c, master, err
}

// query calls a runner that only reads, and passes on its warnings.
func query(ctx context.Context, master *client.Client, function string, args ...value.Value) (value.Value, error) {
	call, err := wire.NewCall("runner."+function, value.Positional(args...))
	if err != nil {
		return nil, err
	}
	reply, err := master.Run(ctx, &wire.RunRequest{Job: &wire.Job{Calls: []*wire.Call{call}}})
	if err != nil {
		return nil, client.Explain(err)
	}
	printWarnings(reply)
	answer := wire.Readable(reply.GetResult().GetValue())
	if reply.GetResult().Outcome().State != job.Succeeded {
		return nil, errors.New(value.Str(answer))
	}
	return answer, nil
}

func printWarnings(reply *wire.RunReply) {
	if len(reply.GetWarnings()) > 0 {
		fmt.Fprintln(os.Stderr, strings.Join(reply.GetWarnings(), "\n"))
	}
}

func (f *jobsFlags) show(ctx context.Context, master *client.Client, printer *printer, jid, masterID string) error {
	answer, err := query(ctx, master, "jobs.states", value.String(jid))
	if err != nil {
		return err
	}
	described, _ := answer.(*value.Map)
	if described.Len() == 0 {
		return exit(job.ExitNoTargets) // the warning has said why
	}
	b := newBoard(described)
	if b.open() && !f.noWait {
		if err := watch(ctx, master, b, masterID); err != nil {
			return detach(ctx, jid, err)
		}
	}
	if f.output.format != "" {
		err = printer.print(b.value(), "")
	} else {
		_, err = fmt.Fprint(printer.out, b.text(f.all))
	}
	if err != nil {
		return err
	}
	return exit(job.ExitCode(job.Plain, b.outcomes...))
}

// watch keeps the board up to date until the job ends, and shows it on standard error meanwhile.
func watch(ctx context.Context, master *client.Client, b *board, masterID string) error {
	changes, ended := make(chan *wire.TargetStatus), make(chan error)
	follow := func(ctx context.Context) (grpc.ServerStreamingClient[wire.TargetStatus], error) {
		return master.Follow(ctx, &wire.FollowRequest{Jid: b.job.Text("jid"), StatesOnly: true})
	}
	go func() {
		ended <- client.Stream(ctx, master, follow, func(target *wire.TargetStatus) error {
			changes <- target
			return nil
		})
	}()
	live, interval := &liveView{terminal: term.IsTerminal(int(os.Stderr.Fd()))}, reportInterval
	if live.terminal {
		interval = redrawInterval
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	defer live.erase()
	for live.draw(b); ; {
		select {
		case target := <-changes:
			if target.GetMinion() == ledger.Master {
				target.Minion = masterID
			}
			b.set(target.GetMinion(), target.GetResult().Outcome())
		case <-ticker.C:
			live.draw(b)
		case err := <-ended:
			return err
		}
	}
}

// liveView redraws a board in place on a terminal, and elsewhere prints its counts when they change.
type liveView struct {
	terminal bool
	shown    string
}

func (v *liveView) draw(b *board) {
	frame := b.counts() + "\n"
	if v.terminal {
		frame = "\x1b[?7l" + b.text(false) + "\x1b[?7h" // lines that wrapped could not be counted
	}
	v.show(frame)
}

func (v *liveView) show(frame string) {
	if frame != v.shown {
		v.erase()
		fmt.Fprint(os.Stderr, frame)
		v.shown = frame
	}
}

func (v *liveView) erase() {
	if lines := strings.Count(v.shown, "\n"); v.terminal && lines > 0 {
		fmt.Fprintf(os.Stderr, "\x1b[%dA\r\x1b[J", lines)
	}
}
