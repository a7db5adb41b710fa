package pip

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

// Packages are requirements, as a list or as one text with commas.
type Packages []string

// Parse implements decl.Parser. A comma in "a>1,<2" or "a[x,y]" separates nothing.
func (p *Packages) Parse(v value.Value) error {
	for _, part := range value.CommaList(v) {
		part = strings.TrimSpace(part)
		last := len(*p) - 1
		if last >= 0 && (strings.IndexAny(part, "<>=!~") == 0 || strings.Count((*p)[last], "[") > strings.Count((*p)[last], "]")) {
			(*p)[last] += "," + part
		} else if part != "" {
			*p = append(*p, part)
		}
	}
	return nil
}

// Request names packages in an environment.
type Request struct {
	Packages     Packages   `arg:"pkgs" doc:"The packages."`
	Requirements decl.Names `arg:"requirements" doc:"Requirements files, as paths or salt:// addresses."`
	Environment
	Log     string `arg:"log" doc:"A file for pip's log."`
	Proxy   string `arg:"proxy" doc:"A proxy server."`
	Timeout string `arg:"timeout" doc:"The socket timeout, in seconds."`
	SaltEnv string `arg:"saltenv" doc:"The environment of salt:// files."`
}

// Installation is a run of pip install.
type Installation struct {
	Request
	Editable        decl.Names    `arg:"editable" doc:"Projects to install as editable."`
	FindLinks       decl.Names    `arg:"find_links" doc:"Where else to look for packages."`
	Index           string        `arg:"index_url" doc:"The package index."`
	ExtraIndex      decl.Names    `arg:"extra_index_url" doc:"Further indexes."`
	NoIndex         bool          `arg:"no_index" doc:"Use no index."`
	Target          string        `arg:"target" doc:"Install into this folder."`
	Source          string        `arg:"source" doc:"Where editable projects are checked out."`
	Upgrade         bool          `arg:"upgrade" doc:"Take the newest version."`
	ForceReinstall  bool          `arg:"force_reinstall" doc:"Reinstall what is up to date."`
	IgnoreInstalled bool          `arg:"ignore_installed" doc:"Install over what is there."`
	ExistsAction    string        `arg:"exists_action" doc:"What to do when a path exists: s, i, w or b."`
	NoDeps          bool          `arg:"no_deps" doc:"Leave out the dependencies."`
	GlobalOptions   decl.Names    `arg:"global_options" doc:"Options for setup.py."`
	InstallOptions  decl.Names    `arg:"install_options" doc:"Options for setup.py install."`
	PreReleases     bool          `arg:"pre_releases" doc:"Accept pre-releases."`
	Cert            string        `arg:"cert" doc:"A CA bundle."`
	TrustedHost     decl.Names    `arg:"trusted_host" doc:"Hosts to trust without valid HTTPS."`
	NoCacheDir      bool          `arg:"no_cache_dir" doc:"Use no cache."`
	CacheDir        string        `arg:"cache_dir,alias=download_cache" doc:"The cache's folder."`
	NoBinary        decl.Names    `arg:"no_binary" doc:"Packages to build from source."`
	ExtraArgs       []value.Value `arg:"extra_args" doc:"Further options: words, or mappings of option to value."`
	NoVersionCheck  bool          `arg:"disable_version_check" doc:"Skip pip's check of its own version, as Brine always does."`
	UseWheel        bool          `arg:"use_wheel" doc:"Prefer wheels, as pip always does."`
	NoUseWheel      bool          `arg:"no_use_wheel,unsupported" doc:"Gone from pip."`
	Mirrors         value.Value   `arg:"mirrors,unsupported" doc:"Gone from pip."`
	Build           value.Value   `arg:"build,unsupported" doc:"Gone from pip."`
	Download        value.Value   `arg:"download,unsupported" doc:"Gone from pip."`
	NoInstall       bool          `arg:"no_install,unsupported" doc:"Gone from pip."`
	NoDownload      bool          `arg:"no_download,unsupported" doc:"Gone from pip."`
	AllExternal     bool          `arg:"allow_all_external,unsupported" doc:"Gone from pip."`
	External        value.Value   `arg:"allow_external,unsupported" doc:"Gone from pip."`
	Unverified      value.Value   `arg:"allow_unverified,unsupported" doc:"Gone from pip."`
	DependencyLinks bool          `arg:"process_dependency_links,unsupported" doc:"Gone from pip."`
}

