package roster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// sources are what a compile can ask, beside its grains.
type sources struct {
	files decl.Files
	mine  decl.Mine
}

type answer [sha256.Size]byte

func answerOf(v any, err error) answer { return sha256.Sum256(fmt.Appendf(nil, "%#v %v", v, err)) }

// probe is a question that a compile asked, and what it was told.
type probe struct {
	ask  func(context.Context, sources) answer
	told answer
}

type probeKey struct{ kind, saltenv, path string }

// recorder stands between a compile and its sources. It notes the very bytes that
// the compile got, so a file that is saved meanwhile cannot pass for the one that was read.
type recorder struct {
	from   sources
	probes map[probeKey]probe
	// unsteady says that a question got two answers.
	unsteady bool
}

// record asks a question, and keeps the means to ask it again.
func record[T any](ctx context.Context, r *recorder, key probeKey, ask func(context.Context, sources) (T, error), digest func(T, error) answer) (T, error) {
	v, err := ask(ctx, r.from)
	told := digest(v, err)
	if before, ok := r.probes[key]; ok && before.told != told {
		r.unsteady = true
	}
	r.probes[key] = probe{func(ctx context.Context, s sources) answer { return digest(ask(ctx, s)) }, told}
	return v, err
}

func printed[T any](v T, err error) answer { return answerOf(v, err) }

func (r *recorder) Envs(ctx context.Context) ([]string, error) {
	return record(ctx, r, probeKey{kind: "envs"}, func(ctx context.Context, s sources) ([]string, error) { return s.files.Envs(ctx) }, printed)
}

func (r *recorder) Stat(ctx context.Context, saltenv, path string) (decl.File, error) {
	return record(ctx, r, probeKey{"stat", saltenv, path}, func(ctx context.Context, s sources) (decl.File, error) {
		return s.files.Stat(ctx, saltenv, path)
	}, printed)
}

func (r *recorder) List(ctx context.Context, saltenv, dir string) ([]decl.File, error) {
	return record(ctx, r, probeKey{"list", saltenv, dir}, func(ctx context.Context, s sources) ([]decl.File, error) {
		return s.files.List(ctx, saltenv, dir)
	}, printed)
}

func (r *recorder) Hash(ctx context.Context, saltenv, path string) (string, error) {
	return record(ctx, r, probeKey{"hash", saltenv, path}, func(ctx context.Context, s sources) (string, error) {
		return s.files.Hash(ctx, saltenv, path)
	}, printed)
}

func (r *recorder) Locate(ctx context.Context, saltenv, path string) (string, error) {
	if _, read := r.probes[probeKey{"open", saltenv, path}]; !read {
		_, _ = r.Hash(ctx, saltenv, path) // whoever has the name can read the content
	}
	return record(ctx, r, probeKey{"locate", saltenv, path}, func(ctx context.Context, s sources) (string, error) {
		return s.files.Locate(ctx, saltenv, path)
	}, printed)
}

func (r *recorder) Open(ctx context.Context, saltenv, path string) (io.ReadCloser, error) {
	content, err := record(ctx, r, probeKey{"open", saltenv, path}, func(ctx context.Context, s sources) ([]byte, error) {
		file, err := s.files.Open(ctx, saltenv, path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(file)
	}, digestBytes)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(content)), nil
}

func digestBytes(content []byte, err error) answer {
	sum := sha256.Sum256(content)
	return answerOf(string(sum[:]), err)
}

func (r *recorder) Find(ctx context.Context, q decl.MineQuery) (*value.Map, error) {
	q.Target = value.Copy(q.Target)
	key := probeKey{kind: "mine", path: fmt.Sprintf("%s %q %q", value.Repr(q.Target), q.Kind, q.Names)}
	return record(ctx, r, key, func(ctx context.Context, s sources) (*value.Map, error) { return s.mine.Find(ctx, q) },
		func(found *value.Map, err error) answer {
			if err != nil {
				return answerOf(nil, err)
			}
			return digestBytes(value.Encode(found))
		})
}

func (r *recorder) Change(ctx context.Context, change decl.MineChange) (map[string]error, error) {
	return r.from.mine.Change(ctx, change)
}
