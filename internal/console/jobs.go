package console

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	listedJobs = 50
	// searchedJobs bounds the search for the jobs of a user who may see few of them.
	searchedJobs  = 5000
	maxTargetText = 500
)

// headline leaves out the arguments, which may be large or secret.
type headline struct {
	JID        string `value:"jid"`
	At         string `value:"at"`
	Function   string `value:"fun"`
	Target     string `value:"tgt"`
	TargetType string `value:"tgt_type"`
	User       string `value:"user"`
}

func headlineOf(spec *wire.Job) headline {
	return headline{spec.GetJid(), stamp(job.ID(spec.GetJid()).Time()), joined(spec.Fun()), joined(spec.Tgt()), spec.GetTargetType(), spec.GetUser()}
}

// joined shows a text, or a list of them.
func joined(v value.Value) string {
	var parts []string
	for _, item := range value.Listed(v) {
		parts = append(parts, value.Str(item))
	}
	text, _ := cut(strings.Join(parts, ","), maxTargetText)
	return text
}

func jobRow(spec *wire.Job, targets []ledger.Target) *value.Map {
	tally, running := map[job.State]int{}, false
	for _, target := range targets {
		tally[target.State]++
		running = running || target.State.Open()
	}
	return extended(headlineOf(spec), "running", running, "counts", job.Counts(tally))
}

// visible returns the targets that the user may see. It also takes the others out of a target that lists them.
func (v *views) visible(h decl.Reader, spec *wire.Job) ([]ledger.Target, error) {
	targets, err := v.Ledger.Targets(job.ID(spec.GetJid()), 0)
	all := len(targets)
	if targets = sightOf(h).Targets(spec, targets); len(targets) < all && spec.GetTargetType() == "list" {
		spec.Target, err = wire.Pack(value.Strings(minionsOf(targets)))
	}
	return targets, err
}

func minionsOf(targets []ledger.Target) []string {
	ids := make([]string, len(targets))
	for i, target := range targets {
		ids[i] = target.Minion
	}
	return ids
}

func (v *views) jobs(_ context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
	var rows []value.Value
	searched := 0
	for listed, err := range v.Ledger.NewestJobs() {
		if err != nil {
			return nil, err
		} else if searched++; searched > searchedJobs || len(rows) == listedJobs {
			break
		} else if listed.Fault != nil {
			continue
		}
		if targets, err := v.visible(h, listed.Spec); err != nil {
			return nil, err
		} else if len(targets) > 0 {
			rows = append(rows, jobRow(listed.Spec, targets))
		}
	}
	return value.MapOf("jobs", rows), nil
}

type jobArgs struct {
	JID string `arg:"jid,required" doc:"The job's id."`
}

func (v *views) job(ctx context.Context, h decl.Reader, a jobArgs) (value.Value, error) {
	jid, malformed := job.ParseID(a.JID)
	spec, err := v.Ledger.Job(jid)
	if malformed != nil || errors.Is(err, ledger.ErrNoJob) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	targets, err := v.visible(h, spec)
	if len(targets) == 0 || err != nil {
		return nil, err
	}
	shown := jobRow(spec, targets)
	slices.SortStableFunc(targets, func(a, b ledger.Target) int { return cmp.Compare(urgency(a.State), urgency(b.State)) })
	groups, err := v.groups(ctx, jid, targets[:min(len(targets), maxMinions)])
	omitted := len(targets)
	for _, g := range groups {
		omitted -= len(g.Minions)
	}
	shown.Update(value.MapOf("dry_run", isDryRun(spec), "omitted", omitted, "groups", groups))
	return shown, err
}

func isDryRun(spec *wire.Job) bool {
	return !slices.ContainsFunc(spec.GetCalls(), func(call *wire.Call) bool {
		args, _ := call.Args() // unreadable arguments are none
		return call.GetFunction() != "state.test" && (args.Named.Get("test") != value.Bool(true) || !hasDryRun(call.GetFunction()))
	})
}
