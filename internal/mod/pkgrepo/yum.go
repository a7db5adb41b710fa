package pkgrepo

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
	"github.com/brine-cm/brine/internal/mod/pkg/dnf"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// yum is the .repo files of dnf and yum.
type yum struct{}

type repoFile struct {
	path     string
	sections []*section
}

func repoDirs(h host.Reader, s settings) ([]string, error) {
	if s.BaseDirs != nil && len(value.CommaList(s.BaseDirs)) > 0 {
		return value.CommaList(s.BaseDirs), nil
	}
	for _, path := range []string{"/etc/dnf/dnf.conf", "/etc/yum.conf"} {
		text, err := readText(h, path)
		if err != nil {
			return nil, err
		}
		if main := (repoFile{path, parseSections(text)}).find("main"); main != nil {
			if dirs := strings.Fields(strings.ReplaceAll(main.describe().Text("reposdir"), ",", " ")); len(dirs) > 0 {
				return dirs, nil
			}
		}
	}
	return []string{"/etc/yum.repos.d", "/etc/yum/repos.d", "/etc/distro.repos.d"}, nil
}

// readRepos also returns the folder for new files.
func readRepos(h host.Reader, s settings) (files []repoFile, home string, err error) {
	dirs, err := repoDirs(h, s)
	if err != nil {
		return nil, "", err
	}
	for _, dir := range dirs {
		entries, err := h.ReadDir(dir)
		if err != nil && !host.IsAbsent(err) {
			return nil, "", err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".repo" {
				text, err := readText(h, path)
				if err != nil {
					return nil, "", err
				}
				files = append(files, repoFile{path, parseSections(text)})
			}
		}
	}
	return files, filepath.Clean(dirs[0]), nil
}

func (f repoFile) find(id string) *section {
	if i := slices.IndexFunc(f.sections, func(s *section) bool { return s.id == id }); i >= 0 {
		return f.sections[i]
	}
	return nil
}

// target is a repository as it was asked for.
type target struct {
	// name is what results give, and id is the heading in the file.
	name, id, copr string
}

func targetOf(name string, s settings) (target, error) {
	t := target{name: name, id: name}
	if s.Copr != "" {
		t.name = "copr:" + strings.TrimPrefix(s.Copr, "copr:")
	}
	if project, found := strings.CutPrefix(t.name, "copr:"); found && strings.Contains(project, "/") {
		t.copr = project
		if strings.Count(project, "/") == 1 {
			project = "copr.fedorainfracloud.org/" + project
		}
		t.id = "copr:" + strings.NewReplacer("/@", ":group_", "/", ":").Replace(project)
	}
	if !isWord(t.id) || t.id == "main" || strings.HasPrefix(t.copr, "-") { // dnf skips a section called main
		return t, fmt.Errorf("%q is not the id of a repository", t.name)
	}
	return t, nil
}

func (yum) list(h decl.Reader, s settings) (*value.Map, error) {
	files, _, err := readRepos(h.Reader, s)
	repos := value.NewMap()
	for _, f := range files {
		for _, repo := range f.sections {
			if repo.id != "" && !repos.Has(repo.id) {
				repos.Set(repo.id, repo.describe())
				repos.Map(repo.id).Set("file", value.String(f.path))
			}
		}
	}
	return repos, err
}

func (b yum) get(h decl.Reader, name string, s settings) (*value.Map, error) {
	t, badName := targetOf(name, s)
	repos, err := b.list(h, s)
	found, _ := repos.Get(t.id).(*value.Map)
	if found != nil {
		found.Delete("file")
	}
	return found, cmp.Or(badName, err)
}

