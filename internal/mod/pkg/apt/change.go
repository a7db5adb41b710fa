package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/host"
)

// Options adjust an apt-get operation.
type Options struct {
	Release                                string
	Unauthenticated, Reinstall, Downgrades bool
	OnlyUpgrade, DownloadOnly, Purge       bool
	// Recommends is nil to leave it to apt's configuration.
	Recommends *bool
	// NewConfig replaces a configuration file that was edited, which is otherwise kept.
	NewConfig bool
}

func (o Options) dpkgFlags() []string {
	if o.NewConfig {
		return []string{"--force-confnew"}
	}
	return []string{"--force-confold", "--force-confdef"}
}

func (o Options) arguments(operation string) []string {
	args := []string{
		"apt-get", "-q", "-y",
		"-o", "DPkg::Lock::Timeout=60",
		"-o", "APT::Cmd::Pattern-Only=true", // or else an unknown name with a dot is a regular expression
	}
	for _, flag := range o.dpkgFlags() {
		args = append(args, "-o", "DPkg::Options::="+flag)
	}
	add := func(wanted bool, flags ...string) {
		if wanted {
			args = append(args, flags...)
		}
	}
	add(o.Release != "", "-t", o.Release)
	add(o.Unauthenticated, "--allow-unauthenticated")
	add(o.Reinstall, "--reinstall")
	add(o.Downgrades, "--allow-downgrades")
	add(o.OnlyUpgrade, "--only-upgrade")
	add(o.DownloadOnly, "--download-only")
	add(o.Purge, "--purge")
	add(o.Recommends != nil && *o.Recommends, "--install-recommends")
	add(o.Recommends != nil && !*o.Recommends, "--no-install-recommends")
	return append(args, operation)
}

// CheckName refuses what apt would not take for a plain name: to install "name-" removes it.
func CheckName(name string) error {
	const allowed = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+-._:"
	if name == "" || strings.Trim(name, allowed) != "" || strings.ContainsAny(name[:1], "+-.:") || strings.HasSuffix(name, "-") {
		return fmt.Errorf("'%s' is not the name of a package", name)
	}
	return nil
}

// Get runs an apt-get operation, such as install or purge, on packages given as name or name=version.
func Get(ctx context.Context, w host.Writer, operation string, o Options, packages ...string) error {
	_, err := run(ctx, w.Run, o.arguments(operation), packages)
	return err
}

// InstallFiles installs .deb files, whose dependencies must be installed already or be among them.
func InstallFiles(ctx context.Context, w host.Writer, o Options, paths []string) error {
	_, err := run(ctx, w.Run, append([]string{"dpkg", "--install"}, o.dpkgFlags()...), paths)
	return err
}

// SetHold holds packages, or releases them.
func SetHold(ctx context.Context, w host.Writer, hold bool, names []string) error {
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

// Fetched is what became of one file of the index.
type Fetched struct {
	// Result is apt's word: Get, Hit, Ign or Err.
	Source, Result string
}

// Refresh fetches the package index.
func Refresh(ctx context.Context, w host.Writer) (fetched []Fetched, err error) {
	output, err := run(ctx, w.Run, []string{"apt-get", "-q", "update"}, nil)
	for line := range strings.Lines(output) {
		head, source, _ := strings.Cut(strings.TrimSpace(line), " ")
		if result, _, _ := strings.Cut(head, ":"); slices.Contains([]string{"Get", "Hit", "Ign", "Err"}, result) {
			source, _, _ = strings.Cut(source, " [")
			fetched = append(fetched, Fetched{source, result})
		}
	}
	return fetched, err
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

func run(ctx context.Context, start func(context.Context, host.Command) (host.Exit, error), args, operands []string) (string, error) {
	exit, err := start(ctx, command(args, operands))
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w", args[0], err)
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
