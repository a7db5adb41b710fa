package jinja_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"testing"

	"github.com/brine-cm/brine/internal/jinja"
	"github.com/brine-cm/brine/internal/testenv"
)

var (
	oracleCases = flag.Int("jinja.cases", 1500, "how many generated templates to compare with Jinja2")
	oracleSeed  = flag.Uint64("jinja.seed", 1, "the seed of the generated templates")
)

type oracleCase struct {
	Source  string        `json:"source"`
	Lenient bool          `json:"lenient"`
	Options oracleOptions `json:"options"`
}

type oracleOptions struct {
	TrimBlocks          bool   `json:"trim_blocks"`
	LstripBlocks        bool   `json:"lstrip_blocks"`
	KeepTrailingNewline bool   `json:"keep_trailing_newline"`
	NewlineSequence     string `json:"newline_sequence,omitempty"`
	LineStatementPrefix string `json:"line_statement_prefix,omitempty"`
	LineCommentPrefix   string `json:"line_comment_prefix,omitempty"`
}

type oracleResult struct{ Text, Error string }

func askJinja2(t *testing.T, cases []oracleCase) []oracleResult {
	t.Helper()
	var input, stderr bytes.Buffer
	lines := []any{map[string]any{"files": files, "variables": variablesJSON}}
	for _, c := range cases {
		lines = append(lines, c)
	}
	for _, line := range lines {
		if err := json.NewEncoder(&input).Encode(line); err != nil {
			t.Fatal(err)
		}
	}
	python := exec.CommandContext(t.Context(), testenv.NeedPython(t, "jinja2"), "testdata/oracle.py")
	python.Stdin, python.Stderr = &input, &stderr
	output, err := python.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	results, decoder := make([]oracleResult, len(cases)), json.NewDecoder(bytes.NewReader(output))
	for i := range results {
		if err := decoder.Decode(&results[i]); err != nil {
			t.Fatal(err)
		}
	}
	return results
}

func TestExamplesAgreeWithJinja2(t *testing.T) {
	var cases []oracleCase
	var wants []string
	for _, list := range examples {
		for _, e := range list {
			cases, wants = append(cases, oracleCase{Source: e.source}), append(wants, e.want)
		}
	}
	for i, result := range askJinja2(t, cases) {
		if result.Text != wants[i] {
			t.Errorf("%s\nJinja2 gives %+v\nthe table has %q", cases[i].Source, result, wants[i])
		}
	}
}

// TestGeneratedTemplatesAgreeWithJinja2 wants the same text, or a failure from both.
func TestGeneratedTemplatesAgreeWithJinja2(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*oracleSeed, 0))}
	cases := make([]oracleCase, *oracleCases)
	for i := range cases {
		cases[i] = g.oracleCase()
	}
	// Python prints these objects with their addresses, which no template can rely on.
	unstable := regexp.MustCompile(`(?i)\bat.0x[0-9a-f]|at%200x`)
	unsupported := regexp.MustCompile(`not supported$|limit of`)
	var same, bothFail, skipped int
	for i, want := range askJinja2(t, cases) {
		c, o := cases[i], cases[i].Options
		got, err := renderWith(t, c.Source, jinja.Options{
			TrimBlocks: o.TrimBlocks, LstripBlocks: o.LstripBlocks, KeepTrailingNewline: o.KeepTrailingNewline,
			NewlineSequence: o.NewlineSequence, LineStatementPrefix: o.LineStatementPrefix, LineCommentPrefix: o.LineCommentPrefix,
		}, jinja.Environment{AllowUndefined: c.Lenient})
		switch {
		case err != nil && want.Error != "":
			bothFail++
		case err == nil && want.Error == "" && got == want.Text:
			same++
		case unstable.MatchString(want.Text) || err != nil && unsupported.MatchString(cause(err)):
			skipped++
		default:
			t.Errorf("%q lenient=%v %+v\n got %q %s\nwant %q %s", c.Source, c.Lenient, o, got, cause(err), want.Text, want.Error)
		}
	}
	t.Logf("of %d templates, %d give the same text, %d fail in both, and %d cannot be compared", len(cases), same, bothFail, skipped)
	if same < len(cases)/2 {
		t.Error("too few of the generated templates render")
	}
}
