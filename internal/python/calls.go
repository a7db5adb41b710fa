package python

import (
	"context"
	"errors"
	"os"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// Call runs a function of any kind by its full name, such as "mine.event_return" among the Returners.
// If there is none, the error is a *decl.UnknownError.
func Call(ctx context.Context, env *decl.Env, k Kind, name string, args value.Args) (value.Value, error) {
	s, err := sessionOf(env)
	if err != nil {
		return nil, err
	}
	d, reason := s.find(ctx, k, name, false)
	if d == nil && reason != nil {
		return nil, &decl.UnknownError{Name: name, Hint: "; " + reason.Error()}
	} else if d == nil {
		return nil, &decl.UnknownError{Name: name}
	}
	result, err := d.call(ctx, env, args, false)
	return result.Value, err
}

func (d *definition) request(ctx context.Context, env *decl.Env, state *decl.StateCall, verb string, request *value.Map) (*value.Map, error) {
	s, err := sessionOf(env)
	if err != nil {
		return nil, err
	}
	env.Reads.Add(decl.ReadOpaque, d.Name)
	request.Update(value.MapOf("kind", string(d.kind), "module", d.module, "attribute", d.attribute, "name", d.Name))
	got, err := call{s, env, d.at, state}.run(ctx, verb, request)
	result, _ := got.(*value.Map)
	return result, err
}

// call runs the function. With inPlace, what it changes in its arguments is changed in args too.
func (d *definition) call(ctx context.Context, env *decl.Env, args value.Args, inPlace bool) (decl.Result, error) {
	given := value.ListOf(value.ListOf(args.Positional...), args.Named.Clone())
	got, err := d.request(ctx, env, nil, "call", value.MapOf("arguments", given, "in_place", inPlace))
	if changed, ok := got.Lookup("arguments"); ok {
		assign(given, changed)
	}
	retcode, _ := got.Get("retcode").(value.Int)
	return decl.Result{Value: got.Get("value"), Retcode: int(retcode)}, err
}

// assign returns fresh, but in old's own containers, which a template may hold under other names too.
func assign(old, fresh value.Value) value.Value {
	if value.Equal(old, fresh) {
		return old
	}
	switch old := old.(type) {
	case *value.Map:
		if fresh, ok := fresh.(*value.Map); ok {
			before := old.Clone()
			old.Clear()
			for key, v := range fresh.All() {
				was, _ := before.LookupKey(key)
				old.SetKey(key, assign(was, v))
			}
			return old
		}
	case *value.List:
		if fresh, ok := fresh.(*value.List); ok {
			// Items are matched by position, so one that has moved must not overwrite another.
			for i := range min(len(old.Items), len(fresh.Items)) {
				if !value.Contains(old.Items, fresh.Items[i]) {
					fresh.Items[i] = assign(old.Items[i], fresh.Items[i])
				}
			}
			old.Items = fresh.Items
			return old
		}
	}
	return fresh
}

func (d *definition) runFunction(ctx context.Context, w decl.Writer, args value.Args) (decl.Result, error) {
	if w.From == decl.FromCommandLine && d.takes("**") {
		args.Named = args.Named.Clone()
		args.Named.Update(value.MapOf("__pub_fun", d.Name, "__pub_jid", w.JID, "__pub_pid", os.Getpid()))
	}
	return d.call(ctx, w.Env, args, w.From == decl.FromTemplate)
}

func (d *definition) runState(ctx context.Context, env *decl.Env, state decl.StateCall) decl.Outcome {
	outcome := decl.Outcome{Verdict: decl.Failed, Changes: value.NewMap(), Extra: value.NewMap()}
	got, err := d.request(ctx, env, &state, "state", value.MapOf("kwargs", state.Args, "low", state.Low.Clone(), "test", state.Dry, "watch", state.Watch))
	if err != nil {
		outcome.Comment = "An exception occurred in this state: " + err.Error()
		return outcome
	}
	for key, v := range got.Fields() {
		switch key {
		case "name":
			outcome.Name = got.Text(key)
		case "comment":
			outcome.Comment = got.Text(key)
		case "changes":
			outcome.Changes.Update(got.Map(key))
		case "result":
			if v == nil {
				outcome.Verdict = decl.Pending
			} else if value.Truthy(v) {
				outcome.Verdict = decl.Succeeded
			}
		default:
			outcome.Extra.Set(key, v)
		}
	}
	return outcome
}

// Renderer is the name under which a Guard is asked whether a file of Python may be run.
const Renderer = "#!py"

// Render returns what run() returns in a file of Python, which has the variables as globals. A Guard may make that None.
func Render(ctx context.Context, env *decl.Env, file, text string, variables *value.Map) (value.Value, error) {
	env.Reads.Add(decl.ReadOpaque, Renderer)
	if env.Guard != nil {
		if _, replaced, err := env.Guard(&decl.Function{Name: Renderer, Writes: true}, value.Args{}); replaced || err != nil {
			return nil, err
		}
	}
	at := diag.Position{File: file}
	s, err := sessionOf(env)
	if err != nil {
		return nil, &diag.Error{At: at, Cause: err}
	}
	return call{session: s, env: env, entry: at}.run(ctx, "render", value.MapOf("file", file, "text", text, "variables", variables))
}

// Grains returns what each of the tree's grain functions gives. As in Salt, one that fails is logged and left out.
func (p *Pool) Grains(ctx context.Context, services decl.Services, detected *value.Map) (custom []*value.Map) {
	if len(Grains.sources(services.Config)) == 0 {
		return nil
	}
	services.Node = collecting{detected}
	env := decl.NewEnv(services)
	defer p.Attach(ctx, env, Modules)()
	soFar := detected.Clone()
	for _, d := range decl.Shared[attached](env).catalog(ctx, Grains).order {
		args := value.Args{Named: value.NewMap()}
		for name, v := range value.MapOf("grains", soFar, "proxy", nil).Fields() {
			if d.takes(name) {
				args.Named.Set(name, v)
			}
		}
		result, err := d.call(ctx, env, args, false)
		if err != nil {
			env.Log.Error("a custom grain failed", "function", d.Name, "error", err)
		} else if grains, ok := result.Value.(*value.Map); ok {
			custom = append(custom, grains)
			soFar.Update(grains)
		}
	}
	return custom
}

// collecting is a minion whose grains are not complete, and which therefore has no pillar.
type collecting struct{ detected *value.Map }

func (c collecting) Grains(context.Context) (*value.Map, error) { return c.detected, nil }
func (collecting) Pillar(context.Context) (*value.Map, error)   { return value.NewMap(), nil }

func (collecting) CompilePillar(context.Context, decl.PillarRequest) (*value.Map, error) {
	return value.NewMap(), nil
}

func (collecting) Refresh(context.Context, decl.Refreshable) error {
	return errors.New("a custom grain cannot refresh the grains or the pillar")
}
