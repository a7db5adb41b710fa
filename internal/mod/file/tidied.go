package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
)

const day = 24 * time.Hour

// byteSize is a number of bytes, perhaps with a unit such as k or MiB.
type byteSize struct{ bytes, unit int64 }

// Parse reads the argument.
func (s *byteSize) Parse(v value.Value) error {
	text := strings.ToLower(strings.TrimSpace(value.Str(v)))
	digits := strings.TrimRight(text, "kmgtpib ")
	unit := strings.TrimRight(strings.TrimSpace(text[len(digits):]), "ib")
	count, err := strconv.ParseFloat(digits, 64)
	power := slices.Index([]string{"", "k", "m", "g", "t", "p"}, unit)
	if err != nil || power < 0 || count < 0 {
		return fmt.Errorf("'%s' is not a size such as 500, 10k or 2G", text)
	}
	s.unit = 1 << (10 * power)
	s.bytes = int64(min(count*float64(s.unit), 1<<62))
	return nil
}

type tidiedArgs struct {
	pathArg
	Age            int      `arg:"age" doc:"Remove what is at least this many days old."`
	Matches        []string `arg:"matches" doc:"Regular expressions for the start of the names to remove; by default all."`
	RemoveDirs     bool     `arg:"rmdirs" doc:"Remove directories too."`
	Size           byteSize `arg:"size" doc:"Remove files of at least this size."`
	Exclude        []string `arg:"exclude" doc:"Regular expressions for the names to keep."`
	FullPathMatch  bool     `arg:"full_path_match" doc:"Match whole paths instead of names."`
	FollowLinks    bool     `arg:"followlinks" doc:"Descend into symbolic links to directories."`
	TimeComparison string   `arg:"time_comparison" default:"atime" doc:"The time that gives the age: atime, mtime or ctime."`
	Operator       string   `arg:"age_size_logical_operator" default:"OR" doc:"With AND, a file must be both old and large."`
	Only           string   `arg:"age_size_only" doc:"With age or size, ignore the other."`
	RemoveLinks    bool     `arg:"rmlinks" default:"true" doc:"Remove symbolic links too."`
}

var tidiedState = decl.State[tidiedArgs]{
	Name: "file.tidied",
	Doc:  "Remove files below a directory by name, age or size.",
	Plan: atPath(planTidied),
}

func planTidied(_ context.Context, h decl.Reader, dir string, a tidiedArgs) (decl.Plan, error) {
	a.TimeComparison, a.Operator, a.Only = strings.ToLower(a.TimeComparison), strings.ToLower(a.Operator), strings.ToLower(a.Only)
	top, err := h.Stat(dir)
	switch {
	case err != nil || !top.IsDir():
		return decl.Plan{}, fmt.Errorf("%s does not exist or is not a directory.", dir)
	case !slices.Contains([]string{"atime", "mtime", "ctime"}, a.TimeComparison):
		return decl.Plan{}, errors.New("time_comparison must be atime, mtime or ctime")
	case a.Operator != "and" && a.Operator != "or", a.Only != "" && a.Only != "age" && a.Only != "size":
		return decl.Plan{}, errors.New("age_size_logical_operator must be AND or OR, and age_size_only must be age or size")
	}
	t := tidier{tidiedArgs: a, h: h.Reader, now: time.Now(), entered: []host.Info{top}}
	if _, err := t.search(filepath.Clean(dir)); err != nil || len(t.unwanted) == 0 {
		return decl.Satisfied("Nothing to remove from directory %s", dir), err
	}
	step := removal(filepath.Clean(dir), t.unwanted, host.Tree.RemoveAll)
	if a.FollowLinks { // links may lead out of the tree, as was asked
		step = removal("/", t.unwanted, func(tree host.Tree, path string) error {
			parent, err := h.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return err
			}
			return tree.RemoveAll(filepath.Join(parent, filepath.Base(path)))
		})
	}
	step.Would, step.Did = dir+" is set for tidy", fmt.Sprintf("Removed %d files or directories from directory %s", len(t.unwanted), dir)
	return decl.Steps(step), nil
}

type tidier struct {
	tidiedArgs
	h        host.Reader
	now      time.Time
	entered  []host.Info
	unwanted []string
}

// search notes what is to go, deepest first. It reports whether dir holds something that was spared on purpose.
func (t *tidier) search(dir string) (spares bool, _ error) {
	err := walk(t.h, dir, func(e entry, _ int) (bool, error) {
		spared, err := t.consider(e)
		spares = spares || spared
		return false, err
	})
	return spares, err
}

func (t *tidier) consider(e entry) (spared bool, err error) {
	if leadsTo, statErr := t.h.Stat(e.path); statErr == nil && leadsTo.IsDir() && (e.IsDir() || t.FollowLinks) && !slices.ContainsFunc(t.entered, leadsTo.SameFile) {
		t.entered = append(t.entered, leadsTo)
		spared, err = t.search(e.path)
		t.entered = t.entered[:len(t.entered)-1]
	}
	excluded, excludeErr := t.named(e, t.Exclude)
	matches, matchErr := t.named(e, t.Matches)
	switch err = errors.Join(err, excludeErr, matchErr); {
	case err != nil || spared || excluded || e.IsSymlink() && !t.RemoveLinks:
		return true, err
	case !matches && len(t.Matches) > 0, e.IsDir() && !t.RemoveDirs:
		return false, nil
	case !t.qualifies(e):
		return true, nil
	}
	t.unwanted = append(t.unwanted, e.path)
	return false, nil
}

func (t *tidier) named(e entry, patterns []string) (bool, error) {
	name := e.path
	if !t.FullPathMatch {
		name = filepath.Base(name)
	}
	for _, pattern := range patterns {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		if match, err := compiled.Match(name); match != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}

// qualifies applies only the limits that were given.
func (t *tidier) qualifies(e entry) bool {
	stamp := map[string]time.Time{"atime": e.Accessed, "mtime": e.Modified, "ctime": e.Changed}[t.TimeComparison]
	date := func(at time.Time) time.Time { return time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC) }
	old := t.Age <= 0 || int(date(t.now).Sub(date(stamp))/day) >= t.Age
	large := t.Size.bytes == 0 || e.IsRegular() && e.Size >= t.Size.bytes
	switch {
	case t.Only == "age":
		return old
	case t.Only == "size":
		return large
	case t.Operator == "or" && t.Age > 0 && t.Size.bytes > 0:
		return old || large
	}
	return old && large
}
