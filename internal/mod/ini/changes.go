package ini

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// session makes changes to a document, and tells of them as a real run and a dry run do.
type session struct {
	*document
	changes *value.Map
	story   string
}

func (s *session) tell(format string, args ...any) { s.story += fmt.Sprintf(format, args...) + "\n" }

func keyIn(section, key string) string {
	if section == "" {
		return key
	}
	return key + " in section " + section
}

func (s *session) record(section, key string, change value.Value) {
	into := s.changes
	if section != "" {
		if into.Map(section) == nil {
			into.Set(section, value.NewMap())
		}
		into = into.Map(section)
	}
	into.Set(key, change)
}

func transition(before, after value.Value) *value.Map {
	return value.MapOf("before", before, "after", after)
}

// setAll takes sections, which are mappings, and options for the top of the file.
func (s *session) setAll(sections *value.Map, strict bool) error {
	if strict {
		s.prune("", sections)
	}
	for name, content := range sections.All() {
		var err error
		if options, ok := content.(*value.Map); ok {
			err = s.setSection(value.Str(name), options, strict)
		} else {
			err = s.setOption("", value.Str(name), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) setSection(name string, options *value.Map, strict bool) error {
	isNew := !s.hasSection(name)
	if isNew {
		if err := s.addSection(name); err != nil {
			return err
		}
	}
	if strict {
		s.prune(name, options)
	}
	for key, v := range options.All() {
		if err := s.setOption(name, value.Str(key), v); err != nil {
			return err
		}
	}
	if isNew {
		s.changes.Set(name, transition(nil, s.options(name)))
	}
	return nil
}

func (s *session) setOption(section, key string, v value.Value) error {
	lines := strings.Split(strings.TrimLeft(strings.TrimRight(value.Str(v), " \t\r\n"), " \t"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	before, after := s.options(section).Get(key), strings.Join(lines, "\n")
	if before == value.String(after) {
		s.tell("Unchanged key %s.", keyIn(section, key))
		return nil
	}
	s.tell("Changed key %s.", keyIn(section, key))
	s.record(section, key, transition(before, value.String(after)))
	return s.set(section, key, after)
}

func (s *session) prune(section string, wanted *value.Map) {
	verb := "Deleted"
	if section == "" {
		verb = "Removed"
	}
	for key := range s.options(section).Fields() {
		if !slices.ContainsFunc(wanted.Keys(), func(k value.Value) bool { return value.Str(k) == key }) {
			s.tell("%s key %s.", verb, keyIn(section, key))
			s.record(section, key, transition(s.remove(section, key), nil))
		}
	}
}

func (s *session) removeOption(section, key string) {
	if old := s.remove(section, key); old != nil {
		s.tell("Deleted key %s.", keyIn(section, key))
		s.record(section, key, old)
	} else {
		s.tell("Key %s does not exist.", keyIn(section, key))
	}
}
