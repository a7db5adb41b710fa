package filters_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/render/filters"
	"github.com/brine-cm/brine/internal/value"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

func evaluate(t *testing.T, env *decl.Env, expression string, vars *value.Map) (string, error) {
	template, err := jinja.Parse("test", "{{ "+expression+" }}", jinja.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return template.Render(filters.WithEnv(t.Context(), env), &jinja.Environment{Filters: filters.Filters(), Tests: filters.Tests()}, vars)
}

func TestExpressions(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{})
	for _, file := range []string{"testdata/recorded.txt", "testdata/differences.txt"} {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			expression, result, ok := strings.Cut(strings.TrimSpace(line), " => ")
			if !ok {
				continue
			}
			got, err := evaluate(t, env, expression, nil)
			var want string
			if wantError := json.Unmarshal([]byte(result), &want) != nil; got != want || (err != nil) != wantError {
				t.Errorf("%s\n got %q, %v\nwant %s", expression, got, err, result)
			}
		}
	}
}

func TestFiltersThatReadFiles(t *testing.T) {
	dir := t.TempDir()
	decltest.WriteTree(t, dir, map[string]string{"text": "brine\n", "sub/empty": "", "sub/binary": "a\x00"})
	got, err := evaluate(t, decltest.NewEnv(t, decltest.Setup{}), `[
		paths | map('is_text_file') | list, paths | map('is_bin_file') | list, paths | map('is_empty') | list,
		paths[0] | file_hashsum('md5'), dir | list_files | map('replace', dir, '.') | list]`,
		value.MapOf("dir", dir, "paths", []string{filepath.Join(dir, "text"), filepath.Join(dir, "sub/empty"), filepath.Join(dir, "sub/binary")}))
	want := "[[True, True, False], [False, False, True], [False, True, False], '2656512c0c6a7209496275c1aea7b046', " +
		"['.', './sub', './sub/binary', './sub/empty', './text']]"
	if got != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestOnlyFiltersWithHiddenInputsAreOpaque(t *testing.T) {
	for expression, want := range map[string]bool{
		"none | strftime": true, "'today' | date_format": true, "0 | strftime": false,
		"[1] | random_shuffle": true, "[1] | random_shuffle(seed='a')": false, "8 | random_str": true, "'a' | gen_mac": true,
		"'sh' | which": true, "'/' | is_empty": true, "'/' | is_text_file": true, "'root' | get_uid": true,
		"'127.0.0.1' | dns_check(1)": true, "'a' | sha256": false, "'a' | path_join('b')": false,
	} {
		env := decltest.NewEnv(t, decltest.Setup{})
		env.Reads = &decl.ReadSet{}
		_, err := evaluate(t, env, expression, nil)
		got := slices.ContainsFunc(env.Reads.All(), func(r decl.Read) bool { return r.Kind == decl.ReadOpaque })
		if got != want || err != nil {
			t.Errorf("%s: opaque is %v, %v", expression, got, err)
		}
	}
}

func TestHugeResultsAreRefused(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{})
	loop := value.ListOf()
	loop.Append(loop, loop)
	for _, expression := range []string{
		"range(50) | permutations", "range(10) | product(repeat=900)", "'::/0' | network_hosts", "(2 ** 40) | random_str",
		"loop_ | flatten", "loop_ | json", "loop_ | json_encode_list", "{'a': loop_} | xml",
	} {
		if got, err := evaluate(t, env, expression, value.MapOf("loop_", loop)); err == nil {
			t.Errorf("%s gave %.40s", expression, got)
		}
	}
}

// TestNoFilterPanics gives every filter that stays off the network and the disk every kind of value.
func TestNoFilterPanics(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{})
	values := []string{"missing", "none", "-1", "1.5", "''", "'a:b'", "[]", "[[1], none]", "{'a': 1}", "range(2)"}
	for name := range filters.Filters() {
		if name == "dns_check" || name == "http_query" || name == "list_files" {
			continue
		}
		for _, subject := range values {
			for _, arg := range values {
				for count := range 4 {
					expression := subject + " | " + name + "(" + strings.Repeat(arg+",", count) + ")"
					if _, err := evaluate(t, env, expression, nil); err != nil && strings.Contains(err.Error(), "runtime error") {
						t.Errorf("%s: %v", expression, err)
					}
				}
			}
		}
	}
}
