package file

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

func writeFunctions() []decl.Def {
	return []decl.Def{
		action("file.write", "Replace the content of a file with lines.", writeLines),
		action("file.append", "Add lines at the end of a file.", appendLines),
		action("file.prepend", "Add lines at the start of a file.", prependLines),
		action("file.seek_write", "Overwrite some bytes of a file, and return how many.", func(w host.Writer, a seekWriteArgs) (int, error) {
			return len(a.Data), w.WriteInPlace(a.expanded(w.Reader), a.Offset, strings.NewReader(a.Data), false)
		}),
		action("file.truncate", "Set the length of a file.", func(w host.Writer, a truncateArgs) (value.Value, error) {
			return nil, w.WriteInPlace(a.expanded(w.Reader), a.Length, strings.NewReader(""), true)
		}),
		action("file.remove", "Remove a file or a whole directory, and report whether it was there.", remove),
		action("file.link", "Create a hard link.", func(w host.Writer, a linkArgs) (bool, error) {
			return true, w.Link(expandHome(w.Reader, a.Target), a.expanded(w.Reader))
		}),
		action("file.symlink", "Create a symbolic link.", symlink),
		action("file.mkdir", "Create a directory and its parents.", func(w host.Writer, a mkdirArgs) (bool, error) {
			return true, makeDirs(w, expandHome(w.Reader, a.Path), a.perms(w.Reader, a.Mode))
		}),
		action("file.makedirs", "Create the directory that holds a path, and its parents.", makeParents),
		action("file.makedirs_perms", "Create a directory and its parents, by default with mode 0755.", func(w host.Writer, a mkdirArgs) (value.Value, error) {
			return nil, makeDirs(w, expandHome(w.Reader, a.Path), a.perms(w.Reader, cmp.Or(a.Mode, modeOf(0o755))))
		}),
	}
}

type linesArgs struct {
	fileArg
	Lines []value.Value `arg:"*" doc:"The lines."`
	Named []value.Value `arg:"args" doc:"The lines, for those that hold an equals sign."`
}

func (a linesArgs) text() (text string, count int) {
	var lines []string
	for _, line := range slices.Concat(a.Lines, a.Named) {
		lines = append(lines, value.Str(line))
	}
	return edit.Join(lines), len(lines)
}

func writeLines(w host.Writer, a linesArgs) (string, error) {
	text, count := a.text()
	file, err := lookThrough(w.Reader, a.expanded(w.Reader))
	switch {
	case err != nil:
	case file.exists && (!file.IsRegular() || file.Links > 1):
		err = w.WriteInPlace(file.path, 0, strings.NewReader(text), file.IsRegular())
	default:
		err = textContent(text).writeTo(w, file.path, perms{})
	}
	return fmt.Sprintf(`Wrote %d lines to "%s"`, count, a.Path), err
}

// appendLines adds to the file itself: it may be a log that others hold open, or that parallel jobs add to.
func appendLines(w host.Writer, a linesArgs) (string, error) {
	text, count := a.text()
	if info, err := w.Stat(a.expanded(w.Reader)); err == nil && info.Size > 0 {
		if last, err := seekRead(w.Reader, seekReadArgs{a.fileArg, 1, info.Size - 1}); err == nil && last != value.Bytes("\n") {
			text = "\n" + text
		}
	}
	return fmt.Sprintf(`Wrote %d lines to "%s"`, count, a.Path), w.Append(a.expanded(w.Reader), []byte(text))
}

func prependLines(w host.Writer, a linesArgs) (string, error) {
	added, count := a.text()
	r, err := revise(w.Reader, a.Path, true, edit.Cleanly(func(text string) (string, error) { return added + text, nil }))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(`Prepended %d lines to "%s"`, count, a.Path), r.save(w)
}

type seekWriteArgs struct {
	fileArg
	Data   string `arg:"data,required" doc:"The bytes."`
	Offset int64  `arg:"offset,required" doc:"Where they go."`
}

type truncateArgs struct {
	fileArg
	Length int64 `arg:"length,required" doc:"The length, in bytes."`
}

func remove(w host.Writer, a fileArg) (bool, error) {
	now, err := lookFor(w.Reader, a.Path, false)
	if !now.exists {
		return false, err
	}
	return true, removeAll(w, now.path)
}

type linkArgs struct {
	Target string `arg:"src,required" doc:"What the link leads to."`
	fileArg
}

type symlinkCallArgs struct {
	linkArgs
	Force  bool `arg:"force" doc:"Replace a link that is there."`
	Atomic bool `arg:"atomic" doc:"The same: a link is always replaced atomically."`
}

func symlink(w host.Writer, a symlinkCallArgs) (bool, error) {
	now, err := lookFor(w.Reader, a.Path, false)
	switch target, _ := w.Readlink(now.path); {
	case err != nil || now.IsSymlink() && target == a.Target:
		return true, err
	case now.IsSymlink() && !a.Force && !a.Atomic:
		return false, fmt.Errorf("Found existing symlink: %s", a.Path)
	case now.exists && !now.IsSymlink():
		return false, fmt.Errorf("Existing path is not a symlink: %s", a.Path)
	}
	return true, w.ReplaceSymlink(a.Target, now.path)
}

type mkdirArgs struct {
	Path string `arg:"path,required,alias=dir_path,alias=name" doc:"The path."`
	ownerArgs
	Mode mode `arg:"mode" doc:"The permissions of the directories that are created."`
}

func makeParents(w host.Writer, a mkdirArgs) (value.Value, error) {
	dir := filepath.Clean(dirname(expandHome(w.Reader, a.Path)))
	if isDir(w.Reader, dir) {
		return value.String("Directory '" + dir + "' already exists"), nil
	}
	return nil, makeDirs(w, dir, a.perms(w.Reader, a.Mode))
}
