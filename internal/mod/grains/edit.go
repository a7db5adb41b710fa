package grains

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// edit is a change to the static grains.
type edit struct {
	values      *value.Map // new values of top-level grains
	destructive bool       // None removes a grain
	keepPillar  bool
}

// save writes the edit to the grains file, and shows it to this job and to the minion.
func (e edit) save(ctx context.Context, w decl.Writer) error {
	grains, err := w.Grains(ctx)
	if err != nil {
		return err
	}
	if err := e.rewriteFile(w); err != nil {
		return err
	}
	e.applyTo(grains)
	if err := w.Node.Refresh(ctx, decl.RefreshGrains); err != nil || e.keepPillar {
		return err
	}
	return w.Node.Refresh(ctx, decl.RefreshPillar)
}

func (e edit) applyTo(grains *value.Map) {
	for key, v := range e.values.All() {
		if v == nil && e.destructive {
			grains.DeleteKey(key)
		} else {
			grains.SetKey(key, value.Copy(v))
		}
	}
}

func (e edit) rewriteFile(w decl.Writer) error {
	if err := w.MkdirAll(w.Config.Dir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(w.Config.Dir, "grains")
	return conffile.Rewrite(w, path, func(text string) (string, error) {
		static, err := parseFile(w.Followed(path), text)
		if err != nil {
			return "", err
		}
		e.applyTo(static)
		return yaml.Dump(static, yaml.DumpOptions{Flow: yaml.FlowNever, SortKeys: true, AllowUnicode: true, NoAliases: true})
	})
}

// parseFile refuses a file that it cannot understand, because rewriting it would lose grains.
func parseFile(path, text string) (*value.Map, error) {
	loaded, err := yaml.Load(text)
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.At.File = path
	}
	if err != nil {
		return nil, err
	}
	static, ok := loaded.(*value.Map)
	if !ok && loaded != nil {
		return nil, diag.Errorf(diag.Position{File: path}, "must hold a mapping, but holds a %s", value.TypeOf(loaded))
	}
	return static.Clone(), nil
}
