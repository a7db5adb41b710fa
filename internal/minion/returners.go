package minion

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/returner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// returnersOf adds those that the minion's configuration names. Its own chores, such as the mine's, have none.
func (a *agent) returnersOf(spec *wire.Job, fromMaster bool) []string {
	names := spec.GetReturners().GetNames()
	if spec.GetSchedule() != "" {
		return slices.Concat(names, a.config.ScheduleReturner)
	} else if fromMaster {
		return slices.Concat(names, a.config.Return)
	}
	return names
}

// copyResult leaves the sending to the daemon, so that the result does not wait. salt-call may have no daemon.
func (n *node) copyResult(ctx context.Context, env *decl.Env, spec *wire.Job, names []string, returned Return) {
	if len(names) == 0 {
		return
	}
	ret := value.MapOf("success", returned.Retcode == 0, "return", returned.Value, "retcode", returned.Retcode,
		"jid", spec.GetJid(), "fun", spec.Fun(), "fun_args", spec.Arg(), "user", spec.GetUser(), "id", n.config.ID)
	if returned.Outputter != "" {
		ret.Set("out", value.String(returned.Outputter))
	}
	if spec.GetSchedule() != "" {
		ret.Set("schedule", value.String(spec.GetSchedule()))
	}
	if metadata := wire.Readable(spec.GetMetadata()); metadata != nil {
		ret.Set("metadata", metadata)
	}
	ret = n.config.Secrets.HideMap(ret)
	returner.Configure(ret, spec.GetReturners())
	n.giveTo(ctx, env, names, ret)
}

// returnValue serves decl.Services.Return.
func (a *agent) returnValue(ctx context.Context, env *decl.Env, names []string, ret *value.Map) {
	a.giveTo(ctx, env, names, a.config.Secrets.HideMap(ret))
}

// giveTo only logs a failure, because the job has run.
func (a *agent) giveTo(ctx context.Context, env *decl.Env, names []string, ret *value.Map) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(value.CommaList(value.Strings(names))))) {
		if name == returner.Ledger {
			continue
		}
		if a.isCommand {
			err := returner.Send(ctx, env, name, ret)
			if err != nil {
				a.log.Error("a returner did not take the result", "returner", name, "error", err)
			}
			if err == nil || errors.Is(err, returner.ErrRefused) {
				continue
			}
		}
		if err := a.spool.Add(name, ret); err != nil {
			a.log.Error("cannot keep a result for a returner", "returner", name, "jid", ret.Text("jid"), "error", err)
		}
		_ = a.notify(context.WithoutCancel(ctx), request{Spooled: true}) // else the next daemon finds it
	}
}

func (d *daemon) sendToReturner(ctx context.Context, name string, ret *value.Map) error {
	env := decl.NewEnv(decl.Services{Config: d.config, Registry: d.registry, Node: d.bestNode(), Log: d.log, JID: ret.Text("jid")})
	defer d.python.Attach(ctx, env, python.Modules)()
	return returner.Send(ctx, env, name, ret)
}