// perform runs pip with the request's files and packages. Addresses, which may hold passwords, go through the environment.
func (r Request) perform(ctx context.Context, w decl.Writer, env, words []string) (exit host.Exit, err error) {
	var copies []string
	defer func() {
		for _, path := range copies {
			err = errors.Join(err, w.Remove(path))
		}
	}()
	for _, path := range r.Requirements {
		if strings.HasPrefix(path, "salt://") {
			content, err := source.Read(ctx, w.Reader(), path, source.Options{SaltEnv: r.SaltEnv})
			if err != nil {
				return exit, err
			}
			if path, err = w.WriteTemp("", "requirements-*.txt", bytes.NewReader(content)); err != nil {
				return exit, err
			}
			copies = append(copies, path)
			if user, err := w.LookupUser(r.User); r.User != "" && err == nil {
				if err := w.Lchown(path, host.Owner{UID: user.UID, GID: -1}); err != nil {
					return exit, err
				}
			}
		}
		words = append(words, "--requirement="+path)
	}
	words = slices.Concat(words, program.Option("log", r.Log), program.Option("timeout", r.Timeout), []string{"--"}, r.Packages)
	return r.change(ctx, w, append(env, program.If(r.Proxy != "", "PIP_PROXY="+r.Proxy)...), words...)
}

func (a Installation) install(ctx context.Context, w decl.Writer) (host.Exit, error) {
	words := slices.Concat([]string{"install"}, program.Option("editable", a.Editable...), program.Option("find-links", a.FindLinks...),
		program.If(a.NoIndex, "--no-index"), program.Option("target", a.Target), program.Option("src", a.Source), program.If(a.Upgrade, "--upgrade"),
		program.If(a.ForceReinstall, "--force-reinstall"), program.If(a.IgnoreInstalled, "--ignore-installed"),
		program.Option("exists-action", a.ExistsAction), program.If(a.NoDeps, "--no-deps"), program.Option("global-option", a.GlobalOptions...),
		program.Option("install-option", a.InstallOptions...), program.If(a.PreReleases, "--pre"), program.Option("cert", a.Cert),
		program.Option("trusted-host", a.TrustedHost...), program.If(a.NoCacheDir, "--no-cache-dir"), program.Option("cache-dir", a.CacheDir),
		program.Option("no-binary", a.NoBinary...))
	for _, extra := range a.ExtraArgs {
		options, isMap := extra.(*value.Map)
		words = append(words, program.If(!isMap, value.Str(extra))...)
		for option, v := range options.Fields() {
			words = append(words, option, value.Str(v))
		}
	}
	env := slices.Concat(program.If(a.Index != "", "PIP_INDEX_URL="+a.Index),
		program.If(len(a.ExtraIndex) > 0, "PIP_EXTRA_INDEX_URL="+strings.Join(a.ExtraIndex, " ")))
	return a.perform(ctx, w, env, words)
}

func (a Installation) present(ctx context.Context, h decl.Reader) ([]distribution, error) {
	return a.installed(ctx, h, program.Option("path", a.Target)...)
}

// Run installs, and returns as name==version what has come and what has gone.
func (a Installation) Run(ctx context.Context, w decl.Writer) (come, gone []string, err error) {
	before, err := a.present(ctx, w.Reader())
	if err != nil {
		return nil, nil, err
	}
	failed := failure(a.install(ctx, w))
	after, err := a.present(ctx, w.Reader())
	if err != nil {
		return nil, nil, cmp.Or(failed, err)
	}
	return added(before, after), added(after, before), failed
}

func (r Request) uninstall(ctx context.Context, w decl.Writer) (host.Exit, error) {
	return r.perform(ctx, w, nil, []string{"uninstall", "--yes"})
}
