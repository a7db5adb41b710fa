package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

func dpkgFlags(o pkgdb.Options) []string {
	if o.NewConfig {
		return []string{"--force-confnew"}
	}
	return []string{"--force-confold", "--force-confdef"}
}

func arguments(operation string, o pkgdb.Options) []string {
	args := []string{
		"apt-get", "-q", "-y",
		"-o", "DPkg::Lock::Timeout=60",
		"-o", "APT::Cmd::Pattern-Only=true", // or else an unknown name with a dot is a regular expression
	}
	for _, flag := range dpkgFlags(o) {
		args = append(args, "-o", "DPkg::Options::="+flag)
	}
	return slices.Concat(args,
		program.If(o.From != "", "-t", o.From),
		program.If(o.Unauthenticated, "--allow-unauthenticated"),
		program.If(o.Reinstall, "--reinstall"),
		program.If(o.Downgrades, "--allow-downgrades"),
		program.If(o.OnlyUpgrade, "--only-upgrade"),
		program.If(o.DownloadOnly, "--download-only"),
		program.If(o.Purge, "--purge"),
		program.If(o.Recommends != nil && *o.Recommends, "--install-recommends"),
		program.If(o.Recommends != nil && !*o.Recommends, "--no-install-recommends"),
		[]string{operation})
}

// CheckName refuses what apt would not take for a plain name: to install "name-" removes it.
func (*Manager) CheckName(name string) error {
	const allowed = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+-._:"
	if name == "" || strings.Trim(name, allowed) != "" || strings.ContainsAny(name[:1], "+-.:") || strings.HasSuffix(name, "-") {
		return fmt.Errorf("'%s' is not the name of a package", name)
	}
	return nil
}

func get(ctx context.Context, w host.Writer, operation string, o pkgdb.Options, packages []string) error {
	_, err := run(ctx, w.Run, arguments(operation, o), packages)
	return err
}

// Install installs packages from the repositories.
func (*Manager) Install(ctx context.Context, w host.Writer, o pkgdb.Options, targets []pkgdb.Target) error {
	operands := make([]string, len(targets))
	for i, target := range targets {
		operands[i] = strings.TrimSuffix(target.Name+"="+target.Version, "=")
	}
	return get(ctx, w, "install", o, operands)
}

// Remove removes packages.
func (*Manager) Remove(ctx context.Context, w host.Writer, o pkgdb.Options, targets []pkgdb.Target) error {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.Name
	}
	if o.Purge {
		return get(ctx, w, "purge", o, names)
	}
	return get(ctx, w, "remove", o, names)
}

// Autoremove removes the dependencies that nothing needs any more.
func (*Manager) Autoremove(ctx context.Context, w host.Writer, o pkgdb.Options) error {
	return get(ctx, w, "autoremove", o, nil)
}

// Upgrade upgrades the named packages, or all.
func (*Manager) Upgrade(ctx context.Context, w host.Writer, o pkgdb.Options, only []string) error {
	o.OnlyUpgrade = len(only) > 0
	return get(ctx, w, upgradeOperation(o), o, only)
}

func upgradeOperation(o pkgdb.Options) string {
	switch {
	case o.OnlyUpgrade:
		return "install"
	case o.Dist:
		return "dist-upgrade"
	}
	return "upgrade"
}

// InstallFiles installs .deb files, whose dependencies must be installed already or be among them.
func (*Manager) InstallFiles(ctx context.Context, w host.Writer, o pkgdb.Options, paths []string) error {
	_, err := run(ctx, w.Run, append([]string{"dpkg", "--install"}, dpkgFlags(o)...), paths)
	return err
}

// SetHold holds packages, or releases them.
func (*Manager) SetHold(ctx context.Context, w host.Writer, hold bool, names []string) error {
	if len(names) == 0 {
		return nil
	}
	operation := "unhold"
	if hold {
		operation = "hold"
	}
	_, err := run(ctx, w.Run, []string{"apt-mark", operation}, names)
	return err
}

// Preseed answers packages' questions in advance, from a file in the format of debconf-set-selections.
func Preseed(ctx context.Context, w host.Writer, path string) error {
	_, err := run(ctx, w.Run, []string{"debconf-set-selections"}, []string{path})
	return err
}

// Refresh fetches the package index. In the summary a part is True if it was fetched, None if it was current, and otherwise False.
func (*Manager) Refresh(ctx context.Context, w host.Writer, _ pkgdb.Options) (pkgdb.Refreshed, error) {
	output, err := run(ctx, w.Run, []string{"apt-get", "-q", "update"}, nil)
	parts := value.NewMap()
	refreshed := pkgdb.Refreshed{Summary: parts}
	for line := range strings.Lines(output) {
		head, source, _ := strings.Cut(strings.TrimSpace(line), " ")
		source, _, _ = strings.Cut(source, " [")
		switch result, _, _ := strings.Cut(head, ":"); result {
		case "Hit":
			parts.Set(source, nil)
		case "Get", "Ign":
			parts.Set(source, value.Bool(result == "Get"))
		case "Err":
			parts.Set(source, value.Bool(false))
			refreshed.Failed = append(refreshed.Failed, source)
		}
	}
	return refreshed, err
}

// command never prompts: it has no input, and tells every front end so.
func command(args, operands []string) host.Command {
	if len(operands) > 0 {
		args = slices.Concat(args, []string{"--"}, operands)
	}
	return host.Command{Args: args, Dir: "/", Env: []string{
		"DEBIAN_FRONTEND=noninteractive", "APT_LISTBUGS_FRONTEND=none", "APT_LISTCHANGES_FRONTEND=none",
		"UCF_FORCE_CONFFOLD=1", "LC_ALL=C.UTF-8", "LANGUAGE=C",
	}}
}

func run(ctx context.Context, start program.Runner, args, operands []string) (string, error) {
	exit, err := program.Try(ctx, start, command(args, operands))
	if err != nil {
		return "", err
	}
	if exit.Code != 0 {
		// apt explains unmet dependencies and failed maintainer scripts on standard output.
		exit.Stderr = strings.TrimSpace(exit.Stderr) + "\n" + lastLines(exit.Stdout, 20)
	}
	return exit.Stdout, exit.Failure(args[0])
}

func lastLines(text string, count int) string {
	lines := slices.Compact(strings.Split(strings.TrimSpace(text), "\n")) // apt repeats itself while it waits
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
