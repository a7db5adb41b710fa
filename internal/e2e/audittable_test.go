package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
)

// settingsApp is a web UI that saves each setting as a pillar file, and notes it in an audit table.
type settingsApp struct {
	*fleet
	db *testenv.Postgres
}

func startSettingsApp(t *testing.T, settings ...string) settingsApp {
	a := settingsApp{newFleet(t, "web"), testenv.NeedPostgres(t)}
	a.db.Exec(`CREATE TABLE audit (id serial PRIMARY KEY, setting text, node text, new_value text); INSERT INTO audit (setting) VALUES ('long.ago')`)
	a.check(a.Master.Configure(fmt.Sprintf(`auto_apply:
  enabled: True
  debounce_seconds: 0.2
  batch_wait: 0
  highstate_interval_hours: 0
  ignore: [%q]
  sources: [{postgres: %q, table: audit, node_column: node, poll_seconds: 0.05}]
`, a.Path("pillar"), a.db.Connection())))
	for _, name := range settings {
		a.write("pillar/"+name+".sls", name+": old\n")
		a.write("salt/"+name+".sls", fmt.Sprintf("%[1]s: {file.managed: [{name: $DIR/%[1]s.conf}, {contents_pillar: %[1]s}]}\n", name))
	}
	a.write("pillar/top.sls", fmt.Sprintf("base: {'*': [%s]}\n", strings.Join(settings, ", ")))
	a.write("salt/top.sls", fmt.Sprintf("base: {'*': [%s, restart]}\n", strings.Join(settings, ", ")))
	restart := fmt.Sprintf("rm $DIR/armed; %s; kill $(cat %q); until [ -e $DIR/restarted ]; do sleep 0.02; done", a.gated("highstate"), a.Master.Path("run/pid"))
	a.write("salt/restart.sls", fmt.Sprintf("restart: {cmd.run: [{name: %q}, {onlyif: test -e $DIR/armed}]}\n", restart))
	a.check(a.Start(a.ctx))
	a.succeeds(a.Master, "exec", "web", "state.highstate")
	a.awaitSource()
	return a
}

// awaitSource waits until the table is being read. The first poll starts from now, so it may miss a row.
func (a settingsApp) awaitSource() {
	testenv.Eventually(a.t, "the audit table is read", func() bool {
		a.db.Exec(`INSERT INTO audit (setting) VALUES (NULL)`)
		return strings.Contains(a.ask("status"), "it names no setting")
	})
}

func (a settingsApp) save(name, node string) {
	a.write("pillar/"+name+".sls", name+": new\n")
	a.db.Exec(fmt.Sprintf(`INSERT INTO audit (setting, node, new_value) VALUES ('%s.value', '%s', 'hush')`, name, node))
}

func (a settingsApp) ask(function string, args ...string) string {
	a.t.Helper()
	return a.succeeds(a.Master, append([]string{"run", "--out=json", "auto_apply." + function}, args...)...).text
}

func (a settingsApp) awaitStatus(parts ...string) {
	a.t.Helper()
	testenv.Eventually(a.t, fmt.Sprintf("the status has %q", parts), func() bool {
		status := a.ask("status")
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(status, part) })
	})
}

func (a settingsApp) awaitApplied(names ...string) {
	a.t.Helper()
	for _, name := range names {
		testenv.Eventually(a.t, name+" is applied", func() bool { return a.read(name+".conf") == "new\n" })
	}
	a.awaitStatus(`"state": "idle"`, `"waiting": []`)
}

// verdicts follows each audit row's setting to the first verdict that was not superseded.
func (a settingsApp) verdicts() map[string][]string {
	var history []struct {
		Causes  []struct{ Kind, Subject string }
		Minions map[string]struct{ Verdict, JID string }
	}
	a.check(json.Unmarshal([]byte(a.ask("history")), &history))
	verdicts, verdict := map[string][]string{}, ""
	for _, revision := range history { // newest first
		if web := revision.Minions["web"]; web.Verdict != "superseded" {
			if verdict = web.Verdict; web.JID != "" {
				a.awaitState(web.JID, job.Succeeded)
			}
		}
		for _, cause := range revision.Causes {
			if _, setting, _ := strings.Cut(cause.Subject, ": "); cause.Kind == "audit" {
				verdicts[setting] = append(verdicts[setting], verdict)
			} else if cause.Kind == "file" {
				a.t.Errorf("%s is a cause", cause.Subject)
			}
		}
	}
	return verdicts
}

func TestSettingsSavedWhileAHighstateRestartsTheMaster(t *testing.T) {
	settings := []string{"ntp", "dns", "mail", "proxy"}
	a := startSettingsApp(t, settings...)
	a.write("armed", "")
	highstate := a.send("web", "state.highstate")
	a.awaitRuns("highstate\n")

	a.save("ntp", "")
	a.awaitStatus(`"running": true`) // it queues behind the highstate
	a.save("dns", "web")
	a.open()
	testenv.Eventually(t, "the highstate stops the master", func() bool { return !a.Master.Running() })
	a.save("mail", "")
	a.start(a.Master)
	a.save("proxy", "web")
	a.awaitStatus("proxy.value")
	a.write("restarted", "")

	a.awaitState(highstate, job.Succeeded)
	a.awaitApplied(settings...)
	a.wantFile("runs", "highstate\n")
	verdicts := a.verdicts()
	for _, name := range settings {
		if got := verdicts[name+".value"]; !slices.Equal(got, []string{"applied"}) {
			t.Errorf("the row of %s has the verdicts %q", name, got)
		}
		printed{t, a.ask("why", "web", name)}.has(`"applied"`, `"kind": "audit"`, ": "+name+".value")
	}
	if len(verdicts) != len(settings) {
		t.Errorf("the rows are %q", verdicts)
	}
	printed{t, a.ask("history") + a.Master.Log()}.lacks("hush", testenv.PostgresPassword, `"failed"`, "is running as PID")
}

func TestAnOutageOfTheAuditTableIsShownAndRetried(t *testing.T) {
	a := startSettingsApp(t, "ntp")
	a.db.Stop()
	a.awaitStatus(`"audit table audit": "cannot connect`)
	printed{t, a.ask("status") + a.Master.Log()}.lacks(testenv.PostgresPassword)
	a.db.Start()
	a.save("ntp", "")
	a.awaitApplied("ntp")
	printed{t, a.ask("status")}.lacks(`"audit table audit":`, "cannot connect")

	// A source that is taken out of the settings takes its fault with it.
	a.db.Stop()
	a.awaitStatus("cannot connect")
	a.check(a.Master.Configure("auto_apply: {enabled: True}\n"))
	a.awaitStatus(`"errors": {}`)
}
