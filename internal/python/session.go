package python

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
)

// maxNesting bounds Python and Brine calling each other.
const maxNesting = 32

// A session is one job's Python. Each job loads the modules afresh, so none sees another's globals.
type session struct {
	pool      *Pool
	functions Kind
	// lifetime and env serve the registry's look-ups, which bring neither.
	lifetime context.Context
	env      *decl.Env

	// loading is held while a catalog is made.
	loading  sync.Mutex
	names    map[Kind][]string
	catalogs map[Kind]*catalog

	mu         sync.Mutex
	id         string
	generation int
	// fatal holds the files that took a worker down while they loaded.
	fatal map[string]error
	// own is the worker that holds the job's __context__, while it is idle.
	own *worker
}

type attached struct{ *session }

// Attach gives a new job its Python. The tree's functions of one kind, and its states, join the job's registry.
func (p *Pool) Attach(ctx context.Context, env *decl.Env, functions Kind) (release func()) {
	s := &session{pool: p, functions: functions, lifetime: ctx, env: env}
	decl.Shared[attached](env).session, env.Registry = s, env.Registry.Extended(s)
	return func() {
		if w := s.swap(nil); w != nil {
			p.put(w)
		}
	}
}

func sessionOf(env *decl.Env) (*session, error) {
	if s := decl.Shared[attached](env).session; s != nil {
		return s, nil
	}
	return nil, errors.New("Python is not available here")
}

func (s *session) swap(w *worker) *worker {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, s.own = s.own, w
	return w
}

// A loan lets what Python has asked for call the same worker again. Whoever locks it may use the worker.
type loan struct {
	sync.Mutex
	worker *worker
	depth  int
}

type loanKey struct{}

// acquire finds the call a worker. Calls that run at the same time each get their own.
func (s *session) acquire(ctx context.Context) (_ *worker, greeting []byte, release func(), _ error) {
	if l, ok := ctx.Value(loanKey{}).(*loan); ok && l.TryLock() {
		return l.worker, nil, l.Unlock, nil
	}
	w := s.swap(nil)
	if w == nil {
		w = s.pool.take()
	}
	for ; w != nil && !w.alive(); w = s.pool.take() {
		w.retire()
	}
	if w == nil {
		var err error
		if greeting, err = libraryMessage(); err != nil {
			return nil, nil, nil, err
		}
		if w, err = startWorker(s.env.Config.Python); err != nil {
			return nil, nil, nil, err
		}
	}
	return w, greeting, func() {
		if w.fault != nil {
			return
		}
		if other := s.swap(w); other != nil {
			s.pool.put(other)
		}
	}, nil
}

// A call is one request to Python, with all that Python asks for meanwhile.
type call struct {
	*session
	env *decl.Env
	// entry is blamed for a failure whose own place is unknown.
	entry diag.Position
	// state is set while a state runs.
	state *decl.StateCall
}

// raised is an exception that Python did not catch. The worker is still sound.
type raised struct{ error }

func (r raised) Unwrap() error { return r.error }

func (c call) run(ctx context.Context, verb string, request *value.Map) (value.Value, error) {
	depth := 0
	if l, ok := ctx.Value(loanKey{}).(*loan); ok {
		depth = l.depth
	}
	if depth >= maxNesting {
		return nil, diag.Errorf(c.entry, "Python and Brine have called each other more than %d deep", maxNesting)
	}
	c.mu.Lock()
	c.id = cmp.Or(c.id, rand.Text())
	request.Update(value.MapOf("job", c.id, "generation", c.generation, "saltenv", c.env.SaltEnv))
	c.mu.Unlock()
	next, err := message(verb, request)
	if err != nil {
		return nil, &diag.Error{At: c.entry, Cause: err}
	}
	w, greeting, release, err := c.acquire(ctx)
	if err != nil {
		return nil, &diag.Error{At: c.entry, Cause: err}
	}
	defer release()
	stop := context.AfterFunc(ctx, w.kill)
	defer func() {
		if !stop() && w.fault == nil {
			_ = w.abandon(context.Cause(ctx), 0, c.entry)
		}
	}()
	return c.converse(ctx, w, append(greeting, next...), depth+1)
}

// converse counts only Python's own time against the limit.
func (c call) converse(ctx context.Context, w *worker, next []byte, depth int) (value.Value, error) {
	limit := c.env.Config.PythonTimeout
	for left := limit; w.fault == nil; {
		var deadline time.Time
		if limit > 0 {
			deadline = time.Now().Add(left)
		}
		got, err := w.exchange(next, deadline)
		if err != nil {
			return nil, w.abandon(cmp.Or(context.Cause(ctx), err), limit, c.entry)
		}
		left, next = time.Until(deadline), nil
		details, _ := got[1].(*value.Map)
		switch verb := value.Str(got[0]); verb {
		case "return":
			return got[1], nil
		case "raise":
			return nil, raised{c.exception(details)}
		case "log":
			level, _ := details.Get("level").(value.Int)
			c.env.Log.Log(ctx, slog.Level((level-20)*4/10), details.Text("message"), "python", details.Text("logger"))
		default:
			l := &loan{worker: w, depth: depth}
			answer, err := c.answer(context.WithValue(ctx, loanKey{}, l), verb, details)
			l.Lock() // for good, because the loan has ended
			next = reply(answer, err)
		}
	}
	return nil, w.fault
}

func (c call) exception(details *value.Map) error {
	at := c.entry
	if line, ok := details.Get("line").(value.Int); ok {
		at = diag.Position{File: details.Text("file"), Line: int(line)}
	}
	c.env.Log.Debug("Python raised an exception", "traceback", details.Text("traceback"))
	fault := &diag.Error{At: at, Cause: errors.New(details.Text("message"))}
	if function := details.Text("misused"); function != "" {
		return &decl.InvocationError{Function: function, Cause: fault}
	}
	return fault
}

func reply(answer value.Value, err error) []byte {
	var encoded []byte
	if err == nil {
		encoded, err = message("return", answer)
	}
	if err != nil {
		_, misused := errors.AsType[*decl.InvocationError](err)
		encoded, _ = message("raise", value.MapOf("message", fmt.Sprint(err), "misused", misused)) // text always encodes
	}
	return encoded
}
