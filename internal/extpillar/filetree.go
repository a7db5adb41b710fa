package extpillar

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
)

// maxTree bounds the bytes that file_tree reads for one minion.
const maxTree = 64 << 20

type fileTreeArgs struct {
	Root        string      `arg:"root_dir,required" doc:"The folder of hosts and nodegroups; if relative, below each pillar root."`
	FollowLinks bool        `arg:"follow_dir_links" doc:"Enter links to folders."`
	Debug       bool        `arg:"debug" doc:"Log each file that is read."`
	KeepNewline value.Value `arg:"keep_newline" doc:"True, or globs for the files that keep their last newline."`
	Renderer    string      `arg:"render_default" doc:"The renderers of a file without a #! line."`
	Denied      []string    `arg:"renderer_blacklist" doc:"Renderers that are forbidden."`
	Allowed     []string    `arg:"renderer_whitelist" doc:"The only renderers that are allowed."`
	Template    bool        `arg:"template" doc:"Render the files."`
}

type fileTree struct {
	fileTreeArgs
	env  *decl.Env
	size int64
}

func fromFileTree(ctx context.Context, q pillar.Query) (*value.Map, error) {
	a, err := decl.Bind[fileTreeArgs](q.Args())
	if err != nil {
		return nil, err
	}
	roots, err := a.roots(q)
	if err != nil {
		return nil, err
	}
	tree, data := fileTree{fileTreeArgs: a, env: a.renderingEnv(q.Env)}, value.NewMap()
	for _, root := range roots {
		folders, err := foldersOf(ctx, q, root)
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			found, err := tree.read(ctx, folder, "", nil)
			if err != nil {
				return nil, err
			}
			q.Merge(data, found)
		}
	}
	return data, nil
}

func (a fileTreeArgs) roots(q pillar.Query) (roots []string, _ error) {
	candidates := []string{a.Root}
	if !filepath.IsAbs(a.Root) {
		candidates = nil
		for _, root := range q.Env.Config.PillarRoots {
			for _, dir := range root.Dirs {
				if root.Env == cmp.Or(q.Request.PillarEnv, "base") {
					candidates = append(candidates, filepath.Join(dir, a.Root))
				}
			}
		}
	}
	if roots = slices.DeleteFunc(candidates, isMissing); len(roots) == 0 {
		return nil, fmt.Errorf("root_dir '%s' does not exist", a.Root)
	}
	return roots, nil
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return host.IsAbsent(err)
}

func (a fileTreeArgs) renderingEnv(env *decl.Env) *decl.Env {
	if !a.Template {
		return env
	}
	config := *env.Config
	config.RendererBlacklist = slices.Concat(config.RendererBlacklist, a.Denied)
	if len(a.Allowed) > 0 {
		config.RendererWhitelist = a.Allowed
	}
	env = env.Fork()
	env.Config = &config
	return env
}

// foldersOf lists the folders of the minion's nodegroups, and then its own.
func foldersOf(ctx context.Context, q pillar.Query, root string) (folders []string, _ error) {
	c := q.Env.Config
	grains, err := q.Env.Grains(ctx)
	if err != nil {
		return nil, err
	}
	for name := range c.Nodegroups.Fields() {
		folder := filepath.Join(root, "nodegroups", name)
		if isMissing(folder) {
			continue
		}
		group, err := target.Parse(value.String(name), target.Nodegroup, target.Options{Nodegroups: c.Nodegroups})
		if err != nil {
			return nil, err
		}
		if group.Match(target.Minion{ID: c.ID, Grains: grains, Pillar: q.Pillar}) == target.Yes {
			folders = append(folders, folder)
		}
	}
	// pillar.show_pillar may be asked about any text.
	if own := filepath.Join(root, "hosts", c.ID); filepath.Base(own) == c.ID && !isMissing(own) {
		folders = append(folders, own)
	}
	return folders, nil
}

// read returns the folder dir below top. above are the folders that lead to it.
func (t *fileTree) read(ctx context.Context, top, dir string, above []fs.FileInfo) (*value.Map, error) {
	folder := filepath.Join(top, dir)
	info, err := os.Stat(folder)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil, fmt.Errorf("%s links to a folder above itself", folder)
	}
	entries, err := os.ReadDir(folder)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	data := value.NewMap()
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		var content value.Value
		switch linked, statErr := os.Stat(filepath.Join(top, name)); {
		case statErr != nil:
			err = statErr
		case linked.IsDir() && !entry.IsDir() && !t.FollowLinks:
			content = value.NewMap()
		case linked.IsDir():
			content, err = t.read(ctx, top, name, append(slices.Clip(above), info))
		default:
			content, err = t.readFile(ctx, top, name, linked)
		}
		if err != nil {
			return nil, err
		}
		data.Set(entry.Name(), content)
	}
	return data, nil
}

func (t *fileTree) readFile(ctx context.Context, top, name string, info fs.FileInfo) (value.Value, error) {
	file := filepath.Join(top, name)
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", file)
	}
	if t.size += info.Size(); t.size > maxTree {
		return nil, fmt.Errorf("with %s, the minion's files are larger than %d MiB", file, maxTree>>20)
	}
	if t.Debug {
		t.env.Log.Debug("file_tree reads a file", "file", file)
	}
	content, err := os.ReadFile(file)
	if err != nil || !utf8.Valid(content) {
		return value.Bytes(content), err
	}
	text := string(content)
	if cut, hasNewline := strings.CutSuffix(text, "\n"); hasNewline && !t.keepsNewline(name) {
		text = strings.TrimSuffix(cut, "\r")
	}
	if !t.Template {
		return value.String(text), nil
	}
	document, err := render.Pipe(ctx, t.env, t.Renderer, render.Source{Path: file, Text: text}, nil)
	if err != nil {
		return nil, err
	}
	return document.Value, nil
}

func (t *fileTree) keepsNewline(name string) bool {
	return slices.ContainsFunc(value.Listed(t.KeepNewline), func(v value.Value) bool {
		return v == value.Bool(true) || glob.Match(value.Str(v), name)
	})
}
