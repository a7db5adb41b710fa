package console

import (
	"context"
	"slices"
	"time"

	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
)

// views are the master's side of the console. Anyone who has logged in may call them, so each filters by Sight.
type views struct {
	*runner.Services
	auto    *autoapply.Controller
	systems systems
	digests digests
}

// Module returns the console runner.
func Module(s *runner.Services, auto *autoapply.Controller) decl.Module {
	v := &views{Services: s, auto: auto}
	return decl.Module{Name: "console", Defs: []decl.Def{
		public("console.session", "Say who is asking, and what they may do in the console.", v.session),
		public("console.fleet", "List the minions, each with its last highstate and its verdict.", v.fleet),
		public("console.preview", "List the minions that match a target.", v.preview),
		public("console.minion", "Show a minion's grains, its jobs, and why it last changed.", v.minion),
		public("console.rollout", "Show the newest revision's rollout, and the revisions before it.", v.rollout),
		public("console.jobs", "List the newest jobs.", v.jobs),
		public("console.job", "Show a job, in groups of minions with the same result.", v.job),
		public("console.keys", "List the pending keys with their fingerprints.", v.keys),
	}}
}

func public[A any](name, doc string, run func(context.Context, decl.Reader, A) (value.Value, error)) decl.Def {
	return &decl.Query[A, value.Value]{Name: name, Doc: doc, Traits: decl.Traits{Public: true}, Run: run}
}

func sightOf(h decl.Reader) *runner.Sight { return runner.RequesterOf(h.Env).Sight }

func seesEveryone(s *runner.Sight) bool { return s == nil || s.Everyone }

func stamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}

// extended returns the fields of a struct, followed by more.
func extended(fields any, more ...any) *value.Map {
	all, _ := value.Of(fields).(*value.Map)
	all.Update(value.MapOf(more...))
	return all
}

// rights only say which buttons to offer. The gate decides.
type rights struct {
	Run      bool `value:"run"`
	Pause    bool `value:"pause"`
	Resume   bool `value:"resume"`
	Retry    bool `value:"retry"`
	ListKeys bool `value:"list_keys"`
	Accept   bool `value:"accept"`
	Reject   bool `value:"reject"`
}

func mayListKeys(s *runner.Sight) bool {
	return slices.ContainsFunc([]string{"wheel.key.finger", "wheel.key.accept", "wheel.key.reject"}, s.MayCall)
}

func (v *views) session(_ context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
	s := sightOf(h)
	all, err := v.Ledger.Accepted()
	return value.MapOf("user", runner.RequesterOf(h.Env).User, "may", rights{
		Run:   seesEveryone(s) || slices.ContainsFunc(all, s.Sees),
		Pause: s.MayCall("runner.auto_apply.pause"), Resume: s.MayCall("runner.auto_apply.resume"), Retry: s.MayCall("runner.auto_apply.retry"),
		ListKeys: mayListKeys(s), Accept: s.MayCall("wheel.key.accept"), Reject: s.MayCall("wheel.key.reject"),
	}), err
}

func (v *views) keys(_ context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
	if !mayListKeys(sightOf(h)) {
		return nil, nil
	}
	keys, err := v.Ledger.Keys()
	var pending []shownKey
	for _, key := range keys {
		if identity.Status(key.GetStatus()) == identity.Pending {
			pending = append(pending, shownKey{key.GetMinion(), identity.Fingerprint(key.GetPublicKey())})
		}
	}
	return value.MapOf("pending", pending), err
}
