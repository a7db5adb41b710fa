package ini

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type stateArgs struct {
	Name string `arg:"name,required" doc:"The INI file."`
	formatArgs
}

// plan tries a change on a copy of the file.
func (a stateArgs) plan(h decl.Reader, change func(*session) error) (decl.Plan, error) {
	s, err := a.read(h, a.Name)
	if err != nil {
		return decl.Plan{}, err
	}
	if err := change(s); err != nil {
		return decl.Plan{}, fmt.Errorf("%s: %w", a.Name, err)
	}
	if !s.changed {
		return decl.Plan{Comment: "No anomaly detected", DryComment: cmp.Or(s.story, "No changes detected.")}, nil
	}
	return decl.Steps(decl.Step{
		Would: s.story, Did: "Changes take effect", Changes: s.changes, Forecast: value.NewMap(),
		Do: func(_ context.Context, w decl.Writer, _ *decl.Report) error {
			_, err := a.edit(w, a.Name, change)
			return err
		},
	}), nil
}

type optionsPresentArgs struct {
	stateArgs
	Sections *value.Map `arg:"sections" doc:"The options of each section, and options for the top of the file."`
	Strict   bool       `arg:"strict" doc:"Remove the other options of these sections, and of the top of the file."`
	spacingArg
}

var optionsPresent = decl.State[optionsPresentArgs]{
	Name: "ini.options_present", Doc: "Ensure that an INI file has options.",
	Plan: func(_ context.Context, h decl.Reader, a optionsPresentArgs) (decl.Plan, error) {
		return a.plan(h, func(s *session) error {
			s.noSpaces = a.NoSpaces
			return s.setAll(a.Sections, a.Strict)
		})
	},
}

type optionsAbsentArgs struct {
	stateArgs
	Sections *value.Map `arg:"sections" doc:"The options to remove from each section. Any other name is an option at the top of the file."`
}

var optionsAbsent = decl.State[optionsAbsentArgs]{
	Name: "ini.options_absent", Doc: "Ensure that an INI file lacks options.",
	Plan: func(_ context.Context, h decl.Reader, a optionsAbsentArgs) (decl.Plan, error) {
		return a.plan(h, func(s *session) error {
			for name, keys := range a.Sections.All() {
				if section := value.Str(name); keys == nil || !s.hasSection(section) && s.options("").Has(section) {
					s.removeOption("", section)
				} else {
					for _, key := range namesIn(keys) {
						s.removeOption(section, key)
					}
				}
			}
			return nil
		})
	},
}

// namesIn reads one name, a list of names, or the keys of a mapping.
func namesIn(v value.Value) []string {
	if m, ok := v.(*value.Map); ok {
		v = value.ListOf(m.Keys()...)
	}
	return value.Texts(v)
}

type sectionsArgs struct {
	stateArgs
	Sections value.Value `arg:"sections" doc:"The names of the sections."`
}

var sectionsPresent = decl.State[sectionsArgs]{
	Name: "ini.sections_present", Doc: "Ensure that an INI file has sections.",
	Plan: func(_ context.Context, h decl.Reader, a sectionsArgs) (decl.Plan, error) {
		return a.plan(h, func(s *session) error {
			for _, name := range namesIn(a.Sections) {
				if s.hasSection(name) {
					s.tell("Section unchanged %s.", name)
					continue
				}
				s.tell("Created new section %s.", name)
				if err := s.setSection(name, nil, false); err != nil {
					return err
				}
			}
			return nil
		})
	},
}

var sectionsAbsent = decl.State[sectionsArgs]{
	Name: "ini.sections_absent", Doc: "Ensure that an INI file lacks sections.",
	Plan: func(_ context.Context, h decl.Reader, a sectionsArgs) (decl.Plan, error) {
		return a.plan(h, func(s *session) error {
			for _, name := range namesIn(a.Sections) {
				if old := s.removeSection(name); old != nil {
					s.tell("Deleted section %s.", name)
					s.changes.Set(name, old)
				} else {
					s.tell("Section %s does not exist.", name)
				}
			}
			return nil
		})
	},
}
