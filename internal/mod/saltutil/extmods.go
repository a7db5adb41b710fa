package saltutil

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/top"
	"github.com/brine-cm/brine/internal/value"
)

// Filter limits a sync to some modules. Each list is names, or a mapping from kinds to names.
type Filter struct {
	Whitelist value.Value `arg:"extmod_whitelist" doc:"Sync only these modules, and remove the others."`
	Blacklist value.Value `arg:"extmod_blacklist" doc:"Do not sync these modules, and remove them."`
}

func (f Filter) admits(c *config.Minion, kind, module string) bool {
	listed := func(given value.Value, setting *value.Map) (found, applies bool) {
		if given == nil {
			given = setting
		}
		if byKind, ok := given.(*value.Map); ok {
			given = byKind.Get(kind)
		}
		return slices.Contains(value.CommaList(given), module), given != nil
	}
	wanted, limited := listed(f.Whitelist, c.ExtmodWhitelist)
	unwanted, _ := listed(f.Blacklist, c.ExtmodBlacklist)
	return (wanted || !limited) && !unwanted
}

// Loaded lists the kinds of extension that a minion loads.
func Loaded(c *config.Minion) []string {
	kinds := []string{"beacons", "grains", "modules", "returners", "states", "utils"}
	if c.Masterless() {
		kinds = append(kinds, "pillar")
	}
	return kinds
}

// SaltEnvsOf lists the environments that a top file's matches are in.
func SaltEnvsOf(refs []top.Ref) (saltenvs []string) {
	for _, ref := range refs {
		if !slices.Contains(saltenvs, ref.SaltEnv) {
			saltenvs = append(saltenvs, ref.SaltEnv)
		}
	}
	return saltenvs
}

// Sync copies extensions from the file roots to extension_modules, and lists by kind those that it wrote.
// A later environment's file wins. Kinds that Brine does not load are only warned about.
func Sync(ctx context.Context, env *decl.Env, kinds, saltenvs []string, filter Filter) (*value.Map, error) {
	c := &copier{Env: env, filter: filter, saltenvs: value.CommaList(value.String(strings.Join(saltenvs, ",")))}
	return c.sync(ctx, kinds)
}

// SyncQuietly is Sync for a state run, which only needs to know whether anything was written or removed.
func SyncQuietly(ctx context.Context, env *decl.Env, kinds, saltenvs []string) (changed bool, _ error) {
	c := &copier{Env: env, saltenvs: saltenvs}
	_, err := c.sync(ctx, kinds)
	return c.changed, err
}

type copier struct {
	*decl.Env
	saltenvs []string
	filter   Filter
	changed  bool
}

func (c *copier) sync(ctx context.Context, kinds []string) (*value.Map, error) {
	synced := value.NewMap()
	defer func() {
		if c.changed {
			c.Registry.Reload()
		}
	}()
	for _, kind := range kinds {
		written, err := c.syncKind(ctx, kind)
		if err != nil {
			return nil, fmt.Errorf("cannot sync salt://%s: %w", folderOf(kind), err)
		}
		synced.Set(kind, value.Strings(written))
	}
	return synced, nil
}

func folderOf(kind string) string { return "_" + strings.Replace(kind, "proxymodules", "proxy", 1) }

// moduleName gives "a.b" for "a/b.py".
func moduleName(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(file, path.Ext(file)), "/", ".")
}

// wanted maps each file below the kind's folder to the environment that it comes from.
func (c *copier) wanted(ctx context.Context, kind string) (map[string]string, error) {
	wanted := map[string]string{}
	for _, saltenv := range c.saltenvs {
		listed, err := c.Roots(saltenv).List(ctx, folderOf(kind))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, file := range listed {
			name, below := strings.CutPrefix(file.Path, folderOf(kind)+"/")
			isCode := slices.Contains([]string{".py", ".so", ".zip"}, path.Ext(name))
			if below && isCode && !file.Dir && filepath.IsLocal(name) && c.filter.admits(c.Config, kind, moduleName(name)) {
				wanted[name] = saltenv
			}
		}
	}
	return wanted, nil
}

func (c *copier) syncKind(ctx context.Context, kind string) (written []string, _ error) {
	wanted, err := c.wanted(ctx, kind)
	if err != nil {
		return nil, err
	}
	if !python.Loads(kind) {
		if len(wanted) > 0 {
			c.Log.Warn("Brine does not support this kind of Python extension, and has not loaded those in salt://" + folderOf(kind))
		}
		return nil, nil
	}
	// The copies are Brine's own cache, which a dry run keeps up to date too.
	dir := filepath.Join(c.Config.ExtensionModules, kind)
	cache := c.Host().Cache(dir)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		text, err := c.Roots(wanted[name]).Read(ctx, folderOf(kind)+"/"+name)
		if err != nil {
			return nil, err
		}
		if old, err := c.Host().ReadFile(cache.Path(name)); err == nil && bytes.Equal(old, text) {
			continue
		}
		if err := cache.Put(name, bytes.NewReader(text)); err != nil {
			return nil, err
		}
		written, c.changed = append(written, kind+"."+moduleName(name)), true
	}
	if !c.Config.CleanDynamicModules {
		return written, nil
	}
	for _, name := range copies(c.Host(), dir, "") {
		if _, keep := wanted[name]; !keep {
			if err := cache.Remove(name); err != nil {
				return nil, err
			}
			c.changed = true
		}
	}
	return written, nil
}

// copies lists the code in a folder of extension_modules.
func copies(h host.Reader, dir, below string) (names []string) {
	entries, _ := h.ReadDir(filepath.Join(dir, below)) // nothing has been synced to a folder that is not there
	for _, entry := range entries {
		name := path.Join(below, entry.Name())
		if entry.IsDir() {
			names = append(names, copies(h, dir, name)...)
		} else if slices.Contains([]string{".py", ".so", ".zip"}, path.Ext(name)) {
			names = append(names, name)
		}
	}
	return names
}

var listExtmods = decl.Query[decl.NoArgs, *value.Map]{
	Name: "saltutil.list_extmods",
	Doc:  "List the Python extensions that have been synced, by kind.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		listing := value.NewMap()
		for _, kind := range python.Kinds() {
			names := copies(h.Reader, filepath.Join(h.Config.ExtensionModules, string(kind)), "")
			for i, name := range names {
				names[i] = moduleName(name)
			}
			if len(names) > 0 {
				listing.Set(string(kind), value.Strings(names))
			}
		}
		return listing, nil
	},
}
