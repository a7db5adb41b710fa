package extpillar_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/extpillar"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

const oddID = `o'dd; $(id) &x=%s`

// sourceCase wants the pillar's Repr, or "error: " and a part of its errors.
type sourceCase struct{ id, source, want string }

func checkSources(t *testing.T, config string, cases []sourceCase) {
	t.Helper()
	for _, c := range cases {
		env := decltest.NewEnv(t, decltest.Setup{Config: config + "\next_pillar:\n- " + c.source, Grains: "role: a/b"})
		env.Config.ID = c.id
		compiled := testenv.Must(pillar.Compile(t.Context(), env, decl.PillarRequest{}, pillar.Options{External: &extpillar.Sources{}}))(t)
		part, wantsError := strings.CutPrefix(c.want, "error: ")
		if wantsError && !strings.Contains(strings.Join(pillar.Errors(compiled), "\n"), part) || !wantsError && value.Repr(compiled) != c.want {
			t.Errorf("%s: got %s, want %s", c.source, value.Repr(compiled), c.want)
		}
	}
}

func TestCommands(t *testing.T) {
	checkSources(t, "", []sourceCase{
		{oddID, `cmd_json: >-` + "\n    " + `printf '{"id": "%b"}' %s`, `{'id': "` + oddID + `"}`},
		{"web1", `cmd_yaml: "sh -c 'echo id: %s'"`, "{'id': 'web1'}"},
		{oddID, `cmd_yaml: "sh -c 'echo id: %s'"`, "error: would be taken for code"},
		{"-n", "cmd_yaml: cat %s", "error: would be taken for an option"},
		{"web1", "cmd_yaml: 'true'", "{}"},
		{"web1", "cmd_json: 'true'", "error: cannot be parsed"},
		{"web1", "cmd_yaml: echo text", "error: must be a mapping, not a str"},
		{"web1", `cmd_yaml: "sh -c 'echo a: 1; echo broken >&2; exit 3'"`, "error: sh exited with 3: broken"},
		{"web1", "cmd_yaml: no-such-program", "error: not found"},
		{"web1", "cmd_yml: x", "error: cmd_yaml"},
		{"web1", "cmd_yaml", "error: malformed"},
	})
	checkSources(t, "external_timeout_seconds: 0.05", []sourceCase{{"web1", "cmd_yaml: sleep 600", "error: did not finish within 50ms"}})
	checkSources(t, "exclude_ext_pillar: [cmd_yaml]", []sourceCase{{"web1", "cmd_yaml: 'false'", "{}"}})
}

func TestFirstSourcesAreSeenByTheRootsAndLoseToThem(t *testing.T) {
	for first, want := range map[bool]string{false: "{'who': 'source', 'saw': 'nothing'}", true: "{'who': 'roots', 'saw': 'source'}"} {
		env := decltest.NewEnv(t, decltest.Setup{
			Config: fmt.Sprintf("ext_pillar_first: %v\next_pillar: [cmd_yaml: 'echo who: source']", first),
			Files:  map[string]string{"top.sls": "base: {'*': [a]}", "a.sls": "who: roots\nsaw: {{ pillar.get('who', 'nothing') }}"},
		})
		env.Reads = &decl.ReadSet{}
		got := testenv.Must(pillar.Compile(t.Context(), env, decl.PillarRequest{}, pillar.Options{External: &extpillar.Sources{}}))(t)
		if reads := fmt.Sprint(env.Reads.All()); value.Repr(got) != want || !strings.Contains(reads, "opaque ext_pillar cmd_yaml") {
			t.Errorf("got %s, having read %s; want %s", value.Repr(got), reads, want)
		}
	}
}

func TestHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); r.URL.Path {
		case "/hang":
			<-r.Context().Done()
		case "/missing":
			http.Error(w, "{}", http.StatusNotFound)
		case "/auth":
			fmt.Fprintf(w, "who: %s %s %s", user, password, r.Header.Get("X-Team"))
		default:
			fmt.Fprintf(w, `{"path": %q, "id": %q}`, r.URL.EscapedPath(), r.URL.Query().Get("id"))
		}
	}))
	defer server.Close()
	at := "{url: '" + server.URL
	checkSources(t, "", []sourceCase{
		{oddID, "http_json: " + at + "/<role>?id=%s', with_grains: True, namespace: n}", `{'n': {'path': '/a%2Fb', 'id': "` + oddID + `"}}`},
		{"web1", "http_json: " + at + "/<absent>', with_grains: True}", "error: no grain 'absent'"},
		{"web1", "http_yaml: " + at + "/auth', username: u, password: p, header_dict: {X-Team: t}}", "{'who': 'u p t'}"},
		{"web1", "http_json: " + at + "/auth'}", "error: cannot be parsed"},
		{"web1", "http_json: " + at + "/missing'}", "error: answered 404"},
	})
	checkSources(t, "external_timeout_seconds: 0.05", []sourceCase{{"web1", "http_json: " + at + "/hang'}", "error: did not finish"}})
}

