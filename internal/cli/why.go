package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/value"
)

func whyCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "why [flags] MINION [STATE]",
		Short: "Say why auto-apply last ran a minion or one of its states, or why it did not",
		Long: "Say why auto-apply last ran a minion or one of its states, or why it did not.\n" +
			"STATE is a state's id, or an SLS.",
		Example: "  brine why web1\n  brine why web1 nginx.config\n  brine why web1 --out=json",
		Args:    cobra.RangeArgs(1, 2),
	}
	all := addAllFlag(command)
	return withConsole(p, command, func(ctx context.Context, c *console, words []string) error {
		minion, state := words[0], strings.Join(words[1:], "")
		answer, err := c.ask(ctx, "why", "minion", minion, "state", state)
		if err != nil {
			return err
		}
		return c.show(answer, func(p *page) {
			now := standing{minion, answer}
			p.line(now.ink(), "%s: %s: %s", minion, now.label(), strings.TrimPrefix(answer.Text("summary"), now.label()+": "))
			if nomination, ok := answer.Get("nomination").(*value.Map); ok {
				writeNomination(p, standing{minion, nomination}, state, *all)
			} else if state != "" {
				p.line(plain, "No auto-apply on record has chosen a state or SLS called '%s' there.", state)
			}
		})
	})
}

func writeNomination(p *page, n standing, state string, all bool) {
	p.gap()
	if state == "" {
		p.line(bold, "It was last nominated in revision %s.", n.Text("revision"))
	} else {
		p.line(bold, "'%s' was last chosen in revision %s.", state, n.Text("revision"))
	}
	var rows []row
	add := func(in ink, name, text string) {
		if text != "" {
			rows = append(rows, row{in, []string{name, text}})
		}
	}
	causes, carried := mapsIn(n.Get("causes")), n.Text("since") != n.Text("revision")
	for i, cause := range causes {
		if i == maxBoardRows && !all {
			add(plain, "Cause", "and "+counted(len(causes)-i, "other"))
			break
		} else if carried {
			add(plain, "Cause", describeCause(cause)+" (revision "+cause.Text("revision")+")")
		} else {
			add(plain, "Cause", describeCause(cause))
		}
	}
	add(plain, "Because", n.Text("reason"))
	if n.is("jid") {
		add(plain, "Job", strings.TrimSuffix(n.Text("jid")+", "+n.wave(), ", "))
	}
	add(n.ink(), "Verdict", strings.TrimSuffix(n.label()+" at "+localTime(n.Text("at"))+": "+n.detail(), ": "))
	p.table(rows)
	if states := mapsIn(n.Get("states")); len(states) > 0 {
		rows = []row{{bold, []string{"SLS", "STATE", "WHY"}}}
		for _, s := range states {
			rows = append(rows, row{plain, []string{s.Text("sls"), s.Text("id"), s.Text("why")}})
		}
		p.gap()
		p.table(rows)
	}
}
