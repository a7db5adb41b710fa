package readset_test

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/readset"
)

func TestAChangeInTheRootsFindsItsReaders(t *testing.T) {
	keys := readset.Summarise([]decl.Read{
		decl.NewRead(decl.ReadFile, "base", "/app//conf"), decl.NewRead(decl.ReadListing, "base", "tree/"),
		decl.NewRead(decl.ReadListing, "dev", ""), decl.NewRead(decl.ReadEnvs),
	}).GetFiles()
	for difference, want := range map[files.Difference]string{
		{SaltEnv: "base", Path: "app/conf"}:                  "salt://app/conf",
		{SaltEnv: "prod", Path: "app/conf"}:                  "",
		{SaltEnv: "base", Path: "app/other", Listed: true}:   "",
		{SaltEnv: "base", Path: "tree/a"}:                    "",
		{SaltEnv: "base", Path: "tree/deep/a", Listed: true}: "the listing of salt://tree/",
		{SaltEnv: "base", Path: "treetop", Listed: true}:     "",
		{SaltEnv: "dev", Path: "new", Listed: true}:          "the listing of salt://?saltenv=dev",
		{Listed: true}: "the list of environments",
	} {
		got := ""
		if read, found := readset.NewChanges([]files.Difference{difference}).Among(keys); found {
			got = readset.Describe(read)
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", difference, got, want)
		}
	}
}

func TestAChangedValueFindsItsReaders(t *testing.T) {
	data := func(grains, pillar string) readset.Data {
		return readset.Data{Grains: decltest.Map(t, grains), Pillar: decltest.Map(t, pillar)}
	}
	const grains, pillar = "{os: a, pid: 1}", "{app: {port: 1}, db: {}}"
	reads := readset.Summarise([]decl.Read{
		decl.NewRead(decl.ReadGrain), decl.NewRead(decl.ReadPillar, "app", "port"),
		decl.NewRead(decl.ReadPillar, "app", "gone"), decl.NewRead(decl.ReadPillarShape, "db"),
	}).GetValues()
	digests := data(grains, pillar).Digests(reads)
	for _, c := range []struct {
		now  readset.Data
		want string
	}{
		{data("{os: a, pid: 2}", "{db: {new: 1}, app: {other: 1, port: 1}}"), ""},
		{readset.Data{Grains: decltest.Map(t, grains)}, ""},
		{data("{os: b, pid: 1}", pillar), "all the grains"},
		{data(grains, "{app: {port: '1'}, db: {}}"), "pillar app:port"},
		{data(grains, "{app: text, db: {}}"), "pillar app:port"},
		{data(grains, "{app: {port: 1, gone: null}, db: {}}"), "pillar app:gone"},
		{data(grains, "{app: {port: 1}, db: []}"), "pillar db"},
	} {
		got := ""
		if read, changed := c.now.Changed(reads, digests); changed {
			got = readset.Describe(read)
		}
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if _, changed := data(grains, pillar).Changed(reads, digests[:len(digests)-1]); !changed {
		t.Error("a read without its digest counts as unchanged")
	}
}
