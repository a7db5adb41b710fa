package config_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

type tree = map[string]string

func source(t *testing.T, contents tree) config.Source {
	dir := t.TempDir()
	decltest.WriteTree(t, dir, contents)
	return config.Source{Product: "salt", Dir: dir}
}

func TestDefaultsFollowTheProduct(t *testing.T) {
	for _, product := range []string{"salt", "brine"} {
		c := testenv.Must(config.LoadMaster(config.Source{Product: product, Dir: t.TempDir()}))(t)
		if c.PKIDir != "/etc/"+product+"/pki/master" || c.Port != 4506 || c.Timeout != 5*time.Second || c.AutoAccept || len(c.Warnings) > 0 {
			t.Errorf("%s: got %+v", product, c)
		}
	}
}

func TestLaterSourcesWin(t *testing.T) {
	s := source(t, tree{
		"minion":              "id: main\nmaster: main\nsaltenv: main\npillarenv: main\ninclude: extra/*\n",
		"minion.d/a.conf":     "master: a\nsaltenv: a\npillarenv: a\ngrains: {a: 1}\n",
		"minion.d/b.conf":     "master: [b, c]\ngrains: {b: 2}\n",
		"minion.d/.lock.conf": "not: [yaml",
		"minion.d/c.conf.bak": "master: old",
		"extra/x":             "saltenv: extra\npillarenv: extra\n",
	})
	s.Overrides = value.MapOf("pillarenv", "flag")
	c := testenv.Must(config.LoadMinion(s))(t)
	got := fmt.Sprintln(c.ID, c.Masters, c.SaltEnv, c.PillarEnv, value.Repr(c.Grains))
	if want := "main [b c] extra flag {'a': 1, 'b': 2}\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPathsGoUnderRootDirOnce(t *testing.T) {
	c := testenv.Must(config.LoadMinion(source(t, tree{"minion": "root_dir: /r/\ncachedir: /cache\nlog_file: /r/log\n"})))(t)
	restored := testenv.Must(config.RestoreMinion(c.Source(), c.Opts.Clone()))(t)
	for _, c := range []*config.Minion{c, restored} {
		if got, want := []string{c.PKIDir, c.CacheDir, c.DataDir, c.LogFile}, []string{"/r/etc/salt/pki/minion", "/r/cache", "/r/cache/data", "/r/log"}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOldNamesStillWork(t *testing.T) {
	c := testenv.Must(config.LoadMaster(source(t, tree{"master": "environment: prod\nkeep_jobs: 2\n"})))(t)
	if c.SaltEnv != "prod" || c.KeepJobs != 2*time.Hour {
		t.Errorf("got %q and %v", c.SaltEnv, c.KeepJobs)
	}
	if c = testenv.Must(config.LoadMaster(source(t, tree{"master": "keep_jobs: 0.5\n"})))(t); c.KeepJobs != 30*time.Minute {
		t.Errorf("half an hour is %v", c.KeepJobs)
	}
}

func TestCachedID(t *testing.T) {
	c := testenv.Must(config.LoadMinion(source(t, tree{"minion_id": "\ufeffweb1\r\n", "minion": "append_domain: example.com"})))(t)
	if c.ID != "web1.example.com" || c.Opts.Text("id") != c.ID || c.HasOwnID() {
		t.Errorf("got %q", c.ID)
	}
}

func TestBadSettingNamesItsPlaceAndCause(t *testing.T) {
	for line, cause := range map[string]string{
		"auto_accept: 'False'":  "True or False",
		"ret_port: -1":          "whole number",
		"timeout: soon":         "seconds",
		"timeout: .nan":         "seconds",
		"keep_jobs: soon":       "hours",
		"interface: [a]":        "text",
		"file_roots: [/srv]":    "each environment",
		"nodegroups: web":       "mapping",
		"sudo_user: nobody":     "weaken security",
		"include: master.d/*":   "include each other",
		"include: [{a: b}]":     "list of texts",
		"interface: a: b":       "mapping",
		"file_roots: {a: [[]]}": "list of texts",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := config.LoadMaster(source(t, tree{"master": "# first\n", "master.d/a.conf": "# first\n" + line, "master.d/master.d/b": "#\ninclude: ../a.conf"}))
			testenv.WantError(t, err, "master.d/", ":2", cause)
		})
	}
}

func TestUnknownSettingIsKeptWithAWarning(t *testing.T) {
	c := testenv.Must(config.LoadMaster(source(t, tree{"master": "auto_acept: True\nworker_threads: 5\nfips_mode: False\n"})))(t)
	if len(c.Warnings) != 2 || c.AutoAccept || c.Opts.Get("auto_acept") != value.Bool(true) {
		t.Fatalf("got %v", c.Warnings)
	}
	testenv.WantError(t, c.Warnings[0], "master:1", "auto_accept")
	if _, needless := errors.AsType[config.Needless](c.Warnings[1]); !needless {
		t.Errorf("%v is not marked as needless", c.Warnings[1])
	}
}

func TestOnlySettingsWithoutEffectAreWarnedOf(t *testing.T) {
	c := testenv.Must(config.LoadMinion(source(t, tree{"minion": "nested_indent: 2\nhttp_request_timeout: 5\n"})))(t)
	if len(c.Warnings) != 1 {
		t.Fatalf("got %v", c.Warnings)
	}
	testenv.WantError(t, c.Warnings[0], "minion:2", "does not support")
}

func TestSaltsNamesUseBrinesFoldersOnceItReplacesSalt(t *testing.T) {
	testenv.InSandbox(t, func() {
		expect := func(dir, want string) {
			t.Helper()
			c := testenv.Must(config.LoadMinion(config.Source{Product: "salt", Dir: dir}))(t)
			again := testenv.Must(config.LoadMinion(c.Source()))(t)
			if c.ID != want || c.DataDir != "/var/lib/"+want+"/minion" || again.DataDir != c.DataDir {
				t.Errorf("with the folder %q, got %s in %s and then %s, want %s", dir, c.ID, c.DataDir, again.DataDir, want)
			}
		}
		decltest.WriteTree(t, "/etc", tree{"salt/minion": "id: salt", "brine/minion": "id: brine"})
		expect("", "salt")
		decltest.WriteTree(t, "/etc", tree{"brine/replaces-salt": ""})
		expect("", "brine")
		expect("/etc/salt", "salt")
	})
}
