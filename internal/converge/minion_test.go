package converge_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/converge"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// minion runs one job after another on real files, with one baseline. In its texts, $DIR is a folder for the states to work in.
type minion struct {
	t                      *testing.T
	dir, baseline          string
	files                  map[string]string
	config, grains, pillar string
	mine                   string
	withoutAutoApply       bool
	// remains is the baseline's folder as it was when the state probe.die ran.
	remains string
}

// newMinion takes pairs of a file's name and its text, assigns every SLS in that order, and runs a highstate.
func newMinion(t *testing.T, pairs ...string) *minion {
	m := newBareMinion(t, pairs...)
	m.settle()
	return m
}

func newBareMinion(t *testing.T, pairs ...string) *minion {
	t.Parallel()
	m := &minion{t: t, dir: t.TempDir(), baseline: filepath.Join(t.TempDir(), "baseline"), files: map[string]string{}}
	var assigned []string
	for pair := range slices.Chunk(pairs, 2) {
		if m.files[pair[0]] = pair[1]; strings.HasSuffix(pair[0], ".sls") {
			assigned = append(assigned, strings.TrimSuffix(pair[0], ".sls"))
		}
	}
	m.files["top.sls"] = "base: {'*': [" + strings.Join(assigned, ", ") + "]}"
	return m
}

func (m *minion) settle() {
	m.t.Helper()
	if j := m.call("state.apply"); j.Retcode != 0 || j.GetFailure() != "" {
		m.t.Fatalf("the highstate failed: %s", value.Repr(j.Value))
	}
}

func (m *minion) edit(name, old, replacement string) {
	m.t.Helper()
	if !strings.Contains(m.files[name], old) {
		m.t.Fatalf("%s does not hold %q", name, old)
	}
	m.files[name] = strings.Replace(m.files[name], old, replacement, 1)
}

func (m *minion) touch(name string) { decltest.WriteTree(m.t, m.dir, map[string]string{name: ""}) }

func (m *minion) remove(name string) { testenv.Check(m.t, os.Remove(filepath.Join(m.dir, name))) }

func (m *minion) Digest() string  { return "snapshot" }
func (m *minion) AutoApply() bool { return !m.withoutAutoApply }

func (m *minion) Find(context.Context, decl.MineQuery) (*value.Map, error) {
	return decltest.Map(m.t, m.mine), nil
}

func (m *minion) Change(context.Context, decl.MineChange) (map[string]error, error) { return nil, nil }

// probe has a state that saves what a run would leave on disk if it were killed just then.
func (m *minion) probe() decl.Module {
	type args struct {
		Name string `arg:"name,required" doc:"Ignored."`
	}
	return decl.Module{Name: "probe", Defs: []decl.Def{&decl.State[args]{
		Name: "probe.die", Doc: "Copy the baseline's folder.",
		Plan: func(context.Context, decl.Reader, args) (decl.Plan, error) {
			m.remains = m.t.TempDir()
			return decl.Satisfied("copied"), os.CopyFS(m.remains, os.DirFS(m.baseline))
		},
	}}}
}

// die makes the last run one that was killed in probe.die.
func (m *minion) die() { m.baseline = m.remains }

type outcome struct {
	t *testing.T
	decl.Result
	*wire.Findings
	err error
}

func (m *minion) call(function string, words ...string) outcome {
	files := maps.Clone(m.files)
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "$DIR", m.dir)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "$DIR", m.dir)
	}
	services := decltest.NewEnv(m.t, decltest.Setup{
		Modules: append(builtin.Modules(), m.probe()), Files: files, Config: m.config, Grains: m.grains, Pillar: m.pillar,
	}).Services
	services.Mine = m
	env := decl.NewEnv(services)
	tracker := converge.Track(env, m.baseline, m)
	result, err := decltest.Call(m.t, env, function, words...)
	return outcome{m.t, result, tracker.Findings(), err}
}

func (m *minion) push(words ...string) outcome { return m.call("state.auto_apply", words...) }

// ran checks the IDs of the states that ran, in order. A * marks a change, and a ! a failure.
func (o outcome) ran(want string) outcome {
	o.t.Helper()
	byTag, ok := o.Value.(*value.Map)
	if !ok {
		o.t.Fatalf("got %s, %v; want the states %q", value.Repr(o.Value), o.err, want)
	}
	var got []string
	for tag := range byTag.Fields() {
		id := byTag.Map(tag).Text("__id__")
		if byTag.Map(tag).Map("changes").Len() > 0 {
			id += "*"
		}
		if byTag.Map(tag).Get("result") == value.Bool(false) {
			id += "!"
		}
		got = append(got, id)
	}
	if strings.Join(got, " ") != want {
		o.t.Fatalf("ran %q, want %q\nreasons: %v\n%s", got, want, o.GetReasons(), value.Repr(o.Value))
	}
	return o
}

func (o outcome) reports(due, held string) outcome {
	o.t.Helper()
	if strings.Join(o.GetDue(), " ") != due || strings.Join(o.GetHeld(), " ") != held {
		o.t.Errorf("due %q and held %q, want %q and %q", o.GetDue(), o.GetHeld(), due, held)
	}
	return o
}

// failure checks that the failure holds a text, or that there is none.
func (o outcome) failure(part string) outcome {
	o.t.Helper()
	if got := o.GetFailure(); !strings.Contains(got, part) || part == "" && got != "" {
		o.t.Errorf("the failure is %q, want %q", got, part)
	}
	return o
}

func (o outcome) because(id, why string) outcome {
	o.t.Helper()
	if !slices.ContainsFunc(o.GetReasons(), func(r *wire.Reason) bool { return r.GetId() == id && r.GetWhy() == why }) {
		o.t.Errorf("the reasons are %v, want for %s: %s", o.GetReasons(), id, why)
	}
	return o
}
