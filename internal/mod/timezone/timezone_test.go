package timezone

import (
	"os"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/host"
)

func TestTheLinkOutranksTheFile(t *testing.T) {
	etc := t.TempDir()
	expect := func(want string) {
		t.Helper()
		if got, err := zoneIn(host.Open().Reader, etc); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	expect("UTC")
	decltest.WriteTree(t, etc, map[string]string{"timezone": "Asia/Tokyo\n"})
	expect("Asia/Tokyo")
	if err := os.Symlink("../usr/share/zoneinfo/Europe/Paris", etc+"/localtime"); err != nil {
		t.Fatal(err)
	}
	expect("Europe/Paris")
}

func TestCodeAndOffset(t *testing.T) {
	t.Setenv("TZ", "JST-9")
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		timezone.get_zonecode => 'JST'
		timezone.get_offset => '+0900'
	`)
}
