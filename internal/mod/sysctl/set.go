package sysctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// spaced returns a value as it is compared: the kernel separates numbers by tabs, and people by spaces.
func spaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// parseLine reads a line of sysctl.conf(5). A comment has no name.
func parseLine(line string) (name, text string) {
	name, text, ok := strings.Cut(strings.TrimSpace(line), "=")
	if !ok || strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";") {
		return "", ""
	}
	return strings.TrimSpace(strings.TrimPrefix(name, "-")), strings.TrimSpace(text)
}

func configOr(h decl.Reader, given string) string {
	if h.SystemdBooted() {
		return cmp.Or(given, "/etc/sysctl.d/99-salt.conf")
	}
	return cmp.Or(given, "/etc/sysctl.conf")
}

var defaultConfig = decl.Query[decl.NoArgs, string]{
	Name: "sysctl.default_config", Doc: "Return the file in which parameters are kept by default.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (string, error) { return configOr(h, ""), nil },
}

type showArgs struct {
	File value.Value `arg:"config_file" doc:"A file to read instead of the running kernel."`
}

var show = decl.Query[showArgs, *value.Map]{
	Name: "sysctl.show", Doc: "Return all kernel parameters.",
	Run: func(ctx context.Context, h decl.Reader, a showArgs) (*value.Map, error) {
		lines, err := a.lines(ctx, h)
		all := value.NewMap()
		for _, line := range lines {
			if name, text := parseLine(line); name != "" {
				all.Set(name, value.String(text))
			}
		}
		return all, err
	},
}

// lines leaves the running kernel to sysctl, which knows the parameters that act when they are read.
func (a showArgs) lines(ctx context.Context, h decl.Reader) ([]string, error) {
	if value.Truthy(a.File) {
		return conffile.Read(h.Reader, value.Str(a.File))
	}
	exit, err := h.Probe(ctx, program.Command("sysctl", "-a"))
	return conffile.Split(exit.Stdout), program.Explain("sysctl", err)
}

type setting struct {
	Name  conffile.Word `arg:"name,required" doc:"The parameter, such as net.ipv4.ip_forward."`
	Value value.Value   `arg:"value,required" doc:"Its value."`
}

func (s setting) text() string { return strings.TrimSpace(value.Str(s.Value)) }

func (s setting) path() string { return pathOf(string(s.Name)) }

func (s setting) check(h decl.Reader) error {
	if s.Value == nil {
		return errors.New("value must not be None")
	}
	if err := new(conffile.Line).Parse(s.Value); err != nil {
		return fmt.Errorf("value %w", err)
	}
	if info, err := h.Stat(s.path()); err != nil || !info.IsRegular() {
		return &decl.MissingError{Reason: fmt.Sprintf("sysctl %s does not exist", s.Name), Would: s.pending()}
	}
	return nil
}

func (s setting) pending() string {
	return fmt.Sprintf("Sysctl option %s set to be changed to %s", s.Name, s.text())
}

func (s setting) isLive(h decl.Reader) bool {
	content, err := h.ReadFile(s.path())
	return err == nil && spaced(string(content)) == spaced(s.text())
}

func (s setting) assign(w decl.Writer) error {
	if err := w.WriteKernelSetting(s.path(), s.text()); err != nil {
		return fmt.Errorf("cannot set %s to %s: %w", s.Name, s.text(), err)
	}
	return nil
}

// in returns lines with the setting in them, and whether they named the parameter before.
func (s setting) in(lines []string) (_ []string, named bool) {
	lines, wanted := slices.Clone(lines), fmt.Sprintf("%s = %s", s.Name, s.text())
	for i, line := range lines {
		if name, text := parseLine(line); name != "" && pathOf(name) == s.path() {
			if named = true; spaced(text) != spaced(s.text()) {
				lines[i] = wanted
			}
		}
	}
	if !named {
		lines = append(lines, wanted)
	}
	return lines, named
}

var assign = decl.Action[setting, *value.Map]{
	Name: "sysctl.assign", Doc: "Set a parameter of the running kernel.",
	Run: func(_ context.Context, w decl.Writer, s setting) (*value.Map, error) {
		if err := s.check(w.Reader()); err != nil {
			return nil, err
		}
		return value.MapOf(string(s.Name), s.text()), s.assign(w)
	},
}

type persistArgs struct {
	setting
	Config string `arg:"config" doc:"The file that keeps it. By default, sysctl.default_config."`
}

// persist asks the kernel first, so that a value which it refuses is not kept.
func (a persistArgs) persist(_ context.Context, w decl.Writer, _ *decl.Report) error {
	if !a.isLive(w.Reader()) {
		if err := a.assign(w); err != nil {
			return err
		}
	}
	path := configOr(w.Reader(), a.Config)
	if err := w.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return conffile.Edit(w, path, func(lines []string) []string {
		lines, _ = a.in(lines)
		return lines
	})
}

func plan(_ context.Context, h decl.Reader, a persistArgs) (decl.Plan, error) {
	if err := a.check(h); err != nil {
		return decl.Plan{}, err
	}
	lines, err := conffile.Read(h.Reader, configOr(h, a.Config))
	wanted, named := a.in(lines)
	would := a.pending()
	switch live := a.isLive(h); {
	case live && slices.Equal(lines, wanted):
		return decl.Satisfied("Sysctl value %s = %s is already set", a.Name, a.text()), err
	case named:
		would = fmt.Sprintf("Sysctl option %s would be changed to %s", a.Name, a.text())
	case live:
		would = "Sysctl value is currently set on the running system but not in a config file. " + would + " in config file."
	}
	return decl.Steps(decl.Step{
		Would: would, Did: fmt.Sprintf("Updated sysctl value %s = %s", a.Name, a.text()),
		Changes: value.MapOf(string(a.Name), a.Value), Forecast: value.NewMap(), Do: a.persist,
	}), err
}

var present = decl.State[persistArgs]{
	Name: "sysctl.present", Doc: "Ensure that a kernel parameter has a value, now and after a reboot.", Plan: plan,
}

var persist = decl.Action[persistArgs, string]{
	Name: "sysctl.persist", Doc: "Set a kernel parameter, now and after a reboot.",
	Run: func(ctx context.Context, w decl.Writer, a persistArgs) (string, error) {
		if p, err := plan(ctx, w.Reader(), a); err != nil || p.Steps == nil {
			return "Already set", err
		}
		return "Updated", a.persist(ctx, w, nil)
	},
}
