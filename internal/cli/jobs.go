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
	"google.golang.org/grpc"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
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

// query calls a runner that only reads, and passes on its warnings.
func query(ctx context.Context, master *client.Client, function string, args ...value.Value) (value.Value, error) {
	reply, err := master.RunFunction(ctx, "", "runner."+function, value.Positional(args...))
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
	live, interval := newLiveView(), reportInterval
	if live.terminal {
		interval = redrawInterval
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	defer live.erase()
	for b.draw(live); ; {
		select {
		case target := <-changes:
			if target.GetMinion() == ledger.Master {
				target.Minion = masterID
			}
			b.set(target.GetMinion(), target.GetResult().Outcome())
		case <-ticker.C:
			b.draw(live)
		case err := <-ended:
			return err
		}
	}
}

func (b *board) draw(v *liveView) {
	frame := b.counts() + "\n"
	if v.terminal {
		frame = fitted(b.text(false))
	}
	v.show(frame)
}
