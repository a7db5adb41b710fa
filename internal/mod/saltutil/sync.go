package saltutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// The kinds of Python extension. Each lives in the folder of its name with an underscore in front.
const extensionKinds = `clouds beacons modules states sdb grains renderers returners output utils
	log_handlers executors proxymodules engines thorium serializers matchers pillar`

type syncArgs struct {
	SaltEnvs   []string    `arg:"saltenv" doc:"The environments to look in, as a list or with commas; by default all."`
	Refresh    bool        `arg:"refresh" default:"true" doc:"Refresh the grains afterwards, and for all, grains and pillar the pillar too."`
	Whitelist  value.Value `arg:"extmod_whitelist" doc:"Has no effect, because nothing is synced."`
	Blacklist  value.Value `arg:"extmod_blacklist" doc:"Has no effect, because nothing is synced."`
	CleanCache bool        `arg:"clean_pillar_cache" default:"false" doc:"Has no effect, because Brine always compiles afresh."`
}

type syncStateArgs struct {
	Name string `arg:"name" doc:"Any text."`
	syncArgs
}

// syncer stands in for one of Salt's sync functions. Brine runs no Python, so it only refreshes.
type syncer struct {
	name  string
	kinds []string
}

func syncDefs() []decl.Def {
	kinds := strings.Fields(extensionKinds)
	defs := slices.Concat(syncer{"all", kinds}.defs(), syncer{"outputters", []string{"output"}}.defs())
	for _, kind := range kinds {
		defs = append(defs, syncer{kind, []string{kind}}.defs()...)
	}
	return defs
}

func (s syncer) defs() []decl.Def {
	const doc = "Refresh as Salt does after a sync. Nothing is synced: Python extensions are not supported, and any in the tree cause a warning."
	name := "saltutil.sync_" + s.name
	return []decl.Def{
		&decl.Action[syncArgs, value.Value]{Name: name, Doc: doc, Traits: decl.Traits{Place: decl.InDaemon}, Run: s.run},
		&decl.State[syncStateArgs]{Name: name, Doc: doc, Always: true, Plan: s.plan},
	}
}

func (s syncer) run(ctx context.Context, w decl.Writer, a syncArgs) (value.Value, error) {
	if _, err := s.sync(ctx, w, a); err != nil || len(s.kinds) == 1 {
		return value.ListOf(), err
	}
	synced := value.NewMap()
	for _, kind := range s.kinds {
		if kind != "pillar" || w.Config.Masterless() {
			synced.Set(kind, value.ListOf())
		}
	}
	return synced, nil
}

func (s syncer) plan(_ context.Context, _ decl.Reader, a syncStateArgs) (decl.Plan, error) {
	return decl.Steps(decl.Step{
		Would: "saltutil.sync_" + s.name + " would have been run", Did: "No updates to sync",
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			warning, err := s.sync(ctx, w, a.syncArgs)
			if warning != "" {
				report.Extra = value.MapOf("warnings", []string{warning})
			}
			return err
		},
	}), nil
}

func (s syncer) sync(ctx context.Context, w decl.Writer, a syncArgs) (warning string, _ error) {
	warning, err := WarnOfExtensions(ctx, w.Env, s.kinds, a.SaltEnvs)
	if err == nil && a.Refresh {
		err = reloadGrains(ctx, w, slices.Contains(s.kinds, "grains") || slices.Contains(s.kinds, "pillar"))
	}
	return warning, err
}

// WarnOfExtensions logs and returns a warning if the environments, or all if none is named, hold Python extensions of the given kinds.
func WarnOfExtensions(ctx context.Context, env *decl.Env, kinds, saltenvs []string) (warning string, _ error) {
	found, err := extensions(ctx, env, kinds, saltenvs)
	if len(found) > 0 {
		warning = fmt.Sprintf("Brine does not support Python extensions, and has not loaded those in %s", strings.Join(found, ", "))
		env.Log.Warn(warning)
	}
	return warning, err
}

// extensions lists the folders that hold Python files.
func extensions(ctx context.Context, env *decl.Env, kinds, saltenvs []string) (folders []string, err error) {
	saltenvs = strings.FieldsFunc(strings.Join(saltenvs, ","), func(r rune) bool { return r == ',' || r == ' ' })
	if len(saltenvs) == 0 {
		if saltenvs, err = env.SaltEnvs(ctx); err != nil {
			return nil, err
		}
	}
	for _, saltenv := range saltenvs {
		for _, kind := range kinds {
			dir := "_" + strings.Replace(kind, "proxymodules", "proxy", 1)
			listed, err := env.Roots(saltenv).List(ctx, dir)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			if slices.ContainsFunc(listed, func(f decl.File) bool { return strings.HasSuffix(f.Path, ".py") }) {
				folders = append(folders, "salt://"+dir+"?saltenv="+saltenv)
			}
		}
	}
	return folders, nil
}

var listExtmods = decl.Query[decl.NoArgs, *value.Map]{
	Name: "saltutil.list_extmods",
	Doc:  "Return an empty mapping, because Brine syncs no Python extensions.",
	Run:  func(context.Context, decl.Reader, decl.NoArgs) (*value.Map, error) { return value.NewMap(), nil },
}
