package mount

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

// entry is a line of fstab(5).
type entry struct {
	Name    string
	Device  string  `value:"device"`
	Type    string  `value:"fstype"`
	Options options `value:"opts"`
	Dump    string  `value:"dump"`
	Pass    string  `value:"pass"`
}

func escape(field string) string {
	field = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(field)
	if rest, ok := strings.CutPrefix(field, "#"); ok {
		return `\043` + rest
	}
	return field
}

func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`, `\043`, "#").Replace(field)
}

func parseEntry(line string) (entry, bool) {
	fields := strings.Fields(line)
	if len(fields) < 3 || strings.HasPrefix(fields[0], "#") {
		return entry{}, false
	}
	if at := slices.IndexFunc(fields[3:], func(field string) bool { return field[0] == '#' }); at >= 0 {
		fields = fields[:3+at]
	}
	fields = append(fields, []string{"defaults", "0", "0"}[min(len(fields), 6)-3:]...)
	return entry{unescape(fields[1]), unescape(fields[0]), fields[2], strings.Split(unescape(fields[3]), ","), fields[4], fields[5]}, true
}

func (e entry) String() string {
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", escape(e.Device), escape(e.Name), escape(e.Type), escape(e.Options.String()), e.Dump, e.Pass)
}

// fields names those that match_on can list.
const fields = "device name fstype opts dump pass_num"

func (e entry) field(name string) string {
	return []string{e.Device, filepath.Clean(e.Name), e.Type, e.Options.sorted(), e.Dump, e.Pass}[slices.Index(strings.Fields(fields), name)]
}

func (e entry) agrees(other entry, on ...string) bool {
	return !slices.ContainsFunc(on, func(name string) bool { return e.field(name) != other.field(name) })
}

// matchOn lists the fields by which an entry is found. Without any, they are chosen for it.
type matchOn []string

// Parse reads the argument.
func (m *matchOn) Parse(v value.Value) error {
	var names options
	if err := names.Parse(v); err != nil || names.has("auto") {
		return err
	}
	for _, name := range names {
		if !among(name, fields) {
			return fmt.Errorf("'%s' is not one of: auto %s", name, fields)
		}
	}
	*m = matchOn(names)
	return nil
}

// find returns the line that e would replace, or -1. By default that is the one for its
// mount point, or else the one for its device, if that is not something mounted in many places.
func (m matchOn) find(lines []string, e entry) int {
	tries := [][]string{m}
	switch shared := among(e.Type, "none btrfs nfs nfs4 cifs glusterfs") || e.Options.binds() || !strings.ContainsAny(e.Device, "/="); {
	case m != nil:
	case e.Type == "swap" || !filepath.IsAbs(e.Name):
		tries = [][]string{{"device"}}
	case shared:
		tries = [][]string{{"name", "device"}, {"name"}}
	default:
		tries = [][]string{{"name", "device"}, {"name"}, {"device"}}
	}
	for _, on := range tries {
		for i, line := range lines {
			if other, ok := parseEntry(line); ok && e.agrees(other, on...) {
				return i
			}
		}
	}
	return -1
}

// outcome is what a change to fstab does, in the word that mount.set_fstab returns.
type outcome string

const (
	added   outcome = "new"
	changed outcome = "change"
	present outcome = "present"
)

// record is an entry that a file should hold.
type record struct {
	entry
	file    string
	matchOn matchOn
	keep    bool // an entry that is found stays as it is
}

func (r record) in(lines []string) (_ []string, old entry, _ outcome) {
	at := r.matchOn.find(lines, r.entry)
	if at < 0 {
		return append(lines, r.String()), old, added
	}
	if old, _ = parseEntry(lines[at]); r.keep || r.agrees(old, strings.Fields(fields)...) {
		return lines, old, present
	}
	return slices.Replace(lines, at, at+1, r.String()), old, changed
}

func (r record) try(h decl.Reader) (entry, outcome, error) {
	if r.Name == "" || r.Device == "" || r.Type == "" {
		return entry{}, "", errors.New("the mount point, the device and the type must not be empty")
	}
	lines, err := conffile.Read(h.Reader, r.file)
	_, old, result := r.in(lines)
	return old, result, err
}

func (r record) write(_ context.Context, w decl.Writer) error {
	return conffile.Edit(w, r.file, func(lines []string) []string {
		lines, _, _ = r.in(lines)
		return lines
	})
}

// removal is the entries for a mount point, and for a device if one is given.
type removal struct{ name, device, file string }

func (r removal) matches(line string) bool {
	e, ok := parseEntry(line)
	return ok && e.field("name") == filepath.Clean(r.name) && (r.device == "" || e.Device == r.device)
}

func (r removal) pending(h decl.Reader) (bool, error) {
	lines, err := conffile.Read(h.Reader, r.file)
	return slices.ContainsFunc(lines, r.matches), err
}

func (r removal) write(_ context.Context, w decl.Writer) error {
	return conffile.Edit(w, r.file, func(lines []string) []string { return slices.DeleteFunc(lines, r.matches) })
}

type configArg struct {
	Config string `arg:"config" default:"/etc/fstab" doc:"The fstab file."`
}

var fstab = decl.Query[configArg, *value.Map]{
	Name: "mount.fstab", Doc: "Return the entries of fstab, by mount point.",
	Run: func(_ context.Context, h decl.Reader, a configArg) (*value.Map, error) {
		lines, err := conffile.Read(h.Reader, a.Config)
		entries := value.NewMap()
		for _, line := range lines {
			if e, ok := parseEntry(line); ok {
				for entries.Has(e.Name) { // as "none" is for each swap area
					e.Name += "_"
				}
				entries.Set(e.Name, value.Of(e))
			}
		}
		return entries, err
	},
}

type pairArgs struct {
	Name   conffile.Line `arg:"name,required" doc:"The mount point."`
	Device conffile.Line `arg:"device,required" doc:"What is mounted, such as /dev/sdb1 or UUID=..."`
}

type entryArgs struct {
	pairArgs
	Type    conffile.Word `arg:"fstype,required" doc:"The type of file system."`
	Options options       `arg:"opts" default:"[\"defaults\"]" doc:"The mount options."`
	Dump    int           `arg:"dump" doc:"fstab's fifth field."`
	Pass    int           `arg:"pass_num" doc:"The order in which fsck checks it."`
	configArg
}

func (a entryArgs) record(on matchOn, keep bool) record {
	return record{entry{string(a.Name), string(a.Device), string(a.Type), a.Options, strconv.Itoa(a.Dump), strconv.Itoa(a.Pass)}, a.Config, on, keep}
}

type matchArg struct {
	MatchOn matchOn `arg:"match_on" doc:"The fields by which its entry in fstab is found, or auto."`
}

type keepArg struct {
	NotChange bool `arg:"not_change" doc:"Leave an entry that is found as it is."`
}

type setArgs struct {
	entryArgs
	Test bool `arg:"test" doc:"Only say what would be done."`
	matchArg
	keepArg
}

var setFstab = decl.Action[setArgs, outcome]{
	Name: "mount.set_fstab", Doc: "Add or update an entry in fstab, and return new, change or present.",
	Run: func(ctx context.Context, w decl.Writer, a setArgs) (outcome, error) {
		r := a.record(a.MatchOn, a.NotChange)
		_, result, err := r.try(w.Reader())
		if err != nil || a.Test {
			return result, err
		}
		return result, r.write(ctx, w)
	},
}

type rmArgs struct {
	pairArgs
	configArg
}

var rmFstab = decl.Action[rmArgs, bool]{
	Name: "mount.rm_fstab", Doc: "Remove an entry from fstab.",
	Run: func(ctx context.Context, w decl.Writer, a rmArgs) (bool, error) {
		return true, removal{string(a.Name), string(a.Device), a.Config}.write(ctx, w)
	},
}
