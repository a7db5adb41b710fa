// Package reference writes docs/reference from the declarations of functions, states and settings.
// It is not part of the program: its test compares the pages, and with -update writes them.
package reference

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/orch"
)

// Command writes the pages.
const Command = "go test ./internal/reference -update"

// book collects the pages by path, and what lacks documentation.
type book struct {
	pages  map[string]*page
	faults []error
}

func (b *book) newPage(path, title string) *page {
	p := &page{}
	p.paragraph("<!-- Generated from the declarations. Change those, and run: %s -->", Command)
	p.paragraph("# %s", title)
	b.pages[path] = p
	return p
}

// doc returns a declaration's text as Markdown, and notes one that is missing.
func (b *book) doc(subject, doc string) string {
	if doc == "" {
		b.faults = append(b.faults, fmt.Errorf("%s has no doc", subject))
	}
	return text(doc)
}

// Pages returns each page's Markdown by its path. The error names all that is undocumented.
func Pages(ctx context.Context) (map[string]string, error) {
	runners, wheel, err := masterEntries(ctx)
	if err != nil {
		return nil, err
	}
	registry := decl.NewRegistry(append(builtin.Modules(), orch.Steps)...)
	b := &book{pages: map[string]*page{}}
	index := b.newPage("README.md", "Reference")
	index.paragraph("[Settings](settings.md) has the configuration of masters and minions. Below is every module that is built in.\n" +
		"[Compatibility](../compatibility.md) says where they differ from Salt's, and which of Salt's are missing.")
	index.paragraph("Arguments are listed in their positional order. Those after `*args` or `**kwargs` are given by name.\n" +
		"One that is not supported is refused, unless it is false or its default.")
	b.addKind(index, kind{"states", "States", "Each also takes the requisites, and guards such as `onlyif`. " +
		"Those of `salt` are [an orchestration's steps](../orchestration.md). On a minion: `brine call sys.state_doc NAME`."}, stateEntries(registry))
	b.addKind(index, kind{"functions", "Execution functions", "For `brine exec`, `brine call` and templates. On a minion: `brine call sys.doc NAME`."},
		functionEntries(registry.FunctionNames(), registry.Function))
	b.addKind(index, kind{"runners", "Runners", "For `brine run`. On a master: `brine run doc.runner NAME`."}, runners)
	b.addKind(index, kind{"wheel", "Wheel functions", "For the REST API, reactors and orchestrations. On a master: `brine run doc.wheel NAME`."}, wheel)
	b.addSettings()
	pages := map[string]string{}
	for path, p := range b.pages {
		pages[path] = p.String()
	}
	return pages, errors.Join(b.faults...)
}
