package saltutil

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/value"
)

type refreshes struct {
	decl.Node
	asked []string
}

func (r *refreshes) Refresh(_ context.Context, what decl.Refreshable) error {
	r.asked = append(r.asked, string(what))
	return nil
}

func newEnv(t *testing.T, files map[string]string) *decl.Env {
	return decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}, Files: files})
}

func TestWhatEachFunctionRefreshes(t *testing.T) {
	for call, want := range map[string]string{
		"saltutil.refresh_pillar => True":                        "pillar",
		"saltutil.refresh_grains => True":                        "grains pillar",
		"saltutil.refresh_grains | refresh_pillar=False => True": "grains",
		"saltutil.refresh_beacons => True":                       "pillar",
		"saltutil.refresh_modules => True":                       "grains",
		"saltutil.sync_modules => []":                            "grains",
		"saltutil.sync_grains => []":                             "grains pillar",
		"saltutil.sync_grains | refresh=False => []":             "",
	} {
		env := newEnv(t, nil)
		node := &refreshes{Node: env.Node}
		env.Node = node
		decltest.Expect(t, env, call)
		if got := strings.Join(node.asked, " "); got != want {
			t.Errorf("%s refreshed %q, want %q", call, got, want)
		}
	}
}

func TestSyncCopiesWhatChanged(t *testing.T) {
	env := newEnv(t, map[string]string{"_modules/hail.py": "", "_modules/kit/__init__.py": "", "_states/README": "", "_engines/e.py": ""})
	if all := decltest.Run(t, env, "saltutil.sync_all", "name: x", false); value.Repr(all.Changes) != "{'modules': ['modules.hail', 'modules.kit.__init__']}" {
		t.Errorf("got %s with %s", all.Comment, value.Repr(all.Changes))
	}
	for _, call := range []string{
		"saltutil.sync_modules => []",
		"saltutil.sync_modules | extmod_blacklist=hail => []",
		"saltutil.list_extmods => {'modules': ['kit.__init__']}",
		"saltutil.sync_modules => ['modules.hail']",
	} {
		decltest.Expect(t, env, call)
	}
}

func TestClearCacheKeepsBackups(t *testing.T) {
	env := newEnv(t, nil)
	stays := map[string]bool{"files/base/a": false, "blobs/b": false, "extrn_files/base/c": false, "file_backup/etc/d": true}
	for name := range stays {
		decltest.WriteTree(t, env.Config.CacheDir, map[string]string{name: ""})
	}
	decltest.Expect(t, env, "saltutil.clear_cache => True")
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(env.Config.CacheDir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
