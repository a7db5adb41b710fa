package metrics

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
)

// ledgerPatience is well within the 10 s that Prometheus allows a scrape by default.
const ledgerPatience = 3 * time.Second

// stored is what a scrape needs the database for.
type stored struct {
	ledger.Census
	rollout *autoapply.Figures // only the leader has it at hand
}

// readStored returns nil if the ledger cannot be read. The master logs why.
func (s Sources) readStored() *stored {
	census, err := s.Ledger.Census()
	if err != nil {
		return nil
	}
	if !s.Ledger.Leading() || !s.AutoApply.Configured() {
		return &stored{Census: census}
	}
	figures, err := s.AutoApply.Figures(context.Background(), census.Minions)
	if err != nil {
		return nil
	}
	return &stored{census, &figures}
}

// gauges collects the figures that are read at each scrape. One that is unknown is left out, and not given as 0.
type gauges struct{ term *atomic.Pointer[term] }

// Describe declares nothing, which is how a collector says that its metrics come and go.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(metrics chan<- prometheus.Metric) {
	var (
		sessions, writes, compiles int64
		leads                      bool
		read                       *stored
	)
	out, t := sink(metrics), g.term.Load()
	if t != nil {
		read = t.stored.get()
		sessions, writes, compiles = int64(t.Dispatcher.Sessions()), t.Ledger.WaitingWrites(), t.Roster.WaitingCompiles()
		leads = read != nil && t.Ledger.Leading() // one that is cut off may have been replaced
	}
	out.flag("brine_ledger_up", "Whether this master is serving, and can read its ledger.", read != nil)
	out.flag("brine_master_leader", "Whether this master leads.", leads)
	out.gauge("brine_master_connections", "Minions that are connected to this master.", sessions)
	out.gauge("brine_ledger_writes_waiting", "This master's writes that are not on disk yet.", writes)
	out.gauge("brine_pillar_compiles_waiting", "Pillar compiles that wait for their turn on this master.", compiles)
	if read == nil {
		return
	}
	out.census(read.Census)
	if leads {
		out.gauge("brine_reactor_lag_events", "Events that the slowest reactor has yet to deal with.", t.Reactors.Lag(read.LastEvent))
	}
	if read.rollout != nil {
		out.rollout(read.rollout)
	}
}

type sink chan<- prometheus.Metric

func (out sink) census(c ledger.Census) {
	out.gauge("brine_minions", "Minions that the ledger knows.", c.Minions)
	out.gauge("brine_minions_connected", "Minions that are connected to any master.", c.Connected)
	split(out, "brine_keys", "Minions' keys.", "status", c.Keys, identity.Accepted, identity.Pending, identity.Rejected, identity.Denied)
	split(out, "brine_job_targets_open", "Targets of jobs that have not ended.", "state", c.OpenTargets, job.Pending, job.Queued, job.Running)
	lags := map[string]int64{}
	for returner, position := range c.Returners {
		lags[returner] = max(0, c.LastEvent-position)
	}
	split(out, "brine_returner_lag_events", "Events that a returner has yet to deal with.", "returner", lags, slices.Collect(maps.Keys(lags))...)
}

func (out sink) rollout(f *autoapply.Figures) {
	out.gauge("brine_rollout_revision", "The number of the newest revision.", f.Revision)
	out.gauge("brine_rollout_wave", "The wave that the newest revision has reached.", int64(f.Wave))
	out.gauge("brine_rollout_errors", "Errors in auto-apply's status.", int64(f.Faults))
	split(out, "brine_rollout_state", "1 for the state that the rollout is in.", "state", map[rollout.Phase]int64{f.Phase: 1},
		rollout.Idle, rollout.Rolling, rollout.Halted, rollout.Paused, rollout.Disabled)
	split(out, "brine_rollout_minions", "Minions by where they stand in the newest revision.", "verdict", f.Verdicts,
		ledger.Applied, ledger.Unchanged, ledger.Failed, ledger.Pending, ledger.Held, ledger.Superseded, ledger.Unmanaged)
}

func (out sink) gauge(name, help string, number int64) {
	out.send(prometheus.NewDesc(name, help, nil, nil), number)
}

func (out sink) flag(name, help string, set bool) {
	var number int64
	if set {
		number = 1
	}
	out.gauge(name, help, number)
}

// split gives one gauge for each of a label's values, also for those that have no number.
func split[K ~string](out sink, name, help, label string, numbers map[K]int64, values ...K) {
	desc := prometheus.NewDesc(name, help, []string{label}, nil)
	for _, value := range values {
		out.send(desc, numbers[value], string(value))
	}
}

func (out sink) send(desc *prometheus.Desc, number int64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, float64(number), labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	out <- metric
}