func (yum) configure(h decl.Reader, name string, s settings, whole bool) (change, error) {
	t, badName := targetOf(name, s)
	files, home, err := readRepos(h.Reader, s)
	c := change{id: t.name}
	if err = cmp.Or(badName, err); err != nil {
		return c, err
	}
	f, repo := repoFile{path: filepath.Join(home, t.id+".repo")}, &section{t.id, []string{"[" + t.id + "]\n"}}
	if i := slices.IndexFunc(files, func(f repoFile) bool { return f.find(t.id) != nil }); i >= 0 {
		f, repo = files[i], files[i].find(t.id)
		c.before = repo.describe()
	} else if t.copr != "" {
		c.prepare = t.enableCopr
		return c, nil
	} else {
		if i := slices.IndexFunc(files, func(other repoFile) bool { return other.path == f.path }); i >= 0 {
			f = files[i]
		}
		f.sections = append(f.sections, repo, &section{items: []string{"\n"}})
	}
	if err := s.applyTo(repo, whole, c.before == nil); err != nil {
		return c, err
	}
	if c.after = repo.describe(); !value.Equal(c.after, cmp.Or(c.before, value.NewMap())) {
		c.files = edits{f.path: formatSections(f.sections)}
	}
	c.after.Set("file", value.String(f.path))
	return c, nil
}

func (s settings) applyTo(repo *section, whole, isNew bool) error {
	for name, v := range s.Options.Fields() {
		if !isWord(name) {
			return fmt.Errorf("%q is not the name of an option", name)
		}
		setOption(repo, name, v)
	}
	// dnf prefers a list of mirrors, so one that stayed would hide a new baseurl.
	for _, pair := range [][2]string{{"baseurl", "mirrorlist"}, {"mirrorlist", "baseurl"}} {
		if value.Truthy(s.Options.Get(pair[0])) && !s.Options.Has(pair[1]) {
			repo.set(pair[1], "")
		}
	}
	if s.Title != "" || repo.describe().Text("name") == "" {
		repo.set("name", cmp.Or(s.Title, repo.id))
	}
	if (whole || s.Enabled.Set || s.Disabled.Set) && (isNew || !s.enabled(true) || repo.describe().Has("enabled")) {
		setOption(repo, "enabled", value.Bool(s.enabled(true)))
	}
	if len(s.Comments) > 0 {
		repo.setComments(s.Comments)
	}
	if slices.ContainsFunc(repo.items[1:], func(item string) bool { return len(parseSections(item)) > 2 }) {
		return errors.New("a line of an option begins with '[', which dnf would read as another repository")
	}
	if now := repo.describe(); now.Text("baseurl")+now.Text("mirrorlist")+now.Text("metalink") == "" {
		return errors.New("a repository needs one of baseurl, mirrorlist and metalink")
	}
	return nil
}

func setOption(repo *section, name string, v value.Value) {
	switch v := v.(type) {
	case nil:
		repo.set(name, "")
	case value.Bool:
		var now flag
		if now.Parse(repo.describe().Get(name)) != nil || bool(now) != bool(v) {
			repo.set(name, value.Str(v.Int()))
		}
	case *value.List:
		repo.set(name, strings.Join(value.CommaList(v), " "))
	default:
		repo.set(name, value.Str(v))
	}
}

func (t target) enableCopr(ctx context.Context, w decl.Writer) error {
	_, err := program.Succeed(ctx, w.Run, host.Command{Args: []string{dnf.Program(w.Writer.Reader), "-y", "copr", "enable", t.copr}, Dir: "/"})
	return err
}

func (yum) remove(h decl.Reader, name string, s settings) (change, error) {
	t, badName := targetOf(name, s)
	files, _, err := readRepos(h.Reader, s)
	c := change{id: t.name, files: edits{}}
	if err = cmp.Or(badName, err); err != nil {
		return c, err
	}
	for _, f := range files {
		if repo := f.find(t.id); repo != nil {
			c.before, c.files[f.path] = repo.describe(), ""
			kept := slices.DeleteFunc(f.sections, func(s *section) bool { return s.id == t.id })
			if slices.ContainsFunc(kept, func(s *section) bool { return s.id != "" }) {
				c.files[f.path] = formatSections(kept)
			}
		}
	}
	return c, nil
}

// changed has nothing to do: dnf fetches a new repository's metadata when it first needs it.
func (yum) changed(context.Context, decl.Writer, settings) error { return nil }
