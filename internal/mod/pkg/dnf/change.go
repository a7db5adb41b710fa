package dnf

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Program returns "dnf", or "yum" on a machine that has only that.
func Program(h host.Reader) string {
	_, noDNF := h.LookPath("dnf")
	if _, noYum := h.LookPath("yum"); noDNF != nil && noYum == nil {
		return "yum"
	}
	return "dnf"
}

// arguments builds a command. Not every version takes "--", so its operands must have passed CheckName or be absolute paths.
func arguments(h host.Reader, o pkgdb.Options, words ...string) []string {
	args := slices.Concat([]string{Program(h), "-y", "--setopt=color=never"},
		program.If(o.From != "", "--disablerepo=*", "--enablerepo="+o.From),
		program.If(o.From == "" && len(o.Disable) > 0, "--disablerepo="+strings.Join(o.Disable, ",")),
		program.If(o.From == "" && len(o.Enable) > 0, "--enablerepo="+strings.Join(o.Enable, ",")),
		program.Option("disableexcludes", o.DisableExcludes),
		program.If(o.Unauthenticated, "--nogpgcheck"),
		program.If(o.NoObsoletes, "--setopt=obsoletes=0"))
	if o.Recommends != nil {
		args = append(args, fmt.Sprint("--setopt=install_weak_deps=", *o.Recommends))
	}
	return slices.Concat(args, program.Option("setopt", o.Settings...), words, program.If(o.DownloadOnly, "--downloadonly"))
}

func change(ctx context.Context, w host.Writer, o pkgdb.Options, words ...string) error {
	_, err := run(ctx, w.Run, arguments(w.Reader, o, words...)...)
	return err
}

// operand writes a target as name-epoch:version-release.architecture.
func operand(target pkgdb.Target) string {
	if target.Version == "" {
		return target.Name
	}
	bare, architecture := splitArchitecture(target.Name)
	return strings.TrimSuffix(bare+"-"+target.Version+"."+architecture, ".")
}

// Install installs packages from the repositories.
func (m *Manager) Install(ctx context.Context, w host.Writer, o pkgdb.Options, targets []pkgdb.Target) error {
	operands := make([]string, len(targets))
	for i, target := range targets {
		operands[i] = operand(target)
	}
	return m.install(ctx, w, o, targets, operands)
}

// InstallFiles installs .rpm files, and their dependencies from the repositories.
func (m *Manager) InstallFiles(ctx context.Context, w host.Writer, o pkgdb.Options, paths []string) (err error) {
	targets, operands := make([]pkgdb.Target, len(paths)), slices.Clone(paths)
	for i, path := range paths {
		if targets[i], err = m.identify(ctx, w.Reader, path); err != nil {
			return err
		}
		if !strings.HasSuffix(path, ".rpm") { // dnf knows a file by its suffix, which a cached one may lack
			if operands[i], err = copyAsRPM(w, path); err != nil {
				return err
			}
			defer func() { _ = w.Remove(operands[i]) }()
		}
	}
	return m.install(ctx, w, o, targets, operands)
}

func copyAsRPM(w host.Writer, path string) (string, error) {
	content, err := w.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = content.Close() }()
	return w.WriteTemp("", "brine-*.rpm", content)
}

func (m *Manager) install(ctx context.Context, w host.Writer, o pkgdb.Options, targets []pkgdb.Target, operands []string) error {
	db, err := m.Load(ctx, w.Reader)
	if err != nil {
		return err
	}
	batches := map[string][]string{}
	for i, target := range targets {
		operation := "install"
		switch current := db.InstalledVersion(target.Name); {
		case current == "" && o.OnlyUpgrade:
			continue
		case current == "":
		case o.Reinstall && (target.Version == "" || slices.Contains(pkgdb.Versions(current), target.Version)):
			operation = "reinstall"
		case target.Version == "":
			operation = "upgrade"
		case Program(w.Reader) == "yum" && m.CompareVersions(target.Version, pkgdb.Versions(current)[0]) < 0:
			operation = "downgrade" // dnf's install does that by itself
		}
		batches[operation] = append(batches[operation], operands[i])
	}
	for _, operation := range []string{"install", "upgrade", "downgrade", "reinstall"} {
		if len(batches[operation]) > 0 {
			if err := change(ctx, w, o, append([]string{operation}, batches[operation]...)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// Remove removes packages.
func (*Manager) Remove(ctx context.Context, w host.Writer, o pkgdb.Options, targets []pkgdb.Target) error {
	words := []string{"remove"}
	for _, target := range targets {
		words = append(words, operand(target))
	}
	return change(ctx, w, o, words...)
}

// Autoremove removes the dependencies that nothing needs any more.
func (*Manager) Autoremove(ctx context.Context, w host.Writer, o pkgdb.Options) error {
	return change(ctx, w, o, "autoremove")
}

// Upgrade upgrades the named packages, or all.
func (*Manager) Upgrade(ctx context.Context, w host.Writer, o pkgdb.Options, only []string) error {
	operation := "upgrade"
	if o.Minimal {
		operation = "upgrade-minimal"
	}
	return change(ctx, w, o, append([]string{operation}, only...)...)
}

// Refresh fetches the repositories' metadata. The summary is True if there are updates, and otherwise None.
func (m *Manager) Refresh(ctx context.Context, w host.Writer, o pkgdb.Options) (refreshed pkgdb.Refreshed, err error) {
	if err := change(ctx, w, o, "clean", "expire-cache"); err != nil {
		return refreshed, err
	}
	updates, err := m.Upgrades(ctx, w.Reader, o, nil)
	if len(updates) > 0 {
		refreshed.Summary = value.Bool(true)
	}
	return refreshed, err
}

// RefreshedWithin is never true: each repository's metadata has an age of its own.
func (*Manager) RefreshedWithin(host.Reader, time.Duration) bool { return false }

func command(args ...string) host.Command {
	return host.Command{Args: args, Dir: "/", Env: []string{"LC_ALL=C.UTF-8", "LANGUAGE=C"}}
}

func run(ctx context.Context, start program.Runner, args ...string) (string, error) {
	return program.Succeed(ctx, start, command(args...))
}
