package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

const width = 120

var (
	digits    = regexp.MustCompile(`\d{20,}`)
	started   = regexp.MustCompile(`(Started:) +[\d:.]+`)
	durations = regexp.MustCompile(`(Duration:|Total run time:) +[\d.]+ +m?s`)
	prompts   = regexp.MustCompile(`(?m)^\$ `)
)

// normalise turns what a step printed into its part of a transcript.
func normalise(step, output string) string {
	output = digits.ReplaceAllStringFunc(visible(output), func(number string) string {
		if len(number) == 20 && strings.HasPrefix(number, "20") {
			return "<jid>"
		}
		return number
	})
	output = durations.ReplaceAllString(started.ReplaceAllString(output, "$1 <time>"), "$1 <duration>")
	if documents := jsonDocuments(output); documents != nil && strings.Contains(step, "--out=json") {
		printed, perMinion := make([]string, len(documents)), true
		for i, document := range documents {
			object, _ := document.(map[string]any)
			printed[i], perMinion = pretty(steady(document), "", 0), perMinion && len(object) == 1
		}
		if perMinion {
			slices.Sort(printed) // minions answer in any order
		}
		return strings.Join(printed, "\n") + "\n"
	}
	output = prompts.ReplaceAllLiteralString(output, `\$ `)
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "[no newline]\n"
	}
	return output
}

// visible escapes carriage returns, and bytes that are not UTF-8.
func visible(text string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '\r':
			out.WriteString(`\r`)
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			fmt.Fprintf(&out, `\x%02x`, text[i])
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// jsonDocuments returns the objects or arrays that make up text, or nil if it holds anything else.
func jsonDocuments(text string) (documents []any) {
	for text = strings.TrimSpace(text); text != ""; {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		var document any
		if text[0] != '{' && text[0] != '[' || decoder.Decode(&document) != nil {
			return nil
		}
		documents, text = append(documents, document), strings.TrimSpace(text[decoder.InputOffset():])
	}
	return documents
}

// runNumber is -1 for anything but a state's result.
func runNumber(v any) int64 {
	object, _ := v.(map[string]any)
	number, _ := object["__run_num__"].(json.Number)
	if n, err := number.Int64(); err == nil {
		return n
	}
	return -1
}

// steady removes what differs between two correct runs, in place.
func steady(v any) any {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			steady(item)
		}
	case map[string]any:
		if _, isState := v["__run_num__"]; isState {
			delete(v, "start_time")
			delete(v, "duration")
			if comment := v["comment"]; v["result"] == false && comment != nil && comment != "" {
				v["comment"] = "<why it failed>"
			}
		}
		for key, item := range v {
			if steady(item); key == "pid" || key == "_stamp" || key == "StartTime" {
				v[key] = "<" + key + ">"
			}
		}
	}
	return v
}

// keysOf sorts by name, but keeps states in the order in which they ran.
func keysOf(object map[string]any) []string {
	return slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(cmp.Compare(runNumber(object[a]), runNumber(object[b])), cmp.Compare(a, b))
	})
}

// flat is JSON on one line, spelled as Python spells it.
func flat(v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return quote(v)
	case json.Number:
		if f, err := v.Float64(); err == nil && strings.ContainsAny(v.String(), ".eE") {
			return value.Repr(value.Float(f))
		}
	case []any:
		for _, item := range v {
			parts = append(parts, flat(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range keysOf(v) {
			parts = append(parts, quote(key)+": "+flat(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(v)
}

func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
			out.WriteString(`\` + `"\bfnrt`[i:i+1])
		} else if r < ' ' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// pretty wraps what does not fit on a line of which some columns are used already.
func pretty(v any, indent string, used int) string {
	line, length := flat(v), utf8.RuneCountInString
	if len(indent)+used+length(line) <= width {
		return line
	}
	inner := indent + " "
	var rows []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			rows = append(rows, inner+pretty(item, inner, 0))
		}
	case map[string]any:
		for _, key := range keysOf(v) {
			label := quote(key) + ": "
			cell := label + pretty(v[key], inner, length(label))
			if last := len(rows) - 1; last >= 0 && !strings.Contains(cell+rows[last], "\n") && length(rows[last])+length(cell)+2 <= width {
				rows[last] += ", " + cell
			} else {
				rows = append(rows, inner+cell)
			}
		}
	}
	if len(rows) == 0 {
		return line
	}
	return line[:1] + "\n" + strings.Join(rows, ",\n") + "\n" + indent + line[len(line)-1:]
}

func TestNormalise(t *testing.T) {
	long := strings.Repeat("é", 110)
	for _, c := range []struct{ step, output, want string }{
		{"echo", "$ a\r\xff", "\\$ a\\r\\xff[no newline]\n"},
		{"echo", "20260102030405060708 120260102030405060708\n", "<jid> 120260102030405060708\n"},
		{"echo", "Started: 01:02:03.4 Duration: 1.5 ms\n", "Started: <time> Duration: <duration>\n"},
		{"echo", `{"b": 1, "a": 2}` + "\n", `{"b": 1, "a": 2}` + "\n"},
		{"--out=json", `{"b": 1e3} {"a": {"pid": 7}}`, `{"a": {"pid": "<pid>"}}` + "\n" + `{"b": 1000.0}` + "\n"},
		{"--out=json", `{"a": 1} and more` + "\n", `{"a": 1} and more` + "\n"},
		{
			"--out=json", `{"a": {"__run_num__": 1, "result": false, "comment": "x", "duration": 2}, "b": {"__run_num__": 0}}`,
			`{"b": {"__run_num__": 0}, "a": {"__run_num__": 1, "comment": "<why it failed>", "result": false}}` + "\n",
		},
		{"--out=json", `{"a": "` + long + `", "b": [], "c": null}`, "{\n \"a\": \"" + long + "\",\n \"b\": [], \"c\": null\n}\n"},
	} {
		if got := normalise(c.step, c.output); got != c.want {
			t.Errorf("%q:\n got %q\nwant %q", c.output, got, c.want)
		}
	}
}
