// Package converge keeps a minion's baseline: each state as it last succeeded there, with all
// that it read. Every real state run updates it, and an auto-apply runs what differs from it.
package converge

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Roots is what a Tracker must know of the master's files, once a run has used them.
type Roots interface {
	Digest() string
	// AutoApply reports whether the master has auto-apply configured.
	AutoApply() bool
}

// Tracker follows the state runs of one job.
type Tracker struct {
	dir      string
	roots    Roots
	busy     atomic.Bool
	findings *wire.Findings
}

// Track makes a job's state runs keep the baseline in dir. It comes before the job reads anything.
func Track(env *decl.Env, dir string, roots Roots) *Tracker {
	env.Reads = &decl.ReadSet{}
	t := decl.Shared[Tracker](env)
	t.dir, t.roots = dir, roots
	return t
}

// Findings returns what the master should know, or nil if the job ran no state for real. A nil Tracker has none.
func (t *Tracker) Findings() *wire.Findings {
	if t == nil {
		return nil
	}
	return t.findings
}

// Run is one state run of a tracked job. A nil *Run tracks nothing.
type Run struct {
	*Tracker
	env *decl.Env
	// whole says that it compiles the minion's highstate, just as the master would have it.
	whole bool
	// given is the grains and pillar before any template could change them.
	given  readset.Data
	reads  map[decl.Read]struct{}
	result *wire.Findings
	// secrets are those in the given pillar.
	secrets func() *secret.Set
	// decrypted are the secrets that were known when the states had been compiled.
	decrypted func() *secret.Set
}

// Begin returns nil unless the job is tracked. A run inside another counts as part of the state that started it.
func Begin(env *decl.Env, whole bool) *Run {
	t := decl.Shared[Tracker](env)
	if t.dir == "" || !t.busy.CompareAndSwap(false, true) {
		return nil
	}
	r := &Run{Tracker: t, env: env, whole: whole, reads: map[decl.Read]struct{}{}}
	r.secrets = sync.OnceValue(func() *secret.Set { return Secrets(env, r.given.Pillar) })
	r.decrypted = sync.OnceValue(func() *secret.Set { return Secrets(env, nil) })
	return r
}

// Open takes the run's pillar, before any template has seen it.
func (r *Run) Open(ctx context.Context, pillar *value.Map, dry bool) (err error) {
	if r == nil {
		return nil
	}
	r.whole, r.given.Pillar = r.whole && !dry, value.CopyQuietly(pillar)
	r.given.Grains, err = r.env.Node.Grains(ctx)
	return err
}

// Abandon marks a run that could not even look at the tree, and so says nothing of the minion.
func (r *Run) Abandon() {
	if r != nil {
		r.whole = false
	}
}

// End takes the fault that kept the run from applying its states, if there was one.
func (r *Run) End(fault error) {
	if r == nil {
		return
	}
	defer r.busy.Store(false)
	if r.result == nil && !r.whole {
		return
	}
	found := cmp.Or(r.result, &wire.Findings{Highstate: true})
	if fault != nil && r.whole {
		found.Failure = r.line(fault.Error())
	}
	if r.whole {
		r.note(r.env.Reads.Take())
		found.Reads = readset.Summarise(decl.SortReads(r.reads))
		found.Reads.Saltenv, found.Reads.Pillarenv = r.env.Config.SaltEnv, r.env.Config.PillarEnv
		if found.Reads.Pillarenv == "" && r.env.Config.PillarEnvFromSaltEnv {
			found.Reads.Pillarenv = found.Reads.GetSaltenv()
		}
		found.Digests, found.Files = r.given.Digests(found.GetReads().GetValues()), r.roots.Digest()
	} else if r.findings != nil { // an earlier function of a compound job
		r.findings.Failure, r.findings.Strayed = found.GetFailure(), r.findings.GetStrayed() || found.GetStrayed()
		return
	}
	if proto.Size(found) > wire.MaxFindings { // the master then nominates the minion for every change
		found.Reads, found.Digests, found.Reasons = &wire.Reads{Opaque: "more than can be reported"}, nil, nil
	}
	r.findings = found
}

func (r *Run) note(reads []decl.Read) {
	for _, read := range reads {
		r.reads[read] = struct{}{}
	}
}

// Hide masks the pillar's secrets in a text.
func (r *Run) Hide(text string) string {
	if r == nil {
		return text
	}
	return r.secrets().Hide(r.env.Config.Secrets.Hide(text)) // the run may have decrypted more since
}

// line makes text fit for the master's status, history and log.
func (r *Run) line(text string) string { return printable(r.Hide(text)) }
