package file

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type notCachedArgs struct {
	Name    string `arg:"name,required" doc:"The address of the file."`
	SaltEnv string `arg:"saltenv" doc:"Its environment; by default the state's."`
}

type cachedArgs struct {
	notCachedArgs
	hashArgs
	UseETag bool `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
}

var cachedState = decl.State[cachedArgs]{
	Name: "file.cached",
	Doc:  "Ensure that the minion's cache holds a file.",
	Plan: planCached,
}

func planCached(ctx context.Context, h decl.Reader, a cachedArgs) (decl.Plan, error) {
	o := a.options("")
	o.SaltEnv, o.UseETag = a.SaltEnv, a.UseETag
	from, err := source.Parse(h, a.Name, a.SaltEnv)
	if err != nil {
		return decl.Plan{}, err
	}
	path := from.CachePath(h)
	switch from.Kind {
	case source.Local:
		_, err := source.Fetch(ctx, h, a.Name, o)
		return decl.Satisfied("File %s is present on the minion", from.Path), err
	case source.Salt:
		original, err := source.Fetch(ctx, h, a.Name, o)
		if same, _ := fileContent(h.Reader, original).isIn(h.Reader, path); same || err != nil {
			return decl.Satisfied("File is cached to %s", path), err
		}
	case source.HTTP:
		if want, err := source.Expected(ctx, h, a.Name, o); err != nil || want.Describes(h.Reader, path) {
			return decl.Satisfied("File is already cached to %s with hash %s", path, want.Hex), err
		}
	}
	return decl.Steps(decl.Step{
		Would: "File will be cached: " + from.String(),
		Did:   "File is cached to " + path,
		Do: func(ctx context.Context, _ decl.Writer, report *decl.Report) error {
			before, _ := source.HashFile(h.Reader, path, h.Config.HashType)
			if _, err := source.Cache(ctx, h, a.Name, o); err != nil {
				return err
			}
			after, err := source.HashFile(h.Reader, path, h.Config.HashType)
			if after != before {
				report.Changes = value.MapOf("hash", hashChange(before, after))
			}
			return err
		},
	}), nil
}

var notCachedState = decl.State[notCachedArgs]{
	Name: "file.not_cached",
	Doc:  "Ensure that the minion's cache does not hold a file.",
	Plan: func(_ context.Context, h decl.Reader, a notCachedArgs) (decl.Plan, error) {
		from, err := source.Parse(h, a.Name, a.SaltEnv)
		path := from.CachePath(h)
		switch {
		case err != nil || from.Kind == source.Local:
			return decl.Satisfied("%s is a local path, no action taken", from.Path), err
		case !h.Exists(path):
			return decl.Satisfied("%s is not cached", from), nil
		}
		return oneStep(path+" would be deleted", path+" was deleted", value.MapOf("deleted", true),
			func(host.Writer) error { return from.Forget(h) }), nil
	},
}
