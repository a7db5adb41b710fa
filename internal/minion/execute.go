package minion

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/brine-cm/brine/internal/converge"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Return is what a job gave back.
type Return struct {
	job.Outcome
	Value     value.Value
	Outputter string
	// Err is set if the function gave no result. Value then holds its text.
	Err error
	// Timings are the slowest templates and states, if the job asked for them.
	Timings []*wire.Timing

	findings *wire.Findings
}

// result is the return as it is journaled and sent.
func (r Return) result(secrets *secret.Set) *wire.Result {
	result := wire.NewResult(r.Outcome, secrets.HideValue(r.Value), r.Outputter)
	result.Findings, result.Timings = r.findings, r.Timings
	return result
}

func failure(err error) Return {
	text := "ERROR: " + err.Error()
	if isOwnMessage(err) {
		text = err.Error()
	}
	return Return{Outcome: job.Returned(job.RetcodeError), Value: value.String(text), Outputter: "nested", Err: err}
}

// isOwnMessage picks the errors that scripts know from Salt without a prefix.
func isOwnMessage(err error) bool {
	_, unknown := errors.AsType[*decl.UnknownError](err)
	_, invalid := errors.AsType[*decl.InvocationError](err)
	return unknown || invalid
}

// execute runs a job in this process. The job owns the ticket, if it has one already.
func (n *node) execute(ctx context.Context, key journal.Key, spec *wire.Job, ticket *journal.Ticket) Return {
	defer ticket.Close()
	n.config.Secrets.Add(wire.SecretTexts(spec.GetSecrets())...)
	services := decl.Services{
		Config: n.config, Registry: n.registry, Node: n, Log: n.log, JID: spec.GetJid(), Return: n.returnValue,
		Mine: mine{n}, Daemon: n.asked, Jobs: &jobs{agent: n.agent, self: key, hasTurn: ticket != nil},
	}
	if spec.GetProfile() {
		services.Profile = &profile.Profile{}
	}
	if n.link == nil {
		roots, err := gitfs.Serve(n.config.ServedRoots(), n.config, n.gitFiles.Fresh(ctx))
		if err != nil {
			return failure(err)
		}
		defer roots.Close()
		roots.Escapes = &n.escapes
		services.Files = roots
		env := decl.NewEnv(services)
		defer n.python.Attach(ctx, env, python.Modules)()
		return n.callAndReturn(ctx, env, key, spec)
	}
	view := &jobView{node: n, spec: spec}
	services.Node, services.Files, services.Master = view, files.NewRemote(view, n.config.CacheDir), n.link
	services.Publisher, services.Peer = n, spec.GetPeer()
	env := decl.NewEnv(services)
	defer n.python.Attach(ctx, env, python.Modules)()
	var tracker *converge.Tracker
	if key != (journal.Key{}) && n.needsOf(spec).stateRun != nil {
		tracker = converge.Track(env, filepath.Join(n.config.DataDir, "baseline"), view)
	}
	returned := n.callAndReturn(ctx, env, key, spec)
	if returned.findings = tracker.Findings(); returned.findings != nil {
		returned.findings.HeldBack = view.reply.GetHeldBack()
	}
	return returned
}

func (n *node) callAndReturn(ctx context.Context, env *decl.Env, key journal.Key, spec *wire.Job) Return {
	returned := callAll(ctx, env, spec)
	returned.Timings = wire.NewTimings(env.Profile, n.config.Secrets)
	n.copyResult(ctx, env, spec, n.returnersOf(spec, key.Ledger != ""), returned)
	return returned
}

func callAll(ctx context.Context, env *decl.Env, spec *wire.Job) Return {
	if !spec.GetCompound() && len(spec.GetCalls()) == 1 {
		return call(ctx, env, spec.GetCalls()[0])
	}
	results, retcode := value.NewMap(), 0
	for _, c := range spec.GetCalls() {
		returned := call(ctx, env, c)
		results.Set(c.GetFunction(), returned.Value)
		if retcode == 0 {
			retcode = returned.Retcode
		}
	}
	return Return{Outcome: job.Returned(retcode), Value: results}
}

func call(ctx context.Context, env *decl.Env, c *wire.Call) Return {
	args, err := c.Args()
	if err != nil {
		return failure(err)
	}
	result, err := env.Call(ctx, decl.FromCommandLine, c.GetFunction(), args)
	if err != nil {
		return failure(err)
	}
	if result.Retcode == 0 && reportsFailure(result.Value) {
		result.Retcode = job.RetcodeError
	}
	return Return{Outcome: job.Returned(result.Retcode), Value: result.Value, Outputter: result.Outputter}
}

// reportsFailure is Salt's convention for functions that return {"result": False}.
func reportsFailure(v value.Value) bool {
	m, _ := v.(*value.Map)
	return m.Get("result") == value.Bool(false) || m.Get("success") == value.Bool(false)
}
