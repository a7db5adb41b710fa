package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/file/format"
	"github.com/brine-cm/brine/internal/value"
)

type serializeArgs struct {
	pathArg
	Dataset       value.Value `arg:"dataset" doc:"The data."`
	DatasetPillar string      `arg:"dataset_pillar" doc:"The pillar key that holds the data."`
	ownerArgs
	Mode          mode   `arg:"mode" doc:"The permissions."`
	Backup        string `arg:"backup" doc:"With minion, keep the old content in the cache."`
	MakeDirs      bool   `arg:"makedirs" doc:"Create missing parent directories."`
	ShowChanges   bool   `arg:"show_changes,alias=show_diff" default:"true" doc:"Report a diff."`
	Create        bool   `arg:"create" default:"true" doc:"Create the file if it is missing."`
	MergeIfExists bool   `arg:"merge_if_exists" doc:"Merge the data into what the file holds."`
	encodingArgs
	Serializer       string       `arg:"serializer,alias=formatter" doc:"One of yaml, json, python and configparser; by default yaml."`
	SerializerOpts   []*value.Map `arg:"serializer_opts" doc:"Options for the serializer."`
	DeserializerOpts value.Value  `arg:"deserializer_opts,unsupported" doc:"Options for reading the file."`
}

var serializeState = decl.State[serializeArgs]{
	Name: "file.serialize",
	Doc:  "Ensure that a file holds the given data.",
	Plan: atPath(planSerialize),
}

func (a serializeArgs) dataset(ctx context.Context, h decl.Reader) (value.Value, error) {
	switch {
	case (a.Dataset == nil) == (a.DatasetPillar == ""):
		return nil, errors.New("Specify exactly one of 'dataset' and 'dataset_pillar'")
	case a.Dataset != nil:
		return a.Dataset, nil
	}
	return lookUp(ctx, "Pillar", h.Pillar, a.DatasetPillar, "")
}

func (a serializeArgs) write(as format.Format, data value.Value) (*content, error) {
	options := value.NewMap()
	for _, some := range a.SerializerOpts {
		options.Update(some)
	}
	text, err := as.Write(data, options)
	if err != nil {
		return nil, err
	}
	return a.encode(text + "\n")
}

func planSerialize(ctx context.Context, h decl.Reader, path string, a serializeArgs) (decl.Plan, error) {
	now, err := lookThrough(h.Reader, path)
	if err != nil || !now.exists && !a.Create {
		return notCreated(path), err
	}
	as, formatErr := format.Named(cmp.Or(strings.ToLower(a.Serializer), "yaml"))
	data, err := a.dataset(ctx, h)
	if err = cmp.Or(formatErr, err); err != nil {
		return decl.Plan{}, err
	}
	var merged *value.Map // how the data differs from the file's
	if a.MergeIfExists && now.isFile() {
		if data, merged, err = mergeInto(h, now.path, as, data); err != nil {
			return decl.Plan{}, err
		}
	}
	f := &wantedFile{name: path, now: now, perms: a.perms(h.Reader, a.Mode), makeDirs: a.MakeDirs, backup: a.Backup, hideDiff: !a.ShowChanges}
	if merged == nil || merged.Len() > 0 {
		if f.content, err = a.write(as, data); err != nil {
			return decl.Plan{}, err
		}
	}
	plan, err := f.plan(h.Reader)
	if plan.DryComment = "The file " + path + " is in the correct state"; merged != nil {
		plan.Comment = plan.DryComment
	}
	if len(plan.Steps) > 0 {
		plan.Steps[0].Would = "Dataset will be serialized and stored into " + path
		if merged.Len() > 0 && a.ShowChanges {
			plan.Steps[0].Changes.Set("diff", merged)
		}
	}
	return plan, err
}

func mergeInto(h decl.Reader, path string, as format.Format, data value.Value) (merged value.Value, changes *value.Map, _ error) {
	_, text, err := readWhole(h.Reader, path)
	if err != nil || strings.TrimSpace(text) == "" {
		return data, nil, err
	}
	held, err := as.Read(text)
	if err != nil {
		return nil, nil, fmt.Errorf("Failed to read the data in %s: %w", path, err)
	} else if held == nil {
		return data, nil, nil
	}
	old, oldIsMap := held.(*value.Map)
	over, overIsMap := data.(*value.Map)
	if !oldIsMap || !overIsMap {
		return nil, nil, errors.New("merge_if_exists needs a mapping, both in the file and in the dataset")
	}
	result := value.Merge(old, over, value.MergeOptions{})
	return result, differences(old, result), nil
}

// differences describes what a merge added or changed, in Salt's form.
func differences(before, after *value.Map) *value.Map {
	found := value.NewMap()
	for key, v := range after.All() {
		old, had := before.LookupKey(key)
		oldMap, wasMap := old.(*value.Map)
		newMap, isMap := v.(*value.Map)
		switch {
		case !had:
			found.SetKey(key, value.MapOf("old", "<_null_>", "new", v))
		case value.Equal(old, v):
		case wasMap && isMap:
			found.SetKey(key, differences(oldMap, newMap))
		default:
			found.SetKey(key, value.MapOf("old", old, "new", v))
		}
	}
	return found
}
