package ini

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

// item is a section's header, an option with the lines that continue it, or any other line.
type item struct {
	text     string
	section  string // "" above the first header
	header   bool
	key, val string // key is "" unless it is an option
}

// document is an INI file. Of an option that is there twice, the last counts.
type document struct {
	items     []item
	separator string
	noSpaces  bool
	changed   bool
}

func indent(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func parse(text, separator string) *document {
	d, section := &document{separator: separator}, ""
	for _, line := range conffile.Split(text) {
		it, bare := item{text: line, section: section}, strings.TrimSpace(line)
		if last := len(d.items) - 1; last >= 0 && d.items[last].continuesWith(line) {
			d.items[last].text += "\n" + line
			d.items[last].val += "\n" + strings.TrimRight(line, " \t\r")
			continue
		}
		if name, ok := header(bare); ok {
			section, it.section, it.header = name, name, true
		} else if key, val, ok := d.cut(bare); ok && !isComment(bare) {
			it.key, it.val = strings.TrimSpace(key), strings.TrimSpace(val)
		}
		d.items = append(d.items, it)
	}
	return d
}

func (d *document) cut(bare string) (key, val string, ok bool) {
	if strings.TrimSpace(d.separator) != "" {
		return strings.Cut(bare, d.separator)
	}
	at := strings.IndexAny(bare+" ", " \t")
	return bare[:at], bare[at:], true
}

func isComment(bare string) bool { return bare == "" || bare[0] == '#' || bare[0] == ';' }

func header(bare string) (name string, ok bool) {
	if !strings.HasPrefix(bare, "[") {
		return "", false
	}
	if name, rest, ok := strings.Cut(bare[1:], "]"); ok && isComment(strings.TrimSpace(rest)) {
		return strings.TrimSpace(name), true
	}
	return strings.TrimSpace(strings.TrimSuffix(bare[1:], "]")), strings.HasSuffix(bare, "]")
}

func (it item) continuesWith(line string) bool {
	return it.key != "" && !isComment(strings.TrimSpace(line)) && len(indent(line)) > len(indent(it.text))
}

func (it item) blank() bool { return strings.TrimSpace(it.text) == "" }

// String keeps lines as they were, but like Salt it puts a blank line above each header, and none at either end.
func (d *document) String() string {
	var lines []string
	for i, it := range d.items {
		if it.header && i > 0 && !d.items[i-1].blank() {
			lines = append(lines, "")
		}
		if it.key != "" && d.noSpaces {
			it.text = d.option(indent(it.text), it.key, it.val)
		}
		lines = append(lines, it.text)
	}
	return edit.Ended(strings.Trim(edit.Join(lines), "\n"))
}

func (d *document) option(margin, key, val string) string {
	separator := d.separator
	if !d.noSpaces && strings.TrimSpace(separator) != "" {
		separator = " " + separator + " "
	}
	return margin + key + separator + val
}

func (d *document) last(matches func(item) bool) int {
	for i, it := range slices.Backward(d.items) {
		if matches(it) {
			return i
		}
	}
	return -1
}

func (d *document) hasSection(name string) bool {
	return d.last(func(it item) bool { return it.header && it.section == name }) >= 0
}

func (d *document) options(section string) *value.Map {
	options := value.NewMap()
	for _, it := range d.items {
		if it.section == section && it.key != "" {
			options.Set(it.key, value.String(it.val))
		}
	}
	return options
}

func (d *document) addSection(name string) error {
	text := "[" + name + "]"
	if parsed, _ := header(text); parsed != name || name == "" || strings.ContainsAny(name, "\r\n") {
		return fmt.Errorf("%q cannot be the name of a section", name)
	}
	d.items, d.changed = append(d.items, item{text: text, section: name, header: true}), true
	return nil
}

// set refuses whatever would be read back as something else, such as a value that starts another option.
func (d *document) set(section, key, val string) error {
	old := d.last(func(it item) bool { return it.section == section && it.key == key && key != "" })
	neighbour, margin := old, ""
	if old < 0 {
		neighbour = d.last(func(it item) bool { return it.section == section && it.key != "" })
	}
	if neighbour >= 0 {
		margin = indent(d.items[neighbour].text)
	}
	it := item{text: d.option(margin, key, val), section: section, key: key, val: val}
	if back := parse(it.text, d.separator).items; len(back) != 1 || key == "" || back[0].key != key || strings.Contains(it.text, "\r") {
		return fmt.Errorf("cannot write the option %q: its name must be plain, and each further line of its value indented", key)
	}
	if d.changed = true; old >= 0 {
		d.items[old] = it
	} else {
		d.items = slices.Insert(d.items, 1+d.last(func(it item) bool { return it.section == section && !it.blank() }), it)
	}
	return nil
}

func (d *document) delete(matches func(item) bool) {
	d.changed = d.changed || d.last(matches) >= 0
	d.items = slices.DeleteFunc(d.items, matches)
}

// remove returns the option's value, or nil if there was none.
func (d *document) remove(section, key string) value.Value {
	old := d.options(section).Get(key)
	d.delete(func(it item) bool { return it.section == section && it.key == key && key != "" })
	return old
}

// removeSection returns the section's options, or nil if there was no such section.
func (d *document) removeSection(name string) value.Value {
	if !d.hasSection(name) {
		return nil
	}
	old := d.options(name)
	d.delete(func(it item) bool { return it.section == name })
	return old
}
