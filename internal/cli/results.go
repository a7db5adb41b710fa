package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// results prints a job's targets as they end, and keeps their outcomes.
type results struct {
	flags   *execFlags
	printer *printer
	receipt *wire.Receipt

	outcomes       []job.Outcome
	failed, absent []string
	together, docs *value.Map
	outputter      string
}

func (r *results) add(target *wire.TargetStatus) error {
	outcome := target.GetResult().Outcome()
	r.outcomes = append(r.outcomes, outcome)
	if r.flags.progress {
		fmt.Fprintf(os.Stderr, "\r%d of %d minions", len(r.outcomes), len(r.receipt.GetMinions())+len(r.receipt.GetMissing()))
	}
	if !target.GetReturned() {
		r.absent = append(r.absent, target.GetMinion())
		if r.flags.hideTimeout {
			return nil
		}
		return r.show(target.GetMinion(), value.String(whyAbsent(outcome.State, r.receipt.GetJid())), "no_return")
	}
	r.flags.profile.add(target.GetMinion()+": ", target.GetResult().GetTimings())
	if outcome.State != job.Succeeded {
		r.failed = append(r.failed, target.GetMinion())
	}
	if outputter := target.GetResult().GetOutputter(); r.outputter != "highstate" {
		r.outputter = outputter
	}
	returned := wire.Readable(target.GetResult().GetValue())
	if entries, ok := returned.(*value.Map); ok && r.flags.docs {
		r.docs.Update(entries)
		return nil
	} else if ok && r.flags.onlyChanges && target.GetResult().GetOutputter() == "highstate" {
		returned = withChanges(entries)
	}
	return r.show(target.GetMinion(), returned, target.GetResult().GetOutputter())
}

// withChanges leaves out of a state run the states that succeeded and changed nothing.
func withChanges(states *value.Map) *value.Map {
	kept := value.NewMap()
	for tag, v := range states.All() {
		if state, _ := v.(*value.Map); state.Get("result") != value.Bool(true) || value.Truthy(state.Get("changes")) {
			kept.SetKey(tag, v)
		}
	}
	return kept
}

const noKeyMessage = "Minion did not return. [No response]\nThe master has no accepted key for this id."

// whyAbsent takes the empty state for an id that the job could not be sent to.
func whyAbsent(state job.State, jid string) string {
	switch state {
	case "":
		return noKeyMessage
	case job.Undelivered:
		return "Minion did not return. [Not connected]"
	case job.Cancelled:
		return "Minion did not return. [Cancelled before it was sent]"
	}
	return fmt.Sprintf("Minion did not return. [No response]\nThe minion had the job when it went silent, and the job is now %s. "+
		"If it reports later, find the result with:\n\nsalt-run jobs.lookup_jid %s", state, jid)
}

func (r *results) show(minion string, v value.Value, outputter string) error {
	if r.flags.static || r.flags.progress {
		r.together.Set(minion, v)
		return nil
	}
	return r.printer.print(value.MapOf(minion, v), outputter)
}

func (r *results) finish() error {
	for _, minion := range r.receipt.GetMissing() {
		if err := r.add(&wire.TargetStatus{Minion: minion}); err != nil {
			return err
		}
	}
	if r.flags.progress {
		fmt.Fprintln(os.Stderr)
	}
	if r.flags.static || r.flags.progress {
		if err := r.printer.print(r.together, r.outputter); err != nil {
			return err
		}
	}
	if err := r.printer.printDocs(r.docs); err != nil {
		return err
	}
	if r.flags.summary {
		r.printSummary()
	}
	r.flags.profile.print(os.Stderr)
	mode := job.Plain
	if r.flags.batch != "" {
		mode = job.Passthrough
	}
	code := job.ExitCode(mode, r.outcomes...)
	if code != 0 {
		fmt.Fprintln(os.Stderr, "ERROR: Minions returned with non-zero exit code")
	}
	return exit(code)
}

func (r *results) printSummary() {
	rule := strings.Repeat("-", 43)
	fmt.Printf("\n\n%[1]s\nSummary\n%[1]s\n", rule)
	fmt.Printf("# of minions targeted: %d\n# of minions returned: %d\n# of minions that did not return: %d\n# of minions with errors: %d\n",
		len(r.outcomes), len(r.outcomes)-len(r.absent), len(r.absent), len(r.failed))
	if r.flags.verbose && len(r.absent) > 0 {
		fmt.Println("Minions which did not return:", strings.Join(r.absent, " "))
	}
	if r.flags.verbose && len(r.failed) > 0 {
		fmt.Println("Minions with failures:", strings.Join(r.failed, " "))
	}
	fmt.Println(rule)
}
