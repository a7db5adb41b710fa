package check

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/brine-cm/brine/internal/apply"
	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

func (c *checker) checkState(ctx context.Context, env *decl.Env, s *compile.State) {
	c.checkGuards(env, s)
	c.checkSources(ctx, env.In(cmp.Or(s.Low.Text("saltenv"), s.SaltEnv)), s)
	f, err := env.Registry.State(s.FullFunction())
	if err != nil {
		c.fail(diag.Errorf(s.At, "the state function %w", err))
		c.lack("state", s.FullFunction(), s.At)
		return
	}
	args := s.Args(f)
	for _, warning := range s.Warnings(f, args) {
		c.warn(warning)
	}
	for _, p := range f.Params() {
		if v := args.Get(p.Name); p.Unsupported && value.Truthy(v) && !value.Equal(v, p.Default) {
			c.lack("argument", p.Name+" of "+s.FullFunction(), s.ArgumentAt(p.Name))
		}
	}
	if _, err := f.Check(args); err != nil && !apply.HasSlot(args) {
		c.fail(diag.Errorf(s.At, "%s in state '%s': %w", s.FullFunction(), s.ID, err))
	}
}

func (c *checker) checkGuards(env *decl.Env, s *compile.State) {
	for _, guard := range []string{"onlyif", "unless"} {
		for _, condition := range value.Listed(s.Low.Get(guard)) {
			call, _ := condition.(*value.Map)
			if !call.Has("fun") {
				continue
			}
			if _, err := env.Registry.Function(call.Text("fun")); err != nil {
				c.fail(diag.Errorf(s.ArgumentAt(guard), "%s: the function %w", guard, err))
				c.lack("function", call.Text("fun"), s.ArgumentAt(guard))
			}
		}
	}
}

// checkSources wants one of a state's sources to exist. Only salt:// ones can be judged here.
func (c *checker) checkSources(ctx context.Context, env *decl.Env, s *compile.State) {
	var missing []string
	for _, entry := range value.Listed(s.Low.Get("source")) {
		if withHash, ok := entry.(*value.Map); ok && withHash.Len() == 1 {
			entry = withHash.Keys()[0]
		}
		address, err := source.Parse(decl.Reader{Env: env}, value.Str(entry), "")
		if err != nil || address.Kind != source.Salt {
			return
		}
		switch file, err := env.Roots(address.SaltEnv).Stat(ctx, address.Path); {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, address.String())
			continue
		case err != nil:
			c.fail(&diag.Error{At: s.ArgumentAt("source"), Cause: err})
		case !file.Dir && s.Low.Text("template") == "jinja":
			c.checkTemplate(ctx, env, address.SaltEnv, address.Path)
		}
		return
	}
	if missing != nil {
		c.fail(diag.Errorf(s.ArgumentAt("source"), "the source of '%s' is not in the tree: %s", s.ID, strings.Join(missing, ", ")))
	}
}
