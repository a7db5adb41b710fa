package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

// monitor watches a fleet's first master from outside.
type monitor struct {
	*fleet
	address string
}

// monitored sets metrics_listen. The port is one that another fleet keeps for a master that never starts.
func (f *fleet) monitored() monitor {
	m := monitor{f, f.spareAddress()}
	f.write("master/master.d/metrics.conf", "metrics_listen: "+m.address+"\n")
	return m
}

func (f *fleet) spareAddress() string {
	spare := testenv.Must(localfleet.New(testenv.Must(os.Executable())(f.t)))(f.t)
	f.t.Cleanup(func() { f.check(spare.Close()) })
	return spare.Address()
}

// get returns the status 0 if nothing answers.
func (m monitor) get(path string) (status int, body string) {
	response, err := http.DefaultClient.Do(testenv.Must(http.NewRequestWithContext(m.ctx, http.MethodGet, "http://"+m.address+path, nil))(m.t))
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	return response.StatusCode, string(testenv.Must(io.ReadAll(response.Body))(m.t))
}

func (m monitor) awaitStatus(path string, want int) {
	m.t.Helper()
	testenv.Eventually(m.t, fmt.Sprint(path, " answers ", want), func() bool { status, _ := m.get(path); return status == want })
}

// await waits for a scrape that has all the lines.
func (m monitor) await(lines ...string) (scrape printed) {
	m.t.Helper()
	scrape.t = m.t
	for _, line := range lines {
		testenv.Eventually(m.t, "a scrape has "+line, func() bool {
			_, scrape.text = m.get("/metrics")
			return strings.Contains(scrape.text, "\n"+line+"\n")
		})
	}
	return scrape.has(lines...)
}

func (p printed) number(series string) (n int) {
	_, rest, _ := strings.Cut(p.text, "\n"+series+" ")
	testenv.Must(fmt.Sscan(rest, &n))(p.t)
	return n
}

func TestMetricsFollowJobsAndRollouts(t *testing.T) {
	const succeeded = `brine_job_targets_ended_total{outcome="succeeded"}`
	m := newFleet(t, "web1").monitored()
	m.write("salt/app.sls", confSLS("conf", "1"))
	m.write("note.sls", "{}")
	m.write("master/master.d/more.conf", "reactor: [{app/saved: [$DIR/note.sls]}]\n")
	m.startManaged("base: {'*': [app]}", "enabled: True")
	m.awaitStatus("/readyz", http.StatusOK)
	// Starting the fleet took some pings.
	before := m.await(`brine_rollout_minions{verdict="unchanged"} 1`).number(succeeded)

	m.fails(m.Master, "exec", "web1", "cmd.run", "exit 3")
	jid := m.send("web1", "cmd.run", m.gated("one"))
	m.await(`brine_job_targets_open{state="running"} 1`, `brine_job_targets_ended_total{outcome="failed"} 1`)
	m.open()
	m.awaitState(jid, job.Succeeded)

	m.write("salt/app.sls", confSLS("conf", "2"))
	m.await(`brine_rollout_minions{verdict="applied"} 1`, `brine_rollout_state{state="idle"} 1`,
		`brine_rollout_apply_delay_seconds_count 1`, `brine_rollout_apply_delay_seconds_bucket{le="300"} 1`,
		fmt.Sprint(succeeded, " ", before+2), `brine_job_targets_open{state="running"} 0`)

	m.write("salt/app.sls", "{{ nosuch.name }}")
	scrape := m.await(`brine_rollout_state{state="halted"} 1`, `brine_rollout_minions{verdict="failed"} 1`, `brine_rollout_apply_delay_seconds_count 1`,
		`brine_ledger_up 1`, `brine_master_leader 1`, `brine_master_connections 1`, `brine_minions_connected 1`, `brine_reactor_lag_events 0`,
		`brine_keys{status="accepted"} 1`, `brine_keys{status="pending"} 0`, `brine_ledger_commit_failures_total 0`)
	scrape.has("process_resident_memory_bytes", "go_goroutines").lacks("web1", "brine_ledger_commit_duration_seconds_count 0")

	for _, problem := range testenv.Must(promlint.New(strings.NewReader(scrape.text)).Lint())(t) {
		t.Errorf("%s: %s", problem.Metric, problem.Text)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	manual := printed{t, string(testenv.Must(os.ReadFile("../../docs/metrics.md"))(t))}
	for name := range testenv.Must(parser.TextToMetricFamilies(strings.NewReader(scrape.text)))(t) {
		if strings.HasPrefix(name, "brine_") {
			manual.has("`" + name + "`")
		}
	}
	for _, name := range regexp.MustCompile(`brine_\w+`).FindAllString(manual.text, -1) {
		if name != "brine_returner_lag_events" { // this master has no returner
			scrape.has(name)
		}
	}

	master := testenv.Must(client.Dial(m.ctx, testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: m.Master.Path()}))(t)))(t)
	defer master.Close()
	printed{t, string(testenv.Must(master.GetMetrics(m.ctx, &wire.Done{}))(t).GetText())}.has("\nbrine_master_connections 1\n")
}

func TestHealthRoutesOutlastTheDatabase(t *testing.T) {
	m, db := newFleet(t).monitored(), testenv.NeedPostgres(t)
	m.write("master/master.d/ledger.conf", fmt.Sprintf("ledger: %q\nledger_lease_seconds: 2\n", db.Connection()))
	down := func() {
		m.awaitStatus("/readyz", http.StatusServiceUnavailable)
		m.awaitStatus("/healthz", http.StatusOK)
		m.await("brine_ledger_up 0", "brine_master_leader 0").lacks("brine_keys")
	}
	up := func() {
		db.Start()
		m.awaitStatus("/readyz", http.StatusOK)
		m.await("brine_ledger_up 1", "brine_master_leader 1", `brine_keys{status="accepted"} 0`)
	}
	db.Stop()
	m.check(m.Master.Start())
	down()
	up()
	db.Crash()
	down()
	m.await("brine_ledger_up 0").lacks("brine_ledger_commit_failures_total 0")
	up()
}

func TestABadMetricsAddressStopsTheMaster(t *testing.T) {
	f := newFleet(t)
	taken := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	for address, want := range map[string]string{
		taken.Addr().String(): "stop what uses the port", "4507": "is not HOST:PORT", "127.0.0.1:99999": "is not HOST:PORT",
	} {
		f.write("master/master.d/metrics.conf", "metrics_listen: "+address+"\n")
		f.fails(f.Master, "master").has("metrics.conf:1", "metrics_listen", want)
	}
}
