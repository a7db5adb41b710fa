package file

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/cmd"
)

// tree describes a directory. A name that ends in a slash is an empty directory, and a content of "-> x" is a link.
type tree map[string]string

// scene is a minion with a scratch directory, which texts call "$".
type scene struct {
	*testing.T
	env *decl.Env
	dir string
}

func newScene(t *testing.T, disk, roots tree) scene {
	setup := decltest.Setup{Modules: []decl.Module{Module(), cmd.Module}, Files: roots, Pillar: "{app: {key: secret, lines: [a, b]}}"}
	s := scene{t, decltest.NewEnv(t, setup), t.TempDir()}
	for name, content := range disk {
		path := filepath.Join(s.dir, name)
		s.must(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			s.must(os.Symlink(target, path))
		} else if strings.HasSuffix(name, "/") {
			s.must(os.MkdirAll(path, 0o755))
		} else {
			s.must(os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return s
}

func (s scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) expand(text string) string { return strings.ReplaceAll(text, "$/", s.dir+"/") }

func (s scene) snapshot() tree {
	found := tree{}
	s.must(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, s.dir+"/")
		switch target, _ := os.Readlink(path); {
		case err != nil || path == s.dir:
		case target != "":
			found[name] = "-> " + target
		case entry.Type().IsRegular():
			data, _ := os.ReadFile(path)
			found[name] = string(data)
		case entry.IsDir():
			if inside, _ := os.ReadDir(path); len(inside) == 0 {
				found[name+"/"] = ""
			}
		}
		return err
	}))
	return found
}

func (s scene) holds(want tree) {
	s.Helper()
	if diff := cmp.Diff(want, s.snapshot()); diff != "" {
		s.Errorf("the directory differs (-want +got):\n%s", diff)
	}
}

func (s scene) hasMode(name string, want fs.FileMode) {
	s.Helper()
	info, err := os.Stat(filepath.Join(s.dir, name))
	s.must(err)
	if info.Mode().Perm() != want {
		s.Errorf("%s has mode %o, want %o", name, info.Mode().Perm(), want)
	}
}

func (s scene) run(state, args string) decl.Outcome {
	return decltest.Run(s.T, s.env, "file."+state, s.expand("{"+args+"}"), false)
}

func (s scene) converge(state, args string) decl.Outcome {
	s.Helper()
	before := s.snapshot()
	decltest.Run(s.T, s.env, "file."+state, s.expand("{"+args+"}"), true)
	s.holds(before)
	return decltest.Converge(s.T, s.env, "file."+state, s.expand("{"+args+"}"))
}

// refuses checks that a state fails for the given reason, and changes nothing.
func (s scene) refuses(state, args, reason string) {
	s.Helper()
	before := s.snapshot()
	if outcome := s.run(state, args); outcome.Verdict != decl.Failed || !strings.Contains(outcome.Comment, reason) {
		s.Errorf("%s should fail with %q, but gave %q", args, reason, outcome.Comment)
	}
	s.holds(before)
}

func (s scene) expect(table string) {
	s.Helper()
	decltest.Expect(s.T, s.env, s.expand(table))
}

// edits checks rows of arguments, a file's text, and its text afterwards. Each is also tried with CRLF and a BOM.
func edits(t *testing.T, state string, rows ...[3]string) {
	t.Helper()
	for _, row := range rows {
		for _, form := range []func(string) string{strings.Clone, func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }} {
			s := newScene(t, tree{"f": form(row[1])}, tree{"snippet": "from {{ grains.id }}\n"})
			s.converge(state, "name: $/f, backup: False, "+row[0])
			s.holds(tree{"f": form(row[2])})
		}
	}
}
