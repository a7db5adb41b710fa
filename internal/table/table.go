// Package table reads and changes a minion's schedule or beacons, both in the
// running daemon and in the file that keeps them for its next start.
package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Store is one table, and the name of its file in minion.d.
type Store struct {
	Table decl.Table
	File  string
}

// View is a table at one moment.
type View struct {
	// Own holds the entries from the configuration, as jobs have changed them since.
	Own *value.Map
	// Saved holds the entries of the store's file.
	Saved  *value.Map
	Pillar *value.Map
	// Live says that a daemon is running.
	Live bool
}

// Join returns all that a minion works by. Its own entries win over the pillar's.
func Join(pillar, own *value.Map) *value.Map {
	all := pillar.Clone()
	all.Update(own)
	return all
}

// All is Join for this view.
func (v View) All() *value.Map { return Join(v.Pillar, v.Own) }

// Put sets an entry, and saves it if asked to. None removes it.
func (v View) Put(name string, entry value.Value, save bool) {
	put := func(entries *value.Map) {
		if entry == nil {
			entries.Delete(name)
		} else {
			entries.Set(name, entry)
		}
	}
	if put(v.Own); save {
		put(v.Saved)
	}
}

// Path returns the store's file, which is where the configuration includes files from.
func (s Store) Path(c *config.Minion) string {
	dir := filepath.Dir(cmp.Or(c.Opts.Text("default_include"), "minion.d/*.conf"))
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.Dir, dir)
	}
	return filepath.Join(dir, s.File)
}

// Read returns the table. Without a daemon, it is what one would start with.
func (s Store) Read(ctx context.Context, h decl.Reader) (v View, _ error) {
	if h.Daemon == nil {
		return v, fmt.Errorf("only a minion's %s can be read or changed", s.Table)
	}
	pillar, err1 := h.Pillar(ctx)
	settings, err2 := s.readFile(h)
	if err := cmp.Or(err1, err2); err != nil {
		return v, err
	}
	key := string(s.Table)
	own, err := h.Daemon.Table(ctx, s.Table)
	v = View{Own: own, Saved: settings.Map(key).Clone(), Pillar: pillar.Map(key), Live: err == nil}
	if errors.Is(err, decl.ErrNoDaemon) {
		v.Own, err = s.Configured(h)
	}
	return v, err
}

// Configured returns the entries that the configuration's files have now.
func (s Store) Configured(h decl.Reader) (*value.Map, error) {
	c, err := config.LoadMinion(h.Config.Source())
	if err != nil {
		return nil, err
	}
	if s.Table == decl.BeaconTable {
		return c.Beacons, nil
	}
	return c.Schedule, nil
}

// readFile refuses a file that it cannot understand, because rewriting it would lose settings.
func (s Store) readFile(h decl.Reader) (*value.Map, error) {
	path := s.Path(h.Config)
	text, err := h.ReadFile(path)
	if err != nil && !host.IsAbsent(err) {
		return nil, err
	}
	loaded, err := yaml.Load(string(text))
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.At.File = path
	}
	settings, ok := loaded.(*value.Map)
	if entries := settings.Get(string(s.Table)); !ok && loaded != nil || entries != nil && settings.Map(string(s.Table)) == nil {
		err = diag.Errorf(diag.Position{File: path, Line: 1}, "expected a mapping under '%s'", s.Table)
	}
	return settings.Clone(), err
}

// Edit lets change alter the view's Own and Saved, while no other process does. It
// replaces their entries, and never alters one in place. If it fails, nothing changes.
func (s Store) Edit(ctx context.Context, w decl.Writer, change func(View) error) error {
	// The pillar may have to come from a master, which is too slow to hold the lock for.
	if _, err := w.Pillar(ctx); err != nil {
		return err
	}
	if err := w.MkdirAll(w.Config.Dir, 0o755); err != nil {
		return err
	}
	defer w.TakeTurn("tables")()
	v, err := s.Read(ctx, w.Reader())
	if err != nil {
		return err
	}
	own, saved := v.Own.Clone(), v.Saved.Clone()
	if err := change(v); err != nil {
		return err
	}
	saving := !value.Equal(saved, v.Saved)
	if saving {
		err = s.save(w, v.Saved)
	}
	if err != nil || value.Equal(own, v.Own) {
		return err
	}
	if err = w.Daemon.SetTable(ctx, s.Table, v.Own); errors.Is(err, decl.ErrNoDaemon) {
		if saving {
			return nil
		}
		return fmt.Errorf("%w, so a change that is not saved would be lost", decl.ErrNoDaemon)
	}
	return err
}

func (s Store) save(w decl.Writer, entries *value.Map) error {
	settings, err := s.readFile(w.Reader())
	if err != nil {
		return err
	}
	settings.Set(string(s.Table), entries)
	text, err := Dump(settings)
	if err != nil {
		return err
	}
	path := s.Path(w.Config)
	if err := w.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	var attributes host.Attributes
	if target, err := w.EvalSymlinks(path); err == nil {
		path = target
	} else {
		attributes.Perm = new(host.Perm(0o600)) // a job's arguments may be secrets
	}
	return w.WriteFile(path, strings.NewReader(text), attributes)
}

// Dump writes settings as YAML, the way that Salt lists and saves them.
func Dump(settings *value.Map) (string, error) {
	return yaml.Dump(settings, yaml.DumpOptions{SortKeys: true, AllowUnicode: true, NoAliases: true})
}

// Refusal is a change that cannot be made. A function returns it as a result of False.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse returns a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

// Reply is how the functions that change a table answer.
type Reply struct {
	Result  bool       `value:"result"`
	Comment string     `value:"comment"`
	Changes *value.Map `value:"changes,omitempty"`
}

// Done is the Reply of a success.
func Done(changes *value.Map, format string, args ...any) Reply {
	return Reply{true, fmt.Sprintf(format, args...), changes}
}

// Unless returns the reply as it is, or a failure if err is a Refusal. Any other error stays one.
func (r Reply) Unless(err error) (Reply, error) {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return Reply{Comment: string(refusal)}, nil
	}
	return r, err
}

// Answer is Edit for a function. With dry, the change is made to a copy that is thrown away.
func (s Store) Answer(ctx context.Context, w decl.Writer, dry bool, change func(View) (Reply, error)) (reply Reply, err error) {
	apply := func(v View) (err error) {
		reply, err = change(v)
		return err
	}
	var v View
	if !dry {
		err = s.Edit(ctx, w, apply)
	} else if v, err = s.Read(ctx, w.Reader()); err == nil {
		err = apply(v)
	}
	return reply.Unless(err)
}

// Step returns a state's step that puts one entry, as View.Put does.
func (s Store) Step(step decl.Step, name string, entry value.Value, save bool) decl.Step {
	step.Do = func(ctx context.Context, w decl.Writer, _ *decl.Report) error {
		return s.Edit(ctx, w, func(v View) error {
			v.Put(name, entry, save)
			return nil
		})
	}
	return step
}
