package python

import (
	"slices"
	"sync"
	"time"
)

const (
	maxIdle  = 4
	idleLife = time.Minute
)

// Pool keeps a process's idle workers. The zero Pool is ready, and starts none until one is needed.
// A worker leaves when it has been idle for a minute, or when this process ends.
type Pool struct {
	mu   sync.Mutex
	idle []*idleWorker
}

type idleWorker struct {
	*worker
	timer *time.Timer
}

// take returns nil if no worker is idle.
func (p *Pool) take() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	last := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	last.timer.Stop()
	return last.worker
}

func (p *Pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= maxIdle {
		w.retire()
		return
	}
	idle := &idleWorker{worker: w}
	idle.timer = time.AfterFunc(idleLife, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, idle); i >= 0 {
			p.idle = slices.Delete(p.idle, i, i+1)
			w.retire()
		}
	})
	p.idle = append(p.idle, idle)
}
