package migrate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

const maxShown = 5 << 20

// rendered is a managed file's content, or why there is none.
type rendered struct {
	digest        [sha256.Size]byte
	text, failure string
}

// render runs a copy of each state that supplies a file's content, with a private folder as its target.
func (p Program) render(ctx context.Context, states []*value.Map, args []string) (map[string]rendered, error) {
	dir, err := os.MkdirTemp("", "brine-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	copies, realPaths := value.NewMap(), map[string]string{}
	for i, state := range states {
		if harmless := contentOnly(state); harmless != nil {
			target := filepath.Join(dir, strconv.Itoa(i))
			copies.Set(target, value.MapOf("file."+state.Text("fun"), harmless))
			realPaths[target] = state.Text("name")
		}
	}
	files := map[string]rendered{}
	if copies.Len() == 0 {
		return files, nil
	}
	sls := filepath.Join(dir, "files.sls")
	text, err := value.JSON(copies, value.JSONOptions{})
	if err = errors.Join(err, os.WriteFile(sls, []byte("#!json\n"+text), 0o600)); err != nil {
		return nil, err
	}
	returned, err := p.call(ctx, append([]string{"state.template", sls, "test=False", "concurrent=True"}, args...)...)
	results, ok := returned.(*value.Map)
	if err == nil && !ok {
		err = fmt.Errorf("%s cannot render the files: %s", p.Name, faults(returned))
	}
	for _, entry := range results.Fields() {
		result, _ := entry.(*value.Map)
		target := result.Text("__id__")
		if result.Get("result") == value.Bool(false) {
			files[realPaths[target]] = rendered{failure: strings.ReplaceAll(result.Text("comment"), target, realPaths[target])}
		} else {
			err = errors.Join(err, collect(files, target, realPaths[target]))
		}
	}
	return files, err
}

// contentOnly returns the arguments that decide what a state's files hold, or nil if there is nothing to compare.
// It is a list of what is known to be harmless: no requisite, command, owner or second path is copied.
func contentOnly(state *value.Map) *value.List {
	source, templated := value.Repr(state.Get("source")), value.Truthy(state.Get("template"))
	switch function := state.Text("state") + "." + state.Text("fun"); {
	case function == "file.serialize", function == "file.recurse":
	case function != "file.managed", strings.Contains(source, "://") && !strings.Contains(source, "salt://") && !templated:
		return nil
	case !templated && !strings.Contains(source, "salt://") && !state.Has("contents_pillar") && !state.Has("contents_grains"):
		return nil
	}
	args := value.ListOf(value.MapOf("saltenv", state.Get("__env__")), value.MapOf("failhard", false))
	for name := range strings.FieldsSeq(`source source_hash source_hash_name skip_verify verify_ssl template context encoding encoding_errors
		contents contents_pillar contents_grains contents_newline contents_delimiter allow_empty include_pat exclude_pat maxdepth
		dataset dataset_pillar formatter serializer serializer_opts saltenv`) {
		if v, ok := state.Lookup(name); ok {
			args.Append(value.MapOf(name, v))
		}
	}
	if templated {
		args.Append(value.MapOf("defaults", templateVariables(state)))
	}
	return args
}

// templateVariables gives a template what it would have seen of the real state.
func templateVariables(state *value.Map) *value.Map {
	variables := value.NewMap()
	for name, v := range state.Fields() {
		switch {
		case strings.HasPrefix(name, "__"), name == "name" && state.Text("fun") == "recurse":
		case !strings.Contains(" state fun order source template context defaults saltenv ", " "+name+" "):
			variables.Set(name, v)
		}
	}
	variables.Update(state.Map("defaults"))
	return variables
}

// collect reads the file or tree at target, under the names that it would really have.
func collect(files map[string]rendered, target, realPath string) error {
	return filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		hash := sha256.New()
		head, err1 := io.ReadAll(io.LimitReader(io.TeeReader(file, hash), maxShown))
		rest, err2 := io.Copy(hash, file)
		content := rendered{digest: [sha256.Size]byte(hash.Sum(nil))}
		if rest == 0 && utf8.Valid(head) {
			content.text = string(head)
		}
		files[filepath.Join(realPath, strings.TrimPrefix(path, target))] = content
		return errors.Join(err1, err2)
	})
}
