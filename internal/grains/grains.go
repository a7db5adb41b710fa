// Package grains collects the facts about a machine. It reads /proc, /sys and
// /etc and starts no process, because every state run waits for it.
package grains

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// Collect returns the detected grains, overridden by the grains file and then by the configuration.
func Collect(ctx context.Context, h host.Reader, c *config.Minion) (*value.Map, error) {
	return CollectWith(ctx, h, c, nil)
}

// CollectWith is Collect with custom grains, which override only the detected ones.
func CollectWith(ctx context.Context, h host.Reader, c *config.Minion, custom func(detected *value.Map) []*value.Map) (*value.Map, error) {
	m := machine{host: h, config: c, uname: h.Uname(), grains: value.NewMap(), custom: custom}
	return m.collect(ctx)
}

// A machine gathers grains. A file that cannot be read gives no grain.
type machine struct {
	host   host.Reader
	config *config.Minion
	uname  host.Uname
	root   string // of the system's files; only tests set it
	grains *value.Map
	custom func(detected *value.Map) []*value.Map
}

func (m *machine) collect(ctx context.Context) (*value.Map, error) {
	m.minion()
	m.process()
	m.locale()
	m.kernel()
	m.distribution()
	m.initSystem()
	m.selinux()
	m.processor()
	m.memory()
	m.firmware()
	m.disks()
	m.graphics()
	m.virtual()
	m.resolver()
	m.names(ctx)
	if err := m.network(ctx); err != nil {
		return nil, err
	}
	if m.custom != nil {
		for _, more := range m.custom(m.grains) {
			m.override(more)
		}
	}
	return m.withStatic()
}

// set stores alternating names and values, as value.MapOf takes them.
func (m *machine) set(pairs ...any) { m.grains.Update(value.MapOf(pairs...)) }

// read returns a file's text without the space around it.
func (m *machine) read(path string) string {
	content, _ := m.host.ReadFile(m.root + path)
	return strings.Trim(string(content), " \t\r\n\x00")
}

func (m *machine) exists(path string) bool { return m.host.Exists(m.root + path) }

func (m *machine) list(dir string) (names []string) {
	entries, _ := m.host.ReadDir(m.root + dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (m *machine) getenv(name string) string {
	text, _ := m.host.Getenv(name)
	return text
}

// settings reads lines such as `KEY="text"` or `key : text`. The first of each key counts.
func settings(text, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		key, setting, ok := strings.Cut(line, separator)
		if key = strings.TrimSpace(key); ok && found[key] == "" {
			found[key] = strings.Trim(strings.TrimSpace(setting), `"'`)
		}
	}
	return found
}
