package diff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestText(t *testing.T) {
	for _, c := range [][3]string{
		{"same\n", "same\n", ""},
		{"", "a\n", "--- \n+++ \n@@ -0,0 +1 @@\n+a\n"},
		{"a\nb\n", "a\nc", "--- \n+++ \n@@ -1,2 +1,2 @@\n a\n-b\n+c"},
	} {
		if got := Text(c[0], c[1]); got != c[2] {
			t.Errorf("%q to %q gave %q", c[0], c[1], got)
		}
	}
}

func randomPair(r *rand.Rand) (pair [2]string) {
	var before, after strings.Builder
	kinds := 2 + r.IntN(150)
	line := func() string { return fmt.Sprintln(r.IntN(1 + r.IntN(kinds))) }
	for range r.IntN([]int{8, 40, 400}[r.IntN(3)]) {
		shared := line()
		before.WriteString(shared)
		after.WriteString([]string{"", line(), shared + line(), shared}[min(3, r.IntN(4+kinds/4))])
	}
	return [2]string{before.String(), after.String()}
}

func TestAgreesWithPython(t *testing.T) {
	const script = `import difflib, json, sys
print(json.dumps(["".join(difflib.unified_diff(a.splitlines(True), b.splitlines(True))) for a, b in json.load(sys.stdin)]))`
	r := rand.New(rand.NewPCG(1, 2))
	pairs := make([][2]string, 600)
	for i := range pairs {
		pairs[i] = randomPair(r)
	}
	input, _ := json.Marshal(pairs)
	python := exec.Command(testenv.NeedPython(t, "difflib"), "-c", script)
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	var want []string
	if err != nil || json.Unmarshal(output, &want) != nil {
		t.Fatal(err)
	}
	for i, pair := range pairs {
		if got := Text(pair[0], pair[1]); got != want[i] {
			t.Fatalf("%q\ngave %q\nwant %q", pair, got, want[i])
		}
	}
}
