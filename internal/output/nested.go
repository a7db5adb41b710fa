package output

import "github.com/brine-cm/brine/internal/value"

const rule = "----------"

func (p *printer) nested(data value.Value) {
	indent, _ := p.Opts.Get("nested_indent").(value.Int)
	p.tree(data, int(indent), "")
}

// tree writes v. A scalar's first line starts with the bullet.
func (p *printer) tree(v value.Value, indent int, bullet string) {
	if !p.fits(indent) {
		return
	}
	if m, ok := v.(*value.Map); ok {
		p.treeOfMap(m, indent)
	} else if items, ok := value.Items(v); ok {
		p.treeOfList(items, indent)
	} else if text, ok := asText(v); ok {
		for _, line := range lines(text) {
			p.line(indent, p.paint(green, bullet+line))
			bullet = spaces(len(bullet))
		}
	} else {
		p.line(indent, p.paint(lightYellow, bullet+value.Str(v)))
	}
}

func (p *printer) treeOfMap(m *value.Map, indent int) {
	if indent > 0 {
		p.line(indent, p.paint(cyan, rule))
	}
	keys := m.Keys()
	if !p.KeepOrder {
		keys = sorted(keys)
	}
	for _, key := range keys {
		p.line(indent, p.paint(cyan, value.Str(key)), ":")
		p.tree(at(m, key), indent+4, "")
	}
}

func (p *printer) treeOfList(items []value.Value, indent int) {
	for _, item := range items {
		switch item.(type) {
		case *value.Map, *value.List, *value.Tuple, *value.Set:
			p.line(indent, p.paint(green, "|_"))
			p.tree(item, indent+2, "")
		default:
			p.tree(item, indent, "- ")
		}
	}
}

// noReturn shows in red why minions did not answer.
func (p *printer) noReturn(data value.Value) {
	reasons, ok := data.(*value.Map)
	if !ok {
		p.line(0, p.paint(red, value.Str(data)))
	}
	for _, minion := range sorted(reasons.Keys()) {
		p.line(0, p.paint(cyan, value.Str(minion)), ":")
		for _, line := range lines(value.Str(at(reasons, minion))) {
			p.line(0, p.paint(red, spaces(4)+line))
		}
	}
}
