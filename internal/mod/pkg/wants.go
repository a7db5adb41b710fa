package pkg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// want is a package, with a version or a source if one was given.
type want struct{ name, detail string }

// String writes the package as results name it, such as "vim" or "vim>=9".
func (w want) String() string {
	if w.detail == "" || strings.ContainsAny(w.detail[:1], "<>=!") {
		return w.name + w.detail
	}
	return w.name + "=" + w.detail
}

// wants is a list of names and of {name: detail}.
type wants []want

func (ws *wants) Parse(v value.Value) error {
	for _, item := range value.Listed(v) {
		switch item := item.(type) {
		case *value.Map:
			for name := range item.Fields() {
				*ws = append(*ws, want{name, item.Text(name)})
			}
		case value.String, value.Int:
			*ws = append(*ws, want{name: value.Str(item)})
		default:
			return fmt.Errorf("must list names or 'name: value' pairs, but holds a %s", value.TypeOf(item))
		}
	}
	return nil
}

func (ws wants) names() []string {
	names := make([]string, len(ws))
	for i, w := range ws {
		names[i] = w.name
	}
	return names
}

func (ws wants) String() string {
	texts := make([]string, len(ws))
	for i, w := range ws {
		texts[i] = w.String()
	}
	return strings.Join(texts, ", ")
}

func (ws wants) anyDetail() bool {
	return slices.ContainsFunc(ws, func(w want) bool { return w.detail != "" })
}

func (ws wants) split(first func(want) bool) (yes, no wants) {
	for _, w := range ws {
		if first(w) {
			yes = append(yes, w)
		} else {
			no = append(no, w)
		}
	}
	return yes, no
}

// selection names packages in the ways that every function and state takes.
type selection struct {
	Name      string          `arg:"name" doc:"The package, unless pkgs or sources is given."`
	Version   string          `arg:"version" doc:"Its version: exact, a glob, or comparisons such as '>=1.2,<2'."`
	Packages  decl.Opt[wants] `arg:"pkgs" doc:"A list of names, and of 'name: version' pairs."`
	Normalize bool            `arg:"normalize" default:"true" doc:"For RPM: drop the machine's own architecture from names. With apt it always is."`
}

func (s selection) given() (named wants) {
	if s.Packages.Set {
		return s.Packages.Value
	}
	for name := range strings.SplitSeq(s.Name, ",") {
		named = append(named, want{name, s.Version})
	}
	return named
}

func (s selection) wants(db *inventory) (wants, error) { return s.given().checked(db, s.Normalize) }

// checked returns the packages under their usual names. Of two with one name, the later counts.
func (ws wants) checked(db *inventory, normalize bool) (unique wants, err error) {
	places := map[string]int{}
	for _, w := range ws {
		if err := db.CheckName(w.name); err != nil {
			return nil, err
		}
		if normalize || !db.isRPM() {
			w.name = db.Normalize(w.name)
		}
		if i, seen := places[w.name]; seen {
			unique[i] = w
		} else {
			places[w.name], unique = len(unique), append(unique, w)
		}
	}
	return unique, nil
}

// matching says how a version is held against what was asked for.
type matching struct {
	IgnoreEpoch decl.Opt[bool] `arg:"ignore_epoch" doc:"Compare versions without their epochs; by default only if the wanted one has none."`
	orNewer     bool
}

// matches reports whether a version, or one of several, meets every comma-separated condition of spec.
func (m matching) matches(db manager, installed, spec string) bool {
	return slices.ContainsFunc(pkgdb.Versions(installed), func(version string) bool {
		for condition := range strings.SplitSeq(spec, ",") {
			if condition = strings.TrimSpace(condition); condition != "" && !m.meets(db, version, condition) {
				return false
			}
		}
		return true
	})
}

func (m matching) meets(db manager, version, condition string) bool {
	wanted := strings.TrimLeft(condition, "<>=! ")
	operator := strings.TrimSpace(strings.TrimSuffix(condition, wanted))
	if m.IgnoreEpoch.Or(!strings.Contains(wanted, ":")) {
		version, wanted = pkgdb.WithoutEpoch(version), pkgdb.WithoutEpoch(wanted)
	}
	order := db.CompareVersions(version, wanted)
	if glob.Match(wanted, version) {
		order = 0
	}
	switch operator {
	case "", "=", "==":
		return order == 0 || m.orNewer && order > 0
	case "!=":
		return order != 0
	case "<", "<<":
		return order < 0
	case "<=":
		return order <= 0
	case ">", ">>":
		return order > 0
	case ">=":
		return order >= 0
	}
	return false
}

// choose picks the candidate if that will do, and otherwise the newest version that will.
func (m matching) choose(db manager, w want, offer pkgdb.Offer) (string, error) {
	for _, orNewer := range []bool{false, m.orNewer} {
		for _, version := range append([]string{offer.Candidate}, offer.Versions...) {
			if (matching{m.IgnoreEpoch, orNewer}).matches(db, version, w.detail) {
				return version, nil
			}
		}
	}
	if len(offer.Versions) == 0 {
		return "", fmt.Errorf("No repository has the package %s", w.name)
	}
	return "", fmt.Errorf("No version of %s matches '%s'; the repositories have %s", w.name, w.detail, strings.Join(offer.Versions, ", "))
}
