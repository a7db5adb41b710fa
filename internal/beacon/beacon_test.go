package beacon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// bench runs beacons on a minion whose functions return what the test says.
type bench struct {
	*Set
	t        *testing.T
	stateRun atomic.Bool
	logged   strings.Builder

	mu      sync.Mutex
	reading value.Value
	events  []string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t}
	b.Set = NewSet(Minion{
		ID: "m", Log: slog.New(slog.NewTextHandler(&b.logged, nil)), StateRunning: b.stateRun.Load,
		Call: func(context.Context, string, ...value.Value) (value.Value, error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			return b.reading, nil
		},
		Send: func(e Event) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.events = append(b.events, strings.TrimPrefix(e.Tag, "salt/beacon/m/")+" "+value.Repr(e.Data))
		},
	})
	return b
}

func (b *bench) configure(text string) {
	b.Update(b.t.Context(), testenv.Must(yaml.Load(text))(b.t).(*value.Map))
}

func (b *bench) read(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reading = testenv.Must(yaml.Load(text))(b.t)
}

func (b *bench) take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := strings.Join(b.events, "\n")
	b.events = nil
	return taken
}

func (b *bench) want(after time.Duration, events string) {
	b.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if got := b.take(); got != events {
		b.t.Errorf("sent %q, want %q", got, events)
	}
}

func TestPollingFollowsItsSettings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const beacons = "{bad: [], mem: [beacon_module: memusage, percent: 60%, interval: 10, disable_during_state_run: True]}"
		const event = "mem/ {'memusage': 75.0}"
		b := newBench(t)
		b.read("{MemTotal: {value: '400'}, MemAvailable: {value: '100'}}")
		b.configure(beacons)
		b.want(0, event)
		b.configure(beacons)
		b.want(9*time.Second, "")
		b.want(time.Second, event)
		b.stateRun.Store(true)
		b.want(time.Minute, "")
		b.stateRun.Store(false)
		b.want(10*time.Second, event)
		b.configure("{enabled: False, " + beacons[1:])
		b.want(time.Minute, "")
		if logged := b.logged.String(); strings.Count(logged, "\n") != 1 || !strings.Contains(logged, "beacon=bad") {
			t.Errorf("logged %q", logged)
		}
	})
}

func TestLoadOnChangeOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.read("{1-min: 1, 5-min: 9, 15-min: 9}")
		b.configure("load: [averages: {1m: [0, 2]}, onchangeonly: True, emitatstartup: False]")
		b.want(time.Minute, "")
		for _, load := range []int{3, 1} {
			b.read(fmt.Sprintf("{1-min: %d, 5-min: 9, 15-min: 9}", load))
			b.want(time.Minute, fmt.Sprintf("load/ {'1m': %d, '5m': 9, '15m': 9}", load))
		}
	})
}

func TestServiceWaitsForItsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.read("True")
		b.configure("service: [services: {web: {onchangeonly: True, emitatstartup: False, delay: 30, uncleanshutdown: /}}]")
		b.want(time.Minute, "")
		b.read("False")
		b.want(30*time.Second, "")
		b.want(time.Minute, "service/web {'web': {'running': False, 'uncleanshutdown': True}, 'service_name': 'web'}")
	})
}

func TestStatusPicksFields(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.read("{1-min: 1, 5-min: 9}")
		b.configure("status: [loadavg: [5-min]]")
		b.want(0, "status/2000-01-01T00:00:00 {'data': {'loadavg': {'5-min': 9}}}")
	})
}

func TestBadConfiguration(t *testing.T) {
	for _, c := range []struct{ name, entry, want string }{
		{"inotfy", "[]", "did you mean"},
		{"inotify", "[x]", "list of mappings"},
		{"inotify", "[files: {etc: {}}]", "absolute"},
		{"inotify", "[files: {/etc: {mask: [write]}}]", "'write'"},
		{"inotify", "[files: {/etc: {exclude: ['(': {regex: True}]}}]", "exclude"},
		{"memusage", "[percent: lots]", "percentage"},
		{"memusage", "[percent: 5, interval: -1]", "interval"},
		{"diskusage", "[]", "no mount point"},
		{"load", "[averages: {2m: [0, 1]}]", "2m"},
		{"service", "[services: {web: running}]", "web: must be a mapping"},
	} {
		_, err := Parse(nil, c.name, testenv.Must(yaml.Load(c.entry))(t))
		testenv.WantError(t, err, c.want)
	}
}

func TestOutboxIsBoundedAndPaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged strings.Builder
		var sent atomic.Int64
		o := NewOutbox(slog.New(slog.NewTextHandler(&logged, nil)))
		for range maxWaiting + 7 {
			o.Add(Event{})
		}
		go o.Run(t.Context(), func(context.Context, Event) error {
			if sent.Add(1) == 1 {
				return errors.New("refused")
			}
			return nil
		})
		if time.Sleep(time.Second); sent.Load() > eventBurst+eventsPerSecond {
			t.Errorf("sent %d events in a second", sent.Load())
		}
		time.Sleep(time.Hour)
		if synctest.Wait(); sent.Load() != maxWaiting || !strings.Contains(logged.String(), "lost=7") || !strings.Contains(logged.String(), "refused") {
			t.Errorf("sent %d events, and logged %q", sent.Load(), &logged)
		}
	})
}
