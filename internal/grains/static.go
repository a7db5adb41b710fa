package grains

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/pyre"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

func (m *machine) withStatic() (*value.Map, error) {
	fromFile, err := m.grainsFile()
	if err != nil {
		return nil, err
	}
	m.override(fromFile)
	for _, key := range m.grains.Keys() {
		if slices.ContainsFunc(m.config.GrainsBlacklist, func(pattern string) bool { return matches(pattern, value.Str(key)) }) {
			m.grains.DeleteKey(key)
		}
	}
	m.override(value.CopyMap(m.config.Grains))
	return m.grains, nil
}

func (m *machine) override(static *value.Map) {
	if m.config.GrainsDeepMerge {
		m.grains.UpdateDeep(static, false)
	} else {
		m.grains.Update(static)
	}
}

// matches takes pattern as a glob, and then as a regular expression.
func matches(pattern, name string) bool {
	if glob.Match(pattern, name) {
		return true
	}
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := re.FullMatch(name)
	return match != nil
}

func (m *machine) grainsFile() (*value.Map, error) {
	path := filepath.Join(m.config.Dir, "grains")
	content, err := m.host.ReadFile(path)
	if host.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the grains file: %w", err)
	}
	loaded, err := yaml.Load(string(content))
	if located, ok := errors.AsType[*diag.Error](err); ok {
		located.At.File = path
		return nil, located
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	static, isMap := loaded.(*value.Map)
	if loaded != nil && !isMap {
		return nil, diag.Errorf(diag.Position{File: path, Line: 1}, "expected 'name: value' lines, not a %s", value.TypeOf(loaded))
	}
	return static, nil
}
