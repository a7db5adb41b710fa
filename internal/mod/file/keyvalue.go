package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

type keyvalueArgs struct {
	pathArg
	Key       string      `arg:"key" doc:"The key."`
	Value     value.Value `arg:"value" doc:"Its value."`
	KeyValues *value.Map  `arg:"key_values" doc:"Several keys and their values."`
	Separator string      `arg:"separator" default:"=" doc:"What stands between a key and its value."`
	fallbackArgs
	SearchOnly      bool   `arg:"search_only" doc:"Change nothing."`
	ShowChanges     bool   `arg:"show_changes" default:"true" doc:"Report a diff."`
	IgnoreIfMissing bool   `arg:"ignore_if_missing" doc:"Accept a file that is missing."`
	Count           int    `arg:"count" default:"1" doc:"How many lines a key keeps; -1 is all."`
	Uncomment       string `arg:"uncomment" doc:"Characters before a key that are ignored, and removed."`
	KeyIgnoreCase   bool   `arg:"key_ignore_case" doc:"Compare keys without regard to case."`
	ValueIgnoreCase bool   `arg:"value_ignore_case" doc:"Compare values without regard to case."`
}

var keyvalueState = decl.State[keyvalueArgs]{
	Name: "file.keyvalue",
	Doc:  "Ensure that keys in a file have the given values.",
	Plan: atPath(planKeyvalue),
}

func (a keyvalueArgs) settings() (settings []edit.Setting, _ error) {
	given := a.KeyValues
	if single := a.Key != "" && a.Value != nil; single == (given.Len() > 0) || a.Separator == "" {
		return nil, errors.New("give either key and value, or key_values, and a separator that is not empty")
	} else if single {
		given = value.MapOf(a.Key, a.Value)
	}
	for key, v := range given.Fields() {
		setting := edit.Setting{Key: key, Value: value.Str(v)}
		if _, isText := v.(value.String); !isText {
			setting.Note = " (from " + value.TypeOf(v) + " type)"
		}
		settings = append(settings, setting)
	}
	return settings, nil
}

func planKeyvalue(_ context.Context, h decl.Reader, path string, a keyvalueArgs) (decl.Plan, error) {
	settings, err := a.settings()
	if err != nil {
		return decl.Plan{}, err
	}
	var tally edit.Tally
	r, err := revise(h.Reader, path, false, edit.Cleanly(func(text string) (string, error) {
		text, tally = edit.KeyValues{
			Settings: settings, Separator: a.Separator, Count: a.Count, Uncomment: a.Uncomment,
			KeyIgnoreCase: a.KeyIgnoreCase, ValueIgnoreCase: a.ValueIgnoreCase, Fallback: edit.Fallback(a.fallbackArgs),
		}.Apply(text)
		return text, nil
	}))
	switch {
	case a.IgnoreIfMissing && host.IsAbsent(err):
		return decl.Satisfied("unable to open %s", path), nil
	case err != nil || !r.changed() || a.SearchOnly:
		return decl.Plan{}, err
	}
	would, changes := fmt.Sprintf("File %s is set to be changed (%d lines)", path, tally.Lines), value.MapOf("diff", true)
	if a.ShowChanges {
		would += "\nPredicted diff:\n\r\t\t" + strings.Join(tally.Diff, "\r\t\t")
		changes = value.MapOf("diff", strings.Join(tally.Diff, ""))
	}
	return oneStep(would, fmt.Sprintf("Changed %d lines", tally.Lines), changes, r.save), nil
}
