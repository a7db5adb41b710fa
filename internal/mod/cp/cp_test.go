package cp

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func expect(t *testing.T, table string) {
	t.Helper()
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Files: map[string]string{
		"app/init.sls": "", "app/files/a": "{{ grains.id }} {{ x }}", "app/files/deep/b": "bee", "top.sls": "",
	}})
	decltest.Expect(t, env, strings.NewReplacer("$CACHE", env.Config.CacheDir, "$DIR", t.TempDir()).Replace(table))
}

func TestListing(t *testing.T) {
	expect(t, `
		cp.list_states => ['app', 'top']
		cp.list_master | prefix=app/fi => ['app/files/a', 'app/files/deep/b']
		cp.list_master_dirs | prefix=app/files => ['app/files', 'app/files/deep']
		cp.hash_file | salt://none => ''`)
}

func TestGetting(t *testing.T) {
	expect(t, `
		cp.get_file | salt://app/files/deep/b | $DIR/no/b => False
		cp.get_file | salt://none | $DIR/b => ''
		cp.get_file | salt://app/files/deep/b | $DIR => '$DIR/b'
		cp.get_file_str | $DIR/b => 'bee'
		cp.get_dir | salt://app/files/deep | $DIR => ['$DIR/deep/b']
		cp.get_template | salt://app/files/a | $DIR/t/a | makedirs=True | x=1 => '$DIR/t/a'
		cp.get_template | salt://app/files/a | $DIR/t/a => error: 'x'
		cp.get_url | $DIR/t/a | None => 'solo 1'
		cp.stat_file | $DIR/t/a => '0600'`)
}

func TestCaching(t *testing.T) {
	expect(t, `
		cp.is_cached | salt://app/files/a => ''
		cp.cache_files | salt://app/files/a,salt://none => ['$CACHE/files/base/app/files/a', False]
		cp.cache_dir | salt://app | include_pat=*/b => ['$CACHE/files/base/app/files/deep/b']
		cp.list_minion => ['$CACHE/files/base/app/files/a', '$CACHE/files/base/app/files/deep/b']`)
}

func TestReceiving(t *testing.T) {
	expect(t, `
		cp.recv | {/from/a: text} | $DIR => {'$DIR/a': True}
		cp.recv | {/from/a: text} | $DIR/no/a => 'Destination unavailable'
		cp.recv_chunked | $DIR/d/f | b25l | compressed=False | mode=33152 => True
		cp.recv_chunked | $DIR/d/f | dHdv | append=True | compressed=False => True
		cp.recv_chunked | $DIR/d/f | dHdv | append=True => error: damaged
		cp.get_file_str | $DIR/d/f => 'onetwo'
		cp.stat_file | $DIR/d/f => '0600'`)
}
