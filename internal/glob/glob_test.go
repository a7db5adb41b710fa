package glob

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*", "", true},
		{"web*", "web/1\n", true},
		{"web?", "webé", true},
		{"web?", "web", false},
		{"Web1", "web1", false},
		{"web[1-3]", "web2", true},
		{"web[!1-3]", "web2", false},
		{"[]]", "]", true},
		{"[!]", "[!]", true},
		{"a[", "a[", true},
		{`\*`, `\x`, true},
		{"\xff", "\xfe", false},
		{strings.Repeat("*a", 50) + "b", strings.Repeat("a", 5000), false},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
	if HasMagic("web1.example") || !HasMagic("web[12]") {
		t.Error("HasMagic is wrong")
	}
}

func TestMatchAgreesWithPython(t *testing.T) {
	python := testenv.NeedPython(t, "fnmatch")
	random := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet []rune, longest int) string {
		runes := make([]rune, random.IntN(longest+1))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	cases := make([][2]string, 5000)
	for i := range cases {
		cases[i] = [2]string{text([]rune("ac**?[[]]!-é"), 6), text([]rune("abc]-é"), 3)}
	}
	input, _ := json.Marshal(cases)
	cmd := exec.Command(python, "-c", `import fnmatch,json,sys
print(json.dumps([fnmatch.fnmatchcase(n, p) for p, n in json.load(sys.stdin)]))`)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	var want []bool
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatalf("python: %v: %s", err, output)
	}
	for i, c := range cases {
		if Match(c[0], c[1]) != want[i] {
			t.Errorf("Match(%q, %q) is not %v", c[0], c[1], want[i])
		}
	}
}
