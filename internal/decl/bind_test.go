package decl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

type sampleArgs struct {
	Name    string         `arg:"name,required,alias=path"`
	Count   int            `arg:"count" default:"3"`
	Tags    []string       `arg:"tags"`
	Force   decl.Opt[bool] `arg:"force"`
	Windows bool           `arg:"win_owner,unsupported"`
}

func words(line string) value.Args { return yaml.ParseArgs(strings.Fields(line)) }

func TestBind(t *testing.T) {
	for line, want := range map[string]string{
		"a":                       "{a 3 [] {false false false} false}",
		"7 4.0 x False":           "{7 4 [x] {false true true} false}",
		"path=a tags=[x,1]":       "{a 3 [x 1] {false false false} false}",
		"a count=None force=None": "{a 0 [] {false true false} false}",
		"a win_owner=False":       "{a 3 [] {false false false} false}",
	} {
		if got := fmt.Sprint(testenv.Must(decl.Bind[sampleArgs](words(line)))(t)); got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestBindRefuses(t *testing.T) {
	for line, want := range map[string]string{
		"count=1":         "missing required argument 'name'",
		"a name=b":        "multiple values for argument 'name'",
		"a path=b":        "multiple values for argument 'path'",
		"a 1 x 0 0 extra": "at most 5 positional",
		"a cuont=1":       "did you mean 'count'",
		"a count=1.5":     "'count': must be a whole number",
		"a count=hunter2": "'count': must be a whole number",
		"name=[hunter2]":  "'name': must be text",
		"a win_owner=me":  "'win_owner' is not supported",
	} {
		_, err := decl.Bind[sampleArgs](words(line))
		if testenv.WantError(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v shows a value, which may be a secret", err)
		}
	}
}

func TestBindCatchAllsAndFreshDefaults(t *testing.T) {
	type args struct {
		First string        `arg:"first"`
		Rest  []value.Value `arg:"*"`
		Data  *value.Map    `arg:"data" default:"{}"`
		Extra *value.Map    `arg:"**"`
	}
	for range 2 {
		got := testenv.Must(decl.Bind[args](words("a b 2 other=c")))(t)
		if text := value.Repr(value.ListOf(value.ListOf(got.Rest...), got.Data, got.Extra)); text != "[['b', 2], {}, {'other': 'c'}]" {
			t.Errorf("got %s", text)
		}
		got.Data.Set("left", value.String("behind"))
	}
}
