package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/charset"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type managedArgs struct {
	pathArg
	Source source.List `arg:"source" doc:"Where the content comes from. Of a list, the first that exists."`
	hashArgs
	KeepSource bool `arg:"keep_source" default:"true" doc:"Keep a download in the cache."`
	VerifySSL  bool `arg:"verify_ssl" default:"true" doc:"Check the certificate of an https source."`
	UseETag    bool `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
	inlineArgs
	Template optional `arg:"template" doc:"The engine that renders the content, such as jinja."`
	contextArgs
	encodingArgs
	ownerArgs
	Mode           mode                 `arg:"mode" doc:"The permissions, or keep for those of the source."`
	Attrs          decl.Opt[inodeFlags] `arg:"attrs" doc:"The attributes, as chattr's letters."`
	MakeDirs       bool                 `arg:"makedirs" doc:"Create missing parent directories."`
	DirMode        mode                 `arg:"dir_mode" doc:"The permissions of those directories; by default mode, made searchable."`
	Replace        decl.Opt[bool]       `arg:"replace" default:"true" doc:"Change the content of a file that exists."`
	Create         bool                 `arg:"create" default:"true" doc:"Create the file if it is missing."`
	Backup         string               `arg:"backup" doc:"With minion, keep the old content in the cache."`
	ShowChanges    bool                 `arg:"show_changes,alias=show_diff" default:"true" doc:"Report a diff."`
	FollowSymlinks bool                 `arg:"follow_symlinks" default:"true" doc:"Write through a symbolic link instead of replacing it."`
	checkArgs
	SELinux value.Value `arg:"selinux,unsupported" doc:"The SELinux context."`
	windowsArgs
	Variables *value.Map `arg:"**,warn" doc:"Further variables for the template."`
}

type hashArgs struct {
	SourceHash     optional `arg:"source_hash" doc:"The hash of a download, or the address of a checksum file."`
	SourceHashName string   `arg:"source_hash_name" doc:"The entry to use in that checksum file."`
	SkipVerify     bool     `arg:"skip_verify" doc:"Accept a download without checking its hash."`
}

func (a hashArgs) options(target string) source.Options {
	return source.Options{Hash: string(a.SourceHash), HashName: a.SourceHashName, SkipVerify: a.SkipVerify, Target: target, RequireHash: true}
}

type encodingArgs struct {
	Encoding       string `arg:"encoding" doc:"The encoding of the text; by default UTF-8."`
	EncodingErrors string `arg:"encoding_errors" default:"strict" doc:"What becomes of a character that the encoding lacks."`
}

func (a encodingArgs) encode(text string) (*content, error) {
	encoded, err := charset.Encode(text, a.Encoding, a.EncodingErrors)
	return new(textContent(encoded)), err
}

var managedState = decl.State[managedArgs]{
	Name: "file.managed",
	Doc:  "Ensure that a file has the given content, owner and mode.",
	Plan: atPath(planManaged),
}

func planManaged(ctx context.Context, h decl.Reader, path string, a managedArgs) (decl.Plan, error) {
	if err := a.validate(path); err != nil {
		return decl.Plan{}, err
	}
	now, err := lookAt(h.Reader, path, a.FollowSymlinks)
	if err != nil {
		return decl.Plan{}, err
	}
	if !now.exists && !a.Create {
		return notCreated(path), nil
	}
	return a.planAt(ctx, h, path, now)
}

func (a managedArgs) planAt(ctx context.Context, h decl.Reader, path string, now entry) (_ decl.Plan, err error) {
	f := &wantedFile{
		name: path, now: now, perms: a.perms(h.Reader, a.Mode), flags: a.Attrs, makeDirs: a.MakeDirs, dirMode: a.DirMode,
		backup: a.Backup, hideDiff: !a.ShowChanges, sourced: len(a.Source) > 0, check: a.runCheck,
	}
	switch {
	case now.exists && !a.Replace.Or(true):
	case len(a.Source) > 0:
		return a.planFromSource(ctx, h, f)
	case a.origins() > 0:
		if f.content, err = a.inlineContent(ctx, h, path); err != nil {
			return decl.Plan{}, err
		}
	}
	return f.plan(h.Reader)
}

func notCreated(path string) decl.Plan {
	return decl.Satisfied("File %s is not present and is not set for creation", path)
}

func (a managedArgs) validate(path string) error {
	switch {
	case strings.HasSuffix(path, "/"):
		return fmt.Errorf("Specified target %s names a directory", path)
	case a.origins()+min(len(a.Source), 1) > 1:
		return errors.New("Only one of 'source', 'contents', 'contents_pillar' and 'contents_grains' is permitted")
	case a.Mode.keep && len(a.Source) == 0:
		return errors.New("'mode: keep' needs a source to take the mode from")
	}
	return nil
}

func (a managedArgs) variables(h decl.Reader, path string) *value.Map {
	vars := value.MapOf("name", path, "user", a.User, "group", a.Group, "mode", nil, "attrs", nil)
	if a.Mode.set {
		vars.Set("mode", value.String(octal(a.Mode.perm)))
	}
	if a.Attrs.Set {
		vars.Set("attrs", value.String(a.Attrs.Value.String()))
	}
	vars.Update(a.Variables)
	if collected := decl.Shared[accumulators](h.Env).variable(path); collected.Len() > 0 {
		vars.Set("accumulator", collected)
	}
	return a.over(a.Template, vars)
}

func (a managedArgs) inlineContent(ctx context.Context, h decl.Reader, path string) (*content, error) {
	text, binary, err := a.text(ctx, h)
	if err != nil || binary {
		return new(textContent(text)), err
	}
	if a.Template != "" {
		if text, err = renderText(ctx, h, text, a.Template, a.variables(h, path)); err != nil {
			return nil, err
		}
	}
	return a.encode(text)
}

func (a managedArgs) planFromSource(ctx context.Context, h decl.Reader, f *wantedFile) (decl.Plan, error) {
	o := a.options(f.name)
	o.UseETag, o.InsecureTLS = a.UseETag, !a.VerifySSL
	address, o, err := a.Source.First(ctx, h, o)
	if err != nil {
		return decl.Plan{}, err
	}
	from, err := source.Parse(h, address, "")
	if err != nil {
		return decl.Plan{}, err
	}
	if f.content, err = a.sourceContent(ctx, h, from, address, o); err != nil {
		return decl.Plan{}, err
	}
	if a.Mode.keep {
		if f.perms.mode, err = sourceMode(ctx, h, from); err != nil {
			return decl.Plan{}, err
		}
	}
	plan, err := f.plan(h.Reader)
	if err != nil || a.KeepSource || from.Kind != source.HTTP {
		return plan, err
	}
	if len(plan.Steps) == 0 {
		return plan, from.Forget(h)
	}
	plan.Steps = append(plan.Steps, decl.Step{Do: func(context.Context, decl.Writer, *decl.Report) error { return from.Forget(h) }})
	return plan, nil
}

func (a managedArgs) sourceContent(ctx context.Context, h decl.Reader, from source.Address, address string, o source.Options) (*content, error) {
	switch {
	case a.Template != "":
		text, err := readSource(ctx, h, address, o, a.Template, a.variables(h, o.Target))
		if err != nil {
			return nil, err
		}
		return a.encode(text)
	case from.Kind == source.Salt:
		c, err := rootsContent(ctx, h, from)
		return &c, err
	case from.Kind == source.HTTP:
		c, err := downloadedContent(ctx, h, address, o)
		return &c, err
	}
	path, err := source.Fetch(ctx, h, address, source.Options{})
	return new(fileContent(h.Reader, path)), err
}

func sourceMode(ctx context.Context, h decl.Reader, from source.Address) (mode, error) {
	switch from.Kind {
	case source.Salt:
		file, err := h.Roots(from.SaltEnv).Stat(ctx, from.Path)
		return modeOf(host.Perm(file.Perm)), err
	case source.Local:
		info, err := h.Stat(from.Path)
		return modeOf(info.Perm), err
	}
	return mode{}, nil
}
