package pkgrepo

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

const (
	aptDir      = "/etc/apt"
	sourcesList = aptDir + "/sources.list"
	sourcesDir  = aptDir + "/sources.list.d"
)

// block is a line of a .list file, or a paragraph or blank line of a .sources file.
type block struct {
	text    string
	entries []*placed
}

// placed is an entry, and where it stands.
type placed struct {
	entry
	file  *sourceFile
	block *block
}

// sourceFile keeps its text as it was, except for the blocks that are edited.
type sourceFile struct {
	path   string
	blocks []*block
	edited bool
}

func (f *sourceFile) isDeb822() bool { return filepath.Ext(f.path) == ".sources" }

func parseSourceFile(path, text string) *sourceFile {
	f, inParagraph := &sourceFile{path: path}, false
	for line := range strings.Lines(text) {
		blank := strings.TrimSpace(line) == ""
		if inParagraph && !blank {
			f.blocks[len(f.blocks)-1].text += line
		} else {
			f.blocks = append(f.blocks, &block{text: line})
		}
		inParagraph = f.isDeb822() && !blank
	}
	for _, b := range f.blocks {
		if f.isDeb822() {
			for _, e := range stanza(b.text).entries() {
				b.entries = append(b.entries, &placed{e, f, b})
			}
		} else if e, ok := parseLine(b.text); ok {
			b.entries = []*placed{{e, f, b}}
		}
	}
	return f
}

// rewrite gives each of a block's entries a line or a paragraph of its own.
func (f *sourceFile) rewrite(b *block) {
	texts := make([]string, len(b.entries))
	for i, p := range b.entries {
		if texts[i] = p.String() + "\n"; f.isDeb822() {
			texts[i] = string(stanza(b.text).holding(p.entry))
		}
	}
	b.text, f.edited = strings.Join(texts, "\n"), true
}

func (f *sourceFile) add(e entry) {
	b := &block{}
	if f.isDeb822() && len(f.blocks) > 0 && strings.TrimSpace(f.blocks[len(f.blocks)-1].text) != "" {
		f.blocks = append(f.blocks, &block{text: "\n"})
	}
	if f.isDeb822() && e.comment != "" {
		b.text = "# " + strings.TrimSpace(e.comment) + "\n"
	}
	b.entries, f.blocks = []*placed{{e, f, b}}, append(f.blocks, b)
	f.rewrite(b)
}

func (p *placed) set(e entry) {
	p.entry = e
	p.file.rewrite(p.block)
}

func (p *placed) remove() {
	p.block.entries = slices.DeleteFunc(p.block.entries, func(other *placed) bool { return other == p })
	p.file.rewrite(p.block)
}

func (p *placed) describe() *value.Map {
	described := p.entry.describe(p.file.path)
	if !p.file.isDeb822() {
		described.Set("line", value.String(strings.TrimSpace(p.block.text)))
	}
	return described
}

// sources is every file of sources.
type sources []*sourceFile

// readSources reads apt's files, and also another if it is named.
func readSources(h host.Reader, another string) (all sources, err error) {
	names, err := h.ReadDir(sourcesDir)
	if err != nil && !host.IsAbsent(err) {
		return nil, err
	}
	paths := []string{sourcesList}
	for _, name := range names {
		if ext := filepath.Ext(name.Name()); !name.IsDir() && (ext == ".list" || ext == ".sources") {
			paths = append(paths, filepath.Join(sourcesDir, name.Name()))
		}
	}
	if another != "" && !slices.Contains(paths, another) {
		paths = append(paths, another)
	}
	for _, path := range paths {
		text, err := readText(h, path)
		if err != nil {
			return nil, err
		}
		all = append(all, parseSourceFile(path, text))
	}
	return all, nil
}

func (all sources) file(path string) *sourceFile {
	return all[slices.IndexFunc(all, func(f *sourceFile) bool { return f.path == path })]
}

func (all sources) entries() (entries []*placed) {
	for _, f := range all {
		for _, b := range f.blocks {
			entries = append(entries, b.entries...)
		}
	}
	return entries
}

// find returns the entry that comes closest to wanted, or nil.
func (all sources) find(wanted entry) (best *placed) {
	most := 0
	for _, p := range all.entries() {
		score := 0
		for _, quality := range []bool{
			!p.disabled, sameSet(p.architectures(), wanted.architectures()), sameSet(p.components, wanted.components), true,
		} {
			if score *= 2; quality {
				score++
			}
		}
		if score > most && wanted.overlaps(p.entry) {
			best, most = p, score
		}
	}
	return best
}

// consolidate merges each one-line source into an earlier one that differs only in its components.
func (all sources) consolidate() (merged []string) {
	var kept []*placed
	for _, p := range all.entries() {
		if p.disabled || p.file.isDeb822() {
			continue
		}
		i := slices.IndexFunc(kept, func(k *placed) bool { return k.sameSuite(p.entry) && sameSet(k.options, p.options) })
		if i < 0 {
			kept = append(kept, p)
			continue
		}
		first := kept[i].entry
		first.components = union(first.components, p.components)
		kept[i].set(first)
		p.remove()
		merged = append(merged, p.String())
	}
	return merged
}

func union(a, b []string) []string {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(word string) bool { return slices.Contains(a, word) }))
}

// edits drops a file that has no source left, except sources.list.
func (all sources) edits() edits {
	changed := edits{}
	for _, f := range all {
		if !f.edited {
			continue
		}
		var text strings.Builder
		if f.path == sourcesList || len(sources{f}.entries()) > 0 {
			for _, b := range f.blocks {
				text.WriteString(b.text)
			}
		}
		changed[f.path] = text.String()
	}
	return changed
}
