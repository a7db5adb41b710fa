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
)

func runProgram(ctx context.Context, w decl.Writer, user string, c host.Command) (lines []string, err error) {
	if ctx, err = program.As(ctx, w.Writer.Reader, user); err != nil {
		return nil, err
	}
	exit, err := w.Run(ctx, c)
	return program.Lines(exit.Stdout), cmp.Or(err, exit.Failure(c.Args[0]))
}

// vet fails if a program that extracts f could be led out of dest.
func vet(ctx context.Context, h decl.Reader, f file, o options, dest string) error {
	if err := cmp.Or(program.Absolute("the archive", f.path), program.Absolute("dest", dest), o.confined()); err != nil {
		return err
	}
	entries, err := f.list(ctx, h.Reader)
	if err != nil {
		return fmt.Errorf("%s cannot be read as a %s archive: %w", f.path, f.format, err)
	}
	if err := cmp.Or(entries.confined(), entries.strip(o.strip).confined()); err != nil {
		return err
	}
	for _, e := range entries { // a hard link reaches through the folders of its target
		if e.HardLink != "" {
			entries = append(entries, entry{Name: e.HardLink, HardLink: e.HardLink})
		}
	}
	_, obstacles, err := entries.strip(o.strip).survey(h.Reader, dest)
	if len(obstacles) > 0 {
		return fmt.Errorf("%s is of the wrong type for the archive, or is a link that leads out of %s", obstacles[0], dest)
	}
	return err
}

// expand resolves patterns, and keeps every name from being taken for an option.
func expand(h host.Reader, dir string, patterns []string) (names []string) {
	for _, pattern := range patterns {
		var base string
		if !filepath.IsAbs(pattern) && dir != "" {
			base = filepath.Clean(dir) + "/"
		}
		matches, _ := h.Glob(base + pattern)
		if len(matches) == 0 {
			matches = []string{pattern} // the program says that it is missing
		}
		for _, match := range matches {
			names = append(names, literal(strings.TrimPrefix(match, base)))
		}
	}
	return names
}

