package runner

import (
	"context"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/wire"
)

// returnsPrivateKey picks the functions whose jobs are recorded with a mask, while the real result goes to the caller through memory.
func returnsPrivateKey(f *decl.Function) bool {
	return f.Name == "key.gen" || f.Name == "key.gen_accept"
}

// callers are those who wait for such a result, by jid.
type callers struct {
	sync.Mutex
	waiting map[string]chan<- *wire.Result
}

func (c *callers) take(jid string) chan<- *wire.Result {
	c.Lock()
	defer c.Unlock()
	caller := c.waiting[jid]
	delete(c.waiting, jid)
	return caller
}

func (r *Runners) startAndWait(ctx context.Context, order ledger.Order) (*wire.RunReply, error) {
	answer := make(chan *wire.Result, 1)
	r.callers.Lock() // so that the job cannot look for its caller too early
	err := r.commit(ctx, order)
	if err == nil {
		r.callers.waiting[order.Job.GetJid()] = answer
	}
	r.callers.Unlock()
	if err != nil {
		return nil, err
	}
	defer r.callers.take(order.Job.GetJid())
	select {
	case result := <-answer:
		return &wire.RunReply{Jid: order.Job.GetJid(), Result: result}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// callForCaller returns the result to record.
func (r *Runners) callForCaller(ctx context.Context, spec *wire.Job) *wire.Result {
	caller := r.callers.take(spec.GetJid())
	if caller == nil {
		return wire.Ended(job.Failed, "No key was made: a private key is never stored, and no caller is waiting for this one. Use the wheel client.")
	}
	result := r.call(ctx, spec, r.Log.With("jid", spec.GetJid()), nil)
	caller <- result
	return wire.NewResult(result.Outcome(), r.Config.Secrets.HideValue(wire.Readable(result.GetValue())), "")
}
