package file

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/diff"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

// suffix is a backup argument: what a copy's name ends in, or False for no copy.
type suffix string

// Parse reads the argument.
func (s *suffix) Parse(v value.Value) error {
	switch {
	case !value.Truthy(v):
		*s = ""
	case v == value.Bool(true):
		*s = ".bak"
	default:
		*s = suffix(value.Str(v))
	}
	return nil
}

// revision is an edit to a text file that has not been saved.
type revision struct {
	file          entry
	before, after string
	backup        suffix
}

// readWhole reads a regular file, following symbolic links. One that is not there gives fs.ErrNotExist.
func readWhole(h host.Reader, path string) (entry, string, error) {
	file, err := lookThrough(h, expandHome(h, path))
	switch {
	case err != nil:
		return file, "", err
	case !file.exists:
		return file, "", fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case !file.IsRegular():
		return file, "", fmt.Errorf("%s is not a regular file", path)
	case file.Size > decl.MaxRead:
		return file, "", fmt.Errorf("%s is larger than %d MiB, which is the most that is read into memory", path, decl.MaxRead>>20)
	}
	data, err := h.ReadFile(file.path)
	return file, string(data), err
}

// revise applies change to the text of a file. With create, a missing file counts as empty.
func revise(h host.Reader, path string, create bool, change edit.Change) (r revision, err error) {
	if r.file, r.before, err = readWhole(h, path); err != nil && (!create || !host.IsAbsent(err)) {
		return revision{}, err
	}
	if isBinary([]byte(r.before[:min(len(r.before), 512)])) {
		return revision{}, fmt.Errorf("Cannot edit the binary file %s", path)
	}
	if r.after, err = change(r.before); err != nil {
		return revision{}, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (r revision) changed() bool { return r.before != r.after }

// report returns the diff if it may be shown, and otherwise whether there is one.
func (r revision) report(show bool) value.Value {
	if show {
		return value.String(diff.Text(r.before, r.after))
	}
	return value.Bool(r.changed())
}

func (r revision) save(w host.Writer) error {
	if r.file.exists && !r.changed() {
		return nil
	}
	if r.file.exists && r.backup != "" {
		if err := textContent(r.before).writeTo(w, r.file.path+string(r.backup), permsToKeep(w.Reader, r.file.Info)); err != nil {
			return err
		}
	}
	if r.file.Links > 1 { // a new file would part it from its other names
		return w.WriteInPlace(r.file.path, 0, strings.NewReader(r.after), true)
	}
	return textContent(r.after).writeTo(w, r.file.path, perms{})
}

// plan is the plan of file.replace and its like.
func (r revision) plan(would string, show bool) decl.Plan {
	if !r.changed() {
		return decl.Satisfied("No changes needed to be made")
	}
	return oneStep(would, "Changes were made", value.MapOf("diff", r.report(show)), r.save)
}

// finish is the end of the execution functions that match those states.
func (r revision) finish(w decl.Writer, dry, show bool) (value.Value, error) {
	if dry || !r.changed() {
		return r.report(show), nil
	}
	return r.report(show), r.save(w.Writer)
}

// fallbackArgs say where something goes that a file lacks.
type fallbackArgs struct {
	Append  bool `arg:"append_if_not_found" doc:"If it is not found, add it at the end."`
	Prepend bool `arg:"prepend_if_not_found" doc:"If it is not found, add it at the start."`
}