func literal(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

type templateArg struct {
	Template string `arg:"template,unsupported" doc:"Render the arguments with this engine."`
}

type runAsArg struct {
	RunAs string `arg:"runas" doc:"The user to run the program as."`
}

// folder is cwd, or else the home of the user who runs the program.
func (a runAsArg) folder(h host.Reader, cwd string) string {
	user, _ := h.LookupUser(cmp.Or(a.RunAs, fmt.Sprint(h.Identity().UID)))
	if cwd == "" && h.Exists(user.Home) {
		return user.Home
	}
	return cmp.Or(cwd, "/")
}

type cwdArg struct {
	Dir string `arg:"cwd" doc:"The folder that the sources are relative to."`
}

type tarArgs struct {
	Options cmd.Words  `arg:"options,required" doc:"Options for tar, such as czf."`
	File    string     `arg:"tarfile,required" doc:"The archive."`
	Sources decl.Names `arg:"sources" doc:"What to pack, or which members to extract."`
	Dest    string     `arg:"dest" doc:"The folder to extract into."`
	cwdArg
	templateArg
	runAsArg
}

type compressArgs struct {
	File string `arg:"sourcefile,required,alias=gzipfile" doc:"The file."`
	templateArg
	runAsArg
	Options cmd.Words `arg:"options" doc:"Options for the program."`
}

type cmdZipArgs struct {
	File    string     `arg:"zip_file,required,alias=rarfile" doc:"The archive to create."`
	Sources decl.Names `arg:"sources,required" doc:"What to pack; patterns are expanded."`
	templateArg
	cwdArg
	runAsArg
}

type unpackArgs struct {
	File     string     `arg:"zip_file,required,alias=rarfile" doc:"The archive."`
	Dest     string     `arg:"dest,required" doc:"The folder to extract into."`
	Excludes decl.Names `arg:"excludes" doc:"Members to leave out."`
}

type trimArg struct {
	Trim trim `arg:"trim_output" doc:"Report only this many names; True means 100."`
}

type cmdUnzipArgs struct {
	unpackArgs
	Options cmd.Words `arg:"options" doc:"Options for unzip."`
	templateArg
	runAsArg
	trimArg
	Password string `arg:"password" doc:"The archive's password."`
}

type unrarArgs struct {
	unpackArgs
	templateArg
	runAsArg
	trimArg
}

func programFunctions() []decl.Def {
	compressor := func(name, doc string) decl.Def {
		return &decl.Action[compressArgs, []string]{
			Name: "archive." + name, Doc: doc,
			Run: func(ctx context.Context, w decl.Writer, a compressArgs) ([]string, error) {
				return runProgram(ctx, w, a.RunAs, host.Command{Args: slices.Concat([]string{name}, a.Options, []string{"--", a.File})})
			},
		}
	}
	return []decl.Def{
		compressor("gzip", "Compress a file with gzip."),
		compressor("gunzip", "Decompress a file with gunzip."),
		&decl.Action[tarArgs, []string]{Name: "archive.tar", Doc: "Pack or extract with the tar program.", Run: runTar},
		&decl.Action[cmdZipArgs, []string]{Name: "archive.cmd_zip", Doc: "Create a zip file with the zip program.", Run: cmdZip},
		&decl.Action[cmdUnzipArgs, []string]{Name: "archive.cmd_unzip", Doc: "Extract a zip file with the unzip program.", Run: cmdUnzip},
		&decl.Action[cmdZipArgs, []string]{
			Name: "archive.rar", Doc: "Create a rar file with the rar program.",
			Run: func(ctx context.Context, w decl.Writer, a cmdZipArgs) ([]string, error) {
				return a.pack(ctx, w, "rar", "a", "-idp")
			},
		},
		&decl.Action[unrarArgs, []string]{
			Name: "archive.unrar", Doc: "Extract a rar file with rar or unrar.",
			Run: func(ctx context.Context, w decl.Writer, a unrarArgs) ([]string, error) {
				lines, err := a.extract(ctx, w, file{path: a.File, format: rarFormat}, options{}, a.RunAs)
				return a.Trim.announce(lines), err
			},
		},
	}
}

func runTar(ctx context.Context, w decl.Writer, a tarArgs) ([]string, error) {
	if len(a.Options) == 0 {
		return nil, errors.New("Tar options can not be empty")
	}
	o, dir := readTarOptions(a.Options), a.folder(w.Writer.Reader, a.Dir)
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(dir, name)
	}
	names := []string(a.Sources)
	if !o.extracts {
		names = expand(w.Writer.Reader, dir, names)
	} else if err := vet(ctx, w.Reader(), file{path: absolute(a.File), format: tarFormat}, o, absolute(a.Dest)); err != nil {
		return nil, err
	}
	args := slices.Concat([]string{"tar", "-f", absolute(a.File)}, program.Option("directory", a.Dest), o.words, []string{"--"}, names)
	return runProgram(ctx, w, a.RunAs, host.Command{Args: args, Dir: dir})
}

func (a cmdZipArgs) pack(ctx context.Context, w decl.Writer, command ...string) ([]string, error) {
	dir := a.folder(w.Writer.Reader, a.Dir)
	args := slices.Concat(command, []string{literal(a.File)}, expand(w.Writer.Reader, dir, a.Sources))
	return runProgram(ctx, w, a.RunAs, host.Command{Args: args, Dir: dir})
}

func cmdZip(ctx context.Context, w decl.Writer, a cmdZipArgs) ([]string, error) {
	return a.pack(ctx, w, "zip", "-r")
}

func (a unpackArgs) extract(ctx context.Context, w decl.Writer, f file, o options, user string) ([]string, error) {
	if err := vet(ctx, w.Reader(), f, o, a.Dest); err != nil {
		return nil, err
	}
	args, env := o.command(f, rarProgram(w.Writer.Reader), a.Dest, a.Excludes)
	return runProgram(ctx, w, user, host.Command{Args: args, Env: env})
}

func cmdUnzip(ctx context.Context, w decl.Writer, a cmdUnzipArgs) ([]string, error) {
	lines, err := a.extract(ctx, w, file{a.File, zipFormat, a.Password}, readUnzipOptions(a.Options), a.RunAs)
	return a.Trim.announce(lines), err
}
