package output

import "github.com/brine-cm/brine/internal/value"

// keys lists salt-key's sections, each a list of names or a map from name to fingerprint.
func (p *printer) keys(data value.Value) {
	sections, ok := data.(*value.Map)
	if !ok {
		p.nested(data)
	}
	margin := ""
	if p.Indent != nil {
		margin = spaces(min(*p.Indent, value.MaxDepth))
	}
	for _, section := range sorted(sections.Keys()) {
		title, titleColor, itemColor := keySection(value.Str(section))
		p.line(0, p.paint(titleColor, margin+title+":"))
		names, _ := value.Items(at(sections, section))
		for _, name := range sorted(names) {
			p.line(0, p.paint(itemColor, margin+value.Str(name)))
		}
		details, _ := at(sections, section).(*value.Map)
		for _, name := range sorted(details.Keys()) {
			p.line(0, p.paint(itemColor, margin+value.Str(name)+":  "+value.Str(at(details, name))))
		}
	}
}

func keySection(name string) (title string, titleColor, itemColor color) {
	switch name {
	case "minions":
		return "Accepted Keys", lightGreen, green
	case "minions_pre":
		return "Unaccepted Keys", lightRed, red
	case "minions_denied":
		return "Denied Keys", lightMagenta, magenta
	case "minions_rejected":
		return "Rejected Keys", lightBlue, blue
	case "local":
		return "Local Keys", lightMagenta, magenta
	}
	return name, cyan, cyan
}
