package dnf

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// list runs a command that prints a table of packages.
func (m *Manager) list(ctx context.Context, h host.Reader, o pkgdb.Options, words, patterns []string) ([]pkgdb.Change, error) {
	if i := slices.IndexFunc(patterns, func(p string) bool { return strings.HasPrefix(p, "-") }); i >= 0 {
		return nil, m.CheckName(patterns[i])
	}
	o.DownloadOnly = false
	exit, err := program.Try(ctx, h.Probe, command(arguments(h, o, slices.Concat([]string{"-q"}, words, patterns)...)...))
	const updatesAvailable = 100
	if err == nil && exit.Code != updatesAvailable && !strings.Contains(strings.ToLower(exit.Stderr), "no matching packages") {
		err = exit.Failure(Program(h))
	}
	return m.parseTable(exit.Stdout), err
}

// parseTable reads rows of name.architecture, version and repository. It goes by words, because yum wraps long rows.
func (m *Manager) parseTable(output string) (rows []pkgdb.Change) {
	output, _, _ = strings.Cut(output, "\nObsoleting ")
	words := strings.Fields(output)
	for i := 0; i+2 < len(words); i++ {
		if _, architecture := splitArchitecture(words[i]); architecture != "" && strings.Contains(words[i+1], "-") {
			if architecture != "src" {
				rows = append(rows, pkgdb.Change{Name: m.normalize(words[i]), New: withoutZeroEpoch(words[i+1])})
			}
			i += 2
		}
	}
	return rows
}

// Offers looks packages up in the repositories. The candidate is the newest version.
func (m *Manager) Offers(ctx context.Context, h host.Reader, o pkgdb.Options, names []string) (map[string]pkgdb.Offer, error) {
	if len(names) == 0 {
		return nil, nil
	}
	words := append([]string{"list", "--showduplicates"}, program.If(o.IgnoreHolds, "--disableplugin=versionlock")...)
	rows, err := m.list(ctx, h, o, words, names)
	slices.SortStableFunc(rows, func(a, b pkgdb.Change) int { return m.CompareVersions(b.New, a.New) })
	offers := map[string]pkgdb.Offer{}
	for _, row := range rows {
		versions := slices.Compact(append(offers[row.Name].Versions, row.New))
		offers[row.Name] = pkgdb.Offer{Candidate: versions[0], Versions: versions}
	}
	return offers, err
}

// Upgrades returns the packages that have a newer version.
func (m *Manager) Upgrades(ctx context.Context, h host.Reader, o pkgdb.Options, only []string) ([]pkgdb.Change, error) {
	return m.list(ctx, h, o, []string{"check-update"}, only)
}

// Unneeded returns what Autoremove would remove.
func (m *Manager) Unneeded(ctx context.Context, h host.Reader, o pkgdb.Options) ([]pkgdb.Change, error) {
	if Program(h) == "yum" {
		return nil, errors.New("yum cannot list the packages that are no longer needed")
	}
	rows, err := m.list(ctx, h, o, []string{"list", "--autoremove"}, nil)
	for i := range rows {
		rows[i].New = ""
	}
	return rows, err
}

func (m *Manager) identify(ctx context.Context, h host.Reader, path string) (pkgdb.Target, error) {
	output, err := run(ctx, h.Probe, "rpm", "--query", "--nosignature", "--nomanifest", "--queryformat", "%{NAME}.%{ARCH} "+versionFormat, "--package", "--", path)
	name, version, _ := strings.Cut(output, " ")
	return pkgdb.Target{Name: m.normalize(name), Version: withoutZeroEpoch(version)}, err
}

// FileVersion returns the version of an .rpm file.
func (m *Manager) FileVersion(ctx context.Context, h host.Reader, path string) (string, error) {
	target, err := m.identify(ctx, h, path)
	return target.Version, err
}

// Files lists the paths that an installed package owns.
func (*Manager) Files(ctx context.Context, h host.Reader, name string) ([]string, error) {
	output, err := run(ctx, h.Probe, "rpm", "--query", "--list", "--", name)
	return slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") }), err
}

// Owner returns the package that owns a path, or "".
func (*Manager) Owner(ctx context.Context, h host.Reader, path string) (string, error) {
	exit, err := program.Try(ctx, h.Probe, command("rpm", "--query", "--queryformat", "%{NAME}\n", "--file", "--", path))
	if err != nil || exit.Code != 0 {
		return "", err
	}
	name, _, _ := strings.Cut(exit.Stdout, "\n")
	return name, nil
}

// Describe returns an installed package's entry in pkg.info_installed.
func (*Manager) Describe(ctx context.Context, h host.Reader, p pkgdb.Package) (*value.Map, error) {
	var format strings.Builder
	for pair := range strings.FieldsSeq(`name:NAME epoch:EPOCH version:VERSION release:RELEASE arch:ARCH vendor:VENDOR group:GROUP size:SIZE
		license:LICENSE packager:PACKAGER url:URL source:SOURCERPM build_host:BUILDHOST summary:SUMMARY description:DESCRIPTION
		build_date:BUILDTIME install_date:INSTALLTIME`) {
		key, tag, _ := strings.Cut(pair, ":")
		format.WriteString(key + "=%{" + tag + "}\x1f")
	}
	output, err := run(ctx, h.Probe, "rpm", "--query", "--queryformat", format.String(), "--",
		operand(pkgdb.Target{Name: p.Name, Version: pkgdb.WithoutEpoch(pkgdb.Newest(p.Version))}))
	info := value.NewMap()
	for field := range strings.SplitSeq(output, "\x1f") {
		key, text, found := strings.Cut(field, "=")
		if seconds, err := strconv.ParseInt(text, 10, 64); err == nil && strings.HasSuffix(key, "_date") {
			info.Set(key+"_time_t", value.Int(seconds))
			text = time.Unix(seconds, 0).UTC().Format(time.RFC3339)
		}
		if found && text != "(none)" {
			info.Set(key, value.String(text))
		}
	}
	return info, err
}
