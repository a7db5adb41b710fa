package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type extractedArgs struct {
	Name         string         `arg:"name,required" doc:"The folder to extract into."`
	Source       source.List    `arg:"source,required" doc:"The archive's address."`
	Hash         string         `arg:"source_hash" doc:"Its hash, or the address of a checksum file."`
	HashName     string         `arg:"source_hash_name" doc:"Its name in the checksum file."`
	HashUpdate   bool           `arg:"source_hash_update" doc:"Extract again when the hash changes."`
	TrustHash    bool           `arg:"skip_files_list_verify" doc:"Go by the hash alone, and do not look for the files."`
	SkipVerify   bool           `arg:"skip_verify" doc:"Download without a hash."`
	UseETag      bool           `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
	KeepSource   decl.Opt[bool] `arg:"keep_source" doc:"Keep the download in the cache, as is the default."`
	Keep         bool           `arg:"keep" default:"true" doc:"The former name of keep_source."`
	Password     string         `arg:"password" doc:"The password of a zip file."`
	Options      cmd.Words      `arg:"options" doc:"Extract with tar or unzip, and these options."`
	ListOptions  cmd.Words      `arg:"list_options" doc:"A command that decompresses the archive to its standard output."`
	Force        bool           `arg:"force" doc:"Remove what is of the wrong type."`
	Overwrite    bool           `arg:"overwrite" doc:"Extract in every run."`
	Clean        bool           `arg:"clean" doc:"Remove the archive's top-level paths when extracting."`
	CleanParent  bool           `arg:"clean_parent" doc:"Empty the whole folder when extracting."`
	IfMissing    string         `arg:"if_missing" doc:"Do nothing if this path exists."`
	Trim         trim           `arg:"trim_output" doc:"Report only this many names; True means 100."`
	UseUnzip     decl.Opt[bool] `arg:"use_cmd_unzip" doc:"Extract a zip file with unzip."`
	ExtractPerms bool           `arg:"extract_perms" default:"true" doc:"Keep the modes in a zip file."`
	OneTop       bool           `arg:"enforce_toplevel" default:"true" doc:"Refuse an archive that has no single top folder."`
	Format       format         `arg:"archive_format" doc:"tar, zip or rar; by default as the name says."`
	ownerArgs
}

var extractedState = decl.State[extractedArgs]{
	Name: "archive.extracted",
	Doc:  "Ensure that the files of an archive are in a folder.",
	Plan: planExtracted,
}

type extraction struct {
	extractedArgs
	from    *origin
	dest    string
	options options
	owner   ownership
	entries listing
}

func (a extractedArgs) validate(f format) error {
	switch {
	case a.Clean && a.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	case a.CleanParent && filepath.Clean(a.Name) == "/":
		return errors.New("'clean_parent' cannot be used on the root directory")
	case a.Password != "" && f != zipFormat:
		return errors.New("The 'password' argument is only supported for zip archives")
	case len(a.Options) > 0 && f == rarFormat:
		return errors.New("The 'options' argument is only compatible with the following archive formats: tar, zip")
	case len(a.Options) > 0 && f == zipFormat && !a.UseUnzip.Or(true):
		return errors.New("'use_cmd_unzip' cannot be set to False if 'options' is being used")
	case a.TrustHash && a.SkipVerify:
		return errors.New("Only one of 'skip_files_list_verify' and 'skip_verify' can be set to True")
	}
	return nil
}

func (a extractedArgs) prepare(ctx context.Context, h decl.Reader) (x extraction, err error) {
	x = extraction{extractedArgs: a, dest: filepath.Clean(a.Name), options: readTarOptions(a.Options)}
	address, o, err := a.Source.First(ctx, h, source.Options{
		Hash: a.Hash, HashName: a.HashName, RequireHash: true, SkipVerify: a.SkipVerify, UseETag: a.UseETag,
	})
	if err != nil {
		return x, err
	}
	if x.from, err = locate(ctx, h, address, a.Format, o); err != nil {
		return x, err
	}
	x.from.password, x.from.decompressor = a.Password, a.ListOptions
	if x.from.format == zipFormat {
		x.options = readUnzipOptions(a.Options)
	}
	x.owner, err = a.resolve(h, x.dest)
	return x, cmp.Or(a.validate(x.from.format), x.options.confined(), err)
}

func planExtracted(ctx context.Context, h decl.Reader, a extractedArgs) (decl.Plan, error) {
	if err := program.Absolute("name", a.Name); err != nil {
		return decl.Plan{}, err
	}
	if info, err := h.Stat(a.Name); err == nil && !info.IsDir() {
		return decl.Plan{}, fmt.Errorf("%s exists and is not a directory", a.Name)
	}
	flagged := a.IfMissing != "" && h.Exists(a.IfMissing)
	if flagged && !a.HashUpdate {
		return decl.Satisfied("Path %s exists", a.IfMissing), nil
	}
	x, err := a.prepare(ctx, h)
	if err != nil {
		return decl.Plan{}, err
	}
	receipt := x.from.receipt(h, x.dest)
	if a.TrustHash && !a.Overwrite && receipt != "" && receipt == x.from.digest.Hex {
		return decl.Satisfied("Archive %s existing source sum is the same as the expected one and "+
			"skip_files_list_verify argument was set to True. Extraction is not needed", x.from), nil
	}
	if err := x.list(ctx, h); err != nil {
		return decl.Plan{}, err
	}
	if (a.HashUpdate || a.TrustHash) && receipt != "" && receipt != x.from.digest.Hex {
		return x.plan(h, ", due to source_hash update")
	}
	missing, _, err := x.entries.survey(h.Reader, x.dest)
	switch {
	case err != nil:
		return decl.Plan{}, err
	case flagged:
		return decl.Satisfied("Path %s exists", a.IfMissing), x.settle(h, receipt == "")
	case a.Overwrite:
		return x.plan(h, "")
	case missing:
		return x.plan(h, ", due to absence of one or more files/dirs")
	}
	plan, err := x.planOwnership(h)
	return plan, cmp.Or(err, x.settle(h, receipt == ""))
}

func (x *extraction) list(ctx context.Context, h decl.Reader) error {
	entries, err := x.from.entries(ctx, h)
	if err != nil {
		return err
	}
	x.entries = entries.strip(x.options.strip)
	if err := cmp.Or(entries.confined(), x.entries.confined()); err != nil {
		return fmt.Errorf("%s was not extracted: %w", x.from, err)
	}
	if entries.encrypted() && x.Password == "" && len(x.Options) == 0 {
		return fmt.Errorf("%s is password-protected, but no password was specified. Please set the 'password' argument.", x.from)
	}
	if c := x.entries.contents(); x.OneTop && (len(c.TopDirs) > 1 || len(c.TopFiles) > 0) {
		return errors.New("Archive does not have a single top-level directory. To allow this archive to be extracted, set 'enforce_toplevel' to False.")
	}
	return nil
}

// settle puts Brine's own cache in order.
func (x extraction) settle(h decl.Reader, record bool) (err error) {
	if record {
		err = x.from.keepReceipt(h, x.dest)
	}
	if !x.KeepSource.Or(x.Keep) {
		err = errors.Join(err, x.from.Forget(h))
	}
	return err
}

func (x extraction) planOwnership(h decl.Reader) (decl.Plan, error) {
	const present = "All files in archive are already present"
	if strays, err := x.owner.strays(h.Reader, x.entries); err != nil || len(strays) == 0 {
		return decl.Satisfied(present), err
	}
	return decl.Steps(decl.Step{
		Would: present + ", but their ownership would be updated", Did: present, Changes: value.MapOf("updated ownership", true),
		Do: func(_ context.Context, w decl.Writer, _ *decl.Report) error {
			_, err := x.owner.enforce(w, x.entries)
			return err
		},
	}), nil
}

// folder is the destination as Salt prints it.
func (x extraction) folder() string { return strings.TrimSuffix(x.dest, "/") + "/" }

func (x extraction) plan(h decl.Reader, reason string) (decl.Plan, error) {
	_, obstacles, err := x.entries.survey(h.Reader, x.dest)
	if len(obstacles) > 0 && !x.Force && !x.Clean && !x.CleanParent {
		err = fmt.Errorf("The below paths exist, but are the incorrect type, or are links that lead out of %s. "+
			"To proceed with extraction, set 'force' to True, which removes them.\n- %s", x.dest, strings.Join(obstacles, "\n- "))
	}
	would := fmt.Sprintf("Archive %s would be extracted to %s%s", x.from, x.folder(), reason)
	if x.from.Kind != source.Local {
		would = fmt.Sprintf("Archive %s would be cached (if necessary) and checked to discover if extraction is needed", x.from)
	}
	return decl.Steps(decl.Step{
		Would: would,
		Did:   fmt.Sprintf("%s extracted to %s%s. Output was trimmed to %s number of lines", x.from, x.folder(), reason, x.Trim),
		Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
			report.Changes = value.NewMap()
			return x.run(ctx, w, obstacles, report.Changes)
		},
	}), err
}

func (x extraction) run(ctx context.Context, w decl.Writer, obstacles []string, changes *value.Map) error {
	if err := x.from.fetch(ctx, w.Reader()); err != nil {
		return err
	}
	created, err := x.owner.createDest(w, x.dest)
	if err == nil {
		err = withStage(w, x.dest, func(s stage) error {
			names, err := x.unpack(ctx, s)
			if err != nil {
				return fmt.Errorf("%s was not extracted: %w", x.from, err)
			}
			if len(created) > 0 || x.CleanParent {
				changes.Set("directories_created", value.Strings([]string{x.folder()}))
			}
			if len(created) == 0 {
				if err := x.clear(s, obstacles, changes); err != nil {
					return err
				}
			}
			changes.Set("extracted_files", value.Strings(x.Trim.apply(names)))
			return s.install(".", x.options.replacing)
		})
	}
	if err != nil {
		for _, dir := range slices.Backward(created) {
			_ = w.Remove(dir) // only if it is empty
		}
		return err
	}
	changed, err := x.owner.enforce(w, x.entries)
	if changed {
		changes.Set("updated ownership", value.Bool(true))
	}
	return cmp.Or(err, x.settle(w.Reader(), true))
}

func (x extraction) unpack(ctx context.Context, s stage) (names []string, err error) {
	f := x.from.file
	if len(x.Options) == 0 && len(x.ListOptions) == 0 && f.format != rarFormat && (f.format != zipFormat || !x.UseUnzip.Value) {
		return s.unpack(ctx, f, x.ExtractPerms || f.format == tarFormat, nil)
	}
	args, env := x.options.command(f, rarProgram(s.w.Writer.Reader), s.dir, nil)
	names, err = runProgram(ctx, s.w, "", host.Command{Args: args, Env: env})
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, s.dir+"/", x.folder())
	}
	return names, err
}

// clear removes what clean, clean_parent or force ask for.
func (x extraction) clear(s stage, obstacles []string, changes *value.Map) (err error) {
	if x.Clean || x.CleanParent {
		if obstacles, err = x.cleaned(s); err != nil {
			return err
		}
	}
	removed := value.ListOf()
	for _, path := range obstacles {
		if err := s.tree.RemoveAll(path); err != nil {
			return err
		}
		removed.Items = append(removed.Items, value.String(path))
		if changes.Set("removed", removed); x.CleanParent {
			changes.Set("removed", value.String("Directory "+x.folder()+" was removed prior to the extraction"))
		}
	}
	return nil
}

func (x extraction) cleaned(s stage) (paths []string, err error) {
	model := s.dir
	if x.CleanParent {
		model = s.dest
	}
	children, err := s.w.ReadDir(model)
	for _, child := range children {
		path := filepath.Join(s.dest, child.Name())
		if info, absent := s.w.Lstat(path); absent == nil && path != filepath.Dir(s.dir) {
			paths = append(paths, marked(path, info.IsDir()))
		}
	}
	return paths, err
}
