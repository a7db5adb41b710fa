package apt

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/host"
)

// Offer is what the package index has for a package.
type Offer struct {
	// Candidate is the version that apt would install, or "".
	Candidate string
	// Versions are newest first.
	Versions []string
}

// Offers looks packages up in the index. With a release, its versions are preferred.
func Offers(ctx context.Context, h host.Reader, names []string, release string) (map[string]Offer, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := []string{"apt-cache", "-q", "policy"}
	if release != "" {
		args = append(args, "-o", "APT::Default-Release="+release)
	}
	output, err := run(ctx, h.Probe, args, names)
	return parsePolicy(output), err
}

func parsePolicy(output string) map[string]Offer {
	offers := map[string]Offer{}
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

// Change is what apt would do to one package. New is "" for a removal.
type Change struct{ Name, New string }

// Simulate returns what an apt-get operation would do.
func Simulate(ctx context.Context, h host.Reader, operation string, o Options, names ...string) ([]Change, error) {
	output, err := run(ctx, h.Probe, append(o.arguments(operation), "--simulate"), names)
	return parseSimulation(output), err
}

// parseSimulation reads lines such as "Inst name [old] (new origin [arch])" and "Remv name [old]".
func parseSimulation(output string) (changes []Change) {
	for line := range strings.Lines(output) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "Remv" || words[0] == "Purg":
			changes = append(changes, Change{Name: words[1]})
		case words[0] == "Inst":
			_, rest, _ := strings.Cut(line, "(")
			version, _, _ := strings.Cut(rest, " ")
			changes = append(changes, Change{words[1], version})
		}
	}
	return changes
}

// RefreshedWithin reports whether the index is younger than age.
func RefreshedWithin(h host.Reader, age time.Duration) bool {
	info, err := h.Stat("/var/lib/apt/lists")
	return err == nil && age > 0 && time.Since(info.Modified) < age
}

// FileVersion returns the version of a .deb file.
func FileVersion(ctx context.Context, h host.Reader, path string) (string, error) {
	output, err := run(ctx, h.Probe, []string{"dpkg-deb", "--field"}, []string{path, "Version"})
	return strings.TrimSpace(output), err
}

// Files lists the paths that an installed package owns.
func Files(ctx context.Context, h host.Reader, name string) ([]string, error) {
	output, err := run(ctx, h.Probe, []string{"dpkg-query", "--listfiles"}, []string{name})
	return slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") }), err
}

// Owner returns the packages that own a path, or "".
func Owner(ctx context.Context, h host.Reader, path string) (string, error) {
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

// InstalledAt returns when a package's files were unpacked.
func InstalledAt(h host.Reader, p Package) (time.Time, bool) {
	bare, _, _ := strings.Cut(p.Name, ":")
	for _, name := range []string{bare + ":" + p.Field("Architecture"), bare} {
		if info, err := h.Stat("/var/lib/dpkg/info/" + name + ".list"); err == nil {
			return info.Modified, true
		}
	}
	return time.Time{}, false
}
