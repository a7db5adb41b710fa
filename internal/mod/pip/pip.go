// Package pip is Salt's pip module and states.
package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Environment says which pip runs, and how.
type Environment struct {
	BinEnv  string     `arg:"bin_env,alias=pip_bin" doc:"A virtualenv, or the path of pip or python."`
	User    string     `arg:"user" doc:"The user to run pip as."`
	Dir     string     `arg:"cwd" doc:"The folder to run pip in."`
	EnvVars *value.Map `arg:"env_vars" doc:"Environment variables for pip."`
	UseVT   bool       `arg:"use_vt,unsupported" doc:"Stream the output through a terminal."`
}

func (e Environment) command(h host.Reader) ([]string, error) {
	path := cmp.Or(e.BinEnv, "python3")
	if info, err := h.Stat(e.BinEnv); err == nil && info.IsDir() {
		path = filepath.Join(e.BinEnv, "bin", "python")
	}
	name := filepath.Base(path)
	isPython := strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy")
	return append([]string{path}, program.If(isPython, "-m", "pip")...), program.Need(h, path)
}

func (e Environment) run(ctx context.Context, h host.Reader, execute program.Runner, env []string, words ...string) (host.Exit, error) {
	command, err := e.command(h)
	ctx, noUser := program.As(ctx, h, e.User)
	if err = cmp.Or(err, noUser); err != nil {
		return host.Exit{}, err
	}
	env = append(env, "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1")
	for name, text := range e.EnvVars.Fields() {
		env = append(env, name+"="+value.Str(text))
	}
	// python -m imports from the current folder, so by default that is one which only root can write to.
	return execute(ctx, host.Command{Args: append(command, words...), Dir: cmp.Or(e.Dir, "/"), Env: env})
}

func failure(exit host.Exit, err error) error {
	if err == nil && exit.Code != 0 {
		return errors.New(program.Redact(exit.Failure("pip").Error()))
	}
	return err
}

func (e Environment) probe(ctx context.Context, h decl.Reader, words ...string) (string, error) {
	exit, err := e.run(ctx, h.Reader, h.Probe, nil, words...)
	if strings.Contains(exit.Stderr, "No module named pip") {
		return "", decl.Missing("%v", failure(exit, err))
	}
	return exit.Stdout, failure(exit, err)
}

type distribution struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Location string `json:"location"`
	Latest   string `json:"latest_version"`
}

func (e Environment) list(ctx context.Context, h decl.Reader, options ...string) (found []distribution, err error) {
	listing, err := e.probe(ctx, h, append([]string{"list", "--format=json"}, options...)...)
	if err != nil {
		return nil, err
	}
	for _, line := range program.Lines(listing) {
		if json.Unmarshal([]byte(line), &found) == nil {
			return found, nil
		}
	}
	return nil, fmt.Errorf("pip list printed no JSON: %s", listing)
}

// inventory holds for as long as none of its folders changes.
type inventory struct {
	distributions []distribution
	modified      map[string]time.Time
}

type inventories struct{ sync.Map }

// installed asks pip once for each run and environment. The options choose where it looks.
func (e Environment) installed(ctx context.Context, h decl.Reader, options ...string) ([]distribution, error) {
	cache, key := decl.Shared[inventories](h.Env), fmt.Sprint(e.BinEnv, "\x00", e.User, "\x00", value.Repr(value.Of(e.EnvVars)), options)
	if kept, found := cache.Load(key); found {
		known := kept.(inventory)
		current := len(known.modified) > 0
		for dir, then := range known.modified {
			info, err := h.Stat(dir)
			current = current && err == nil && info.Modified.Equal(then)
		}
		if current {
			return known.distributions, nil
		}
	}
	found, err := e.list(ctx, h, append([]string{"--verbose"}, options...)...)
	if err != nil {
		return nil, err
	}
	fresh := inventory{found, map[string]time.Time{}}
	for _, d := range found {
		info, _ := h.Stat(d.Location) // a folder that is gone is never current
		fresh.modified[d.Location] = info.Modified
	}
	cache.Store(key, fresh)
	return found, nil
}

func (e Environment) change(ctx context.Context, w decl.Writer, env []string, words ...string) (host.Exit, error) {
	defer decl.Shared[inventories](w.Env).Clear()
	return e.run(ctx, w.Writer.Reader, w.Run, env, words...)
}

func find(all []distribution, name string) (distribution, bool) {
	i := slices.IndexFunc(all, func(d distribution) bool { return canonical(d.Name) == canonical(name) })
	if i < 0 {
		return distribution{}, false
	}
	return all[i], true
}

// added lists as name==version what is in after and not in before.
func added(before, after []distribution) (pins []string) {
	for _, d := range after {
		if was, _ := find(before, d.Name); was.Version != d.Version {
			pins = append(pins, d.Name+"=="+d.Version)
		}
	}
	return pins
}
