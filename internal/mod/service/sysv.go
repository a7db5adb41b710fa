package service

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pyre"
)

// sysV runs the scripts in init.d.
type sysV struct{ etc string }

func (s sysV) path(name serviceName) string { return filepath.Join(s.etc, "init.d", string(name)) }

// command gives the script a clean environment, as service(8) does, because the daemon inherits it.
func (s sysV) command(name serviceName, word string) host.Command {
	return host.Command{
		Args: []string{s.path(name), word}, Dir: "/", CleanEnv: true,
		Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	}
}

func (s sysV) list(ctx context.Context, h host.Reader) (names []string, err error) {
	entries, err := h.ReadDir(filepath.Join(s.etc, "init.d"))
	if host.IsAbsent(err) {
		return nil, nil
	}
	for _, entry := range entries {
		if found, _ := s.exists(ctx, h, serviceName(entry.Name())); found {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s sysV) exists(_ context.Context, h host.Reader, name serviceName) (bool, error) {
	info, err := h.Stat(s.path(name))
	if host.IsAbsent(err) {
		return false, nil
	}
	return err == nil && info.IsRegular() && info.Perm&0o111 != 0, err
}

func (s sysV) activity(ctx context.Context, h host.Reader, name serviceName, signature string) (activity, error) {
	if signature != "" {
		return findProcess(h, signature)
	}
	if found, err := s.exists(ctx, h, name); !found {
		return stopped, err
	}
	exit, err := h.Probe(ctx, s.command(name, "status"))
	if err != nil || exit.Code != 0 {
		return stopped, err
	}
	return active, nil
}

// findProcess looks for another process whose command line matches a regular expression.
func findProcess(h host.Reader, signature string) (activity, error) {
	pattern, err := pyre.Compile(signature, 0)
	if err != nil {
		return stopped, fmt.Errorf("sig: %w", err)
	}
	self, _ := h.Readlink("/proc/self")
	entries, err := h.ReadDir("/proc")
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil || entry.Name() == self {
			continue
		}
		words, _ := h.ReadFile("/proc/" + entry.Name() + "/cmdline") // it may have just ended
		match, err := pattern.Search(strings.TrimSpace(strings.ReplaceAll(string(words), "\x00", " ")))
		if err != nil {
			return stopped, fmt.Errorf("sig: %w", err)
		} else if match != nil {
			return active, nil
		}
	}
	return stopped, err
}

// linked reports whether a multi-user runlevel has a link of the given kinds: S starts, and K stops.
func (s sysV) linked(h host.Reader, name serviceName, kinds string) bool {
	for _, level := range "S2345" {
		entries, _ := h.ReadDir(filepath.Join(s.etc, "rc"+string(level)+".d")) // a runlevel may have no folder
		for _, entry := range entries {
			if glob.Match("["+kinds+"][0-9][0-9]"+string(name), entry.Name()) {
				return true
			}
		}
	}
	return false
}

func (s sysV) boot(_ context.Context, h host.Reader, name serviceName) (boot, error) {
	if s.linked(h, name, "S") {
		return bootEnabled, nil
	}
	return bootDisabled, nil
}

func (s sysV) order(ctx context.Context, w host.Writer, name serviceName, v verb, _ bool) error {
	_, err := succeed(ctx, w.Run, s.command(name, string(v)))
	return err
}

func (s sysV) setBoot(ctx context.Context, w host.Writer, name serviceName, enable bool) error {
	for _, args := range s.bootCommands(w.Reader, name, enable) {
		if _, err := succeed(ctx, w.Run, host.Command{Args: args, Dir: "/"}); err != nil {
			return err
		}
	}
	return nil
}

// bootCommands uses Debian's update-rc.d, or else Red Hat's chkconfig. Each must first be told of a new script.
func (s sysV) bootCommands(h host.Reader, name serviceName, enable bool) [][]string {
	register, set := []string{"update-rc.d", string(name), "defaults"}, []string{"update-rc.d", string(name), bootVerb(enable)}
	_, noDebian := h.LookPath("update-rc.d")
	if _, noRedHat := h.LookPath("chkconfig"); noDebian != nil && noRedHat == nil {
		register, set = []string{"chkconfig", "--add", string(name)}, []string{"chkconfig", string(name), "off"}
		if enable {
			set[2] = "on"
		}
	}
	if s.linked(h, name, "SK") {
		return [][]string{set}
	}
	return [][]string{register, set}
}