func TestFileTree(t *testing.T) {
	root := t.TempDir()
	decltest.WriteTree(t, root, map[string]string{"hosts/a/binary": "\xff\n", "hosts/a/dos": "x\r\n", "hosts/loop/dir/file": "", "hosts/t/file": "{{ 1 }}"})
	testenv.Check(t, os.Symlink("..", filepath.Join(root, "hosts/loop/dir/up")))
	at := "file_tree: {root_dir: " + root
	checkSources(t, "pillar_roots: {base: ["+filepath.Dir(root)+"]}", []sourceCase{
		{"a", at + "}", `{'binary': b'\xff\n', 'dos': 'x'}`},
		{"a", "file_tree: {root_dir: '" + filepath.Base(root) + "', keep_newline: True}", `{'binary': b'\xff\n', 'dos': 'x\r\n'}`},
		{"other", at + "}", "{}"},
		{"../hosts/a", at + "}", "{}"},
		{"a", at + "/absent}", "error: does not exist"},
		{"loop", at + ", follow_dir_links: True}", "error: links to a folder above itself"},
		{"t", at + ", template: True, render_default: jinja}", "{'file': '1'}"},
		{"t", at + ", template: True, renderer_blacklist: [jinja]}", "error: forbids the renderer 'jinja'"},
	})
}

func TestPostgres(t *testing.T) {
	server := testenv.NeedPostgres(t)
	server.Exec(`CREATE TABLE s (minion text, k text, v text);
		INSERT INTO s VALUES ('web1', 'a', '1'), ('web1', 'a', '2'), ('web1', 'a', NULL), ($id$` + oddID + `$id$, 'odd', 'yes');
		CREATE TABLE wide (a text, b text, c text, d text, e text, f int);
		INSERT INTO wide VALUES ('a','b','c','d','e',1), ('a','b','c','f','g',2), ('a','z','h','y','j',3), ('a','z','h','y','k',4)`)
	config := fmt.Sprintf("postgres: {host: '%s', user: brine, pass: '%s', db: postgres}", strings.Split(server.Connection(), "'")[1], testenv.PostgresPassword)
	const own = `"SELECT k, v FROM s WHERE minion = %s"`
	checkSources(t, config, []sourceCase{
		{oddID, "postgres: [" + own + "]", "{'odd': 'yes'}"},
		{"web1", "postgres: {db: " + own + "}", "{'db': {'a': None}}"},
		{"web1", "postgres: [{query: " + own + ", ignore_null: True}]", "{'a': '2'}"},
		{"web1", "postgres: [{query: " + own + ", as_list: True}]", "{'a': ['1', '2', None]}"},
		{"web1", `postgres: [["SELECT a, b, f FROM wide WHERE b LIKE 'z%%'", 1]]`, "{'a': {'b': 'z', 'f': 4}}"},
		{"web1", "postgres: [{query: SELECT * FROM wide, with_lists: '1,3'}]", "{'a': [{'c': [{'e': 1}, {'g': 2}]}, {'h': [{'j': 3, 'k': 4}]}]}"},
		{"web1", "postgres: [{query: SELECT * FROM wide, with_lists: [1, 3]}]", "{'a': [{'c': [{'e': 1}, {'g': 2}]}, {'h': [{'j': 3, 'k': 4}]}]}"},
		{"web1", `postgres: [{query: "SELECT json_build_object('z', json_build_object(e, f)) FROM wide WHERE f < 3", as_json: True}]`, "{'z': {'e': 1, 'g': 2}}"},
		{
			"web1", `postgres: [["SELECT 'k', true b, 1.5::float f, 2.5 n, ARRAY[1, NULL] a, ARRAY['x y'] t, 'x'::bytea y, date '2020-01-02' d", 1]]`,
			"{'k': {'b': True, 'f': 1.5, 'n': 2.5, 'a': [1, None], 't': ['x y'], 'y': b'x', 'd': '2020-01-02'}}",
		},
		{"web1", "postgres: [SELECT * FROM absent]", `error: "absent" does not exist`},
		{"web1", "postgres: [SELECT 1]", "error: a key and a value"},
	})
	checkSources(t, config+"\nexternal_timeout_seconds: 0.2", []sourceCase{{"web1", `postgres: ["SELECT 1, pg_sleep(1)"]`, "error: did not finish"}})
	server.Stop()
	checkSources(t, config, []sourceCase{{"web1", "postgres: [" + own + "]", "error: cannot connect"}})
}

func TestTops(t *testing.T) {
	for setting, want := range map[string]string{
		`{ext_nodes: "printf 'classes: [\"%b\"]'"}`: `{'base': ["` + oddID + `"]}`,
		"{ext_nodes: 'false'}":                      "false exited with 1",
		"{reclass: {}}":                             "only ext_nodes",
	} {
		tops, err := extpillar.Tops(t.Context(), decltest.NewEnv(t, decltest.Setup{Config: "master_tops: " + setting}).Config, oddID)
		if got := fmt.Sprint(value.Repr(tops.Clone()), err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", setting, got)
		}
	}
}
