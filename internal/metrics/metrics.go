// Package metrics gives a master's figures to Prometheus, and answers health checks.
package metrics

import (
	"bytes"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/brine-cm/brine/internal/autoapply"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/reactor"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/version"
)

// ContentType is that of Text.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Sources are the parts of a master that is serving.
type Sources struct {
	Ledger     *ledger.Ledger
	Dispatcher *dispatch.Dispatcher
	Roster     *roster.Roster
	Reactors   *reactor.Reactors
	AutoApply  *autoapply.Controller
	Ready      func() bool
}

// Metrics lasts as long as the process, through every outage of the ledger.
type Metrics struct {
	registry *prometheus.Registry
	term     atomic.Pointer[term] // nil while the master is not serving

	ended         *prometheus.CounterVec
	commits       prometheus.Histogram
	failedCommits prometheus.Counter
	applied       prometheus.Histogram
}

// term is one spell of serving.
type term struct {
	Sources
	stored probe[*stored]
	ready  probe[bool]
}

// New returns the figures of a master that is not serving yet.
func New() *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		ended: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "brine_job_targets_ended_total", Help: "Targets of jobs whose end this master has committed.",
		}, []string{"outcome"}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "brine_ledger_commit_duration_seconds", Help: "Time from the start of a group of writes until it is on disk.",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		}),
		failedCommits: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "brine_ledger_commit_failures_total", Help: "Groups of writes that could not be committed.",
		}),
		applied: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "brine_rollout_apply_delay_seconds", Help: "Time from a saved change until a minion has applied it.",
			Buckets: []float64{.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 21600},
		}),
	}
	for _, outcome := range []job.State{job.Succeeded, job.Failed, job.Interrupted, job.Cancelled, job.Undelivered, job.Lost} {
		m.ended.WithLabelValues(string(outcome)) // so that a rate sees the first of each
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "brine_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.Brine},
	})
	build.Set(1)
	m.registry.MustRegister(m.ended, m.commits, m.failedCommits, m.applied, build, gauges{&m.term},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Attach follows a master that is about to serve, and whose parts do not run yet.
func (m *Metrics) Attach(s Sources) (detach func()) {
	s.Ledger.Observe(m.committed)
	s.AutoApply.OnApplied = func(delay time.Duration) { m.applied.Observe(delay.Seconds()) }
	m.term.Store(&term{
		Sources: s,
		stored:  probe[*stored]{read: s.readStored, patience: ledgerPatience},
		ready:   probe[bool]{read: s.Ready, patience: readyPatience},
	})
	return func() { m.term.Store(nil) }
}

func (m *Metrics) committed(c sqldb.Commit) {
	if c.Failed {
		m.failedCommits.Inc()
		return
	}
	m.commits.Observe(c.Took.Seconds())
	for _, count := range c.Counts {
		m.ended.WithLabelValues(count.Name).Add(float64(count.N))
	}
}

// Text returns every figure in Prometheus's text format.
func (m *Metrics) Text() ([]byte, error) {
	families, err := m.registry.Gather()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
