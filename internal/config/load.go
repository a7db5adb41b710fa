package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

const maxIncludeDepth = 16

// replacesSalt is a file that gives Salt's command names Brine's configuration and folders.
// With it a fleet that has moved keeps its scripts, and /etc/salt stays as it was for the way back.
const replacesSalt = "/etc/brine/replaces-salt"

// Source says where a configuration comes from.
type Source struct {
	// Product is "salt" or "brine", and names the default folders.
	Product string
	// Dir is the configuration folder. With "", it is /etc/PRODUCT, unless Brine has replaced Salt.
	Dir string
	// Overrides come from the command line, and win over the files.
	Overrides *value.Map
	// SkipForbidden leaves out the files that this user may not read. A guest of the master needs only its socket's place.
	SkipForbidden bool
}

// LoadMinion reads the file minion and what it includes. Without the file, the defaults apply.
func LoadMinion(source Source) (*Minion, error) {
	m := &Minion{}
	if err := m.load(source, "minion", m); err != nil {
		return nil, err
	}
	return m, m.settleID()
}

// RestoreMinion rebuilds a configuration from its Source and Opts. A job's
// process so gets the daemon's settings, whatever the files say by now.
func RestoreMinion(source Source, opts *value.Map) (*Minion, error) {
	m := &Minion{source: source, Dir: source.Dir, Opts: opts}
	return m, m.decode(m)
}

// LoadMaster reads the file master and what it includes. Without the file, the defaults apply.
func LoadMaster(source Source) (*Master, error) {
	m := &Master{}
	if err := m.load(source, "master", m); err != nil {
		return nil, err
	}
	if m.Ledger != "sqlite" && !strings.HasPrefix(m.Ledger, "postgres://") && !strings.HasPrefix(m.Ledger, "postgresql://") && !strings.Contains(m.Ledger, "=") {
		return nil, m.Errorf("ledger", "must be sqlite, a postgres:// URL, or PostgreSQL's keyword string")
	}
	m.Opts.Delete("ledger") // it may hold a password, and templates can read the options
	if m.ID == "" {
		m.ID = hostID() + "_master"
	}
	m.FileClient = "local"
	m.Opts.Update(value.MapOf("id", m.ID, "file_client", m.FileClient))
	return m, nil
}

// load fills settings, which is m or the Master that holds it.
func (m *Minion) load(source Source, role string, settings any) (err error) {
	if source.Dir == "" {
		if _, err := os.Stat(replacesSalt); err == nil {
			source.Product = "brine"
		}
		source.Dir = "/etc/" + source.Product
	}
	if source.Dir, err = filepath.Abs(source.Dir); err != nil {
		return err
	}
	m.source, m.Dir, m.origins = source, source.Dir, map[string]diag.Position{}
	main := filepath.Join(m.Dir, role)
	given, err := m.readMain(main, role)
	if err != nil {
		return err
	}
	if err := m.review(given); err != nil {
		return err
	}
	for key, v := range source.Overrides.Fields() {
		given.Set(key, v)
		m.origins[key] = diag.Position{File: "the command line"}
	}
	if err := m.upgradeOldNames(given); err != nil {
		return err
	}
	m.Opts = defaultPaths(source.Product, role, given)
	m.Opts.Update(value.MapOf("conf_file", main, "config_dir", m.Dir, "__role", role))
	m.Opts.Update(given)
	return m.decode(settings)
}

// HasFiles reports whether the role's main file or its .d folder exists. Otherwise only the defaults apply.
func (m *Minion) HasFiles() bool {
	main := filepath.Join(m.Dir, m.Opts.Text("__role"))
	_, noFile := os.Stat(main)
	_, noFolder := os.Stat(main + ".d")
	return noFile == nil || noFolder == nil
}

func (m *Minion) readMain(path, role string) (*value.Map, error) {
	given, err := m.readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		given = value.NewMap()
	} else if err != nil {
		return nil, err
	}
	defaultInclude, ok := given.Lookup("default_include")
	if !ok {
		defaultInclude = value.String(role + ".d/*.conf")
	}
	for _, patterns := range []value.Value{defaultInclude, given.Get("include")} {
		included, err := m.readIncludes(patterns, filepath.Dir(path), 0)
		if err != nil {
			return nil, err
		}
		// A schedule is spread over files, because the schedule module saves its own.
		if schedule := given.Map("schedule"); schedule != nil && included.Has("schedule") {
			schedule.Update(included.Map("schedule"))
			included.Delete("schedule")
		}
		given.Update(included)
	}
	return given, nil
}

