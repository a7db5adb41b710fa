package metrics

import (
	"sync"
	"time"
)

// An answer is reused for restFactor times as long as it took, up to maxRest. So asking without pause cannot keep the ledger busy.
const (
	restFactor = 20
	maxRest    = time.Second
)

// probe shares one reading among all who ask at the same time. A reading cannot be cancelled, so one that hangs is not repeated.
type probe[T any] struct {
	read     func() T
	patience time.Duration

	mu   sync.Mutex
	last *reading[T]
}

type reading[T any] struct {
	done    chan struct{}
	answer  T
	expires time.Time
}

// get returns the zero value if there is no answer in time.
func (p *probe[T]) get() (none T) {
	r := p.current()
	select {
	case <-r.done:
		return r.answer
	case <-time.After(p.patience):
		return none
	}
}

func (p *probe[T]) current() *reading[T] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil || p.last.expired() {
		r := &reading[T]{done: make(chan struct{})}
		p.last = r
		go func() {
			defer close(r.done)
			began := time.Now()
			r.answer = p.read()
			r.expires = time.Now().Add(min(maxRest, restFactor*time.Since(began)))
		}()
	}
	return p.last
}

func (r *reading[T]) expired() bool {
	select {
	case <-r.done:
		return !time.Now().Before(r.expires)
	default:
		return false
	}
}
