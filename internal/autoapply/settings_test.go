package autoapply

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/testenv"
)

func settingsFrom(t *testing.T, block string) (settings, error) {
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "master"), []byte("timeout: 5\nauto_apply: "+block+"\n"), 0o600))
	return parseSettings(testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: dir}))(t))
}

func TestDefaultSettings(t *testing.T) {
	s := testenv.Must(settingsFrom(t, "{canary: }"))(t)
	if got, want := fmt.Sprint(s.policy(), s.Debounce, s.MaxWait, s.present), "{false 1 25% 15s 0 2h0m0s 2h0m0s} 5s 1m0s true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnInvalidSettingIsNamed(t *testing.T) {
	for block, named := range map[string]string{
		"{enabled: 'False'}":       "'enabled'",
		"{debounce: 1}":            "no setting 'debounce'",
		"{cannary: 1}":             "did you mean 'canary'",
		"{batch: lots}":            "'batch'",
		"{batch_wait: -1}":         "'batch_wait'",
		"{max_failures: some}":     "'max_failures'",
		"{scope: all}":             "'scope'",
		"{watch: {relative: app}}": "'watch'",
		"True":                     "must be a mapping",
	} {
		_, err := settingsFrom(t, block)
		testenv.WantError(t, err, "master:2", named)
	}
}

func TestABadMapEntryBlocksNoOther(t *testing.T) {
	s := testenv.Must(settingsFrom(t, "{map: {web: [{state: nginx, tgt: 'web*'}, {state: x}], db: [{tgt: db1}], all: [{highstate: True, tgt: '*'}]}}"))(t)
	testenv.WantError(t, s.faults, "entry 2 of 'web'", "entry 1 of 'db'")
	if apps := slices.Sorted(maps.Keys(s.routes)); !slices.Equal(apps, []string{"all", "web"}) || len(s.routes["web"]) != 1 {
		t.Errorf("the routes are %v", s.routes)
	}
}

func TestWhatTriggers(t *testing.T) {
	s := testenv.Must(settingsFrom(t, "{watch: {/srv/salt: all, /srv/salt/web/: web}, ignore: ['*.log', /srv/salt/spool, 'cache/*']}"))(t)
	for path, want := range map[string]string{
		"/srv/salt/top.sls":           "all true",
		"/srv/salt/web/init.sls":      "web true",
		"/srv/salt/webs.sls":          "all true",
		"/srv/salt/web/.init.sls.swp": "web false",
		"/srv/salt/web/.git/index":    "web false",
		"/srv/salt/web/a.log":         "web false",
		"/srv/salt/spool/deep/file":   "all false",
		"/srv/salt/cache/file":        "all false",
		"/srv/other/top.sls":          " false",
	} {
		if tag, triggers := s.triggers("/srv/salt", path); fmt.Sprintf("%s %t", tag, triggers) != want {
			t.Errorf("%s gives %q and %t, want %q", path, tag, triggers, want)
		}
	}
}

func TestSteadyEditsCannotStarveTheDebounce(t *testing.T) {
	s := testenv.Must(settingsFrom(t, "{}"))(t)
	synctest.Test(t, func(t *testing.T) {
		var d debounce
		for gap, want := range map[time.Duration]time.Duration{4 * time.Second: time.Minute, 5 * time.Second: 5 * time.Second} {
			began := time.Now()
			for !d.take(s) {
				d.prolong()
				time.Sleep(gap)
			}
			if waited := time.Since(began); waited != want {
				t.Errorf("edits %v apart waited %v, want %v", gap, waited, want)
			}
		}
	})
}

func TestOnlyAChangeMadeDuringItsOwnRunsIsDamped(t *testing.T) {
	for offset, wantDamped := range map[time.Duration]bool{time.Second: true, 3 * time.Second: false} {
		var d damper
		now := time.Now()
		cause := ledger.Cause{Kind: ledger.CauseFile, Subject: "/srv/salt/stamp"}
		for range dampAfter {
			d.ran(now, now.Add(2*time.Second))
			cause.At, now = now.Add(offset), now.Add(5*time.Second)
			d.taken([]ledger.Cause{cause}, now)
		}
		other := ledger.Cause{Kind: ledger.CauseFile, Subject: "/srv/salt/top.sls"}
		if d.putsOff(cause, now) != wantDamped || d.putsOff(other, now) || d.putsOff(cause, now.Add(firstDamp)) {
			t.Errorf("a change %v into runs of 2s: damped %v", offset, d.damped(now))
		}
	}
}

func TestAMinionsOwnChangesAreRateLimited(t *testing.T) {
	var d damper
	now := time.Now()
	cause := ledger.Cause{Kind: ledger.CauseGrains, Node: "web1", At: now}
	for range minionBurst {
		if d.putsOff(cause, now) {
			t.Fatal("put off within the burst")
		}
		d.taken([]ledger.Cause{cause}, now)
	}
	if !d.putsOff(cause, now) || d.putsOff(cause, now.Add(minionInterval)) || d.putsOff(ledger.Cause{Kind: ledger.CauseGrains, Node: "web2"}, now) {
		t.Error("the limit should hold web1 alone, and for one interval")
	}
}
