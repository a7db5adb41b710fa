package apt

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// Offers looks packages up in the index. With a release, its versions are preferred.
func (*Manager) Offers(ctx context.Context, h host.Reader, o pkgdb.Options, names []string) (map[string]pkgdb.Offer, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := []string{"apt-cache", "-q", "policy"}
	if o.From != "" {
		args = append(args, "-o", "APT::Default-Release="+o.From)
	}
	output, err := run(ctx, h.Probe, args, names)
	return parsePolicy(output), err
}

func parsePolicy(output string) map[string]pkgdb.Offer {
	offers := map[string]pkgdb.Offer{}
	var name string
	for line := range strings.Lines(output) {
		offer, words := offers[name], strings.Fields(line)
		switch {
		case len(words) == 0:
			continue
		case line[0] != ' ':
			name = strings.TrimSuffix(words[0], ":")
			continue
		case len(words) < 2:
		case words[0] == "Candidate:" && words[1] != "(none)":
			offer.Candidate = words[1]
		case words[0] == "***":
			offer.Versions = append(offer.Versions, words[1])
		case len(line)-len(strings.TrimLeft(line, " ")) == len(" *** "):
			offer.Versions = append(offer.Versions, words[0])
		}
		offers[name] = offer
	}
	return offers
}

// Upgrades returns what Upgrade would do.
func (*Manager) Upgrades(ctx context.Context, h host.Reader, o pkgdb.Options, only []string) ([]pkgdb.Change, error) {
	o.OnlyUpgrade, o.DownloadOnly = len(only) > 0, false
	return simulate(ctx, h, upgradeOperation(o), o, only)
}

// Unneeded returns what Autoremove would do.
func (*Manager) Unneeded(ctx context.Context, h host.Reader, o pkgdb.Options) ([]pkgdb.Change, error) {
	return simulate(ctx, h, "autoremove", o, nil)
}

func simulate(ctx context.Context, h host.Reader, operation string, o pkgdb.Options, names []string) ([]pkgdb.Change, error) {
	output, err := run(ctx, h.Probe, append(arguments(operation, o), "--simulate"), names)
	return parseSimulation(output), err
}

// parseSimulation reads lines such as "Inst name [old] (new origin [arch])" and "Remv name [old]".
func parseSimulation(output string) (changes []pkgdb.Change) {
	for line := range strings.Lines(output) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "Remv" || words[0] == "Purg":
			changes = append(changes, pkgdb.Change{Name: words[1]})
		case words[0] == "Inst":
			_, rest, _ := strings.Cut(line, "(")
			version, _, _ := strings.Cut(rest, " ")
			changes = append(changes, pkgdb.Change{Name: words[1], New: version})
		}
	}
	return changes
}

// RefreshedWithin reports whether the index is younger than age.
func (*Manager) RefreshedWithin(h host.Reader, age time.Duration) bool {
	info, err := h.Stat("/var/lib/apt/lists")
	return err == nil && age > 0 && time.Since(info.Modified) < age
}

// FileVersion returns the version of a .deb file.
func (*Manager) FileVersion(ctx context.Context, h host.Reader, path string) (string, error) {
	output, err := run(ctx, h.Probe, []string{"dpkg-deb", "--field"}, []string{path, "Version"})
	return strings.TrimSpace(output), err
}

// Files lists the paths that an installed package owns.
func (*Manager) Files(ctx context.Context, h host.Reader, name string) ([]string, error) {
	output, err := run(ctx, h.Probe, []string{"dpkg-query", "--listfiles"}, []string{name})
	return slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") }), err
}

// Owner returns the packages that own a path, or "".
func (*Manager) Owner(ctx context.Context, h host.Reader, path string) (string, error) {
	exit, err := h.Probe(ctx, command([]string{"dpkg-query", "--search"}, []string{path}))
	if err != nil || exit.Code == 1 { // 1 is "not found"
		return "", err
	}
	for line := range strings.Lines(exit.Stdout) {
		if owners, _, ok := strings.Cut(line, ": "); ok && !strings.Contains(owners, "diversion ") {
			name, _, _ := strings.Cut(owners, ":")
			return name, nil
		}
	}
	return "", exit.Failure("dpkg-query")
}

// Describe returns an installed package's entry in pkg.info_installed.
func (*Manager) Describe(_ context.Context, h host.Reader, p pkgdb.Package) (*value.Map, error) {
	bare := p.Field("Package")
	origin, _, _ := strings.Cut(cmp.Or(p.Field("Source"), bare), " ")
	info := value.MapOf("name", bare, "version", p.Version, "source", origin, "description", p.Field("Description")+"\n")
	for _, pair := range [][2]string{{"architecture", "Architecture"}, {"packager", "Maintainer"}, {"group", "Section"}, {"url", "Homepage"}} {
		if text := p.Field(pair[1]); text != "" {
			info.Set(pair[0], value.String(text))
		}
	}
	for _, name := range []string{bare + ":" + p.Field("Architecture"), bare} {
		if list, err := h.Stat("/var/lib/dpkg/info/" + name + ".list"); err == nil {
			info.Set("install_date", value.String(list.Modified.UTC().Format(time.RFC3339)))
			break
		}
	}
	return info, nil
}
