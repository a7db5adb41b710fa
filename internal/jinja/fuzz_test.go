package jinja_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/jinja"
)

func addSeeds(f *testing.F) {
	for _, list := range examples {
		for _, e := range list {
			f.Add(e.source, false)
		}
	}
	g := generator{rand.New(rand.NewPCG(1, 1))}
	for i := range 100 {
		f.Add(g.oracleCase().Source, i%2 == 0)
	}
}

func wantPlaced(t *testing.T, err error) {
	t.Helper()
	if located, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || located.At.Line < 1 || located.Error() == "") {
		t.Errorf("an error has no place: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, source string, unusual bool) {
		var options jinja.Options
		if unusual {
			options = jinja.Options{LineStatementPrefix: "%", LineCommentPrefix: "#", CommentEnd: "-", TrimBlocks: true, LstripBlocks: true}
		}
		_, err := jinja.Parse("main", source, options)
		wantPlaced(t, err)
	})
}

func FuzzRender(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, source string, lenient bool) {
		env := hostEnvironment()
		env.Globals[0].Delete("host")
		env.AllowUndefined, env.MaxSteps = lenient, 100_000
		_, err := renderWith(t, source, jinja.Options{}, env)
		wantPlaced(t, err)
	})
}
