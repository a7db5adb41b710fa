package autoapply

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/pause"
)

const pollTimeout = 30 * time.Second

// harvest is what one poll found.
type harvest struct {
	causes   []ledger.Cause
	position []byte
	// skipped is about entries that were passed over.
	skipped error
	// more says that the next poll need not wait.
	more bool
}

// pollers are the loops of the sources that are configured.
type pollers struct {
	tables []auditSettings
	cancel context.CancelFunc
	group  sync.WaitGroup
}

func (p *pollers) stop() {
	if p.cancel != nil {
		p.cancel()
	}
	p.group.Wait()
}

// followSources keeps the loops that fit the settings. Their positions are in the ledger, so a new loop misses nothing.
func (c *Controller) followSources(ctx context.Context, s settings) {
	p := &c.pollers
	if slices.Equal(p.tables, s.tables) {
		return
	}
	p.stop()
	p.tables = s.tables
	ctx, p.cancel = context.WithCancel(ctx)
	for _, table := range s.tables {
		p.group.Go(func() { c.pollLoop(ctx, table) })
	}
}

// pollLoop tries again at the same pace after a fault, and shows it in the status meanwhile.
func (c *Controller) pollLoop(ctx context.Context, table auditSettings) {
	name, from := "audit table "+table.Name, &auditSource{settings: table}
	defer from.close()
	defer c.report(name, nil)
	defer c.report(name+", skipped", nil)
	for ctx.Err() == nil {
		found, err := c.pollOnce(ctx, name, from)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			c.report(name, errors.New(oneLine(err.Error())))
		} else if c.report(name, nil); found.skipped != nil || len(found.causes) > 0 {
			c.report(name+", skipped", found.skipped) // it stays in the status until the next change
		}
		if err != nil || !found.more {
			pause.For(ctx, table.Poll.Duration)
		}
	}
}

func (c *Controller) pollOnce(ctx context.Context, name string, from *auditSource) (harvest, error) {
	position, err := c.Ledger.SourcePosition(name)
	if err != nil {
		return harvest{}, err
	}
	limited, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	found, err := from.poll(limited, position)
	if err != nil || len(found.causes) == 0 && bytes.Equal(found.position, position) {
		return found, err
	}
	return found, c.Ledger.AddCauses(ctx, name, found.position, found.causes...)
}
