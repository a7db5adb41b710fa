package eauth

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/value"
)

// settings reads the master's settings, or those in one backend's section, and keeps the first fault.
type settings struct {
	config  *config.Master
	values  *value.Map
	backend string // empty for the master's own settings
	read    []string
	err     error
}

func (s *settings) refuse(key, format string, args ...any) {
	switch cause := fmt.Sprintf(format, args...); {
	case s.err != nil:
	case s.backend == "":
		s.err = s.config.Errorf(key, "%s", cause)
	case key == "":
		s.err = s.config.Errorf("external_auth", "%s: %s", s.backend, cause)
	default:
		s.err = s.config.Errorf("external_auth", "%s: %s: %s", s.backend, key, cause)
	}
}

func (s *settings) get(key string) value.Value {
	s.read = append(s.read, key)
	return s.values.Get(key)
}

// text never quotes what it refuses, which may be a password.
func (s *settings) text(key, otherwise string) string {
	switch v := s.get(key).(type) {
	case nil:
		return otherwise
	case *value.Map, *value.List, value.Bool:
		s.refuse(key, "must be text, not a %s; put it in quotes", v.Type())
		return otherwise
	default:
		return value.Str(v)
	}
}

func (s *settings) required(key string) string {
	text := s.text(key, "")
	if text == "" {
		s.refuse(key, "must be set")
	}
	return text
}

func (s *settings) choice(key string, choices ...string) string {
	text := s.text(key, choices[0])
	if !slices.Contains(choices, text) {
		s.refuse(key, "must be one of %s, not '%s'", strings.Join(choices, ", "), text)
	}
	return text
}

func (s *settings) flag(key string) bool {
	v := s.get(key)
	if v != nil && !value.Equal(v, value.Bool(true)) && !value.Equal(v, value.Bool(false)) {
		s.refuse(key, "must be True or False, not %s", value.Repr(v))
	}
	return value.Equal(v, value.Bool(true))
}

func (s *settings) number(key string, otherwise, least, most int) int {
	text := s.text(key, strconv.Itoa(otherwise))
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		s.refuse(key, "must be a whole number from %d to %d, not '%s'", least, most, text)
	}
	return n
}
