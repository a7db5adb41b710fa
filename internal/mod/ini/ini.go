// Package ini is Salt's ini module: options and sections in INI files.
package ini

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "ini", Defs: []decl.Def{
	&optionsPresent, &optionsAbsent, &sectionsPresent, &sectionsAbsent,
	&setOption, &getOption, &removeOption, &getSection, &removeSection, &getINI,
}}

// encoding refuses what is not UTF-8 or a part of it.
type encoding string

// Parse reads the argument.
func (*encoding) Parse(v value.Value) error {
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(value.Str(v)))
	if !slices.Contains([]string{"utf8", "utf8sig", "ascii"}, name) {
		return fmt.Errorf("'%s' is not supported; use utf-8", value.Str(v))
	}
	return nil
}

type formatArgs struct {
	Separator conffile.Line `arg:"separator" default:"=" doc:"What stands between a name and its value."`
	Encoding  encoding      `arg:"encoding" doc:"The file's encoding, which must be UTF-8."`
}

type spacingArg struct {
	NoSpaces bool `arg:"no_spaces" doc:"Write every option without spaces around the separator."`
}

func (f formatArgs) open(text string) *session {
	return &session{document: parse(text, cmp.Or(string(f.Separator), "=")), changes: value.NewMap()}
}

func (f formatArgs) read(h decl.Reader, path string) (*session, error) {
	lines, err := conffile.Read(h.Reader, path)
	return f.open(edit.Join(lines)), err
}

// edit returns the changes that it made.
func (f formatArgs) edit(w decl.Writer, path string, change func(*session) error) (changes *value.Map, err error) {
	err = conffile.Rewrite(w, path, edit.Cleanly(func(text string) (string, error) {
		s := f.open(text)
		if err := change(s); err != nil || !s.changed {
			return text, err
		}
		changes = s.changes
		return s.String(), nil
	}))
	return changes, err
}

type fileArg struct {
	File string `arg:"file_name,required" doc:"The INI file."`
}

type setArgs struct {
	fileArg
	Sections *value.Map `arg:"sections" doc:"The options of each section, and options for the top of the file."`
	formatArgs
	spacingArg
}

var setOption = decl.Action[setArgs, *value.Map]{
	Name: "ini.set_option", Doc: "Set options, and return what changed.",
	Run: func(_ context.Context, w decl.Writer, a setArgs) (*value.Map, error) {
		return a.edit(w, a.File, func(s *session) error {
			s.noSpaces = a.NoSpaces
			return s.setAll(a.Sections, false)
		})
	},
}

type sectionArg struct {
	fileArg
	Section string `arg:"section,required" doc:"The section, or None for the top of the file."`
}

type optionArgs struct {
	sectionArg
	Option string `arg:"option,required" doc:"The option."`
	formatArgs
}

var getOption = decl.Query[optionArgs, value.Value]{
	Name: "ini.get_option", Doc: "Return an option's value, or None.",
	Run: func(_ context.Context, h decl.Reader, a optionArgs) (value.Value, error) {
		s, err := a.read(h, a.File)
		return s.options(a.Section).Get(a.Option), err
	},
}

var removeOption = decl.Action[optionArgs, value.Value]{
	Name: "ini.remove_option", Doc: "Remove an option, and return its value, or None.",
	Run: func(_ context.Context, w decl.Writer, a optionArgs) (old value.Value, err error) {
		_, err = a.edit(w, a.File, func(s *session) error {
			old = s.remove(a.Section, a.Option)
			return nil
		})
		return old, err
	},
}

type sectionArgs struct {
	sectionArg
	formatArgs
}

var getSection = decl.Query[sectionArgs, *value.Map]{
	Name: "ini.get_section", Doc: "Return a section's options.",
	Run: func(_ context.Context, h decl.Reader, a sectionArgs) (*value.Map, error) {
		s, err := a.read(h, a.File)
		return s.options(a.Section), err
	},
}

var removeSection = decl.Action[sectionArgs, value.Value]{
	Name: "ini.remove_section", Doc: "Remove a section, and return its options, or None.",
	Run: func(_ context.Context, w decl.Writer, a sectionArgs) (old value.Value, err error) {
		_, err = a.edit(w, a.File, func(s *session) error {
			old = s.removeSection(a.Section)
			return nil
		})
		return old, err
	},
}

type getArgs struct {
	fileArg
	formatArgs
}

var getINI = decl.Query[getArgs, *value.Map]{
	Name: "ini.get_ini", Doc: "Return the whole file as a mapping.",
	Run: func(_ context.Context, h decl.Reader, a getArgs) (*value.Map, error) {
		s, err := a.read(h, a.File)
		all := s.options("")
		for _, it := range s.items {
			if it.header {
				all.Set(it.section, s.options(it.section))
			}
		}
		return all, err
	},
}
