// Package top decides which SLS files apply to a minion. It finds them by name
// and reads top files, for the state tree and the pillar tree alike.
package top

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/render"
)

// Ref asks for the SLS files that match a name or a glob.
type Ref struct {
	SaltEnv, SLS string
	// At is where it was written, if in a file.
	At diag.Position
	// Optional says that the file may be missing.
	Optional bool
}

// Tree finds SLS files in a job's roots.
type Tree struct {
	env   *decl.Env
	names map[string][]string
}

// NewTree returns the tree in env's roots.
func NewTree(env *decl.Env) *Tree { return &Tree{env, map[string][]string{}} }

// NameOf returns the name of the SLS in a file, and false if the file holds none.
func NameOf(file string) (string, bool) {
	stem, ok := strings.CutSuffix(file, ".sls")
	return strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."), ok
}

// Names lists the SLS files of an environment, sorted.
func (t *Tree) Names(ctx context.Context, saltenv string) ([]string, error) {
	if names, ok := t.names[saltenv]; ok {
		return names, nil
	}
	files, err := t.env.Roots(saltenv).List(ctx, "")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		// No name leads to a file whose path holds another dot.
		if name, ok := NameOf(file.Path); ok && !file.Dir && strings.Count(file.Path, ".") == 1 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	t.names[saltenv] = slices.Compact(names)
	return t.names[saltenv], nil
}

// Expand returns a Ref for each SLS that ref's glob matches, or ref itself if there is none.
func (t *Tree) Expand(ctx context.Context, ref Ref) ([]Ref, error) {
	if !glob.HasMagic(ref.SLS) {
		return []Ref{ref}, nil
	}
	names, err := t.Names(ctx, ref.SaltEnv)
	if err != nil {
		return nil, err
	}
	var refs []Ref
	for _, name := range names {
		if glob.Match(ref.SLS, name) {
			refs = append(refs, Ref{ref.SaltEnv, name, ref.At, ref.Optional})
		}
	}
	if refs == nil {
		return []Ref{ref}, nil
	}
	return refs, nil
}

// Source reads NAME.sls, or else NAME/init.sls. If neither is there, the error is fs.ErrNotExist.
func (t *Tree) Source(ctx context.Context, ref Ref) (render.Source, error) {
	stem := strings.ReplaceAll(ref.SLS, ".", "/")
	src, err := t.read(ctx, ref.SaltEnv, stem+".sls")
	if errors.Is(err, fs.ErrNotExist) {
		src, err = t.read(ctx, ref.SaltEnv, stem+"/init.sls")
	}
	src.SLS = ref.SLS
	return src, err
}

func (t *Tree) read(ctx context.Context, saltenv, file string) (render.Source, error) {
	text, err := t.env.Roots(saltenv).Read(ctx, file)
	return render.Source{SaltEnv: saltenv, Path: path.Clean(file), Text: string(text)}, err
}

// Hint returns a "; did you mean" clause for an SLS that is missing, or "".
func (t *Tree) Hint(ctx context.Context, ref Ref) string {
	names, _ := t.Names(ctx, ref.SaltEnv) // the fault at hand matters more than a failed listing
	return diag.DidYouMean(ref.SLS, names)
}

// Absolute resolves an included name. One leading dot is the folder of the
// including file, and each further dot is the folder above.
func Absolute(name string, from render.Source) (string, error) {
	rest := strings.TrimLeft(name, ".")
	dots := len(name) - len(rest)
	if dots == 0 {
		return name, nil
	}
	parts := strings.Split(from.Path, "/")
	if dots > len(parts) {
		return "", fmt.Errorf("the relative include '%s' leads above the top of the tree", name)
	}
	parts = parts[:len(parts)-dots]
	if rest != "" {
		parts = append(parts, rest)
	}
	return strings.Join(parts, "."), nil
}
