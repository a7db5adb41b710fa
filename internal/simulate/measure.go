package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A step that takes this long has hung.
const patience = 10 * time.Minute

// Cost is how long a step took, and how much processor time the master's process spent on it.
type Cost struct {
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"master_cpu_seconds"`
}

// Figures are what Measure found. Memory is the master's resident set, in millions of bytes.
type Figures struct {
	Minions  int    `json:"minions"`
	Function string `json:"function"`
	// Connect runs from the start of the minions, whose keys are new, until the ledger has all as connected.
	Connect Cost `json:"connect"`
	// A job runs from its submission until every result has been read back.
	MedianJob  Cost `json:"median_job"`
	SlowestJob Cost `json:"slowest_job"`
	// Recover runs from a SIGKILL in mid-job until all minions are back, and all of that job's results are recorded.
	Recover        Cost      `json:"recover"`
	PeakMemory     float64   `json:"peak_memory_mb"`
	MemoryAfterJob []float64 `json:"memory_after_each_job_mb"`
}

// Measure connects the swarm, sends it a function a number of times, and then kills and restarts the master.
func (r *Rig) Measure(ctx context.Context, function string, jobs int) (*Figures, error) {
	if jobs < 1 {
		return nil, fmt.Errorf("the number of jobs must be at least 1, not %d", jobs)
	}
	m := meter{Rig: r, figures: &Figures{Minions: len(r.Swarm.minions), Function: function}}
	f := m.figures
	var err error
	if f.Connect, err = m.time(ctx, r.Connect); err != nil {
		return nil, fmt.Errorf("connecting: %w", err)
	}
	r.tell("Connected", f.Connect, m.last)
	var costs []Cost
	for number := range jobs {
		cost, err := m.time(ctx, func(ctx context.Context) error { return r.Job(ctx, function) })
		if err != nil {
			return nil, fmt.Errorf("job %d: %w", number+1, err)
		}
		r.tell(fmt.Sprint("Job ", number+1), cost, m.last)
		costs, f.MemoryAfterJob = append(costs, cost), append(f.MemoryAfterJob, m.last.memory)
	}
	slices.SortFunc(costs, func(a, b Cost) int { return cmp.Compare(a.Seconds, b.Seconds) })
	f.MedianJob, f.SlowestJob = costs[jobs/2], costs[jobs-1]
	if f.Recover, err = m.time(ctx, m.crashInMidJob); err != nil {
		return nil, fmt.Errorf("after SIGKILL: %w", err)
	}
	return f, nil
}

func (r *Rig) tell(step string, c Cost, u usage) {
	if r.Progress != nil {
		fmt.Fprintf(r.Progress, "%s: %.2f s; the master used %.2f s of CPU, and has %.0f MB.\n", step, c.Seconds, c.CPUSeconds, u.memory)
	}
}

type meter struct {
	*Rig
	figures *Figures
	// The step in progress counts from these.
	began time.Time
	last  usage
}

func (m *meter) sample() (err error) {
	m.last, err = usageOf(m.Fleet.Master.PID())
	m.figures.PeakMemory = max(m.figures.PeakMemory, m.last.peak)
	return err
}

func (m *meter) time(ctx context.Context, step func(context.Context) error) (Cost, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %v", patience))
	defer cancel()
	if err := m.sample(); err != nil {
		return Cost{}, err
	}
	m.began = time.Now()
	err := step(ctx)
	took, before := time.Since(m.began), m.last
	if err = errors.Join(err, m.sample()); err != nil && ctx.Err() == nil && m.Fleet.Master.Log() != "" {
		log := m.Fleet.Master.Log()
		err = fmt.Errorf("%w\nThe master's log ends:\n%s", err, log[max(0, len(log)-2000):])
	}
	return Cost{took.Seconds(), (m.last.processor - before.processor).Seconds()}, err
}

// crashInMidJob kills the master at a ping's first result, and starts it again at once.
func (m *meter) crashInMidJob(ctx context.Context) error {
	greetings := m.Swarm.greetings.Load() + int64(len(m.Swarm.minions))
	crash := sync.OnceValue(func() error {
		err := m.sample()
		m.began, m.last = time.Now(), usage{}
		return errors.Join(err, m.Fleet.Master.Signal(syscall.SIGKILL), m.Fleet.Start(ctx))
	})
	if err := m.job(ctx, "test.ping", crash); err != nil {
		return err
	}
	return m.Swarm.awaitGreetings(ctx, greetings)
}

// String gives the figures as a table.
func (f *Figures) String() string {
	var text strings.Builder
	row := func(name string, c Cost) {
		fmt.Fprintf(&text, "%-48s %7.2f s %12.2f s\n", name, c.Seconds, c.CPUSeconds)
	}
	jobs := len(f.MemoryAfterJob)
	fmt.Fprintf(&text, "%-48s %9s %14s\n", fmt.Sprintf("%d minions", f.Minions), "Time", "Master's CPU")
	row("Enrol, get a pillar and connect", f.Connect)
	row(fmt.Sprintf("%s to all, recorded: median of %d", f.Function, jobs), f.MedianJob)
	row(fmt.Sprintf("%s to all, recorded: slowest", f.Function), f.SlowestJob)
	row("All back after SIGKILL in mid-job", f.Recover)
	fmt.Fprintf(&text, "%-48s %7.0f MB\n", "The master's peak memory", f.PeakMemory)
	for _, number := range slices.Compact([]int{1, (jobs + 3) / 4, (jobs + 1) / 2, (3*jobs + 3) / 4, jobs}) {
		fmt.Fprintf(&text, "%-48s %7.0f MB\n", fmt.Sprintf("Its memory after job %d", number), f.MemoryAfterJob[number-1])
	}
	return text.String()
}
