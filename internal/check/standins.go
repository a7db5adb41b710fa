package check

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// guard lets a template call only what reads the tree, its data or this machine's files.
func (c *checker) guard(f *decl.Function, _ value.Args) (decl.Result, bool, error) {
	module, _, _ := strings.Cut(f.Name, ".")
	harmless := []string{"defaults", "environ", "file", "grains", "group", "hashutil", "log", "match", "pillar", "random", "slsutil", "sys", "user"}
	if !f.Writes && (f.Tracked || slices.Contains(harmless, module)) {
		return decl.Result{}, false, nil
	}
	if c.isNew("skipped", f.Name) {
		c.Skipped = append(c.Skipped, f.Name)
	}
	return decl.Result{Value: value.String("")}, true, nil
}

// node stands for the minion, which a check never changes.
type node struct{ *checker }

func (n node) Grains(context.Context) (*value.Map, error)    { return n.Options.Grains, nil }
func (n node) Pillar(context.Context) (*value.Map, error)    { return n.pillar, nil }
func (node) Refresh(context.Context, decl.Refreshable) error { return nil }

func (n node) CompilePillar(_ context.Context, r decl.PillarRequest) (*value.Map, error) {
	return value.Merge(n.pillar, r.Override, value.MergeOptions{}), nil
}

// warningLog turns what a real run would log as a warning into a finding.
type warningLog struct{ *checker }

func (warningLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (l warningLog) WithAttrs([]slog.Attr) slog.Handler             { return l }
func (l warningLog) WithGroup(string) slog.Handler                  { return l }

func (l warningLog) Handle(_ context.Context, record slog.Record) error {
	l.warn(errors.New(record.Message))
	return nil
}
