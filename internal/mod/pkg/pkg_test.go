package pkg

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/pkg/apt"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
)

func TestChoose(t *testing.T) {
	offer := pkgdb.Offer{Candidate: "1:1.10-1", Versions: []string{"1:2.0-1", "1:1.10-1", "1:1.9-2", "1:1.9-1"}}
	for spec, chosen := range map[string]string{
		"1.9-1": "1:1.9-1", "1:1.9-1": "1:1.9-1", "2:1.9-1": "", "1.9": "", "1.9*": "1:1.9-2", ">=1.9": "1:1.10-1",
		">1.10-1": "1:2.0-1", ">=1.9, <1.10": "1:1.9-2", "!=1.10*": "1:2.0-1", "=>1": "",
	} {
		if got, err := (matching{}).choose(new(apt.Manager), want{"a", spec}, offer); got != chosen || (err == nil) != (chosen != "") {
			t.Errorf("%s chose %q (%v), want %q", spec, got, err, chosen)
		}
	}
}

func TestUpdatesAreAcceptedButNotPreferred(t *testing.T) {
	m := matching{orNewer: true}
	got, _ := m.choose(new(apt.Manager), want{"a", "1"}, pkgdb.Offer{Candidate: "2", Versions: []string{"2", "1"}})
	if got != "1" || !m.matches(new(apt.Manager), "2", "1") || m.matches(new(apt.Manager), "0.9", "1") {
		t.Errorf("chose %q", got)
	}
}

func TestVersionCmp(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		pkg.version_cmp | 1~rc1 | 1 => -1
		pkg.version_cmp | '1:1' | 2 => 1
		pkg.version_cmp | '1:1' | 2 | ignore_epoch=True => -1
	`)
}
