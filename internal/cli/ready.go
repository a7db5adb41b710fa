package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/output"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	answerPatience = 5 * time.Second
	readyPoll      = 100 * time.Millisecond
)

// readiness is a daemon's answer. The pid is 0 if it gave none, and the obstacle is empty if it is ready.
type readiness struct {
	pid      int
	obstacle string
}

type readyProbe func(context.Context) readiness

func probeMaster(c *config.Master) readyProbe {
	return func(ctx context.Context) readiness {
		ctx, cancel := context.WithTimeout(ctx, answerPatience)
		defer cancel()
		master, err := client.Dial(ctx, c)
		if err != nil {
			return readiness{obstacle: err.Error()}
		}
		defer master.Close()
		reply, err := master.Ready(ctx, &wire.Done{})
		if err != nil {
			return readiness{obstacle: "the master does not answer: " + client.Explain(err).Error()}
		}
		return readiness{int(reply.GetPid()), reply.GetObstacle()}
	}
}

func probeMinion(c *config.Minion) readyProbe {
	return func(ctx context.Context) readiness {
		ctx, cancel := context.WithTimeout(ctx, answerPatience)
		defer cancel()
		status, err := minion.AskStatus(ctx, c)
		if err != nil {
			return readiness{obstacle: err.Error()}
		}
		return readiness{status.PID, status.Obstacle()}
	}
}

func readyCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "ready [flags] [master] [minion]",
		Short: "Exit with 0 if this machine's master and minion are ready",
		Long: "A master is ready when it listens and its ledger can be written. A minion is ready when it is connected to a master\n" +
			"that has accepted it. Without a name, this asks each daemon that is configured here.",
		Example:   "  brine ready\n  brine ready minion --wait 1m",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"master", "minion"},
	}
	settings := addOperatorFlags(command, p)
	wait := command.Flags().DurationP("wait", "w", 0, "keep asking for this long, as in 30s or 2m")
	command.RunE = func(command *cobra.Command, args []string) error {
		asked, err := roles(settings, args)
		if err != nil {
			return err
		}
		deadline, code := time.Now().Add(*wait), 0
		for _, role := range asked {
			probe, err := probeOf(settings, role)
			if err != nil {
				return err
			}
			answer := probe(command.Context())
			for answer.obstacle != "" && time.Now().Before(deadline) {
				time.Sleep(readyPoll)
				answer = probe(command.Context())
			}
			if answer.obstacle == "" {
				fmt.Printf("The %s is ready.\n", role)
				continue
			}
			fmt.Printf("The %s is not ready: %s\n", role, output.Printable(answer.obstacle))
			code = job.ExitFailure
		}
		return exit(code)
	}
	return command
}

func probeOf(settings *settingsFlags, role string) (readyProbe, error) {
	if role == "master" {
		c, err := config.LoadMaster(settings.source("salt-master"))
		return probeMaster(c), err
	}
	c, err := config.LoadMinion(settings.source("salt-minion"))
	return probeMinion(c), err
}