// readIncludes merges the files deeply with each other, as Salt does.
func (m *Minion) readIncludes(patterns value.Value, dir string, depth int) (*value.Map, error) {
	merged := value.NewMap()
	if depth > maxIncludeDepth {
		return nil, m.Errorf("include", "files include each other more than %d deep", maxIncludeDepth)
	}
	globs, err := texts(patterns)
	if err != nil {
		return nil, m.Errorf("include", "%w", err)
	}
	for _, pattern := range globs {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, m.Errorf("include", "%w", err)
		}
		for _, path := range paths {
			if strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".") {
				continue // an editor's lock or swap file
			}
			settings, err := m.readFile(path)
			if err != nil {
				return nil, err
			}
			nested, err := m.readIncludes(settings.Get("include"), filepath.Dir(path), depth+1)
			if err != nil {
				return nil, err
			}
			settings.Update(nested)
			// Joining the args of a job with those of its saved copy would make a call that nobody wrote.
			if jobs := merged.Map("schedule"); jobs != nil && settings.Map("schedule") != nil {
				jobs.UpdateDeep(settings.Map("schedule"), false)
				settings.Delete("schedule")
			}
			merged.UpdateDeep(settings, true)
		}
	}
	return merged, nil
}

func (m *Minion) readFile(path string) (*value.Map, error) {
	text, err := os.ReadFile(path)
	if err != nil && (!m.source.SkipForbidden || !errors.Is(err, fs.ErrPermission)) {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	doc, err := yaml.LoadDocument(string(text))
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.At.File = path
	}
	if err != nil || doc.Value == nil {
		return value.NewMap(), err
	}
	settings, ok := doc.Value.(*value.Map)
	if !ok {
		return nil, diag.Errorf(diag.Position{File: path, Line: 1},
			"a configuration file holds 'key: value' lines, but this one holds a %s", value.TypeOf(doc.Value))
	}
	for key := range settings.Fields() {
		m.origins[key] = diag.Position{File: path, Line: doc.KeyLine(settings, key)}
	}
	return settings, nil
}

func (m *Minion) upgradeOldNames(given *value.Map) error {
	if old, ok := given.Lookup("environment"); ok && given.Get("saltenv") == nil {
		given.Set("saltenv", old)
	}
	if old := given.Get("keep_jobs"); old != nil && !given.Has("keep_jobs_seconds") {
		hours, err := Seconds(old)
		if err != nil {
			return m.Errorf("keep_jobs", "must be a number of hours, not %s", value.Repr(old))
		}
		given.Set("keep_jobs_seconds", value.Int(hours.Seconds()*3600))
		m.origins["keep_jobs_seconds"] = m.origins["keep_jobs"]
	}
	return nil
}

func defaultPaths(product, role string, given *value.Map) *value.Map {
	paths := value.MapOf(
		"pki_dir", filepath.Join("/etc", product, "pki", role),
		"cachedir", filepath.Join("/var/cache", product, role),
		"data_dir", filepath.Join("/var/lib", product, role),
		"sock_dir", filepath.Join("/var/run", product, role),
		"log_file", filepath.Join("/var/log", product, role),
		"pidfile", filepath.Join("/var/run", product+"-"+role+".pid"),
	)
	if role == "master" {
		paths.Update(value.MapOf(
			"syndic_log_file", filepath.Join("/var/log", product, "syndic"), "syndic_pidfile", filepath.Join("/var/run", product+"-syndic.pid")))
	}
	paths.Set("extension_modules", value.String(filepath.Join(cmp.Or(given.Text("cachedir"), paths.Text("cachedir")), "extmods")))
	// Whoever moved cachedir, to run two daemons or to run without root, needs the data to move with it.
	if moved := given.Text("cachedir"); moved != "" && filepath.Clean(moved) != paths.Text("cachedir") {
		paths.Set("data_dir", value.String(filepath.Join(moved, "data")))
	}
	return paths
}
