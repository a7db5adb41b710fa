// Package migrate helps a fleet move over from Salt.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/mod/file/diff"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// Difference is one thing on which Salt and Brine disagree.
type Difference struct{ Subject, Detail string }

// Comparison is what Verify found.
type Comparison struct {
	States, Files int
	Differences   []Difference
	// Unrendered are the files that neither could render, and so were not compared.
	Unrendered []string
}

// Verify compiles with both programs, and renders their managed files in a private folder.
// With no sls, it takes the highstate. args are further named arguments, such as saltenv=dev.
func Verify(ctx context.Context, salt, brine Program, sls, args []string) (Comparison, error) {
	var theirs, ours outcome
	var failures [2]error
	var both sync.WaitGroup
	both.Go(func() { theirs, failures[0] = salt.evaluate(ctx, sls, args) })
	both.Go(func() { ours, failures[1] = brine.evaluate(ctx, sls, args) })
	both.Wait()
	if err := errors.Join(failures[:]...); err != nil {
		return Comparison{}, err
	}
	var c Comparison
	c.compareStates(theirs.states, ours.states)
	c.compareFiles(theirs.files, ours.files)
	return c, nil
}

func (c *Comparison) differ(subject, detail string) {
	c.Differences = append(c.Differences, Difference{subject, detail})
}

func label(state *value.Map) string {
	text := fmt.Sprintf("%s.%s %s", state.Text("state"), state.Text("fun"), state.Text("__id__"))
	if name := value.Str(state.Get("name")); name != state.Text("__id__") {
		text += fmt.Sprintf(" (%s)", name)
	}
	return text
}

func index(states []*value.Map) (labels []string, byLabel map[string]*value.Map) {
	byLabel = map[string]*value.Map{}
	for _, state := range states {
		labels, byLabel[label(state)] = append(labels, label(state)), state
	}
	return labels, byLabel
}

func (c *Comparison) compareStates(theirs, ours []*value.Map) {
	theirOrder, inSalt := index(theirs)
	ourOrder, inBrine := index(ours)
	for _, name := range theirOrder {
		if c.States++; inBrine[name] == nil {
			c.differ("state "+name, "only in Salt")
		} else if before, after := describe(inSalt[name]), describe(inBrine[name]); before != after {
			c.differ("state "+name, textDiff(before, after))
		}
	}
	for _, name := range ourOrder {
		if inSalt[name] == nil {
			c.States++
			c.differ("state "+name, "only in Brine")
		}
	}
	theirOrder = slices.DeleteFunc(theirOrder, func(name string) bool { return inBrine[name] == nil })
	ourOrder = slices.DeleteFunc(ourOrder, func(name string) bool { return inSalt[name] == nil })
	if !slices.Equal(theirOrder, ourOrder) {
		c.differ("the order of the states", textDiff(strings.Join(theirOrder, "\n")+"\n", strings.Join(ourOrder, "\n")+"\n"))
	}
}

// describe leaves out the number that orders a state, which shifts whenever another is missing.
func describe(state *value.Map) string {
	state = state.Clone()
	state.Delete("order")
	text, err := yaml.Dump(state, yaml.DumpOptions{SortKeys: true})
	if err != nil {
		return value.Repr(state) + "\n"
	}
	return text
}

func (c *Comparison) compareFiles(theirs, ours map[string]rendered) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(ours))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		salt, inSalt := theirs[path]
		brine, inBrine := ours[path]
		if salt.failure != "" && brine.failure != "" {
			c.Unrendered = append(c.Unrendered, path+": "+brine.failure)
			continue
		}
		switch c.Files++; {
		case salt.failure != "":
			c.differ("file "+path, "Salt cannot render it: "+salt.failure)
		case brine.failure != "":
			c.differ("file "+path, "Brine cannot render it: "+brine.failure)
		case !inBrine:
			c.differ("file "+path, "only in Salt")
		case !inSalt:
			c.differ("file "+path, "only in Brine")
		case salt.digest != brine.digest:
			c.differ("file "+path, cmp.Or(textDiff(salt.text, brine.text), "the content differs, and is binary or too large to show"))
		}
	}
}

func textDiff(salt, brine string) string {
	_, hunks, found := strings.Cut(diff.Text(salt, brine), "@@")
	if !found {
		return ""
	}
	return "@@" + strings.ReplaceAll(strings.TrimSuffix(hunks, "\n"), "\r", `\r`)
}
