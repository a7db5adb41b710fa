package console_test

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/brine-cm/brine/internal/simulate"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestAnOperatorsDay(t *testing.T) {
	testenv.NeedPrograms(t, "chromium")
	b := startSite(t, autoApply).openBrowser()
	b.logIn("wrong")
	b.await(usable(named("login-error")) + "?.innerText")
	b.logIn(b.password)
	b.await(usable(named("minion-row") + "[data-id=web2]"))

	b.visit("minions/web1")
	b.shows(markup)
	b.await("!document.getElementById('injected')")

	haltAndRetry(b)
	runCommands(b)

	b.visit("keys")
	b.click(named("key-row") + "[data-id=new1] " + named("accept"))
	b.click(named("confirm"))
	b.await("!" + usable(named("key-row")))
	b.visit("fleet")
	b.await(usable(named("minion-row") + "[data-id=new1]"))

	b.click(named("logout"))
	b.await(usable(named("password")))
}

func haltAndRetry(b *browser) {
	state := func(name string) string { return usable(named("rollout-state") + "[data-state=" + name + "]") }
	b.visit("rollout")
	b.await(state("idle"))
	b.write("salt/app.sls", "needs the file: {cmd.run: [{name: 'test -e $DIR/mended'}]}\n")
	b.await(state("halted"))
	b.shows("app.sls", "needs the file")
	b.write("mended", "")
	b.click(named("retry"))
	b.await(state("idle"))
	b.as("admin").want(200, "rollout", nil, `"counts":{"applied":2},"waves"`)
}

func runCommands(b *browser) {
	b.write("salt/markup.sls", `
conf: {file.managed: [{name: '$DIR/web1.conf'}, {contents: 'diff `+markup+`'}]}
note: {test.configurable_test_state: [{result: False}, {comment: 'comment `+markup+`'}]}
`)
	b.visit("run")
	b.fill("run-target", "web1")
	b.fill("run-command", "state.apply markup")
	b.click(named("run-submit"))
	b.shows("diff "+markup, "comment "+markup)
	b.await("!document.getElementById('injected')")

	b.visit("run")
	b.fill("run-target", "web1")
	b.fill("run-command", "cmd.run true")
	b.click(named("run-dry"))
	b.click(named("run-submit"))
	b.shows("cmd.run has no dry run")
}

var minions = flag.Int("minions", 10_000, "the size of BenchmarkFleetPage's fleet")

// BenchmarkFleetPage times a fresh load of the fleet page, until a row has been painted.
func BenchmarkFleetPage(bench *testing.B) {
	testenv.NeedPrograms(bench, "chromium")
	users, password := filepath.Join(bench.TempDir(), "users"), rand.Text()
	testenv.Check(bench, os.WriteFile(users, []byte("admin:"+password), 0o600))
	rig := testenv.Must(simulate.NewRig(bench.Context(), simulate.Setup{
		Minions: simulate.Minions{Count: *minions, Prefix: "sim", ResultSize: 2000}, Binary: testenv.Must(os.Executable())(bench),
		Settings: fmt.Sprintf("external_auth: {file: {^filename: %q, admin: ['.*']}}\n", users),
	}))(bench)
	bench.Cleanup(func() { testenv.Check(bench, rig.Close()) })
	s, api := &site{rig.Fleet, bench, bench.Context(), password}, testenv.Must(rig.Fleet.AddAPI())(bench)
	testenv.Check(bench, api.Start())
	testenv.Check(bench, api.Await(s.ctx))
	testenv.Check(bench, rig.Connect(s.ctx))
	testenv.Check(bench, rig.Job(s.ctx, "state.apply"))

	began := time.Now()
	s.as("admin").want(200, "fleet", nil)
	cold := time.Since(began) // the master has yet to unpack any grains

	b := s.openBrowser()
	// Waiting for two frames lets the first be painted. The page's clock starts with its navigation.
	painted := `new Promise(done => { const look = () => requestAnimationFrame(` +
		usable(named("minion-row")) + ` ? () => requestAnimationFrame(() => done(performance.now())) : look); look() })`
	load := func() float64 {
		testenv.Check(bench, chromedp.Do(b.tab, chromedp.Reload()))
		return testenv.Must(chromedp.Run(b.tab, chromedp.Evaluate[float64](painted, chromedp.EvalAwaitPromise)))(bench)
	}
	b.logIn(password)
	b.await(usable(named("minion-row")))
	total := 0.0
	for bench.Loop() {
		total += load()
	}
	bench.ReportMetric(float64(cold.Milliseconds()), "ms-first-answer")
	bench.ReportMetric(total/float64(bench.N), "ms-until-usable")
}
