package output

import (
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

func (p *printer) json(data value.Value) {
	o := value.JSONOptions{Indent: p.Indent, Fallback: value.StrFallback}
	if p.Indent == nil {
		o.Indent, o.SortKeys = new(4), p.Opts.Text("output_indent") == "pretty"
	} else if *p.Indent < 0 {
		o.Indent = nil
	}
	p.err = value.WriteJSON(&p.Builder, data, o)
}

func (p *printer) yaml(data value.Value) {
	o := yaml.DumpOptions{SortKeys: !p.KeepOrder, AllowUnicode: true}
	if p.Indent != nil && *p.Indent < 0 {
		o.Flow = yaml.FlowAlways
	} else if p.Indent != nil {
		o.Indent = *p.Indent
	}
	var text string
	text, p.err = yaml.Dump(data, o)
	p.WriteString(text)
}

func (p *printer) raw(data value.Value) { p.line(0, p.safe(value.Str(data))) }

// txt puts the minion's name before each line.
func (p *printer) txt(data value.Value) {
	returns, ok := data.(*value.Map)
	if !ok {
		p.pprint(data)
	}
	for minion, returned := range returns.Fields() {
		for _, line := range lines(value.Str(returned)) {
			p.line(0, p.safe(minion+": "+line))
		}
	}
}

// valuesOnly leaves out the minions' names, and gives each item of a list a line.
func (p *printer) valuesOnly(data value.Value) {
	returns, ok := data.(*value.Map)
	if !ok {
		returns = value.MapOf("", data)
	}
	for _, returned := range returns.All() {
		items, isList := value.Items(returned)
		if !isList {
			items = []value.Value{returned}
		}
		for _, item := range items {
			p.raw(item)
		}
	}
}

func (p *printer) pprint(data value.Value) {
	indent := 1
	if p.Indent != nil && *p.Indent >= 0 {
		indent = *p.Indent
	}
	p.line(0, p.safe(value.Pretty(data, indent)))
}
