// Package virtualenv is Salt's virtualenv module and state.
package virtualenv

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pip"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and its state.
var Module = decl.Module{Name: "virtualenv", Defs: []decl.Def{&managed, &create, &sitePackages}}

type createArgs struct {
	Path          string     `arg:"name,required,alias=path" doc:"The environment's absolute path."`
	Program       string     `arg:"venv_bin" doc:"The program that creates it; by default virtualenv, or else Python's venv."`
	SystemSite    bool       `arg:"system_site_packages" doc:"Let it see the system's packages."`
	Distribute    bool       `arg:"distribute,unsupported" doc:"Gone from virtualenv."`
	Clear         bool       `arg:"clear" doc:"Empty it first."`
	Python        string     `arg:"python" doc:"The interpreter."`
	SearchDirs    decl.Names `arg:"extra_search_dir" doc:"Where to look for the seed packages."`
	NeverDownload bool       `arg:"never_download" doc:"Download no seed packages."`
	Prompt        string     `arg:"prompt" doc:"The shell's prompt in it."`
	Pip           bool       `arg:"pip" doc:"Install pip, as is always done."`
	Symlinks      bool       `arg:"symlinks" doc:"Link to the interpreter."`
	Upgrade       bool       `arg:"upgrade" doc:"Move a venv to this interpreter."`
	User          string     `arg:"user" doc:"The user to run as."`
	UseVT         bool       `arg:"use_vt,unsupported" doc:"Stream the output through a terminal."`
}

func (a createArgs) create(ctx context.Context, w decl.Writer) (host.Exit, error) {
	chosen := cmp.Or(a.Program, w.Config.Opts.Text("virtualenv.venv_bin"), w.Config.Opts.Text("venv_bin"))
	command := append([]string{cmp.Or(chosen, "virtualenv")}, program.Option("python", a.Python)...)
	if chosen == "venv" || chosen == "" && program.Need(w.Writer.Reader, "virtualenv") != nil {
		command = []string{cmp.Or(a.Python, "python3"), "-m", "venv"}
	}
	ctx, err := program.As(ctx, w.Writer.Reader, a.User)
	if err = cmp.Or(program.Absolute("the virtualenv", a.Path), err); err != nil {
		return host.Exit{}, err
	}
	exit, err := w.Run(ctx, host.Command{Dir: "/", Args: slices.Concat(command, program.If(a.SystemSite, "--system-site-packages"),
		program.If(a.Clear, "--clear"), program.Option("extra-search-dir", a.SearchDirs...), program.If(a.NeverDownload, "--never-download"),
		program.Option("prompt", a.Prompt), program.If(a.Symlinks, "--symlinks"), program.If(a.Upgrade, "--upgrade"), []string{a.Path})})
	return exit, cmp.Or(err, exit.Failure(command[0]))
}

var create = decl.Action[createArgs, *value.Map]{
	Name: "virtualenv.create",
	Doc:  "Create a Python environment.",
	Run: func(ctx context.Context, w decl.Writer, a createArgs) (*value.Map, error) {
		exit, err := a.create(ctx, w)
		return value.MapOf("pid", exit.PID, "retcode", exit.Code, "stdout", strings.TrimSpace(exit.Stdout), "stderr", strings.TrimSpace(exit.Stderr)), err
	},
}

type venvArgs struct {
	Path string `arg:"venv,required" doc:"The environment's path."`
}

