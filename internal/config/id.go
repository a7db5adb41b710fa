package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// IDFile is where a minion keeps the id that it took from its host name.
func (m *Minion) IDFile() string { return filepath.Join(m.Dir, "minion_id") }

// HasOwnID reports whether the configuration or the command line sets the id.
func (m *Minion) HasOwnID() bool { return m.origins["id"].File != "" }

func (m *Minion) settleID() error {
	if m.ID == "" && m.IDCaching {
		cached, _ := os.ReadFile(m.IDFile())
		m.ID = strings.TrimSpace(strings.TrimPrefix(string(cached), "\ufeff"))
	}
	if m.ID == "" {
		m.ID = hostID()
		if m.IDLowercase {
			m.ID = strings.ToLower(m.ID)
		}
	}
	if m.AppendDomain != "" && !strings.HasSuffix(m.ID, "."+m.AppendDomain) {
		m.ID += "." + m.AppendDomain
	}
	m.Opts.Set("id", value.String(m.ID))
	if m.FileClient != "local" && m.FileClient != "remote" {
		return m.Errorf("file_client", "must be local or remote, not '%s'", m.FileClient)
	}
	return nil
}

// hostID is the host's full name as /etc/hosts gives it. DNS is not asked, because it can hang.
func hostID() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	hosts, _ := os.ReadFile("/etc/hosts")
	for line := range strings.Lines(string(hosts)) {
		line, _, _ = strings.Cut(line, "#")
		names := strings.Fields(line)
		if i := slices.IndexFunc(names, func(n string) bool { return strings.HasPrefix(n, name+".") }); i > 0 {
			return names[i]
		}
	}
	return name
}
