package render

import (
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/jinja"
)

const (
	// templateBudget bounds the text of the templates that are kept. Past it, all are forgotten.
	templateBudget = 8 << 20
	// What a template counts for beside its text, so that many small ones are bounded too.
	templateOverhead = 256
)

// Templates keeps parsed templates by their content, so it is never stale, and the copies
// of a library that formulas carry are parsed once. A job has its own, unless it is lent one.
type Templates struct {
	mu     sync.Mutex
	size   int
	parsed map[templateKey]*jinja.Template
}

type templateKey struct {
	text    string
	options jinja.Options
}

type jobTemplates struct {
	own  Templates
	lent *Templates
}

// LendTo makes a job that has not begun share t with others.
func (t *Templates) LendTo(env *decl.Env) { decl.Shared[jobTemplates](env).lent = t }

func (r *rendering) parse(name, text string) (*jinja.Template, error) {
	job, key := decl.Shared[jobTemplates](r.env), templateKey{text, r.options()}
	if job.lent != nil {
		return job.lent.parse(name, key)
	}
	return job.own.parse(name, key)
}

func (t *Templates) parse(name string, key templateKey) (*jinja.Template, error) {
	t.mu.Lock()
	template := t.parsed[key]
	t.mu.Unlock()
	if template != nil {
		return template.Named(name), nil
	}
	template, err := jinja.Parse(name, key.text, key.options)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	size := templateOverhead + len(key.text)
	if t.size += size; t.size > templateBudget || t.parsed == nil {
		t.size, t.parsed = size, map[templateKey]*jinja.Template{}
	}
	t.parsed[key] = template
	return template, nil
}
