package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

func rolloutCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "rollout",
		Short:   "Follow and steer auto-apply",
		Example: "  brine rollout status\n  brine rollout watch",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(statusCommand(p), watchCommand(p), historyCommand(p),
		steerCommand(p, "pause", "Send no further waves; runs that were sent go on", func(*value.Map) string {
			return "Paused. Runs that were sent go on, and changes wait until: brine rollout resume"
		}),
		steerCommand(p, "resume", "Send waves again after a pause", func(answer *value.Map) string {
			return "No longer paused. Auto-apply is " + answer.Text("state") + "."
		}),
		steerCommand(p, "retry", "Run the failed minions again, and go on if they succeed", func(answer *value.Map) string {
			if minions := textsIn(answer.Get("retrying")); len(minions) > 0 {
				return "Retrying " + some(minions, false) + ". To follow: brine rollout watch"
			}
			return "There is no failed minion to retry."
		}))
	return command
}

func steerCommand(p product, name, short string, describe func(*value.Map) string) *cobra.Command {
	command := &cobra.Command{
		Use: name + " [flags]", Short: short, Args: cobra.NoArgs,
		Example: fmt.Sprintf("  brine rollout %s\n  brine rollout %[1]s --out=json", name),
	}
	return withConsole(p, command, func(ctx context.Context, c *console, _ []string) error {
		answer, err := c.ask(ctx, name)
		if err != nil {
			return err
		}
		return c.show(answer, func(p *page) { p.line(plain, "%s", describe(answer)) })
	})
}

func addAllFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("all", false, "name every minion and cause, however many there are")
}

func statusCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "status [flags]",
		Short:   "Show where the newest revision has arrived, and why not elsewhere",
		Example: "  brine rollout status\n  brine rollout status --out=json",
		Args:    cobra.NoArgs,
	}
	all := addAllFlag(command)
	return withConsole(p, command, func(ctx context.Context, c *console, _ []string) error {
		status, err := c.status(ctx)
		if err != nil {
			return err
		}
		return c.show(status.Map, func(p *page) { status.write(p, *all) })
	})
}

// rolloutStatus is the result of the runner auto_apply.status.
type rolloutStatus struct {
	*value.Map
	minions standings
}

func (c *console) status(ctx context.Context) (rolloutStatus, error) {
	answer, err := c.ask(ctx, "status", "rescan", true)
	return rolloutStatus{answer, standingsIn(answer.Map("minions"))}, err
}

func (s rolloutStatus) phase() rollout.Phase { return rollout.Phase(s.Text("state")) }

func (s rolloutStatus) headline() string {
	switch {
	case !value.Truthy(s.Get("revision")):
		return "Auto-apply has no revision. It begins when the master's configuration has an auto_apply block."
	case s.phase() == rollout.Rolling && value.Truthy(s.Get("wave")):
		return fmt.Sprintf("Revision %s is rolling, in wave %s.", s.Text("revision"), s.Text("wave"))
	}
	return fmt.Sprintf("Auto-apply is %s, at revision %s.", s.phase(), s.Text("revision"))
}

func (s rolloutStatus) write(p *page, all bool) {
	p.line(bold, "%s", s.headline())
	for part, trouble := range s.Map.Map("errors").Fields() {
		p.line(red, "Error in the %s: %s", part, strings.ReplaceAll(value.Str(trouble), "\n", "; "))
	}
	p.causes("Caused by:", s.Get("causes"), all)
	p.causes("Changed since, and not yet in a revision:", s.Get("waiting"), all)
	if damped := textsIn(s.Get("damped")); len(damped) > 0 {
		p.line(yellow, "Put off, because they change during the runs that they start: %s", some(damped, all))
	}
	p.gap()
	s.minions.writeProgress(p)
	p.gap()
	s.minions.write(p, all, false)
	p.gap()
	if len(s.minions) > 0 {
		p.line(plain, "%s", s.minions.counts())
	}
	if overdue := textsIn(s.Get("overdue_highstates")); len(overdue) > 0 {
		p.line(yellow, "The scheduled highstate is overdue on %s.", some(overdue, all))
	}
	switch s.phase() {
	case rollout.Halted:
		p.line(plain, "To go on, mend or revert the change, or run: brine rollout retry")
	case rollout.Paused:
		p.line(plain, "To go on, run: brine rollout resume")
	case rollout.Idle, rollout.Rolling, rollout.Disabled:
	}
}

func historyCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "history [flags] [REVISION]",
		Short:   "List the newest revisions, or show the causes, verdicts and jobs of one",
		Example: "  brine rollout history\n  brine rollout history 12\n  brine rollout history -n 100 --out=json",
		Args:    cobra.MaximumNArgs(1),
	}
	count, all := command.Flags().IntP("count", "n", 20, "how many revisions to list"), addAllFlag(command)
	return withConsole(p, command, func(ctx context.Context, c *console, words []string) (err error) {
		revision := 0
		if len(words) > 0 {
			if revision, err = strconv.Atoi(words[0]); err != nil || revision < 1 {
				return usagef("a revision is a number from 1, not %q", words[0])
			}
		}
		revisions, err := c.call(ctx, "history", "count", *count, "revision", revision)
		if err != nil {
			return err
		}
		return c.show(revisions, func(p *page) {
			if listed := mapsIn(revisions); revision > 0 && len(listed) == 1 {
				writeRevision(p, listed[0], *all)
			} else {
				writeRevisions(p, listed)
			}
		})
	})
}

func writeRevisions(p *page, revisions []*value.Map) {
	rows := []row{{bold, []string{"REVISION", "MADE", "VERDICTS", "CAUSE"}}}
	for _, revision := range revisions {
		minions, causes := standingsIn(revision.Map("minions")), describeCauses(revision.Get("causes"))
		r := row{plain, []string{revision.Text("revision"), localTime(revision.Text("at")), "nobody nominated", strings.Join(causes, "")}}
		if len(minions) > 0 {
			r.ink, r.cells[2] = minions[0].ink(), minions.counts()
		}
		if len(causes) > 1 {
			r.cells[3] = fmt.Sprintf("%s (+%d)", causes[0], len(causes)-1)
		}
		rows = append(rows, r)
	}
	p.table(rows)
}

func writeRevision(p *page, revision *value.Map, all bool) {
	p.line(bold, "Revision %s was made at %s.", revision.Text("revision"), localTime(revision.Text("at")))
	p.causes("Caused by:", revision.Get("causes"), all)
	p.gap()
	minions := standingsIn(revision.Map("minions"))
	if len(minions) == 0 {
		p.line(plain, "It nominated no minion.")
		return
	}
	minions.write(p, all, true)
	p.gap()
	p.line(plain, "%s", minions.counts())
}