var sitePackages = decl.Query[venvArgs, string]{
	Name: "virtualenv.get_site_packages",
	Doc:  "Return an environment's site-packages folder.",
	Run: func(ctx context.Context, h decl.Reader, a venvArgs) (string, error) {
		exit, err := h.Probe(ctx, host.Command{Dir: "/", Args: []string{python(a.Path), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"}})
		return strings.TrimSpace(exit.Stdout), cmp.Or(err, exit.Failure("python"))
	},
}

func python(venv string) string { return filepath.Join(venv, "bin", "python") }

type managedArgs struct {
	createArgs
	Requirements    decl.Names   `arg:"requirements" doc:"Requirements files."`
	Packages        pip.Packages `arg:"pip_pkgs" doc:"Packages to install."`
	Dir             string       `arg:"cwd" doc:"The folder to run pip in."`
	Index           string       `arg:"index_url" doc:"The package index."`
	ExtraIndex      decl.Names   `arg:"extra_index_url" doc:"Further indexes."`
	PreReleases     bool         `arg:"pre_releases" doc:"Accept pre-releases."`
	NoDeps          bool         `arg:"no_deps" doc:"Leave out the dependencies."`
	ExistsAction    string       `arg:"pip_exists_action" doc:"What pip does when a path exists."`
	IgnoreInstalled bool         `arg:"pip_ignore_installed" doc:"Install over what is there."`
	Proxy           string       `arg:"proxy" doc:"A proxy server."`
	EnvVars         *value.Map   `arg:"env_vars" doc:"Environment variables for pip."`
	PipUpgrade      bool         `arg:"pip_upgrade" doc:"Take the newest versions."`
	NoCacheDir      bool         `arg:"pip_no_cache_dir" doc:"Use no cache."`
	CacheDir        string       `arg:"pip_cache_dir,alias=pip_download_cache" doc:"The cache's folder."`
	NoBinary        decl.Names   `arg:"no_binary" doc:"Packages to build from source."`
	UseWheel        bool         `arg:"use_wheel" doc:"Prefer wheels, as pip always does."`
	NoUseWheel      bool         `arg:"no_use_wheel,unsupported" doc:"Gone from pip."`
	Download        value.Value  `arg:"pip_download,unsupported" doc:"Gone from pip."`
	DependencyLinks bool         `arg:"process_dependency_links,unsupported" doc:"Gone from pip."`
}

var managed = decl.State[managedArgs]{
	Name: "virtualenv.managed", Aliases: []string{"virtualenv.manage"},
	Doc: "Ensure that a Python environment exists, with its packages.",
	Plan: func(_ context.Context, h decl.Reader, a managedArgs) (decl.Plan, error) {
		exists := h.Exists(python(a.Path))
		step := decl.Step{Would: "Virtualenv " + a.Path + " is set to be created", Did: "Created new virtualenv"}
		switch {
		case exists && a.Clear:
			step.Would, step.Did = "Virtualenv "+a.Path+" is set to be cleared", "Cleared existing virtualenv"
		case exists:
			step = decl.Step{Would: "Virtualenv " + a.Path + " is already created", Did: "virtualenv exists", Expect: decl.Succeeded}
		}
		step.Do = func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			report.Changes = value.NewMap()
			if !exists || a.Clear {
				if _, err := a.create(ctx, w); err != nil {
					return err
				}
				report.Changes.Set("new", value.String("")) // as in Salt, which looks for Python's version on standard error
			}
			return a.fill(ctx, w, report.Changes)
		}
		return decl.Steps(step), program.Absolute("name", a.Path)
	},
}

func (a managedArgs) fill(ctx context.Context, w decl.Writer, changes *value.Map) error {
	if len(a.Requirements)+len(a.Packages) == 0 {
		return nil
	}
	come, gone, err := pip.Installation{
		Request: pip.Request{
			Packages: a.Packages, Requirements: a.Requirements, Proxy: a.Proxy,
			Environment: pip.Environment{BinEnv: a.Path, User: a.User, Dir: a.Dir, EnvVars: a.EnvVars},
		},
		Index: a.Index, ExtraIndex: a.ExtraIndex, PreReleases: a.PreReleases, NoDeps: a.NoDeps, ExistsAction: a.ExistsAction,
		IgnoreInstalled: a.IgnoreInstalled, Upgrade: a.PipUpgrade, NoCacheDir: a.NoCacheDir, CacheDir: a.CacheDir, NoBinary: a.NoBinary,
	}.Run(ctx, w)
	orEmpty := func(pins []string) value.Value {
		if len(pins) == 0 {
			return value.String("")
		}
		return value.Strings(pins)
	}
	if len(come)+len(gone) > 0 {
		changes.Set("packages", value.MapOf("new", orEmpty(come), "old", orEmpty(gone)))
	}
	return err
}
