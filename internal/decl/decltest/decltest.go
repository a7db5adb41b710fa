// Package decltest runs functions and states in tests, on real files in temporary folders.
package decltest

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Setup describes a masterless minion called "solo". Its texts are YAML.
type Setup struct {
	Modules                []decl.Module
	Files                  map[string]string // the base environment, by path
	Config, Grains, Pillar string
}

// NewEnv returns the Env of a job on the minion that s describes.
func NewEnv(t testing.TB, s Setup) *decl.Env {
	t.Helper()
	dir := t.TempDir()
	WriteTree(t, filepath.Join(dir, "salt"), s.Files)
	settings := value.MapOf("id", "solo", "file_client", "local", "root_dir", dir,
		"file_roots", value.MapOf("base", []string{filepath.Join(dir, "salt")}),
		"pillar_roots", value.MapOf("base", []string{filepath.Join(dir, "pillar")}))
	settings.Update(Map(t, s.Config))
	c, err := config.LoadMinion(config.Source{Product: "brine", Dir: dir, Overrides: settings})
	if err != nil {
		t.Fatal(err)
	}
	roots, err := files.NewLocal(c.FileRoots, c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(roots.Close)
	grains := value.MapOf("id", c.ID)
	grains.Update(Map(t, s.Grains))
	return decl.NewEnv(decl.Services{
		Config: c, Registry: decl.NewRegistry(s.Modules...), Files: roots, Node: fixedNode{grains, Map(t, s.Pillar)},
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
}

// WriteTree writes files below dir.
func WriteTree(t testing.TB, dir string, contents map[string]string) {
	t.Helper()
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Map parses a YAML mapping. Empty text gives an empty map.
func Map(t testing.TB, text string) *value.Map {
	t.Helper()
	v, err := yaml.Load(text)
	m, ok := v.(*value.Map)
	if err != nil || v != nil && !ok {
		t.Fatalf("%q is not a YAML mapping: %v", text, err)
	}
	return m.Clone()
}

// Call runs a function with arguments written as on the command line.
func Call(t testing.TB, env *decl.Env, function string, words ...string) (decl.Result, error) {
	return env.Call(t.Context(), decl.FromCommandLine, function, yaml.ParseArgs(words))
}

// Run runs a state once, with the arguments in a YAML mapping.
func Run(t testing.TB, env *decl.Env, state, args string, dry bool) decl.Outcome {
	t.Helper()
	f, err := env.Registry.State(state)
	if err != nil {
		t.Fatal(err)
	}
	given := Map(t, args)
	return f.Run(t.Context(), env, decl.StateCall{ID: given.Text("name"), Args: given, Low: given, Dry: dry})
}

// Converge is the test that every state passes: a dry run finds work and leaves
// it, a real run does it, and then nothing is left. It returns the real run's outcome.
func Converge(t testing.TB, env *decl.Env, state, args string) decl.Outcome {
	t.Helper()
	first, second := Run(t, env, state, args, true), Run(t, env, state, args, true)
	if first.Verdict != decl.Pending || second.Verdict != decl.Pending || !value.Equal(first.Changes, second.Changes) {
		t.Fatalf("%s: two dry runs should find the same work, but gave %q and %q", state, first.Comment, second.Comment)
	}
	applied := Run(t, env, state, args, false)
	if applied.Verdict != decl.Succeeded || applied.Changes.Len() == 0 {
		t.Fatalf("%s should succeed with changes, but gave: %s", state, applied.Comment)
	}
	f, _ := env.Registry.State(state)
	if after := Run(t, env, state, args, true); !f.Always && (after.Verdict != decl.Succeeded || after.Changes.Len() > 0) {
		t.Fatalf("%s left work undone: %s %s", state, after.Comment, value.Repr(after.Changes))
	}
	return applied
}

type fixedNode struct{ grains, pillar *value.Map }

func (n fixedNode) Grains(context.Context) (*value.Map, error)      { return n.grains, nil }
func (n fixedNode) Pillar(context.Context) (*value.Map, error)      { return n.pillar, nil }
func (n fixedNode) Refresh(context.Context, decl.Refreshable) error { return nil }

func (n fixedNode) CompilePillar(_ context.Context, r decl.PillarRequest) (*value.Map, error) {
	pillar := value.CopyMap(n.pillar)
	pillar.UpdateDeep(r.Override, false)
	return pillar, nil
}
