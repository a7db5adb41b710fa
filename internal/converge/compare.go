package converge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/brine-cm/brine/internal/compile"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/value"
)

// comparison is a compiled run, set against the baseline.
type comparison struct {
	*Run
	graph    *compile.Graph
	baseline *baseline
	// rendered is the grains and pillar as the states see them, after the SLS files' templates have had their way with them.
	rendered    readset.Data
	definitions []readset.Digest
	// watchers is nil unless the master has auto-apply. No trigger then outlives its run, as in Salt.
	watchers map[int][]trigger
	// differs says for each state why it is not as in the baseline, or is "".
	differs []string
	// waits says which states an auto-apply must not run, because of hold.
	waits []bool

	mu          sync.Mutex
	fileDigests map[decl.Read]readset.Digest
}

func (r *Run) compare(ctx context.Context, env *decl.Env, g *compile.Graph) (*comparison, error) {
	r.note(env.Reads.Take())
	grains, err1 := env.Grains(ctx)
	pillar, err2 := env.Pillar(ctx)
	err := errors.Join(err1, err2)
	if err != nil {
		return nil, err
	}
	c := &comparison{
		Run: r, graph: g, fileDigests: map[decl.Read]readset.Digest{},
		rendered: readset.Data{Grains: value.CopyQuietly(grains), Pillar: value.CopyQuietly(pillar)},
	}
	if c.baseline, err = update(r.dir, nil); err != nil {
		return nil, fmt.Errorf("the baseline cannot be used: %w", err)
	}
	for _, s := range g.States {
		c.definitions = append(c.definitions, definition(s))
	}
	for i := range g.States {
		why, err := c.difference(ctx, i)
		if err != nil {
			return nil, err
		}
		c.differs = append(c.differs, why)
	}
	for _, lost := range g.Dangling {
		c.differs[lost.State] = cmp.Or(c.differs[lost.State], "one of its requisites names no state")
	}
	if r.roots.AutoApply() {
		c.watchers = r.watchersOf(g)
	}
	return c, nil
}

// definition leaves out the order, which moves whenever a state is added before this one. It takes
// in how many states each requisite names, which a glob or an SLS can change from elsewhere.
func definition(s *compile.State) readset.Digest {
	low, targets := s.Low.Clone(), value.ListOf()
	low.Delete("order")
	for _, requisite := range s.Requisites {
		targets.Append(value.Int(len(requisite.Targets)))
	}
	return readset.DigestOf(value.TupleOf(low, targets))
}

func (c *comparison) difference(ctx context.Context, state int) (string, error) {
	entry := c.baseline.entries[c.tag(c.graph.States[state])]
	switch {
	case entry == nil:
		return "it is new", nil
	case entry.GetFailure() != "":
		return "it did not succeed when it last ran", nil
	case len(entry.GetDefinition()) == 0:
		return "it was not called when its turn last came", nil
	case !bytes.Equal(entry.GetDefinition(), c.definitions[state][:]):
		return "its arguments changed", nil
	}
	for _, input := range entry.GetInputs() {
		read := input.read()
		if now, err := c.digest(ctx, read); err != nil || !bytes.Equal(now[:], input.GetDigest()) {
			return readset.Describe(read) + " changed", err
		}
	}
	return "", nil
}

func (i *Input) read() decl.Read {
	return decl.Read{Kind: decl.ReadKind(i.GetKind()), Key: string(i.GetKey())}
}

// unseen reports whether a read has no digest, so that only a dry run can tell if it changed.
func unseen(read decl.Read) bool { return read.Kind == decl.ReadOpaque || read.Kind == decl.ReadMine }

func (c *comparison) digest(ctx context.Context, read decl.Read) (readset.Digest, error) {
	switch {
	case unseen(read):
		return readset.Digest{}, nil
	case readset.IsPillar(read.Kind):
		return c.rendered.Digest(read), nil
	case read.Kind == decl.ReadGrain || read.Kind == decl.ReadGrainShape:
		return c.grainDigest(ctx, read)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.fileDigests[read]; ok {
		return known, nil
	}
	answer, err := answerFromRoots(ctx, c.env.Files, read)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return readset.Digest{}, err
	}
	c.fileDigests[read] = readset.DigestOf(answer)
	return c.fileDigests[read], nil
}

// grainDigest follows a grain that a template has set for this run, and otherwise the minion's own, which a state may have set.
func (c *comparison) grainDigest(ctx context.Context, read decl.Read) (readset.Digest, error) {
	if rendered := c.rendered.Digest(read); rendered != c.given.Digest(read) {
		return rendered, nil
	}
	grains, err := c.env.Node.Grains(ctx)
	return readset.Data{Grains: grains}.Digest(read), err
}

func answerFromRoots(ctx context.Context, roots decl.Files, read decl.Read) (value.Value, error) {
	saltenv, name := readset.Place(read)
	describe := func(f decl.File) value.Value { return value.String(fmt.Sprint(f.Path, f.Dir, f.Perm, f.Link)) }
	switch read.Kind {
	case decl.ReadEnvs:
		envs, err := roots.Envs(ctx)
		return value.Strings(envs), err
	case decl.ReadListing:
		listed, err := roots.List(ctx, saltenv, name)
		answer := value.ListOf()
		for _, file := range listed {
			answer.Append(describe(file))
		}
		return answer, err
	}
	file, err := roots.Stat(ctx, saltenv, name)
	if err != nil || file.Dir {
		return describe(file), err
	}
	hash, err := roots.Hash(ctx, saltenv, name)
	return value.TupleOf(describe(file), value.String(hash)), err
}
