package file

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

func TestManaged(t *testing.T) {
	const raw = "\ufeffa\r\n\x00\xff"
	for args, want := range map[string]string{
		"contents: [a, 1]":                                           "a\n1\n",
		"contents: a, contents_newline: False":                       "a",
		"contents_pillar: 'app:key', template: False, check_cmd: ''": "secret\n",
		"contents: é, encoding: latin-1":                             "\xe9\n",
		"source: ['salt://none', 'salt://raw']":                      raw,
		"source: 'salt://t', template: jinja, x: 1, context: {y: 2}": "1 2 solo",
		"contents: fine, check_cmd: grep -q fine":                    "fine\n",
	} {
		s := newScene(t, nil, tree{"raw": raw, "t": "{{ x }} {{ y }} {{ grains.id }}"})
		s.converge("managed", "name: $/d/f, makedirs: True, mode: 640, "+args)
		s.holds(tree{"d/f": want})
		s.hasMode("d/f", 0o640)
		s.hasMode("d", 0o750)
	}
}

func TestManagedFailuresLeaveTheFileAlone(t *testing.T) {
	s := newScene(t, tree{"f": "old"}, tree{"t": "{{ nothing }}"})
	for args, reason := range map[string]string{
		"source: 'salt://t', template: jinja":     "nothing",
		"source: 'salt://none'":                   "not found in saltenv 'base'",
		"contents: x, check_cmd: 'false'":         "check_cmd execution failed",
		"contents: x, user: no-such-user":         "User no-such-user is not available",
		"contents: x, mode: 999":                  "not a mode",
		"contents: x, contents_pillar: 'app:key'": "Only one of",
		"contents_pillar: 'app:none'":             "Pillar app:none does not exist",
		"contents: x, selinux: {setype: etc_t}":   "not supported",
	} {
		s.refuses("managed", "name: $/f, "+args, reason)
	}
}

func TestManagedRepairsAFileWhoseSizeAndTimeWereKept(t *testing.T) {
	for _, origin := range []string{"contents: good", "source: 'salt://f'"} {
		s := newScene(t, nil, tree{"f": "good\n"})
		s.converge("managed", "name: $/f, "+origin)
		path := s.expand("$/f")
		info, err := os.Stat(path)
		s.must(err)
		s.must(os.WriteFile(path, []byte("evil\n"), 0))
		s.must(os.Chtimes(path, info.ModTime(), info.ModTime()))
		s.converge("managed", "name: $/f, "+origin)
		s.holds(tree{"f": "good\n"})
	}
}

func TestManagedAndSymbolicLinks(t *testing.T) {
	s := newScene(t, tree{"a": "old", "followed": "-> a", "replaced": "-> a", "dangling": "-> b", "loop": "-> loop"}, nil)
	s.converge("managed", "name: $/replaced, contents: one, follow_symlinks: False")
	s.converge("managed", "name: $/followed, contents: two")
	s.converge("managed", "name: $/dangling, contents: three")
	s.refuses("managed", "name: $/loop, contents: x", "too many levels")
	s.holds(tree{"a": "two\n", "b": "three\n", "followed": "-> a", "replaced": "one\n", "dangling": "-> b", "loop": "-> loop"})
}

func TestManagedShowsNoDiffOfALargeFile(t *testing.T) {
	s := newScene(t, tree{"f": "small"}, tree{"f": strings.Repeat("line\n", maxDiff/4)})
	if got := s.converge("managed", "name: $/f, source: 'salt://f'").Changes.Text("diff"); got != "Replace large file" {
		t.Errorf("got %.40q", got)
	}
}

func TestManagedDownloadsOnlyWhatItLacks(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "tool")
	}))
	defer server.Close()
	s := newScene(t, nil, nil)
	args := "name: $/f, keep_source: False, source: '" + server.URL + "/tool', source_hash: "
	s.refuses("managed", args+source.Sum("other").Hex, "checksum")
	s.converge("managed", args+source.Sum("tool").Hex)
	if again := s.run("managed", args+source.Sum("tool").Hex); again.Verdict != decl.Succeeded || requests.Load() != 2 {
		t.Errorf("%s after %d requests", again.Comment, requests.Load())
	}
	s.holds(tree{"f": "tool"})
}

func BenchmarkManagedWithoutChange(b *testing.B) {
	env := decltest.NewEnv(b, decltest.Setup{Modules: []decl.Module{Module()}, Files: tree{"f": "text\n"}})
	state, _ := env.Registry.State("file.managed")
	for name, origin := range map[string]string{"contents": "text", "source": "salt://f"} {
		call := decl.StateCall{Args: value.MapOf("name", b.TempDir()+"/f", "mode", "0644", name, origin)}
		state.Run(b.Context(), env, call)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if outcome := state.Run(b.Context(), env, call); outcome.Verdict != decl.Succeeded || outcome.Changes.Len() > 0 {
					b.Fatal(outcome.Comment)
				}
			}
		})
	}
}
