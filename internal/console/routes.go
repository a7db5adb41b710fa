package console

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// visit is one request, with the rights of whoever sent it.
type visit struct {
	ctx     context.Context
	master  *client.Client
	request *http.Request
}

type route func(visit) (value.Value, error)

// Routes lists the patterns that Handler serves, but for the pages.
func Routes() []string { return slices.Sorted(maps.Keys(routes(nil))) }

func routes(backends []string) map[string]route {
	const get, post = "GET " + Path + "api/", "POST " + Path + "api/"
	return map[string]route{
		get + "session":         func(v visit) (value.Value, error) { return v.session(backends) },
		get + "fleet":           reading("fleet"),
		get + "preview":         visit.preview,
		get + "rollout":         reading("rollout"),
		get + "jobs":            reading("jobs"),
		get + "jobs/{name}":     finding("job"),
		get + "minions/{name}":  finding("minion"),
		get + "keys":            visit.keys,
		post + "rollout/pause":  steering("pause"),
		post + "rollout/resume": steering("resume"),
		post + "rollout/retry":  steering("retry"),
		post + "keys/accept":    deciding("accept", "minions"),
		post + "keys/reject":    deciding("reject", "minions_rejected"),
		post + "run":            visit.run,
	}
}

// call returns the answer of a runner or wheel function, and waits for it if it becomes a job.
func (v visit) call(function string, args value.Args) (value.Value, error) {
	call, err := wire.NewCall(function, args)
	if err != nil {
		return nil, err
	}
	reply, err := v.master.Run(v.ctx, &wire.RunRequest{Job: &wire.Job{Calls: []*wire.Call{call}}})
	result := reply.GetResult()
	if reply.GetJid() != "" {
		result, err = v.await(reply.GetJid())
	}
	if err != nil {
		return nil, err
	}
	answer, err := wire.Unpack(result.GetValue())
	if result.Outcome().State != job.Succeeded {
		return nil, errors.New(value.Str(answer))
	}
	return answer, err
}

func (v visit) await(jid string) (last *wire.Result, _ error) {
	stream, err := v.master.Follow(v.ctx, &wire.FollowRequest{Jid: jid})
	for err == nil {
		var target *wire.TargetStatus
		if target, err = stream.Recv(); err == nil {
			last = target.GetResult()
		}
	}
	if errors.Is(err, io.EOF) {
		return last, nil
	}
	return nil, err
}

func (v visit) read(name string, args ...value.Value) (value.Value, error) {
	return v.call("runner.console."+name, value.Positional(args...))
}

func reading(name string) route {
	return func(v visit) (value.Value, error) { return v.read(name) }
}

// finding gives the same answer for what does not exist as for what the user may not see.
func finding(kind string) route {
	return func(v visit) (value.Value, error) {
		name := v.request.PathValue("name")
		found, err := v.read(kind, value.String(name))
		if found == nil && err == nil {
			err = refuse(http.StatusNotFound, "there is no %s '%.200s' that you may see", kind, name)
		}
		return found, err
	}
}

func (v visit) session(backends []string) (value.Value, error) {
	shown := value.MapOf("user", "", "backends", backends, "may", rights{})
	answer, err := v.read("session")
	if own, ok := answer.(*value.Map); ok {
		shown.Update(own)
	} else if statusOf(err) != http.StatusUnauthorized {
		return nil, err
	}
	return shown, nil
}

func (v visit) preview() (value.Value, error) {
	query := v.request.URL.Query()
	return v.read("preview", value.String(query.Get("tgt")), value.String(query.Get("tgt_type")))
}

func (v visit) keys() (value.Value, error) {
	keys, err := v.read("keys")
	if keys == nil && err == nil {
		err = refuse(http.StatusForbidden, "you are not allowed to list keys")
	}
	return keys, err
}

func steering(action string) route {
	return func(v visit) (value.Value, error) {
		if _, err := decode[struct{}](v.request); err != nil {
			return nil, err
		}
		return v.call("runner.auto_apply."+action, value.Args{})
	}
}

type shownKey struct {
	ID          string `json:"id" value:"id"`
	Fingerprint string `json:"fingerprint" value:"fingerprint"`
}

// deciding changes a pending key, which salt-key then lists under the heading.
func deciding(action, heading string) route {
	return func(v visit) (value.Value, error) {
		key, err := decode[shownKey](v.request)
		if err != nil {
			return nil, err
		} else if key.ID == "" || key.Fingerprint == "" {
			return nil, refuse(http.StatusBadRequest, "give the key's id and its fingerprint")
		}
		answer, err := v.call("wheel.key."+action, value.Args{Named: value.MapOf("match", key.ID, "fingerprint", key.Fingerprint)})
		if now, _ := answer.(*value.Map); err == nil && !value.Truthy(now.Get(heading)) {
			err = refuse(http.StatusConflict, "'%.200s' no longer has a pending key with that fingerprint", key.ID)
		}
		return value.MapOf("id", key.ID), err
	}
}
