package grains

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/version"
)

func (m *machine) minion() {
	digest := sha256.Sum256([]byte(m.config.ID))
	m.set(
		"id", m.config.ID,
		"server_id", binary.BigEndian.Uint32(digest[sha256.Size-4:])&math.MaxInt32,
		"master", value.Copy(m.config.Opts.Get("master")),
		"brineversion", version.Brine,
		"saltversion", version.Salt,
		"saltversioninfo", []int{version.SaltMajor, version.SaltMinor},
		// Trees branch on this, so it is the Python that Salt's packages bundle.
		"pythonversion", []any{3, 10, 18, "final", 0},
		"pythonexecutable", "/usr/bin/python3",
		"pythonpath", value.ListOf(),
	)
}

func (m *machine) process() {
	cwd, _ := syscall.Getwd()
	path, self := strings.TrimSpace(m.getenv("PATH")), m.host.Identity()
	user, _ := m.host.LookupUser(strconv.Itoa(self.UID))
	group, _ := m.host.LookupGroup(strconv.Itoa(self.GID))
	m.set(
		"cwd", cwd, "pid", syscall.Getpid(), "ps", "ps -efHww",
		"path", path, "systempath", strings.Split(path, ":"), "shell", cmp.Or(m.getenv("SHELL"), "/bin/sh"),
		"uid", self.UID, "username", cmp.Or(user.Name, strconv.Itoa(self.UID)),
		"gid", self.GID, "groupname", cmp.Or(group.Name, strconv.Itoa(self.GID)),
	)
}

func (m *machine) locale() {
	name, _, _ := strings.Cut(cmp.Or(m.getenv("LC_ALL"), m.getenv("LC_CTYPE"), m.getenv("LANG"), "C"), "@")
	language, encoding, _ := strings.Cut(name, ".")
	if language == "C" || language == "POSIX" {
		language = "en_US" // as Python reports it
	}
	if encoding == "" || strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8") {
		encoding = "UTF-8"
	}
	zone, _ := time.Now().Zone()
	m.set("locale_info", value.MapOf(
		"defaultlanguage", language, "defaultencoding", encoding, "detectedencoding", strings.ToLower(encoding), "timezone", zone,
	))
}
