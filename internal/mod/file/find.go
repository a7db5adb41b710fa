package file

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
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type findArgs struct {
	fileArg
	Actions []string `arg:"*" doc:"The words delete or print."`
	criteria
	MaxDepth decl.Opt[int] `arg:"maxdepth" doc:"The deepest level to search; the path itself is 0."`
	MinDepth int           `arg:"mindepth" doc:"The first level to search."`
	Print    string        `arg:"print" doc:"What to return for each: path, name, size, type, mode, mtime, user, group, md5."`
	Delete   string        `arg:"delete" doc:"Remove the matches of these types, and return their paths."`
	Exec     value.Value   `arg:"exec,unsupported" doc:"A command to run for each match."`
}

var find = decl.Action[findArgs, []value.Value]{
	Name: "file.find",
	Doc:  "List the files below a path that meet every criterion.",
	Run: func(_ context.Context, w decl.Writer, a findArgs) (results []value.Value, _ error) {
		for _, word := range a.Actions {
			if word == "delete" {
				a.Delete = cmp.Or(a.Delete, "f")
			} else if word != "print" {
				return nil, fmt.Errorf("'%s' is neither delete nor print", word)
			}
		}
		found, err := a.search(w.Writer.Reader)
		if err != nil {
			return nil, err
		}
		for _, e := range found {
			if a.Delete != "" && !hasType(e.entry, a.Delete) {
				continue
			}
			result, err := describeFound(w.Writer.Reader, e, words(cmp.Or(a.Print, "path")))
			if err == nil && a.Delete != "" {
				err = removeAll(w.Writer, e.path)
			}
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
		return results, nil
	},
}

// match is a file that was found. As in Salt, criteria see what a symbolic link leads to.
type match struct {
	entry
	leadsTo host.Info
}

func (a findArgs) search(h host.Reader) (found []match, _ error) {
	tests, err := a.tests(h)
	if err != nil {
		return nil, err
	}
	visit := func(e entry, depth int) (bool, error) {
		m := match{e, e.Info}
		if e.IsSymlink() {
			if info, err := h.Stat(e.path); err == nil {
				m.leadsTo = info
			}
		}
		if depth >= a.MinDepth && !slices.ContainsFunc(tests, func(test criterion) bool { return !test(m) }) {
			found = append(found, m)
		}
		return !a.MaxDepth.Set || depth < a.MaxDepth.Value, nil
	}
	for _, path := range expandGlob(h, a.expanded(h)) {
		top, err := look(h, path)
		if enter, _ := visit(top, 0); enter && isDir(h, path) {
			err = walk(h, path, visit)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(x, y match) int { return strings.Compare(x.path, y.path) })
	return found, nil
}

func words(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func hasType(e entry, letters string) bool {
	return strings.ContainsAny(letters, "a"+typeOf(e.Info).letter)
}

func describeFound(h host.Reader, m match, fields []string) (value.Value, error) {
	described := value.ListOf()
	for _, field := range fields {
		v, err := m.field(h, field)
		if err != nil || len(fields) == 1 {
			return v, err
		}
		described.Append(v)
	}
	return described, nil
}

func (m match) field(h host.Reader, name string) (value.Value, error) {
	switch name {
	case "path":
		return value.String(m.path), nil
	case "name":
		return value.String(filepath.Base(m.path)), nil
	case "size":
		return value.Int(m.leadsTo.Size), nil
	case "type":
		return value.String(typeOf(m.leadsTo).letter), nil
	case "mode":
		return value.Int(m.leadsTo.Perm), nil
	case "mtime":
		return value.Int(m.leadsTo.Modified.Unix()), nil
	case "user":
		return userName(h, m.leadsTo.UID), nil
	case "group":
		return groupName(h, m.leadsTo.GID), nil
	case "md5":
		if !m.leadsTo.IsRegular() {
			return value.String(""), nil
		}
		sum, err := source.HashFile(h, m.path, name)
		return value.String(sum.Hex), err
	}
	return nil, errors.New("print cannot show '" + name + "'")
}
