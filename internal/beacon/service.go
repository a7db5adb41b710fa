package beacon

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

type serviceSettings struct {
	changeSettings
	Delay   float64 `arg:"delay"`
	PIDFile string  `arg:"uncleanshutdown"`
}

type service struct {
	serviceSettings
	name string
	last value.Value // whether it ran at the last look; None before the first
	// changed is when a change that is not reported yet was seen.
	changed time.Time
}

type services []*service

func parseService(settings *value.Map) (watcher, error) {
	s, err := bind[struct {
		Services *value.Map `arg:"services,required"`
	}](settings)
	if err != nil {
		return nil, err
	}
	var all services
	for name, options := range s.Services.Fields() {
		one := &service{name: name}
		if one.serviceSettings, err = bind[serviceSettings](options); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, one)
	}
	return poller(all.poll), nil
}

func (all services) poll(ctx context.Context, minion Minion) (events []Event, fault error) {
	for _, s := range all {
		running, err := minion.Call(ctx, "service.status", value.String(s.name))
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("%s: %w", s.name, err))
		} else if s.observe(running) {
			events = append(events, s.event(running))
		}
	}
	return events, fault
}

// observe reports whether this look deserves an event.
func (s *service) observe(running value.Value) bool {
	before := s.last
	s.last = running
	switch {
	case !s.OnChangeOnly:
		return true
	case before == nil && !s.EmitAtStartup:
		return false
	case !value.Equal(before, running):
		s.changed = time.Now()
	}
	if s.changed.IsZero() || time.Since(s.changed).Seconds() < s.Delay {
		return false
	}
	s.changed = time.Time{}
	return true
}

func (s *service) event(running value.Value) Event {
	state := value.MapOf("running", running)
	if s.PIDFile != "" && !value.Truthy(running) {
		_, err := os.Stat(s.PIDFile)
		state.Set("uncleanshutdown", value.Bool(err == nil))
	}
	return Event{Tag: s.name, Data: value.MapOf(s.name, state, "service_name", s.name)}
}
