package runner

import (
	"regexp"
	"slices"

	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
)

// masker finds the secrets among settings by their names, and by their places in a text.
type masker struct {
	name, hookName, userInfo, dsn, parameter, privateKey *regexp.Regexp
	// byName is off inside settings whose keys, such as the names of nodegroups, say nothing about their values.
	byName bool
}

// maskSettings returns a copy of the settings without their secrets.
func maskSettings(settings *value.Map) *value.Map {
	m := masker{
		name:       regexp.MustCompile(`(?i)pass|secret|credential|private|authorization|cookie|(key|token|pwd?)([._-]?(id|data|text))?$|(api|access)[._-]?keys|tokens$`),
		hookName:   regexp.MustCompile(`(?i)hook`),
		userInfo:   regexp.MustCompile(`(://)\S*@`),
		dsn:        regexp.MustCompile(`(^|\s)([^\s:/@]+:)([^\s/]\S*)?@`),
		parameter:  regexp.MustCompile(`(?i)((?:pass\w*|pwd|secret|token|key|sig|signature)\s*=\s*)('(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\S+)`),
		privateKey: regexp.MustCompile(`PRIVATE KEY( BLOCK)?-----`),
	}
	masked := value.NewMap()
	for key, setting := range settings.All() {
		m.byName = !slices.Contains([]string{"nodegroups", "file_roots", "pillar_roots", "reactor", "saltgui_templates"}, value.Str(key))
		masked.SetKey(key, m.mask(value.Str(key), setting, false))
	}
	return masked
}

func (m masker) mask(name string, v value.Value, isSecret bool) value.Value {
	isSecret = isSecret || m.byName && m.name.MatchString(name)
	switch plain := value.Plain(v).(type) {
	case nil, value.Bool:
		return v
	case *value.Map:
		masked := value.NewMap()
		for key, inner := range plain.All() {
			masked.SetKey(m.mask("", key, false), m.mask(value.Str(key), inner, isSecret)) // a git remote with options is a key
		}
		return masked
	case value.String:
		text := string(plain)
		if text == "" {
			return v
		}
		isHook := m.byName && m.hookName.MatchString(name) && text[0] != '/' // whoever has a webhook's address may use it
		if isSecret || isHook || m.privateKey.MatchString(text) {
			return value.String(secret.Mask)
		}
		text = m.userInfo.ReplaceAllString(text, "${1}"+secret.Mask+"@")
		text = m.dsn.ReplaceAllString(text, "${1}${2}"+secret.Mask+"@")
		return value.String(m.parameter.ReplaceAllString(text, "${1}"+secret.Mask))
	}
	if items, isList := value.Items(v); isList {
		masked := make([]value.Value, len(items))
		for i, item := range items {
			masked[i] = m.mask(name, item, isSecret)
		}
		return value.ListOf(masked...)
	}
	if isSecret {
		return value.String(secret.Mask)
	}
	return v
}
