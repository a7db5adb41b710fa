package service

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type systemd struct{}

func systemctl(args ...string) host.Command {
	return host.Command{Args: append([]string{"systemctl", "--no-pager", "--no-ask-password"}, args...), Dir: "/", Env: []string{"LC_ALL=C"}}
}

// unit adds ".service" unless the name has a unit's suffix: php8.2-fpm has none.
func (n serviceName) unit() string {
	suffixes := ".service .socket .device .mount .automount .swap .target .path .timer .slice .scope"
	if slices.Contains(strings.Fields(suffixes), filepath.Ext(string(n))) {
		return string(n)
	}
	return string(n) + ".service"
}

// properties asks "systemctl show", which succeeds also for a unit that does not exist.
func properties(ctx context.Context, h host.Reader, name serviceName, wanted ...string) (*value.Map, error) {
	args := append([]string{"show"}, program.Option("property", wanted...)...)
	output, err := succeed(ctx, h.Probe, systemctl(append(args, "--", name.unit())...))
	found := value.NewMap()
	for line := range strings.Lines(output) {
		if key, text, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "="); ok {
			found.Set(key, value.String(text))
		}
	}
	return found, err
}

func (systemd) list(ctx context.Context, h host.Reader) (names []string, err error) {
	output, err := succeed(ctx, h.Probe, systemctl("list-unit-files", "--full", "--no-legend"))
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) > 0 && !strings.Contains(words[0], "@.") {
			names = append(names, strings.TrimSuffix(words[0], ".service"))
		}
	}
	slices.Sort(names)
	return names, err
}

// exists looks at the files first: that needs no process, and finds a unit that systemd has not loaded yet.
func (systemd) exists(ctx context.Context, h host.Reader, name serviceName) (bool, error) {
	for _, dir := range []string{"/etc/systemd/system/", "/run/systemd/system/", "/usr/lib/systemd/system/", "/lib/systemd/system/"} {
		if h.Exists(dir + name.unit()) {
			return true, nil
		}
	}
	unit, err := properties(ctx, h, name, "LoadState")
	return err == nil && (unit.Text("LoadState") != "not-found" || h.Exists("/etc/init.d/"+string(name))), err
}

func (systemd) activity(ctx context.Context, h host.Reader, name serviceName, _ string) (activity, error) {
	unit, err := properties(ctx, h, name, "ActiveState")
	switch unit.Text("ActiveState") {
	case "active", "reloading", "refreshing":
		return active, err
	case "activating", "deactivating":
		return changing, err
	}
	return stopped, err
}

// boot goes by the word that is-enabled prints, because it exits with 0 for several that are not "enabled".
func (s systemd) boot(ctx context.Context, h host.Reader, name serviceName) (boot, error) {
	if isWanted(h, name) {
		return bootEnabled, nil
	}
	exit, err := h.Probe(ctx, systemctl("is-enabled", "--", name.unit()))
	switch strings.TrimSpace(exit.Stdout) {
	case "enabled":
		return bootEnabled, err
	case "static", "indirect", "generated", "transient":
		return bootFixed, err
	case "alias":
		real, err := realName(ctx, h, name)
		if err != nil || real.unit() == name.unit() {
			return bootFixed, err
		}
		return s.boot(ctx, h, real)
	}
	return bootDisabled, err // also enabled-runtime, which does not outlast a reboot
}

// realName resolves an alias, which systemctl refuses to enable.
func realName(ctx context.Context, h host.Reader, name serviceName) (serviceName, error) {
	if strings.Contains(name.unit(), "@.") { // a template has no properties
		return name, nil
	}
	unit, err := properties(ctx, h, name, "Id")
	if id := unit.Text("Id"); id != "" {
		name = serviceName(id)
	}
	return name, err
}

func (systemd) order(ctx context.Context, w host.Writer, name serviceName, v verb, noBlock bool) error {
	if err := noticeEdits(ctx, w, name); err != nil {
		return err
	}
	args := append([]string{string(v)}, program.If(noBlock, "--no-block")...)
	_, err := succeed(ctx, w.Run, systemctl(append(args, "--", name.unit())...))
	return err
}

// noticeEdits has systemd read a unit that was edited or added.
func noticeEdits(ctx context.Context, w host.Writer, name serviceName) error {
	unit, err := properties(ctx, w.Reader, name, "LoadState", "NeedDaemonReload")
	if err == nil && (unit.Text("NeedDaemonReload") == "yes" || unit.Text("LoadState") == "not-found") {
		_, err = succeed(ctx, w.Run, systemctl("daemon-reload"))
	}
	return err
}

func (systemd) setBoot(ctx context.Context, w host.Writer, name serviceName, enable bool) error {
	name, err := realName(ctx, w.Reader, name)
	if err == nil {
		_, err = succeed(ctx, w.Run, systemctl(bootVerb(enable), "--", name.unit()))
	}
	return err
}

func bootVerb(enable bool) string {
	if enable {
		return "enable"
	}
	return "disable"
}

// unitMask is one of a unit's two masks. Masks are files, so they need no running systemd.
type unitMask struct {
	Name    serviceName `arg:"name,required" doc:"The service."`
	Runtime bool        `arg:"runtime" default:"false" doc:"The mask that lasts until the next boot, and not the lasting one."`
}

func (m unitMask) isSet(h host.Reader) bool {
	dir := "/etc/systemd/system/"
	if m.Runtime {
		dir = "/run/systemd/system/"
	}
	target, _ := h.Readlink(dir + m.Name.unit())
	return target == "/dev/null"
}

func (m unitMask) set(ctx context.Context, w host.Writer, wanted bool) error {
	if m.isSet(w.Reader) == wanted {
		return nil
	}
	args := []string{"unmask"}
	if wanted {
		args = []string{"mask"}
	}
	if m.Runtime {
		if !w.SystemdBooted() {
			// Its folder would make every program believe that systemd runs.
			return fmt.Errorf("cannot mask %s until the next boot, because systemd is not running", m.Name)
		}
		args = append(args, "--runtime")
	}
	_, err := succeed(ctx, w.Run, systemctl(append(args, "--", m.Name.unit())...))
	return err
}
