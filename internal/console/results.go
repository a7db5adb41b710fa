package console

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

const (
	maxText = 256 << 10
	// stateOverhead is about what a state takes in JSON besides its texts.
	stateOverhead = 120
	maxNumber     = 1e12
	tagSeparator  = "_|-"
)

type stateResult string

const (
	failed      stateResult = "failed"
	changed     stateResult = "changed"
	wouldChange stateResult = "would_change"
	unchanged   stateResult = "unchanged"
)

type stateRow struct {
	ID       string      `value:"id"`
	Function string      `value:"fun"`
	Name     string      `value:"name"`
	SLS      string      `value:"sls"`
	Result   stateResult `value:"result"`
	Comment  string      `value:"comment"`
	Diff     string      `value:"diff"`
	Changes  string      `value:"changes"`
	Duration float64     `value:"duration_ms"`

	order float64
}

func (s *stateRow) texts() []*string {
	return []*string{&s.ID, &s.Function, &s.Name, &s.SLS, &s.Comment, &s.Diff, &s.Changes}
}

func returnOf(result *wire.Result) value.Value {
	if len(result.GetValue()) == 0 {
		return nil
	}
	return wire.Readable(result.GetValue())
}

// statesOf lists a state run's states, the failed ones first. It is nil for any other return.
func statesOf(returned value.Value) (rows []stateRow) {
	byTag, _ := returned.(*value.Map)
	for tag, entry := range byTag.Fields() {
		state, _ := entry.(*value.Map)
		parts := strings.Split(tag, tagSeparator)
		if len(parts) < 4 || !state.Has("result") {
			return nil
		}
		rows = append(rows, stateOf(parts, state))
	}
	late := func(s stateRow) float64 {
		if s.Result == failed {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(rows, func(a, b stateRow) int { return cmp.Or(cmp.Compare(late(a), late(b)), cmp.Compare(a.order, b.order)) })
	return rows
}

func stateOf(tag []string, state *value.Map) stateRow {
	row := stateRow{
		ID: tag[1], Function: tag[0] + "." + tag[len(tag)-1], Name: strings.Join(tag[2:len(tag)-1], tagSeparator), SLS: state.Text("__sls__"),
		Result: unchanged, Duration: number(state.Get("duration")), order: number(state.Get("__run_num__")),
	}
	if comment := state.Get("comment"); comment != nil {
		row.Comment = textOf(comment)
	}
	changes := state.Get("changes")
	switch result := state.Get("result"); {
	case result == nil:
		row.Result = wouldChange
	case !value.Truthy(result):
		row.Result = failed
	case value.Truthy(changes):
		row.Result = changed
	}
	if m, ok := changes.(*value.Map); ok {
		if row.Diff = m.Text("diff"); row.Diff != "" {
			changes = without(changes, "diff")
		}
	}
	if changes = without(changes, "pid"); value.Truthy(changes) {
		row.Changes = textOf(changes)
	}
	return row
}

func without(v value.Value, key string) value.Value {
	m, _ := v.(*value.Map)
	if !m.Has(key) {
		return v
	}
	m = m.Clone()
	m.Delete(key)
	return m
}

// number is 0 for what JSON cannot hold, which only a faulty minion sends.
func number(v value.Value) float64 {
	if n, err := strconv.ParseFloat(value.Str(v), 64); err == nil && n >= 0 && n < maxNumber {
		return n
	}
	return 0
}

// digestOf is the same for returns that differ only in their timings and pids.
func digestOf(returned value.Value) digest {
	states := statesOf(returned)
	if states == nil {
		return sha256.Sum256([]byte(value.Repr(without(returned, "pid"))))
	}
	var all []byte
	for _, s := range states {
		all = append(all, s.Result...)
		for _, text := range s.texts() {
			all = append(append(strconv.AppendInt(all, int64(len(*text)), 10), ':'), *text...)
		}
	}
	return sha256.Sum256(all)
}

// textOf shows a list or a mapping as YAML.
func textOf(v value.Value) string {
	switch v.(type) {
	case *value.Map, *value.List:
		if text, err := yaml.Dump(v, yaml.DumpOptions{Width: -1, AllowUnicode: true, NoAliases: true, Fallback: value.StrFallback}); err == nil {
			return strings.TrimSuffix(text, "\n")
		}
	}
	return value.Str(v)
}

func cut(text string, limit int) (_ string, truncated bool) {
	if len(text) <= limit {
		return text, false
	}
	return strings.ToValidUTF8(text[:limit], "") + "…", true
}
