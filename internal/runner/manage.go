package runner

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/version"
	"github.com/brine-cm/brine/internal/wire"
)

func (s *Services) manageModule() decl.Module {
	return decl.Module{Name: "manage", Defs: []decl.Def{
		&decl.Action[statusArgs, *value.Map]{
			Name: "manage.status", Doc: "List the minions that answer a ping, and those that do not.",
			Run: func(ctx context.Context, w decl.Writer, a statusArgs) (*value.Map, error) {
				up, down, err := s.ping(ctx, w, a.pingArgs)
				return value.MapOf("up", up, "down", down), err
			},
		},
		&decl.Action[pingArgs, []string]{
			Name: "manage.up", Doc: "List the minions that answer a ping.",
			Run: func(ctx context.Context, w decl.Writer, a pingArgs) ([]string, error) {
				up, _, err := s.ping(ctx, w, a)
				return up, err
			},
		},
		&decl.Action[downArgs, []string]{Name: "manage.down", Doc: "List the minions that do not answer a ping.", Run: s.down},
		&decl.Action[decl.NoArgs, *value.Map]{
			Name: "manage.versions", Doc: "Group the minions by how the release of Salt that they match compares with the master's.", Run: s.versions,
		},
		&decl.Query[presenceArgs, value.Value]{
			Name: "manage.present", Doc: "List the minions that are connected, without sending them a job.",
			Traits: decl.Traits{Aliases: []string{"manage.list_state", "manage.alived", "manage.allowed", "manage.joined", "manage.reaped"}},
			Run:    s.present,
		},
		&decl.Query[decl.NoArgs, []ledger.Member]{
			Name: "manage.masters", Doc: "List the masters that use the ledger.",
			Run: func(context.Context, decl.Reader, decl.NoArgs) ([]ledger.Member, error) { return s.Ledger.Masters() },
		},
		&decl.Query[presenceArgs, []string]{
			Name: "manage.not_present", Doc: "List the accepted minions that are not connected, without sending a job.",
			Traits: decl.Traits{Aliases: []string{"manage.list_not_state", "manage.not_alived", "manage.not_allowed", "manage.not_joined", "manage.not_reaped"}},
			Run:    s.absent,
		},
	}}
}

type pingArgs struct {
	Target     value.Value `arg:"tgt" default:"*" doc:"The minions to ask."`
	TargetType string      `arg:"tgt_type" default:"glob" doc:"The kind of target."`
	Timeout    float64     `arg:"timeout" doc:"Seconds for the ping to reach a minion."`
	Gather     float64     `arg:"gather_job_timeout" doc:"Has no effect, because the master knows which minions have the job."`
}

type statusArgs struct {
	Output bool `arg:"output" default:"true" doc:"Has no effect, as in Salt."`
	pingArgs
}

func (s *Services) ping(ctx context.Context, w decl.Writer, a pingArgs) (up, down []string, _ error) {
	targets, err := s.Execute(ctx, Command{
		Requester: RequesterOf(w.Env).Within(a.Timeout), Target: a.Target, TargetType: a.TargetType, Function: "test.ping",
	})
	for _, target := range targets {
		if target.GetReturned() {
			up = append(up, target.GetMinion())
		} else {
			down = append(down, target.GetMinion())
		}
	}
	return up, down, err
}

type downArgs struct {
	RemoveKeys bool `arg:"removekeys" doc:"Delete the keys of those minions."`
	pingArgs
}

// down reads the keys first, so that it never deletes one that was accepted after the ping.
func (s *Services) down(ctx context.Context, w decl.Writer, a downArgs) ([]string, error) {
	keys, err := s.Ledger.Keys()
	if err != nil {
		return nil, err
	}
	_, down, err := s.ping(ctx, w, a.pingArgs)
	if err != nil || !a.RemoveKeys {
		return down, err
	}
	keys = slices.DeleteFunc(keys, func(key *wire.Key) bool {
		_, isDown := slices.BinarySearch(down, key.GetMinion())
		return !isDown || identity.Status(key.GetStatus()) != identity.Accepted
	})
	_, err = s.Dispatcher.ChangeKeys(ctx, keyring.Become(keys, ""))
	return down, err
}

func (s *Services) versions(ctx context.Context, w decl.Writer, _ decl.NoArgs) (*value.Map, error) {
	targets, err := s.Execute(ctx, Command{Requester: RequesterOf(w.Env), Target: value.String("*"), Function: "test.version"})
	groups := value.NewMap()
	for _, target := range targets {
		label, release := "Minion offline", value.Value(value.Bool(false))
		if target.GetReturned() {
			release = wire.Readable(target.GetResult().GetValue())
			labels := []string{"Minion requires update", "Up to date", "Minion newer than master"}
			label = labels[1+slices.Compare(releaseNumbers(value.Str(release)), releaseNumbers(version.Salt))]
		}
		if !groups.Has(label) {
			groups.Set(label, value.NewMap())
		}
		groups.Map(label).Set(target.GetMinion(), release)
	}
	groups.Set("Master", value.String(version.Salt))
	return groups, err
}

func releaseNumbers(release string) (numbers []int) {
	for part := range strings.SplitSeq(release, ".") {
		number, _ := strconv.Atoi(part) // what is no number sorts first
		numbers = append(numbers, number)
	}
	return numbers
}

type presenceArgs struct {
	Subset words `arg:"subset" doc:"Consider only the minions with these ids."`
	ShowIP bool  `arg:"show_ip" doc:"Map each connected minion to the address that it connects from."`
}

func (a presenceArgs) excludes(minion string) bool {
	return len(a.Subset) > 0 && !slices.Contains(a.Subset, minion)
}

func (s *Services) present(_ context.Context, _ decl.Reader, a presenceArgs) (value.Value, error) {
	addresses, err := s.Ledger.Present()
	if err != nil {
		return nil, err
	}
	minions := slices.DeleteFunc(slices.Sorted(maps.Keys(addresses)), a.excludes)
	if !a.ShowIP {
		return value.Strings(minions), nil
	}
	shown := value.NewMap()
	for _, minion := range minions {
		shown.Set(minion, value.String(addresses[minion]))
	}
	return shown, nil
}

func (s *Services) absent(_ context.Context, _ decl.Reader, a presenceArgs) ([]string, error) {
	accepted, err := s.Ledger.Accepted()
	return slices.DeleteFunc(accepted, func(minion string) bool { return a.excludes(minion) || s.Dispatcher.Connected(minion) }), err
}
