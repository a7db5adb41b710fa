package iptables

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

type family string

func (f *family) Parse(v value.Value) error {
	if *f = family(value.Str(v)); *f != "ipv4" && *f != "ipv6" {
		return fmt.Errorf("must be ipv4 or ipv6, not %s", value.Repr(v))
	}
	return nil
}

func (f family) pick(ipv4, ipv6 string) string {
	if f == "ipv6" {
		return ipv6
	}
	return ipv4
}

func (f family) program(h host.Reader) (string, error) {
	name := f.pick("iptables", "ip6tables")
	for _, candidate := range []string{name, "/usr/sbin/" + name, "/sbin/" + name} {
		if path, err := h.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", decl.Missing("%s is not installed", name)
}

// dump returns what iptables-save prints.
func (f family) dump(ctx context.Context, h host.Reader) (string, error) {
	program, err := f.program(h)
	if err != nil {
		return "", err
	}
	exit, err := h.Probe(ctx, host.Command{Args: []string{program + "-save"}})
	return exit.Stdout, errors.Join(err, exit.Failure(program+"-save"))
}

// savedPath is path, or else the file that the distribution loads at boot.
func (f family) savedPath(ctx context.Context, env *decl.Env, path string) (string, error) {
	if path != "" {
		return path, nil
	}
	grains, err := env.Grains(ctx)
	if err != nil {
		return "", err
	}
	switch grains.Text("os_family") {
	case "Debian":
		return f.pick("/etc/iptables/rules.v4", "/etc/iptables/rules.v6"), nil
	case "RedHat":
		return f.pick("/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"), nil
	case "Arch", "Void":
		return f.pick("/etc/iptables/iptables.rules", "/etc/iptables/ip6tables.rules"), nil
	case "Alpine":
		return f.pick("/etc/iptables/rules-save", "/etc/iptables/rules6-save"), nil
	}
	return "", fmt.Errorf("no file of saved rules is known for the family '%s': name one", grains.Text("os_family"))
}

func (f family) save(ctx context.Context, w decl.Writer, path string) (string, error) {
	path, err := f.savedPath(ctx, w.Env, path)
	if err != nil {
		return "", err
	}
	rules, err := f.lasting(ctx, w.Reader())
	if err != nil {
		return "", err
	}
	if err := w.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	report := `Wrote 1 lines to "` + path + `"` // Salt counts the whole text as one line.
	return report, w.WriteFile(w.Followed(path), strings.NewReader(rules), host.Attributes{})
}

// isSaved reports whether saving would change only the file's comments and counters.
func (f family) isSaved(ctx context.Context, h decl.Reader, path string) (bool, error) {
	path, err := f.savedPath(ctx, h.Env, path)
	if err != nil {
		return false, err
	}
	saved, err := conffile.Text(h.Reader, path)
	if err != nil {
		return false, err
	}
	rules, err := f.lasting(ctx, h)
	return slices.Equal(essence(rules), essence(saved)), err
}

func essence(rules string) (lines []string) {
	for line := range strings.Lines(rules) {
		if line[0] == ':' {
			line, _, _ = strings.Cut(line, " [")
		}
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// lasting returns the present rules, without the lines that iptables.save_filters match.
func (f family) lasting(ctx context.Context, h decl.Reader) (string, error) {
	rules, err := f.dump(ctx, h.Reader)
	if err != nil {
		return "", err
	}
	filters, err := h.Call(ctx, decl.FromState, "config.get", value.Positional(value.String("iptables.save_filters"), value.ListOf()))
	if err != nil {
		return "", err
	}
	for _, filter := range value.Listed(filters.Value) {
		pattern, err := pyre.Compile(value.Str(filter), 0)
		if err != nil {
			return "", fmt.Errorf("iptables.save_filters: %w", err)
		}
		var kept strings.Builder
		for line := range strings.Lines(rules) {
			if match, err := pattern.Search(line); err != nil {
				return "", err
			} else if match == nil {
				kept.WriteString(line)
			}
		}
		rules = kept.String()
	}
	return rules, nil
}
