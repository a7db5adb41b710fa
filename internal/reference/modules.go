package reference

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// A table of more arguments than this is shown once on a page, and linked to after that.
const maxRepeated = 5

// kind is a folder with a page for each module.
type kind struct{ folder, title, about string }

func moduleOf(name string) string {
	module, _, _ := strings.Cut(name, ".")
	return module
}

func link(name string) string {
	return fmt.Sprintf("[%s](%s.md#%s)", code(name), moduleOf(name), strings.ToLower(strings.ReplaceAll(name, ".", "")))
}

func (b *book) addKind(index *page, k kind, entries []entry) {
	var links []string
	for len(entries) > 0 {
		module, n := moduleOf(entries[0].name), 1
		for n < len(entries) && moduleOf(entries[n].name) == module {
			n++
		}
		path := k.folder + "/" + module + ".md"
		links = append(links, fmt.Sprintf("[%s](%s)", code(module), path))
		b.addModule(b.newPage(path, k.title+": "+code(module)), entries[:n])
		entries = entries[n:]
	}
	index.paragraph("## %s\n\n%s\n\n%s", k.title, k.about, strings.Join(links, "\n"))
}

func (b *book) addModule(p *page, entries []entry) {
	shownFor := map[string]string{}
	for _, e := range entries {
		p.paragraph("## %s", code(e.name))
		if e.name != e.declared {
			p.paragraph("Another name for %s.", link(e.declared))
			continue
		}
		p.paragraph("%s", b.doc(e.name, e.doc))
		if e.watches {
			p.paragraph("It reacts to `watch` and `listen`.")
		}
		switch arguments := b.arguments(e); {
		case len(e.params) > maxRepeated && shownFor[arguments] != "":
			p.paragraph("It takes the arguments of %s.", link(shownFor[arguments]))
		case len(e.params) > 0:
			p.paragraph("%s", arguments)
			shownFor[arguments] = e.name
		}
	}
}

func (b *book) arguments(e entry) string {
	var rows [][]string
	for _, p := range e.params {
		meaning := strings.TrimSpace("**Not supported.** " + text(p.Doc))
		if !p.Unsupported {
			meaning = b.doc(fmt.Sprintf("the argument %s of %s", p.Name, e.name), p.Doc)
		}
		rows = append(rows, []string{names(p), defaultOf(p), meaning})
	}
	return table([]string{"Argument", "Default", "Meaning"}, rows)
}

func names(p decl.Param) string {
	switch p.Name {
	case "*":
		return code("*args")
	case "**":
		return code("**kwargs")
	}
	return codes(append([]string{p.Name}, p.Aliases...))
}

func defaultOf(p decl.Param) string {
	switch {
	case p.Required:
		return "Required"
	case p.Default != nil:
		return code(value.Repr(p.Default))
	}
	return ""
}
