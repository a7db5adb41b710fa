package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/simulate"
)

type simulation struct {
	simulate.Setup
	master, function string
	jobs             int
	json, keep       bool
}

func simulateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "simulate [flags]",
		Short: "Measure a master under thousands of simulated minions",
		Long: "Start a real master in a temporary folder, on loopback, and connect simulated minions to it, each with its own key\n" +
			"and TLS connection. Measure connecting, fleet-wide jobs, memory and the return after SIGKILL, and clean up.\n" +
			"It goes to no other master unless --master names one.",
		Example: "  brine simulate\n  brine simulate --minions 10000 --jobs 100 --dir /var/tmp\n" +
			"  brine simulate --function state.apply --result-size 200000",
		Args: cobra.NoArgs,
	}
	s, flags := simulation{}, command.Flags()
	flags.IntVar(&s.Count, "minions", 1000, "how many minions to simulate")
	flags.IntVar(&s.jobs, "jobs", 10, "how many fleet-wide jobs to measure")
	flags.StringVar(&s.function, "function", "test.ping", "what those jobs run: test.ping, grains.items or state.apply")
	flags.IntVar(&s.ResultSize, "result-size", 20000, "the size of a state run's result, in `bytes`")
	flags.StringVar(&s.Dir, "dir", "", "the `folder` that gets the master's temporary one; choose a real disk (default $TMPDIR or /tmp)")
	flags.StringVar(&s.Postgres, "postgres", "", "keep the ledger in a temporary database on the server that this `connection` string names")
	flags.BoolVar(&s.json, "json", false, "print the figures as JSON")
	flags.BoolVar(&s.keep, "keep", false, "leave the master and the minions up until Ctrl-C")
	flags.StringVar(&s.master, "master", "", "start no master and measure nothing, but stay connected to the one at `HOST:PORT` until Ctrl-C")
	flags.StringVar(&s.MasterFinger, "master-finger", "", "with --master, trust only the key with this `fingerprint`")
	for _, name := range []string{"jobs", "function", "dir", "postgres", "json"} {
		command.MarkFlagsMutuallyExclusive("master", name)
	}
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		// A closed terminal or pipe must not skip the cleaning up either. SIGPIPE cannot mean stop, as a killed master causes it too.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		relaxCollector() // the minions should leave the processors to the master
		if flags.Changed("master") {
			return s.join(ctx)
		}
		return s.measure(ctx)
	}
	return command
}

func (s simulation) measure(ctx context.Context) (err error) {
	if s.jobs < 1 {
		return fmt.Errorf("--jobs must be at least 1, not %d", s.jobs)
	}
	if s.MasterFinger != "" {
		return errors.New("--master-finger needs --master")
	}
	if s.Binary, err = os.Executable(); err != nil {
		return err
	}
	s.Prefix = "sim-"
	rig, err := simulate.NewRig(ctx, s.Setup)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer func() { err = cmp.Or(rig.Close(), err) }()
	fmt.Fprintf(os.Stderr, "Measuring a master in %s with %d minions.\n", rig.Fleet.Dir, s.Count)
	rig.Progress = os.Stderr
	figures, err := rig.Measure(ctx, s.function, s.jobs)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	if s.json {
		err = json.NewEncoder(os.Stdout).Encode(figures)
	} else {
		_, err = fmt.Print(figures)
	}
	if s.keep && err == nil {
		advice := os.Stdout
		if s.json {
			advice = os.Stderr
		}
		fmt.Fprintf(advice, "The fleet stays up until Ctrl-C. Try:\n  %q -c %q -G role:db test.ping\n", rig.Fleet.Path("bin", "salt"), rig.Fleet.Master.Path())
		<-ctx.Done()
	}
	return err
}

// join gives each run ids of its own, because the keys of an earlier run are gone and would deny them.
func (s simulation) join(ctx context.Context) error {
	if host, port, err := net.SplitHostPort(s.master); err != nil || host == "" || port == "" {
		return fmt.Errorf("--master takes HOST:PORT, such as salt.example.com:4506, not %q", s.master)
	}
	s.Prefix = "sim-" + strings.ToLower(rand.Text()[:6]) + "-"
	swarm, err := simulate.NewSwarm(s.master, s.Minions)
	if err != nil {
		return err
	}
	defer swarm.Close()
	fmt.Printf("Accept the keys on the master with: brine key -a '%s*'\nDelete them afterwards with:        brine key -d '%[1]s*'\n", s.Prefix)
	swarm.Start(ctx)
	for began, shown := time.Now(), ""; ; {
		if !pause.For(ctx, time.Second) {
			return nil
		}
		if status := swarm.Status(); status != shown {
			shown = status
			fmt.Printf("%5.0f s  %s\n", time.Since(began).Seconds(), status)
		}
	}
}
