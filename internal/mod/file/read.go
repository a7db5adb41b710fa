package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

func readFunctions() []decl.Def {
	return []decl.Def{
		query("file.read", "Return the content of a file.", read),
		query("file.seek_read", "Return some bytes of a file.", seekRead),
		query("file.readdir", "List a directory, with . and .. first.", readDir),
		query("file.readlink", "Return what a symbolic link points to.", readLink),
		query("file.get_hash", "Return the hash of a file.", getHash),
		query("file.get_sum", "Return the hash of a file, or a text that says it is missing.", func(h host.Reader, a getHashArgs) (string, error) {
			if sum, err := getHash(h, a); !host.IsAbsent(err) {
				return sum, err
			}
			return "File not found", nil
		}),
		query("file.check_hash", "Report whether a file has a hash.", checkHash),
		&getDiff, &getSourceSum, &sourceList, &applyTemplate,
	}
}

type readArgs struct {
	fileArg
	Binary bool `arg:"binary" doc:"Return bytes. Otherwise every line ends in a plain newline."`
}

func read(h host.Reader, a readArgs) (value.Value, error) {
	_, text, err := readWhole(h, a.Path)
	if a.Binary {
		return value.Bytes(text), err
	}
	return value.String(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), err
}

type seekReadArgs struct {
	fileArg
	Size   int64 `arg:"size,required" doc:"The most bytes to return."`
	Offset int64 `arg:"offset,required" doc:"Where they start."`
}

func seekRead(h host.Reader, a seekReadArgs) (value.Value, error) {
	file, err := h.Open(a.expanded(h))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if _, err := file.Seek(a.Offset, io.SeekStart); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, min(a.Size, decl.MaxRead)))
	return value.Bytes(data), err
}

func readDir(h host.Reader, a fileArg) ([]string, error) {
	entries, err := h.ReadDir(a.expanded(h))
	names := []string{".", ".."}
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names, err
}

type readLinkArgs struct {
	fileArg
	Canonicalize bool `arg:"canonicalize" doc:"Follow every link to the end."`
}

func readLink(h host.Reader, a readLinkArgs) (string, error) {
	target, err := h.Readlink(a.expanded(h))
	if a.Canonicalize {
		target = realPath(h, a.expanded(h))
	}
	return target, err
}

type getHashArgs struct {
	fileArg
	Form      string `arg:"form" default:"sha256" doc:"One of md5, sha1, sha224, sha256, sha384 and sha512."`
	ChunkSize int    `arg:"chunk_size" doc:"Has no effect: the file is always streamed."`
}

func getHash(h host.Reader, a getHashArgs) (string, error) {
	sum, err := source.HashFile(h, a.expanded(h), a.Form)
	return sum.Hex, err
}

type checkHashArgs struct {
	fileArg
	Hash string `arg:"file_hash,required" doc:"The hash, perhaps after its type and a colon."`
}

func checkHash(h host.Reader, a checkHashArgs) (bool, error) {
	want, err := source.ParseDigest(a.Hash)
	if err != nil {
		return false, err
	}
	held, err := source.HashFile(h, a.expanded(h), want.Type)
	return held == want, err
}

type getDiffArgs struct {
	From          string `arg:"file1,required" doc:"The address of the old file."`
	To            string `arg:"file2,required" doc:"The address of the new file."`
	SaltEnv       string `arg:"saltenv" doc:"Their environment."`
	ShowFilenames bool   `arg:"show_filenames" default:"true" doc:"Name the files in the diff."`
	ShowChanges   bool   `arg:"show_changes" default:"true" doc:"Return the diff itself."`
	Template      bool   `arg:"template" doc:"Has no effect."`
	FromHash      string `arg:"source_hash_file1" doc:"The hash of the old file."`
	ToHash        string `arg:"source_hash_file2" doc:"The hash of the new file."`
}

var getDiff = decl.Query[getDiffArgs, string]{
	Name: "file.get_diff",
	Doc:  "Return the unified diff of two files.",
	Run: func(ctx context.Context, h decl.Reader, a getDiffArgs) (string, error) {
		from, fromErr := source.Cache(ctx, h, a.From, source.Options{SaltEnv: a.SaltEnv, Hash: a.FromHash})
		to, toErr := source.Cache(ctx, h, a.To, source.Options{SaltEnv: a.SaltEnv, Hash: a.ToHash})
		if err := errors.Join(fromErr, toErr); err != nil {
			return "", err
		}
		f := wantedFile{now: entry{path: from}, content: new(fileContent(h.Reader, to)), hideDiff: !a.ShowChanges}
		change, err := f.contentChange(h.Reader)
		if hunks, isDiff := strings.CutPrefix(change, "--- \n+++ \n"); isDiff && a.ShowFilenames {
			change = fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, hunks)
		}
		return change, err
	},
}

type sourceSumArgs struct {
	FileName  string `arg:"file_name" doc:"The path that the source is meant for."`
	Source    string `arg:"source" doc:"The address of the source."`
	Hash      string `arg:"source_hash,required" doc:"A hash, or the address of a checksum file."`
	HashName  string `arg:"source_hash_name" doc:"The entry to use in that checksum file."`
	SaltEnv   string `arg:"saltenv" doc:"The environment of the checksum file."`
	VerifySSL bool   `arg:"verify_ssl" default:"true" doc:"Check the certificate of an https address."`
}

var getSourceSum = decl.Query[sourceSumArgs, source.Digest]{
	Name: "file.get_source_sum",
	Doc:  "Return the hash that a source_hash stands for.",
	Run: func(ctx context.Context, h decl.Reader, a sourceSumArgs) (source.Digest, error) {
		return source.Expected(ctx, h, a.Source, source.Options{
			SaltEnv: a.SaltEnv, Hash: a.Hash, HashName: a.HashName, Target: a.FileName, InsecureTLS: !a.VerifySSL,
		})
	},
}

type sourceListArgs struct {
	Source  source.List `arg:"source,required" doc:"The addresses to try."`
	Hash    string      `arg:"source_hash" doc:"The hash of an address that has none of its own."`
	SaltEnv string      `arg:"saltenv" doc:"Their environment."`
}

var sourceList = decl.Query[sourceListArgs, value.Value]{
	Name: "file.source_list",
	Doc:  "Return the first source that exists, and its hash.",
	Run: func(ctx context.Context, h decl.Reader, a sourceListArgs) (value.Value, error) {
		address, o, err := a.Source.First(ctx, h, source.Options{SaltEnv: a.SaltEnv, Hash: a.Hash})
		return value.TupleOf(value.String(address), value.String(o.Hash)), err
	},
}

type applyTemplateArgs struct {
	Contents string   `arg:"contents,required" doc:"The template."`
	Template optional `arg:"template,required" doc:"The engine, such as jinja."`
	contextArgs
	SaltEnv string `arg:"saltenv" doc:"Where its imports are found."`
}

var applyTemplate = decl.Action[applyTemplateArgs, string]{
	Name: "file.apply_template_on_contents",
	Doc:  "Render a text as a template.",
	Run: func(ctx context.Context, w decl.Writer, a applyTemplateArgs) (string, error) {
		w.Env = w.In(a.SaltEnv)
		return renderText(ctx, w.Reader(), a.Contents, a.Template, a.over(a.Template, nil))
	},
}
