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
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/target"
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

func headlineOf(sight *runner.Sight, spec *wire.Job) headline {
	aimedAt := slices.Clone(value.Listed(spec.Tgt()))
	if target.Kind(spec.GetTargetType()) == target.List {
		aimedAt = slices.DeleteFunc(aimedAt, func(id value.Value) bool { return !sight.Sees(value.Str(id)) })
	}
	return headline{
		spec.GetJid(), stamp(job.ID(spec.GetJid()).Time()), joined(value.Listed(spec.Fun())), joined(aimedAt), spec.GetTargetType(), spec.GetUser(),
	}
}

func joined(items []value.Value) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = value.Str(item)
	}
	text, _ := cut(strings.Join(parts, ","), maxTargetText)
	return text
}

func jobRow(h decl.Reader, spec *wire.Job, tally map[job.State]int) *value.Map {
	running := slices.ContainsFunc(job.States(), func(s job.State) bool { return s.Open() && tally[s] > 0 })
	return extended(headlineOf(sightOf(h), spec), "running", running, "counts", job.Counts(tally))
}

func minionsOf(targets []ledger.Target) []string {
	ids := make([]string, len(targets))
	for i, t := range targets {
		ids[i] = t.Minion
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
		if tally, err := sightOf(h).Tally(v.Ledger, listed.Spec); err != nil {
			return nil, err
		} else if len(tally) > 0 {
			rows = append(rows, jobRow(h, listed.Spec, tally))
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
	targets, err := sightOf(h).Targets(v.Ledger, spec)
	if len(targets) == 0 || err != nil {
		return nil, err
	}
	shown := jobRow(h, spec, runner.TallyOf(targets))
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
