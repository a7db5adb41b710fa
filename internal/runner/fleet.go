package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

// Requester is who asked for a job, and how long they gave it to reach a minion.
type Requester struct {
	User    string
	Timeout time.Duration // the master's own if it is 0
	// Sight limits what a runner that is answered at once may show.
	Sight *Sight
}

// RequesterOf returns who asked for the runner that has this Env.
func RequesterOf(env *decl.Env) Requester { return *decl.Shared[Requester](env) }

// Within returns the requester with a timeout in seconds, unless that is 0.
func (r Requester) Within(seconds float64) Requester {
	r.Timeout = cmp.Or(time.Duration(seconds*float64(time.Second)), r.Timeout)
	return r
}

// Command is a function to run on the minions that match a target.
type Command struct {
	Requester
	Target     value.Value
	TargetType string // glob if it is empty
	Function   string
	Args       value.Args
	Returners
}

// Returners are the arguments that name a job's returners.
type Returners struct {
	Names    value.Value `arg:"ret" doc:"Returners that get each result from its minion."`
	Config   string      `arg:"ret_config" doc:"The prefix of their alternative settings."`
	Settings *value.Map  `arg:"ret_kwargs" doc:"Settings for them."`
}

// Submission returns the command in the form that the dispatcher takes.
func (c Command) Submission() (*wire.Submission, error) {
	call, err1 := wire.NewCall(c.Function, c.Args)
	target, err2 := wire.Pack(c.Target)
	returners, err3 := wire.NewReturners(c.Names, c.Config, c.Settings)
	return &wire.Submission{Job: &wire.Job{
		Calls: []*wire.Call{call}, Target: target, TargetType: cmp.Or(c.TargetType, "glob"), User: c.User, TimeoutMs: c.Timeout.Milliseconds(),
		Returners: returners,
	}}, errors.Join(err1, err2, err3)
}

// Patience says how long to wait for a minion that has a job but has gone silent.
type Patience int

const (
	// UntilSilent gives up when the salt command would.
	UntilSilent Patience = iota
	// UntilLost waits for the minion's result, or until the job is lost.
	UntilLost
)

// Await returns how each target of a job ended, sorted by minion.
func (s *Services) Await(ctx context.Context, jid job.ID, patience Patience) ([]*wire.TargetStatus, error) {
	latest, givenUp := map[string]*wire.TargetStatus{}, errors.New("only silent minions are left")
	err := s.Dispatcher.Follow(ctx, jid, func(target *wire.TargetStatus) error {
		if latest[target.GetMinion()] = target; target.GetSilent() && patience == UntilSilent {
			return givenUp
		}
		return nil
	})
	if err != nil && !errors.Is(err, givenUp) {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b *wire.TargetStatus) int { return strings.Compare(a.GetMinion(), b.GetMinion()) }), nil
}

// Execute sends a command, and returns how each target ended. If nobody matches there are none.
func (s *Services) Execute(ctx context.Context, c Command) ([]*wire.TargetStatus, error) {
	submission, err := c.Submission()
	if err != nil {
		return nil, err
	}
	receipt, err := s.Dispatcher.Submit(ctx, submission)
	if err != nil || receipt.GetJid() == "" {
		return nil, err
	}
	return s.Await(ctx, job.ID(receipt.GetJid()), UntilSilent)
}

// InlineNames moves each positional argument of the form "name=value" to the named
// ones, as a Salt minion does with the arg list of a reactor or an orchestration.
func InlineNames(given value.Args) value.Args {
	args := value.Args{Named: value.NewMap()}
	for _, item := range given.Positional {
		var named *value.Map
		if text, ok := item.(value.String); ok {
			named = yaml.ParseArgs([]string{string(text)}).Named
		} else if marked, _ := item.(*value.Map); marked.Get("__kwarg__") == value.Bool(true) {
			named = marked.Clone()
			named.Delete("__kwarg__")
		}
		if args.Named.Update(named); named.Len() == 0 {
			args.Positional = append(args.Positional, item)
		}
	}
	args.Named.Update(given.Named)
	return args
}
