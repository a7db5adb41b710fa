package rest

import (
	"cmp"
	"net/http"
	"time"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// runAll checks every command before it runs any.
func (x *exchange) runAll(chunks []chunk, guestOf func(chunk) guest) (results []value.Value, err error) {
	commands := make([]command, len(chunks))
	for i, c := range chunks {
		if commands[i], err = x.parseCommand(c.Fields); err != nil {
			return nil, err
		}
	}
	for i, run := range commands {
		more, err := run(x, guestOf(chunks[i]))
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// runBody gives each command the fields that are fixed, and runs it for the holder of the token.
func (x *exchange) runBody(fixed *value.Map) ([]value.Value, error) {
	chunks, err := x.readChunks()
	if err != nil {
		return nil, err
	}
	for _, c := range chunks {
		c.Fields.Update(fixed)
	}
	return x.runAll(chunks, func(chunk) guest { return x.guest })
}

func (x *exchange) runWithToken() error {
	results, err := x.runBody(nil)
	if err != nil {
		return err
	}
	return x.returns(results...)
}

// runWithCredentials checks every login before it looks at any command.
func (x *exchange) runWithCredentials() error {
	chunks, err := x.readChunks()
	if err != nil {
		return err
	}
	guests := map[credentials]guest{}
	for _, c := range chunks {
		if _, known := guests[c.credentials]; known {
			continue
		}
		g, leave, err := x.visit(c.credentials)
		if err != nil {
			return err
		}
		defer leave()
		guests[c.credentials] = g
	}
	results, err := x.runAll(chunks, func(c chunk) guest { return guests[c.credentials] })
	if err != nil {
		return err
	}
	return x.returns(results...)
}

func (x *exchange) await(g guest, receipt *wire.Receipt, report func(*wire.TargetStatus)) error {
	if receipt.GetJid() == "" {
		return nil
	}
	err := x.master.Await(g.ctx, receipt, func(target *wire.TargetStatus) error {
		report(target)
		return nil
	})
	if err != nil {
		return refuse(http.StatusServiceUnavailable, "the job goes on, and its results will be at %s/jobs/%s: %v", x.Prefix, receipt.GetJid(), err)
	}
	return nil
}

// localJob is a job for minions.
type localJob struct {
	submission *wire.Submission
	full       bool
}

func (j *localJob) start(x *exchange, g guest) ([]value.Value, error) {
	receipt, err := x.master.Submit(g.ctx, j.submission)
	if receipt.GetJid() == "" {
		return []value.Value{value.NewMap()}, err
	}
	return []value.Value{value.MapOf("jid", receipt.GetJid(), "minions", receipt.GetMinions())}, nil
}

func (j *localJob) run(x *exchange, g guest) ([]value.Value, error) {
	results, err := j.collect(x, g)
	return []value.Value{results}, err
}

// runApart gives each minion's result by itself, in the order in which they came.
func (j *localJob) runApart(x *exchange, g guest) (apart []value.Value, _ error) {
	results, err := j.collect(x, g)
	for minion, result := range results.Fields() {
		apart = append(apart, value.MapOf(minion, result))
	}
	return apart, err
}

func (j *localJob) collect(x *exchange, g guest) (*value.Map, error) {
	receipt, err := x.master.Submit(g.ctx, j.submission)
	if err != nil {
		return nil, err
	}
	results := value.NewMap()
	err = x.await(g, receipt, func(target *wire.TargetStatus) { results.Set(target.GetMinion(), j.show(receipt.GetJid(), target)) })
	for _, minion := range receipt.GetMissing() {
		results.Set(minion, value.String("Minion did not return. [No response]\nThe master has no accepted key for this id."))
	}
	return results, err
}

func (j *localJob) show(jid string, target *wire.TargetStatus) value.Value {
	result := target.GetResult()
	if !target.GetReturned() {
		return value.Bool(false)
	} else if !j.full {
		return wire.Readable(result.GetValue())
	}
	full := value.MapOf("ret", wire.Readable(result.GetValue()))
	if result.GetOutputter() != "" {
		full.Set("out", value.String(result.GetOutputter()))
	}
	full.Update(value.MapOf("retcode", result.GetRetcode(), "jid", jid))
	return full
}

// masterJob is a call of a runner or wheel function.
type masterJob struct {
	spec        *wire.Job
	wheel, full bool
}

func (j *masterJob) tag(jid string) string {
	if j.wheel {
		return "salt/wheel/" + jid
	}
	return "salt/run/" + jid
}

func (j *masterJob) start(x *exchange, g guest) ([]value.Value, error) {
	reply, err := x.master.Run(g.ctx, &wire.RunRequest{Job: j.spec, Async: true})
	return []value.Value{value.MapOf("tag", j.tag(reply.GetJid()), "jid", reply.GetJid())}, err
}

func (j *masterJob) run(x *exchange, g guest) ([]value.Value, error) {
	jid, result, err := x.runOnMaster(g, j.spec)
	if err != nil {
		return nil, err
	}
	returned := wire.Readable(result.GetValue())
	if !j.wheel && !j.full {
		return []value.Value{returned}, nil
	}
	now := time.Now()
	jid = cmp.Or(jid, string(job.NextID(now, ""))) // a function that only reads is no job, but clients expect an id
	tag, data := j.tag(jid), value.MapOf("fun", j.spec.Fun(), "jid", jid, "user", g.user)
	if j.wheel {
		data.Set("tag", value.String(tag))
	} else {
		tag += "/ret"
		data.Set("fun_args", j.spec.RunnerArg())
	}
	data.Update(value.MapOf(
		"_stamp", now.UTC().Format("2006-01-02T15:04:05.000000"), "return", returned, "success", result.Outcome().State == job.Succeeded))
	return []value.Value{value.MapOf("tag", tag, "data", data)}, nil
}

func (x *exchange) runOnMaster(g guest, spec *wire.Job) (jid string, _ *wire.Result, _ error) {
	reply, err := x.master.Run(g.ctx, &wire.RunRequest{Job: spec})
	if err != nil {
		return "", nil, err
	}
	result, receipt := reply.GetResult(), &wire.Receipt{Jid: reply.GetJid(), Minions: []string{ledger.Master}}
	if result == nil { // with both, the job's record lacks a private key that the result has
		err = x.await(g, receipt, func(target *wire.TargetStatus) { result = target.GetResult() })
	}
	return reply.GetJid(), result, err
}
