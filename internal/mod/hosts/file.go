package hosts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/config"
)

// line is a line of a hosts file. One that is blank or a comment has no address.
type line struct {
	text, address, comment string
	names                  []string
}

// table is a hosts file. Its changes lay out lines exactly as Salt's do.
type table []line

func parse(lines []string) (t table) {
	for _, text := range lines {
		entry, comment, _ := strings.Cut(text, "#")
		l := line{text: text}
		if fields := strings.Fields(entry); len(fields) > 0 {
			l.address, l.names, l.comment = fields[0], fields[1:], strings.TrimSpace(comment)
		}
		t = append(t, l)
	}
	return t
}

func (l *line) layOut() {
	if l.address == "" {
		return
	}
	if l.text = l.address + "\t\t" + strings.Join(l.names, " "); l.comment != "" {
		l.text += "\t\t# " + l.comment
	}
}

func (t table) lines() (lines []string) {
	for _, l := range t {
		lines = append(lines, l.text)
	}
	return lines
}

func (t table) find(address conffile.Word) int {
	return slices.IndexFunc(t, func(l line) bool { return l.address == string(address) })
}

func (t table) namesOf(address conffile.Word) (names []string) {
	for _, l := range t {
		if l.address == string(address) {
			names = append(names, l.names...)
		}
	}
	return names
}

func (t table) addressesOf(name conffile.Word) (addresses []conffile.Word) {
	for _, l := range t {
		if address := conffile.Word(l.address); slices.Contains(l.names, string(name)) && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func (t table) has(address, name conffile.Word) bool {
	return slices.Contains(t.namesOf(address), string(name))
}

func (t table) add(address, name conffile.Word) table {
	if t.has(address, name) {
		return t
	}
	if t.find(address) < 0 {
		t = append(t, line{address: string(address)})
	}
	first := &t[t.find(address)]
	first.names = append(first.names, string(name))
	for i := range t {
		t[i].layOut()
	}
	return t
}

// remove takes a name off an address, or off every address if that is "".
func (t table) remove(address, name conffile.Word) (kept table) {
	for _, l := range t {
		if (address == "" || l.address == string(address)) && slices.Contains(l.names, string(name)) {
			if l.names = slices.DeleteFunc(l.names, func(n string) bool { return n == string(name) }); len(l.names) == 0 {
				continue
			}
			if l.text = l.address + "\t\t" + strings.Join(l.names, " ") + " "; l.comment != "" {
				l.text += "# " + l.comment
			}
		}
		kept = append(kept, l)
	}
	return kept
}

// set leaves an address one line with these names, or no line if there are none.
func (t table) set(address conffile.Word, names []string) table {
	at, l := t.find(address), line{address: string(address), names: names}
	if at >= 0 {
		l.comment = t[at].comment
	} else {
		at = len(t)
	}
	if t = slices.DeleteFunc(t, func(other line) bool { return other.address == l.address }); len(names) == 0 {
		return t
	}
	l.layOut()
	return slices.Insert(t, at, l)
}

func (t table) annotate(address conffile.Word, comment conffile.Line) table {
	if at := t.find(address); at >= 0 {
		t[at].comment = strings.TrimSpace(string(comment))
		t[at].layOut()
	}
	return t
}

func path(ctx context.Context, env *decl.Env) (string, error) {
	configured, err := config.Option(ctx, env, "hosts.file")
	return cmp.Or(configured, "/etc/hosts"), err
}

func read(ctx context.Context, h decl.Reader) (table, error) {
	file, err := path(ctx, h.Env)
	if err != nil {
		return nil, err
	}
	lines, err := conffile.Read(h.Reader, file)
	return parse(lines), err
}

func editFile(w decl.Writer, path string, change func(table) table) error {
	return conffile.Edit(w, path, func(lines []string) []string { return change(parse(lines)).lines() })
}

func update(ctx context.Context, w decl.Writer, change func(table) table) error {
	file, err := path(ctx, w.Env)
	if err != nil {
		return err
	}
	return editFile(w, file, change)
}
